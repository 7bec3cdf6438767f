"""What a placeholder inherits from its slide's layout, and that from its master."""

from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from recast_engines.families.text.pptx.order import Box
from recast_engines.shared import drawingml, placeholders
from recast_engines.shared.drawingml import Element
from recast_engines.shared.ooxml import Package

BULLETS = ("{*}buNone", "{*}buChar", "{*}buAutoNum", "{*}buBlip")
Bullets = Mapping[int, Element]  # by the level of a paragraph, which counts from 0


class Inherited(NamedTuple):
    role: str = ""  # "title", "body", one of the furniture, or nothing for a shape that is no placeholder
    box: Box | None = None
    bullets: Bullets = {}


class Template:
    """A layout with its master."""

    def __init__(self, pages: list[Element]) -> None:
        self._pages, self._inherited = pages, cache(self._find)

    def passed_to(self, shape: Element) -> Inherited:
        for mark in shape.iter("{*}ph"):
            return self._inherited(mark.get("type", ""), mark.get("idx", ""))
        return Inherited()

    def _find(self, type: str, index: str) -> Inherited:
        type, shapes, styles = placeholders.lineage(type, index, *self._pages)
        place = next(filter(None, (box(frame(shape)) for shape in shapes)), None)
        bullets: Bullets = {}
        for style in reversed(styles) if type != "subTitle" else ():  # which LibreOffice leaves unsaid
            bullets = under(style, bullets)
        return Inherited(placeholders.role(type), place, bullets)


class Templates:
    def __init__(self, package: Package) -> None:
        self._package, self._template = package, cache(self._read)
        self._root = cache(partial(drawingml.read, package))

    def of(self, slide: str) -> Template:
        return self._template(self._package.first_related(slide, "slideLayout"))

    def _read(self, layout: str | None) -> Template:
        master = layout and self._package.first_related(layout, "slideMaster")
        return Template([self._root(part) for part in (layout, master) if part])


def under(style: Element, inherited: Bullets) -> Bullets:
    """With the bullets of a nearer list style."""
    bullets = dict(inherited)
    for bullet in style.iter(*BULLETS):
        if (level := drawingml.name(bullet.getparent())).startswith("lvl"):
            bullets[int(level[3]) - 1] = bullet
    return bullets


def frame(shape: Element) -> Element | None:
    for holder in shape.iterchildren("{*}spPr", "{*}grpSpPr", "{*}xfrm"):
        return holder if holder.tag.endswith("xfrm") else next(holder.iterchildren("{*}xfrm"), None)
    return None


def box(frame: Element | None, corner: str = "{*}off", extent: str = "{*}ext") -> Box | None:
    if frame is None:
        return None
    try:
        at, size = frame.iterchildren(corner, extent)
        return [float(int(each)) for each in (at.get("x"), at.get("y"), size.get("cx"), size.get("cy"))]
    except (ValueError, TypeError, OverflowError):
        return None
