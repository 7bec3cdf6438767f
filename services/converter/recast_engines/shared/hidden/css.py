"""The rules of a style sheet that decide whether an element shows, on the screen of a desktop computer."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import tinycss2

SCREEN = {"width": 1280, "height": 800}
PIXELS = {"": 1, "px": 1, "em": 16, "rem": 16}
SIZE = re.compile(r"\(\s*(min|max)-(?:device-)?(width|height)\s*:\s*(\d*\.?\d+)(px|r?em|)\s*\)")
MEDIA = {"all": True, "screen": True, "print": False, "speech": False}
HIDING = {"display": ("none",), "visibility": ("hidden", "collapse")}


class Setting(NamedTuple):
    name: str
    value: str
    important: bool

    @property
    def hides(self) -> bool:
        return self.value in HIDING[self.name]


class Rule(NamedTuple):
    selectors: list[str]
    settings: list[Setting]


class Styles:
    """Gathers the rules of a page's sheets, in order."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.complete = True  # no rule that matters was passed over

    def read(self, sheet: str, media: str) -> None:
        self._within(media, tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True))

    def _within(self, media: str, nodes: list[Any]) -> None:
        if (applies := on_screen(media)) is None:
            self._pass_over(nodes)
        for node in nodes if applies else ():
            if node.type == "qualified-rule":
                inner = _contents(node.content)
                self._pass_over(each for each in inner if each.type.endswith("-rule"))
                if found := list(_settings(inner)):
                    self.rules.append(Rule(_selectors(node.prelude), found))
            elif node.type == "at-rule" and node.content and node.lower_at_keyword == "media":
                self._within(tinycss2.serialize(node.prelude), _contents(node.content))
            elif node.type == "at-rule":
                self._pass_over([node])

    def _pass_over(self, nodes: Iterable[Any]) -> None:
        text = tinycss2.serialize(node for node in nodes if node.type != "error").lower()
        self.complete &= not any(name in text for name in HIDING)


def settings(style: str) -> list[Setting]:
    """Of a `style` attribute."""
    matters = any(name in style.lower() for name in HIDING)
    return list(_settings(_contents(style))) if matters else []


def on_screen(media: str) -> bool | None:
    """None if the query asks about more than the kind of device and its size."""
    answers = {_holds(query.strip()) for query in media.lower().split(",")}
    return True if True in answers else None if None in answers else False


def _holds(query: str) -> bool | None:
    terms = re.split(r"\s+and\b\s*", re.sub(r"^(only|not)\s+", "", query) or "all")
    answers = {_fits(size) if (size := SIZE.fullmatch(term)) else MEDIA.get(term) for term in terms}
    if False not in answers and None in answers:
        return None
    return (False not in answers) != query.startswith("not ")


def _fits(size: re.Match[str]) -> bool:
    end, side, number, unit = size.groups()
    bound = float(number) * PIXELS[unit]
    return SCREEN[side] >= bound if end == "min" else SCREEN[side] <= bound


def _contents(block: Any) -> list[Any]:
    return list(tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True))


def _settings(nodes: list[Any]) -> Iterator[Setting]:
    for node in nodes:
        if node.type == "declaration" and node.lower_name in HIDING:
            yield Setting(node.lower_name, tinycss2.serialize(node.value).strip().lower(), node.important)


def _selectors(prelude: list[Any]) -> list[str]:
    parts: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return [tinycss2.serialize(part).strip() for part in parts]
