"""Preformatted text as a block of code."""

import re
from collections.abc import Iterator

from recast_engines.families.text.html.looks import Look
from recast_engines.families.text.html.spacing import BLOCKS
from recast_engines.shared import symbol_fonts
from recast_engines.shared.hidden.html import Element
from recast_engines.shared.structure.blocks import Code

LANGUAGE = re.compile(r"(?:\b(?:language|lang|highlight-source|highlight)-|brush: ?|sourceCode )([\w+#]+)")


def code(element: Element, look: Look) -> Code | None:
    if not (text := "".join(_preformatted(element)).strip("\n").rstrip()):
        return None
    near = [*element.iterchildren("code"), element, *list(element.iterancestors())[:2]]
    names = (each.get("data-lang") or each.get("data-language") or _language(each) for each in near)
    language = next(filter(None, names), "")
    text = text.translate(symbol_fonts.table(look.font)) if look.font else text
    return Code(text, "" if language in ("default", "none") else language)


def _preformatted(element: Element) -> Iterator[str]:
    """A highlighter may put each line in a block, with or without a line break."""
    last = element.text or ""
    yield last
    for child in element:
        inner = "\n" if child.tag == "br" else "".join(_preformatted(child))
        if child.tag in ("button", "style"):
            inner = ""
        elif child.tag in BLOCKS:
            opening = "\n" if last and not last.endswith("\n") else ""
            is_ended = inner.endswith("\n") or (child.tail or "").startswith("\n")
            inner = opening + inner + "\n" * (not is_ended)
        yield (piece := inner + (child.tail or ""))
        last = piece or last


def _language(element: Element) -> str:
    return found[1] if (found := LANGUAGE.search(element.get("class", ""))) else ""
