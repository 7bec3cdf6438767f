"""What a placeholder of a pptx inherits from: its counterparts in the slide's layout and master."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Element = Any  # of lxml or of the standard library
PLACEHOLDER = "*/{*}nvPr/{*}ph"  # from a shape
LIST_STYLE = "{*}txBody/{*}lstStyle"
FURNITURE = ("dt", "ftr", "hdr", "sldNum")
# The master's placeholder from which each type inherits; any other inherits from "body".
ROLES = {"title": "title", "ctrTitle": "title", **{type: type for type in FURNITURE}}


class Lineage(NamedTuple):
    """The nearest comes first."""

    type: str  # its own, or else that of its counterpart
    shapes: list[Element]
    styles: list[Element]


def role(type: str) -> str:
    return ROLES.get(type, "body")


def lineage(type: str, index: str, *templates: Element) -> Lineage:
    """Of a placeholder with this `type` and `idx`, which may be empty. Give its layout, then its master."""
    shapes, styles = [], []
    for page in templates:
        found = _counterpart(page, type, None if page.tag.endswith("}sldMaster") else index or "0")
        if found is not None:
            type = type or found.find(PLACEHOLDER).get("type", "obj")
            shapes.append(found)
            styles += found.findall(LIST_STYLE)
        styles += page.findall(f"{{*}}txStyles/{{*}}{'other' if type in FURNITURE else role(type)}Style")
    return Lineage(type, shapes, styles)


def list_styles(shape: Element, *templates: Element) -> Iterator[Element]:
    """Where the shape's text gets its format from, the nearest first. Give its layout, then its master."""
    yield from shape.findall(LIST_STYLE)
    if (own := shape.find(PLACEHOLDER)) is not None:
        yield from lineage(own.get("type", ""), own.get("idx", ""), *templates).styles


def _mark(shape: Element) -> Element | None:
    """What `PLACEHOLDER` finds, in a fraction of the time."""
    for about in shape:
        for holder in about:
            if str(holder.tag).endswith("}nvPr"):
                return next((each for each in holder if str(each.tag).endswith("}ph")), None)
    return None


def _counterpart(page: Element, type: str, index: str | None) -> Element | None:
    """By its index, which counts only in a layout, or else by its type, or else by its role."""
    ranked = []
    for shape in *page.iterfind(".//{*}sp"), *page.iterfind(".//{*}pic"):
        if (mark := _mark(shape)) is not None:
            theirs = mark.get("type", "")
            same_index, same_role = mark.get("idx", "0") == index, role(theirs) == role(type)
            if same_role or (same_index and not type):
                ranked.append(((same_index, theirs == type), shape))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None
