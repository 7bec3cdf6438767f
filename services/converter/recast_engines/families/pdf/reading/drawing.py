"""What a page draws besides its text: rules, shaded boxes, bullets and underscores."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise, repeat

import pypdfium2
from pypdfium2 import raw

from recast_engines.families.pdf.reading import calls
from recast_engines.families.pdf.reading.shapes import Box, Turn

THIN = 3.0  # points
SHORTEST_RULE = 4.0
LARGEST_BULLET = 12.0
SMALLEST_BOX = 7.0
MOST_SEGMENTS = 20_000  # that are looked at on a page; a map has more, and no table
Placed = tuple[list[int], pypdfium2.PdfMatrix | None]


class Drawing:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.rules: list[Box] = []
        self.shades: list[Box] = []
        self.dots: list[Box] = []
        self.dashes: list[Box] = []
        self._by_kind: dict[int, list[Placed]] = {raw.FPDF_PAGEOBJ_TEXT: [], raw.FPDF_PAGEOBJ_PATH: []}
        self._pictures = False
        self._segments_left = MOST_SEGMENTS
        count = raw.FPDFPage_CountObjects(page)
        self._search(list(map(calls.on_page, repeat(calls.address(page.raw)), range(count))), None)

    def outline_blank_glyphs(self) -> None:
        """A coloured emoji is a picture over a blank glyph, and PDFium skips text that covers no area."""
        for things, _ in self._by_kind[raw.FPDF_PAGEOBJ_TEXT][-1:] if self._pictures else ():
            for thing, (left, _bottom, right, _top) in zip(things, calls.bounds(things), strict=True):
                if left == right and calls.mode_of(thing) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                    raw.FPDFTextObj_SetTextRenderMode(run := _handle(thing), raw.FPDF_TEXTRENDERMODE_STROKE)
                    raw.FPDFPageObj_SetStrokeWidth(run, 1)
                    raw.FPDFPageObj_Transform(run, 1, 0, 0, 1, 0, 0)  # which measures it again

    def clusters(self) -> dict[int, float]:
        """Leaves one of the glyphs that an ActualText stands for, and gives where they all end.

        PDFium measures only that one, and repeats the text if a neighbour comes between two of them.
        """
        reach: dict[int, float] = {}
        for things, matrix in self._by_kind[raw.FPDF_PAGEOBJ_TEXT]:
            firsts: dict[int, int] = {}
            for thing, box in zip(things, calls.bounds(things), strict=True):
                if box[0] < box[2] and (mark := _actual_text(thing)):
                    first, right = (
                        firsts.setdefault(mark, thing),
                        (matrix.on_rect(*box) if matrix else box)[2],
                    )
                    reach[first] = max(right, reach.get(first, right))
                    if thing != first:
                        raw.FPDFPageObj_SetIsActive(_handle(thing), False)
        return reach

    def trace(self, turn: Turn) -> None:
        for things, matrix in self._by_kind[raw.FPDF_PAGEOBJ_PATH]:
            for thing, bounds in zip(things, calls.bounds(things), strict=True):
                box = turn.box(*(matrix.on_rect(*bounds) if matrix else bounds))
                short, long = sorted((box.right - box.left, box.bottom - box.top))
                if long <= LARGEST_BULLET:
                    if short > max(1.5, long * 0.8):
                        self.dots.append(box)
                        if long <= SMALLEST_BOX:
                            continue
                    elif box.bottom - box.top < min(1.5, long / 3):
                        self.dashes.append(box)
                if long >= SHORTEST_RULE and short <= THIN:
                    self.rules.append(box)
                elif long >= SHORTEST_RULE:
                    self._trace(_handle(thing), matrix, turn)

    def _trace(self, path: raw.FPDF_PAGEOBJECT, outer: pypdfium2.PdfMatrix | None, turn: Turn) -> None:
        if (count := raw.FPDFPath_CountSegments(path)) > self._segments_left:
            return
        self._segments_left -= count
        raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), stroked := ctypes.c_int())
        for outline in _outlines(path, count, _matrix(path, outer)):
            points = [turn.point(*point) for point in outline]
            sides = [Box(min(a, c), min(b, d), max(a, c), max(b, d)) for (a, b), (c, d) in pairwise(points)]
            if stroked.value:
                self.rules += [side for side in sides if _is_rule(side, 0.5)]
            elif len(points) <= 6:
                xs, ys = zip(*points, strict=True)
                box = Box(min(xs), min(ys), max(xs), max(ys))
                (self.rules if _is_rule(box, THIN) else self.shades).append(box)

    def _search(self, things: list[int], matrix: pypdfium2.PdfMatrix | None) -> None:
        kinds = list(map(calls.kind_of, things))
        self._pictures |= raw.FPDF_PAGEOBJ_IMAGE in kinds

        def of(wanted: int) -> list[int]:
            return [thing for thing, kind in zip(things, kinds, strict=True) if kind == wanted]

        for form in of(raw.FPDF_PAGEOBJ_FORM):
            count = raw.FPDFFormObj_CountObjects(_handle(form))
            self._search(list(map(calls.in_form, repeat(form), range(count))), _matrix(_handle(form), matrix))
        for kind, found in self._by_kind.items():
            found.append((of(kind), matrix))


def _is_rule(box: Box, thin: float) -> bool:
    short, long = sorted((box.right - box.left, box.bottom - box.top))
    return short <= thin and long >= SHORTEST_RULE


def _outlines(
    path: raw.FPDF_PAGEOBJECT, count: int, matrix: pypdfium2.PdfMatrix
) -> Iterator[list[tuple[float, float]]]:
    """Its stretches of straight lines."""
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[tuple[float, float]] = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        if raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            if len(points) > 1:
                yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
    if len(points) > 1:
        yield points


def _actual_text(thing: int) -> int:
    """The mark that gives it, if there is one."""
    for index in range(raw.FPDFPageObj_CountMarks(handle := _handle(thing))):
        if raw.FPDFPageObjMark_GetParamValueType(
            mark := raw.FPDFPageObj_GetMark(handle, index), b"ActualText"
        ):
            return calls.address(mark)
    return 0


def _matrix(thing: raw.FPDF_PAGEOBJECT, outer: pypdfium2.PdfMatrix | None) -> pypdfium2.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(thing, own := raw.FS_MATRIX())
    matrix = pypdfium2.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _handle(thing: int) -> raw.FPDF_PAGEOBJECT:
    return ctypes.cast(thing, raw.FPDF_PAGEOBJECT)
