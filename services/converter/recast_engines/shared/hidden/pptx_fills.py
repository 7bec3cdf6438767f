"""Text of a pptx that has no fill or a fully transparent one, by its own formatting or by inheritance."""

import re
from collections.abc import Iterator
from functools import cache

from lxml import etree

from recast_engines.shared import placeholders
from recast_engines.shared.drawingml import FILLS, is_clear
from recast_engines.shared.hidden.slides import Element, Slide, parse
from recast_engines.shared.ooxml import Package

# The formatting of some text, up to a sign that its fill may be empty.
# It starts with fixed letters, which are found much faster.
MAY_BE_EMPTY = re.compile(
    rb"""Pr(?:(?<=[:<]rPr)|(?<=defRPr))\b[^>]*+(?<!/)>(?:[^<]*+<(?!/(?:\w+:)?(?:r|defR)Pr>))*?"""
    rb"""(?:\w+:)?(?:noFill|alpha\s+val=["'][012]?\d{1,3}%?["'])"""
)
GLOW_OR_SHADOW = ("{*}glow", "{*}outerShdw", "{*}prstShdw")


class Fills:
    def __init__(self, archive: Package) -> None:
        self._archive = archive
        self._root = cache(lambda part: parse(archive.read(part)))
        self._is_doubtful = cache(lambda part: _may_be_empty(archive.read(part)))
        self._master = cache(lambda layout: archive.first_related(layout, "slideMaster"))

    def find(self, slide: Slide, part: str, xml: bytes) -> None:
        """Fill in its `transparent` and `faint`. A run that inherits an empty fill is given its own."""
        layout = self._archive.first_related(part, "slideLayout")
        templates = [each for each in (layout, layout and self._master(layout)) if each]
        if not (_may_be_empty(xml) or any(map(self._is_doubtful, templates))):
            return
        for run in list(slide.root.iter("{*}r", "{*}fld")):
            if not run.findtext("{*}t", "").strip():
                continue
            looks = list(_looks(run, list(map(self._root, templates))))
            fill = _first(looks, *FILLS)
            if fill is None or not is_clear(fill):
                continue
            colour = _other_ink(fill, looks)
            if colour is not None:
                slide.faint[_own_fill(run)] = colour
            elif not _shows_anyway(looks):
                slide.transparent.append(_own_fill(run))


def _may_be_empty(xml: bytes) -> bool:
    return (b"noFill" in xml or b"alpha" in xml) and bool(MAY_BE_EMPTY.search(xml))


def _looks(run: Element, templates: list[Element]) -> Iterator[Element]:
    """The formatting that applies to it, the strongest first."""
    yield from run.iterfind("{*}rPr")
    level = next((each.get("lvl", "") for each in run.getparent().iterfind("{*}pPr")), "")
    at_level = f"{{*}}lvl{int(level) + 1 if level.isdecimal() else 1}pPr/{{*}}defRPr"
    for shape in run.iterancestors("{*}sp"):
        for style in placeholders.list_styles(shape, *templates):
            yield from style.iterfind(at_level)


def _first(looks: list[Element], *tags: str) -> Element | None:
    return next((child for look in looks for child in look.iterchildren(*tags)), None)


def _other_ink(fill: Element, looks: list[Element]) -> Element | None:
    """The colour of a pattern, a glow or a shadow, by which such letters show."""
    effects = _first(looks, "{*}effectLst")
    holders = [
        *fill.iterchildren("{*}fgClr", "{*}bgClr"),
        *(() if effects is None else effects.iterchildren(*GLOW_OR_SHADOW)),
    ]
    return next((holder[0] for holder in holders if len(holder) and not is_clear(holder)), None)


def _shows_anyway(looks: list[Element]) -> bool:
    """Hollow letters show by their outline, and a link has the theme's colour unless it says otherwise."""
    line = _first([each for look in looks for each in look.iterfind("{*}ln")], *FILLS)
    link = _first(looks[:1], "{*}hlinkClick")
    is_coloured = link is not None and link.find(".//{*}hlinkClr[@val='tx']") is None
    return is_coloured or (line is not None and not is_clear(line))


def _own_fill(run: Element) -> Element:
    space = run.tag[: run.tag.index("}") + 1]
    if (look := run.find("{*}rPr")) is None:
        run.insert(0, look := etree.Element(f"{space}rPr"))
    if (fill := _first([look], *FILLS)) is None:
        look.insert(len(look.findall("{*}ln")), fill := etree.Element(f"{space}noFill"))
    return fill
