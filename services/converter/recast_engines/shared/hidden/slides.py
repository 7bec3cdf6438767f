"""What a slide hides, whatever its format. `pptx` and `odp` find it; a ppt is read as LibreOffice's odp."""

import math
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from recast_engines.shared.hidden.rule import Hidden, keeps
from recast_engines.task import Target

Element = Any  # lxml's
ROUNDING = 0.005  # of a slide's shorter side
PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


@dataclass
class Slide:
    root: Element
    skipped: bool
    notes: str = ""
    comments: list[str] = field(default_factory=list)
    shapes: dict[Element, Hidden] = field(default_factory=dict)  # switched off, alone or with their layer
    outside: list[Element] = field(default_factory=list)  # shapes that lie wholly off the slide
    transparent: list[Element] = field(default_factory=list)  # the formatting that makes some text so
    # Empty fills of text that shows all the same, each with the colour in which it does.
    faint: dict[Element, Element] = field(default_factory=dict)
    overhangs: bool = False  # a picture may reach over the slide's edge
    trimmed: list[Element] = field(default_factory=list)  # shapes that play only a part of their recording

    @property
    def kinds(self) -> list[Hidden]:
        has = {
            Hidden.SLIDES: self.skipped,
            Hidden.TEXT: self.transparent,
            Hidden.NOTES: self.notes,
            Hidden.COMMENTS: self.comments,
            Hidden.CROPPED: self.outside or self.trimmed,
        }
        return [kind for kind, found in has.items() if found] + list(self.shapes.values())


def shown(slides: list[Slide], target: Target) -> list[int]:
    """The numbers, among all slides, of those that the target shows."""
    return [
        number for number, each in enumerate(slides, 1) if not each.skipped or keeps(Hidden.SLIDES, target)
    ]


def parse(xml: bytes) -> Element:
    """Unlike the standard library, lxml writes prefixes back as they were, and attributes may quote them."""
    try:
        return etree.fromstring(xml, PARSER)
    except etree.XMLSyntaxError as error:
        raise ValueError("a part is not XML") from error


def covered(box: list[float], degrees: float) -> list[float]:
    """The upright box around one that is turned about its middle."""
    left, top, across, down = box
    sine, cosine = (abs(function(math.radians(degrees))) for function in (math.sin, math.cos))
    width, height = across * cosine + down * sine, across * sine + down * cosine
    return [left + (across - width) / 2, top + (down - height) / 2, width, height]


def fits(box: list[float], width: float, height: float) -> bool:
    """Whether a left, top, width and height lie within a slide of this size, but for rounding."""
    left, top, across, down = box
    return max(-left, -top, left + across - width, top + down - height) <= min(width, height) * ROUNDING


def misses(box: list[float], width: float, height: float) -> bool:
    """Whether a left, top, width and height lie wholly outside a slide of this size."""
    left, top, across, down = box
    return left > width or top > height or left + across < 0 or top + down < 0
