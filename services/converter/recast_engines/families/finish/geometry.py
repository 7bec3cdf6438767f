"""A page as its reader sees it: cropped, turned, and in its own unit."""

from typing import NamedTuple

from recast_engines.shared.hidden.pdf_boxes import Box
from recast_engines.shared.pdf_objects import Node, at, numbers_in

LETTER = Box(0, 0, 612, 792)  # what readers show for a page with no size


class Sheet(NamedTuple):
    """Measured in points."""

    width: float
    height: float
    to_page: tuple[float, ...]  # a matrix, from the lower left corner as it is seen


def sheet(page: Node) -> Sheet:
    media = box(at(page, "/MediaBox")) or LETTER
    shown = (box(at(page, "/CropBox")) or media).within(media)
    left, bottom, right, top = shown if shown.thickness > 0 else media
    turns = int(sum(numbers_in(at(page, "/Rotate"))) / 90) % 4
    x, y = ((left, bottom), (right, bottom), (right, top), (left, top))[turns]
    points = unit(page)
    across = 1j**turns / points
    sides = (right - left) * points, (top - bottom) * points
    width, height = sides[::-1] if turns % 2 else sides
    return Sheet(width, height, (across.real, across.imag, -across.imag, across.real, x, y))


def unit(page: Node) -> float:
    """In points."""
    return next((each for each in numbers_in(at(page, "/UserUnit")) if each > 0), 1)


def box(node: Node) -> Box | None:
    if len(sides := numbers_in(node)) != 4:
        return None
    (left, right), (bottom, top) = sorted(sides[::2]), sorted(sides[1::2])
    return Box(left, bottom, right, top) if left < right and bottom < top else None
