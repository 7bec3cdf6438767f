"""A body's CSS, rewritten so that it reaches nothing but that body."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import tinycss2

# These stand in for the body's own root elements, which the page has only once.
ROOTS = {"html": "mail-html", "body": "mail-body"}
GROUPS = ("media", "supports", "layer", "container")
URL = re.compile(r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^\s"'()]*))\s*\)""", re.IGNORECASE)
BEYOND_ASCII = re.compile(r"[^\x00-\x7f]|<(?=/)")


def scoped(sheet: str, scope: str, imported: Callable[[str], str]) -> str:
    """`scope` selects the element around the body, and `imported` gives the scoped sheet at an address."""
    rules = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
    return BEYOND_ASCII.sub(lambda found: f"\\{ord(found[0]):x} ", "".join(_rules(rules, scope, imported)))


def under_media(sheet: str, media: str) -> str:
    return f"@media {media}{{{sheet}}}" if re.fullmatch(r"[\w\s(),:.-]+", media, re.ASCII) else sheet


def with_addresses(css: str, rewritten: Callable[[str], str | None]) -> str:
    def replace(found: re.Match[str]) -> str:
        new = rewritten(old := found[1] or found[2] or found[3] or "")
        return found[0] if new == old else "none" if new is None else f'url("{new.replace(chr(34), "%22")}")'

    return URL.sub(replace, css)


def _rules(rules: list[Any], scope: str, imported: Callable[[str], str]) -> Iterator[str]:
    """Other rules, such as `@page`, are for the whole document."""
    for rule in rules:
        keyword = rule.lower_at_keyword if rule.type == "at-rule" else ""
        if rule.type == "qualified-rule":
            if selectors := ",".join(f"{scope} {each}" for each in _selectors(rule.prelude)):
                yield f"{selectors}{{{_declarations(rule.content)}}}\n"
        elif keyword == "font-face" and rule.content:
            if "url(" in (declarations := _declarations(rule.content)):  # Word lists fonts with no source
                yield f"@font-face{{{declarations}}}\n"
        elif keyword in GROUPS and rule.content and _is_sound(rule.prelude):
            inner = tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True)
            condition = tinycss2.serialize(rule.prelude)
            yield f"@{keyword} {condition}{{{''.join(_rules(inner, scope, imported))}}}\n"
        elif keyword == "import":
            tokens = (each for token in rule.prelude for each in getattr(token, "arguments", [token]))
            yield imported(next((each.value for each in tokens if each.type in ("url", "string")), ""))


def _selectors(prelude: list[Any]) -> Iterator[str]:
    pieces = [""]
    for token in prelude + tinycss2.parse_component_value_list(",") if _is_sound(prelude) else ():
        if token == ",":
            if (selector := "".join(pieces).strip()) and selector[0] not in "+~":
                yield selector
            pieces = [""]
        elif token.type == "ident" and token.lower_value == "root" and pieces[-1] == ":":
            pieces[-1] = ROOTS["html"]
        elif token.type == "ident" and token.lower_value in ROOTS and pieces[-1] not in (".", ":"):
            pieces.append(ROOTS[token.lower_value])
        else:
            pieces.append(token.serialize())


def _declarations(content: list[Any]) -> str:
    """Without nested rules, which can select what is outside their parent."""
    nodes = tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
    return ";".join(
        node.serialize() for node in nodes if node.type == "declaration" and _is_sound(node.value)
    )


def _is_sound(tokens: list[Any]) -> bool:
    """A browser might end a rule elsewhere than this parser did."""
    return all(
        token.type not in ("error", "{} block")
        and _is_sound(getattr(token, "arguments", None) or getattr(token, "content", []))
        for token in tokens
    )
