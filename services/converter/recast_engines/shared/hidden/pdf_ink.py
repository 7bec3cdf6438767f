"""Where runs of text leave ink. PDFium does not tell what a soft mask lets through, so they are drawn."""

import math
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from recast_engines.shared.hidden.pdf_boxes import Box, Boxes

PIXELS_PER_POINT, LONGEST_SIDE = 1.5, 2500
MOST_DRAWINGS = 12

Run = tuple[Any, Box]  # PDFium's handle, and the bounds on the page


def inked(page: pypdfium2.PdfPage, runs: list[Run], everything: list[Any]) -> list[Box | None]:
    """The box around each run's ink. `everything` is all that the page paints, the runs too."""
    scale = min(PIXELS_PER_POINT, LONGEST_SIDE / max(page.get_size()))
    found: list[Box | None] = [None] * len(runs)
    _switch(everything, on=False)
    for group in _apart([box.widened(1 / scale) for _, box in runs], Box(*page.get_bbox())):
        _switch(drawn := [runs[index][0] for index in group], on=True)
        for index, ink in zip(group, _draw(page, scale, [runs[index][1] for index in group]), strict=True):
            found[index] = ink
        _switch(drawn, on=False)
    _switch(everything, on=True)
    return found


def _switch(things: list[Any], *, on: bool) -> None:
    for thing in things:
        raw.FPDFPageObj_SetIsActive(thing, on)


def _apart(boxes: list[Box], page: Box) -> list[list[int]]:
    """Their indexes, in groups within which no run can be credited with the ink of another."""
    groups = [(Boxes(page), list[int]()) for _ in range(MOST_DRAWINGS)]
    for index, box in enumerate(boxes):
        taken, members = next((group for group in groups if not group[0].meet(box)), groups[-1])
        taken.add(box)
        members.append(index)
    return [members for _, members in groups if members]


def _draw(page: pypdfium2.PdfPage, scale: float, boxes: list[Box]) -> Iterator[Box | None]:
    width, height = (max(1, math.ceil(side * scale)) for side in page.get_size())
    with closing(pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRA)) as bitmap:
        raw.FPDF_RenderPageBitmap(bitmap, page, *(where := (0, 0, width, height, 0)), 0)
        opacity = bitmap.to_pil().getchannel("A")
    places, whole = pypdfium2.PdfPosConv(page, where), Box(*page.get_bbox())
    for box in boxes:
        box = box.within(whole)
        (left, right), (top, bottom) = map(
            sorted, zip(places.to_bitmap(*box[:2]), places.to_bitmap(*box[2:]), strict=True)
        )
        if ink := opacity.crop((left - 1, top - 1, right + 1, bottom + 1)).getbbox():
            corners = (places.to_page(left - 1 + x, top - 1 + y) for x, y in (ink[:2], ink[2:]))
            xs, ys = zip(*corners, strict=True)
            yield Box(min(xs), min(ys), max(xs), max(ys))
        else:
            yield None
