"""What a page draws besides its text: rules, shaded boxes, bullets and underscores."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

from recast_engines.families.pdf.reading.shapes import Box, Turn
from recast_engines.shared import pdf_calls

THIN = 3.0  # points
SHORTEST_RULE = 4.0
LARGEST_BULLET = 12.0
SMALLEST_BOX = 7.0
MOST_SEGMENTS = 20_000  # that are looked at on a page; a map has more, and no table
SLANT = 0.5  # by which the ends of a stroked rule may differ
STRAIGHT = re.compile(b"(?s).%c+" % raw.FPDF_SEGMENT_LINETO)  # among the kinds of a path's segments
Point = tuple[float, float]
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
        self._search(pdf_calls.on_page(page), None)

    def outline_blank_glyphs(self) -> None:
        """A coloured emoji is a picture over a blank glyph, and PDFium skips text that covers no area."""
        for things, _ in self._by_kind[raw.FPDF_PAGEOBJ_TEXT][-1:] if self._pictures else ():
            for thing, (left, _bottom, right, _top) in zip(things, pdf_calls.bounds(things), strict=True):
                if left == right and pdf_calls.modes([thing])[0] != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                    raw.FPDFTextObj_SetTextRenderMode(
                        run := pdf_calls.handle(thing), raw.FPDF_TEXTRENDERMODE_STROKE
                    )
                    raw.FPDFPageObj_SetStrokeWidth(run, 1)
                    raw.FPDFPageObj_Transform(run, 1, 0, 0, 1, 0, 0)  # which measures it again

    def clusters(self) -> dict[int, float]:
        """Leaves one of the glyphs that an ActualText stands for, and gives where they all end.

        PDFium measures only that one, and repeats the text if a neighbour comes between two of them.
        """
        reach: dict[int, float] = {}
        for things, matrix in self._by_kind[raw.FPDF_PAGEOBJ_TEXT]:
            firsts: dict[int, int] = {}
            for thing, box in zip(things, pdf_calls.bounds(things), strict=True):
                if box[0] < box[2] and (mark := _actual_text(thing)):
                    first, right = (
                        firsts.setdefault(mark, thing),
                        (matrix.on_rect(*box) if matrix else box)[2],
                    )
                    reach[first] = max(right, reach.get(first, right))
                    if thing != first:
                        raw.FPDFPageObj_SetIsActive(pdf_calls.handle(thing), False)
        return reach

    def trace(self, turn: Turn) -> None:
        for things, matrix in self._by_kind[raw.FPDF_PAGEOBJ_PATH]:
            large = []
            for thing, bounds in zip(things, pdf_calls.placed_bounds(things, matrix), strict=True):
                box = turn.box(*bounds)
                width, height = box.right - box.left, box.bottom - box.top
                short, long = (width, height) if width < height else (height, width)
                if long <= LARGEST_BULLET:
                    if short > 1.5 and short > long * 0.8:
                        self.dots.append(box)
                        if long <= SMALLEST_BOX:
                            continue
                    elif height < 1.5 and height < long / 3:
                        self.dashes.append(box)
                if long >= SHORTEST_RULE and short <= THIN:
                    self.rules.append(box)
                elif long >= SHORTEST_RULE:
                    large.append(thing)
            if large:
                self._trace(large, matrix, turn)

    def _trace(self, paths: list[int], outer: pypdfium2.PdfMatrix | None, turn: Turn) -> None:
        facts = pdf_calls.segment_counts(paths), pdf_calls.draw_modes(paths), pdf_calls.matrices(paths)
        for path, count, (_, stroked), own in zip(paths, *facts, strict=True):
            if count > self._segments_left:
                continue
            self._segments_left -= count
            matrix = pypdfium2.PdfMatrix(*own).multiply(outer).get() if outer else own
            for points in _outlines(path, count, matrix, turn):
                if stroked:
                    self.rules += _straight_sides(points)
                elif len(points) <= 6:
                    xs, ys = zip(*points, strict=True)
                    box = Box(min(xs), min(ys), max(xs), max(ys))
                    short, long = sorted((box.right - box.left, box.bottom - box.top))
                    (self.rules if short <= THIN and long >= SHORTEST_RULE else self.shades).append(box)

    def _search(self, things: list[int], matrix: pypdfium2.PdfMatrix | None) -> None:
        kinds = pdf_calls.kinds(things)
        self._pictures |= raw.FPDF_PAGEOBJ_IMAGE in kinds

        def of(wanted: int) -> list[int]:
            return [thing for thing, kind in zip(things, kinds, strict=True) if kind == wanted]

        for form in of(raw.FPDF_PAGEOBJ_FORM):
            self._search(pdf_calls.in_form(form), pdf_calls.matrix(form, matrix))
        for kind, found in self._by_kind.items():
            found.append((of(kind), matrix))


def _outlines(path: int, count: int, matrix: pdf_calls.Six, turn: Turn) -> Iterator[list[Point]]:
    """Its stretches of straight lines."""
    segments = pdf_calls.segments(path, range(count))
    (a, b, c, d, e, f), (cos, sin) = matrix, turn
    points: list[Point] = []
    for stretch in STRAIGHT.finditer(bytes(pdf_calls.segment_kinds(segments))):
        if not points:
            placed = [(a * x + c * y + e, b * x + d * y + f) for x, y in pdf_calls.points(segments)]
            points = [(x * cos + y * sin, x * sin - y * cos) for x, y in placed]
        yield points[stretch.start() : stretch.end()]


def _straight_sides(points: list[Point]) -> list[Box]:
    return [
        Box(min(a, c), min(b, d), max(a, c), max(b, d))
        for (a, b), (c, d) in pairwise(points)
        if (abs(a - c) >= SHORTEST_RULE and abs(b - d) <= SLANT)
        or (abs(b - d) >= SHORTEST_RULE and abs(a - c) <= SLANT)
    ]


def _actual_text(thing: int) -> int:
    """The mark that gives it, if there is one."""
    for index in range(raw.FPDFPageObj_CountMarks(handle := pdf_calls.handle(thing))):
        if raw.FPDFPageObjMark_GetParamValueType(
            mark := raw.FPDFPageObj_GetMark(handle, index), b"ActualText"
        ):
            return pdf_calls.address(mark)
    return 0
