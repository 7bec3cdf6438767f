"""What a placeholder inherits from its slide's layout, and that from its master."""

from functools import cache
from typing import NamedTuple

from recast_engines.families.text.pptx.order import Box
from recast_engines.shared import drawingml
from recast_engines.shared.drawingml import Element
from recast_engines.shared.hidden.pptx import PLACEHOLDER
from recast_engines.shared.ooxml import Package

BULLETS = ("{*}buNone", "{*}buChar", "{*}buAutoNum", "{*}buBlip")
FURNITURE = ("dt", "ftr", "hdr", "sldNum")
TITLES = ("title", "ctrTitle")


class Levels(NamedTuple):
    """What a style says of the levels of paragraphs, which count from 0."""

    bullets: dict[int, Element] = {}
    unfilled: dict[int, bool] = {}

    def under(self, style: Element | None) -> "Levels":
        """With what a nearer style says."""
        if style is None or not len(style):
            return self
        bullets, unfilled = dict(self.bullets), dict(self.unfilled)
        for level in style:
            if (name := drawingml.name(level)).startswith("lvl"):
                bullets.update((int(name[3]) - 1, bullet) for bullet in level.iterchildren(*BULLETS))
                if (fill := drawingml.fill(level.find("{*}defRPr"))) is not None:
                    unfilled[int(name[3]) - 1] = drawingml.is_empty(fill)
        return Levels(bullets, unfilled)


class Inherited(NamedTuple):
    role: str  # "title", "body", one of the furniture, or nothing for a shape that is no placeholder
    box: Box | None
    levels: Levels


class Template:
    """A layout or a master."""

    def __init__(self, root: Element | None, master: "Template | None" = None) -> None:
        self._master = master
        styles = () if root is None else root.iterfind("{*}txStyles/*")
        self._styles = {
            drawingml.name(style).removesuffix("Style"): Levels().under(style) for style in styles
        }
        marks = () if root is None else root.iter("{*}ph")
        self._shapes = [(mark, next(mark.iterancestors("{*}sp", "{*}pic"), mark)) for mark in marks]
        self._inherited = cache(self._find)

    def passed_to(self, shape: Element) -> Inherited:
        if (mark := shape.find(PLACEHOLDER)) is None:
            return Inherited("", None, Levels())
        return self._inherited(mark.get("type", ""), mark.get("idx"))

    def _find(self, type: str, index: str | None) -> Inherited:
        """A layout's placeholder is matched by its index, or else as a master's is, by its role."""
        fitting = [each for each in self._shapes if not type or _role(each[0].get("type")) == _role(type)]
        matches = [each for each in fitting if self._master and each[0].get("idx", "0") == (index or "0")]
        matches += [each for each in fitting if each[0].get("type", "") == type]
        matches += [
            each for each in fitting if _role(each[0].get("type")) == _role(type) and type != "subTitle"
        ]
        type = type or (matches[0][0].get("type", "") if matches else "")
        if self._master:
            above = self._master._inherited(type, None)
        else:
            above = Inherited(_role(type), None, self._styles.get(_role(type), Levels()))
        if not matches:
            return above._replace(levels=Levels()) if type == "subTitle" else above
        shape = matches[0][1]
        levels = above.levels.under(shape.find("{*}txBody/{*}lstStyle"))
        return Inherited(above.role, box(frame(shape)) or above.box, levels)


class Templates:
    def __init__(self, package: Package) -> None:
        self._package, self._template = package, cache(self._read)

    def of(self, slide: str) -> Template:
        return self._template(self._package.first_related(slide, "slideLayout"), True)

    def _read(self, part: str | None, is_layout: bool) -> Template:
        master = self._package.first_related(part, "slideMaster") if part and is_layout else None
        root = drawingml.read(self._package, part) if part else None
        return Template(root, self._template(master, False) if is_layout else None)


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


def _role(type: str | None) -> str:
    return "title" if type in TITLES else type if type in FURNITURE else "body"
