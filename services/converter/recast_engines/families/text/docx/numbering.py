"""The labels of numbered paragraphs, counted as Word counts them."""

import re
from functools import cached_property
from typing import NamedTuple

from recast_engines.families.text.docx.styles import Look, Styles, as_seen, indent_of, number
from recast_engines.shared import numerals, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, is_on, value

LEVELS = 9
PLACE = re.compile(r"%([1-9])")
LONGEST_LABEL = 200
BOXES = {"☐": False, "☒": True, "☑": True}


class Level(NamedTuple):
    format: str = "none"
    pattern: str = ""
    start: int = 0
    restarts_below: int = LEVELS  # it starts again after a paragraph of a level below this number
    legal: bool = False  # its label has every number in digits
    style: str | None = None
    indent: int | None = None


class Definition(NamedTuple):
    series: str  # lists of one series go on from each other
    levels: list[Level]
    starts: dict[int, int]  # for the first paragraph of these levels


class Mark(NamedTuple):
    """What makes a paragraph an item."""

    label: str  # none for a bullet
    series: str
    level: int
    indent: int
    checked: bool | None = None


class Numbering:
    def __init__(self, document: wordml.Document, styles: Styles) -> None:
        self._document, self._styles = document, styles
        self._definitions: dict[str, Definition | None] = {}
        self._counts: dict[str, list[int | None]] = {}

    def next(self, look: Look) -> Mark | None:
        """Count one more paragraph. It has no mark if its list or its level shows none."""
        if look.list not in self._definitions:
            self._definitions[look.list] = self._define(look.list)
        if not (definition := self._definitions[look.list]):
            return None
        series, levels, starts = definition
        at = look.level
        if at is None:
            at = next((at for at, level in enumerate(levels) if level.style == look.style), 0)
        if not 0 <= at < LEVELS:
            return None
        level, counts = levels[at], self._counts.setdefault(series, [None] * LEVELS)
        count = counts[at]
        counts[at] = starts.pop(at, level.start if count is None else count + 1)
        for other in range(LEVELS):
            if other < at and counts[other] is None:  # a level that is skipped counts as used
                counts[other] = starts.pop(other, levels[other].start)
            elif other > at and at < levels[other].restarts_below:
                counts[other] = None
        indent = (look.indent if look.own_indent or level.indent is None else level.indent) or 0
        if level.format == "bullet":
            return Mark("", series, at, indent, BOXES.get(level.pattern)) if level.pattern.strip() else None

        def spelt(place: re.Match[str]) -> str:
            format, count = levels[int(place[1]) - 1].format, counts[int(place[1]) - 1]
            digits = level.legal and format not in ("decimalZero", "none")
            return "" if count is None else numerals.spell(count, "decimal" if digits else format)

        label = PLACE.sub(spelt, level.pattern).strip()
        return Mark(label, series, at, indent) if label else None

    @cached_property
    def _nodes(self) -> dict[tuple[str, int], Node]:
        return {
            (kind, number(node.get(f"{W}{kind}Id"))): node
            for part in self._document.parts("numbering")
            for kind in ("num", "abstractNum")
            for node in self._document.tree(part).iterchildren(W + kind)
        }

    def _abstract(self, list: Node | None) -> Node | None:
        return self._nodes.get(("abstractNum", number(value(list, "abstractNumId"), -1)))

    def _define(self, id: str) -> Definition | None:
        if (own := self._nodes.get(("num", int(id)))) is None or (abstract := self._abstract(own)) is None:
            return None
        if style := value(abstract, "numStyleLink"):  # its levels are those of a list style
            linked = self._abstract(self._nodes.get(("num", number(self._styles.of_style(style).list))))
            abstract = abstract if linked is None else linked
        levels = {
            number(node.get(f"{W}ilvl")): self._level(node) for node in abstract.iterchildren(f"{W}lvl")
        }
        starts = {}
        for override in own.iterchildren(f"{W}lvlOverride"):
            at = number(override.get(f"{W}ilvl"))
            for node in override.iterchildren(f"{W}lvl"):
                levels[at] = self._level(node)
            if (start := value(override, "startOverride")) is not None:
                starts[at] = number(start)
                levels[at] = levels.get(at, Level())._replace(start=number(start))
        series = abstract.get(f"{W}abstractNumId", "")
        return Definition(series, [levels.get(at, Level()) for at in range(LEVELS)], starts)

    def _level(self, node: Node) -> Level:
        given = {child.tag: child.get(f"{W}val", "1") for child in node}
        named = next(node.iter(f"{W}numFmt"), None)  # a custom one lies deeper
        format = "decimal" if named is None else named.get(f"{W}format") or named.get(f"{W}val", "")
        if format in numerals.IN_WORDS and self._styles.language[:2] not in ("", "en"):
            format = "decimal"
        pattern = given.get(f"{W}lvlText", "")[:LONGEST_LABEL]
        fonts, indent = (next(node.iter(W + name), None) for name in ("rFonts", "ind"))
        if format == "bullet" and fonts is not None:
            pattern = as_seen(pattern, fonts.get(f"{W}ascii", ""))
        hidden = any(is_on(each.get(f"{W}val", "1")) for each in node.iter(f"{W}vanish"))
        return Level(
            format,
            "" if hidden else pattern,
            number(given.get(f"{W}start")),
            number(given.get(f"{W}lvlRestart"), LEVELS),
            is_on(given.get(f"{W}isLgl")),
            given.get(f"{W}pStyle"),
            None if indent is None else indent_of(indent),
        )
