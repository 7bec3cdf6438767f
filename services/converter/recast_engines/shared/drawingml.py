"""The text of shapes and charts, which Word, Excel and PowerPoint all spell as DrawingML."""

from collections.abc import Iterator
from typing import Any

from recast_engines.shared.hidden.slides import parse
from recast_engines.shared.ooxml import Package

Element = Any  # lxml's


def read(package: Package, part: str) -> Element:
    return parse(package.read(part))


def name(element: Element) -> str:
    """Without its namespace, in which strict and transitional files differ. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def paragraphs(element: Element) -> Iterator[str]:
    """Those that are not empty, as plain text."""
    for paragraph in element.iter("{*}p"):
        pieces = ("\n" if name(each) == "br" else each.text or "" for each in paragraph.iter("{*}t", "{*}br"))
        if text := "".join(pieces).strip():
            yield text


def title(owner: Element | None) -> str:
    """Of a chart or an axis. It is typed, or else taken from a cell."""
    if owner is None or (found := owner.find("{*}title")) is None:
        return ""
    typed = " ".join(paragraphs(found))
    return typed or " ".join(each.text or "" for each in found.iter("{*}v")).strip()


def diagram_id(element: Element) -> str:
    """The relationship by which a `relIds` names the data of its SmartArt."""
    return next((value for key, value in element.items() if key.endswith("}dm")), "")
