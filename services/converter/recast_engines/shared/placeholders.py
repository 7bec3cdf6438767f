"""What the text of a pptx's shape inherits from its layout and its master."""

from collections.abc import Iterator
from typing import Any

Element = Any  # of lxml or of the standard library
PLACEHOLDER = "*/{*}nvPr/{*}ph"  # from a shape
LIST_STYLE = "{*}txBody/{*}lstStyle"
# The master's placeholder from which each type inherits; any other inherits from "body".
ROLES = {"title": "title", "ctrTitle": "title", "dt": "dt", "ftr": "ftr", "sldNum": "sldNum"}


def list_styles(shape: Element, *templates: Element) -> Iterator[Element]:
    """Where the shape's text gets its format from, the nearest first. Give its layout, then its master."""
    yield from shape.findall(LIST_STYLE)
    if (own := shape.find(PLACEHOLDER)) is None:
        return
    role = _role(own)
    for page in templates:
        for other in page.iterfind(".//{*}sp"):
            theirs = other.find(PLACEHOLDER)
            if theirs is None or _role(theirs) != role:
                continue
            if page.tag.endswith("}sldMaster") or role != "body" or theirs.get("idx") == own.get("idx"):
                yield from other.findall(LIST_STYLE)
        yield from page.findall(f"{{*}}txStyles/{{*}}{role if role in ('title', 'body') else 'other'}Style")


def _role(placeholder: Element) -> str:
    return ROLES.get(placeholder.get("type", ""), "body")
