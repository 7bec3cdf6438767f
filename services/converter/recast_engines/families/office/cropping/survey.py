"""Follow a PDF's drawing instructions, to learn what its clips let through."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Matrix

from recast_engines.families.office import destinations
from recast_engines.families.office.cropping.unseen_text import FAINTEST
from recast_engines.shared.hidden.rule import Hidden

Point = tuple[float, float]
Outline = list[list[Point]]  # polygons
Id = tuple[int, int]  # of a PDF object
Mark = tuple[int, int]  # the number of an instruction, and of a glyph in it

BUILDING = {"m", "l", "c", "v", "y", "re", "h"}
PAINTING = {"f", "f*", "F", "B", "B*", "b", "b*", "S", "s"}
# These come only with a PDF that was placed as a picture, whose text is then left alone.
OTHER_SPACING = {"Tc", "Tw", "Tz", "Ts", "TD", "T*", "'", '"'}
CURVE_STEPS = 16


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Iterable[Point], margin: float = 0) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)

    def corners(self) -> list[Point]:
        left, bottom, right, top = self
        return [(left, bottom), (right, bottom), (right, top), (left, top)]

    def meets(self, other: "Box") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.bottom <= other.top and other.bottom <= self.top


@dataclass(frozen=True)
class View:
    """The part of the graphics state that says where things go, and what shows of them."""

    matrix: Matrix = field(default_factory=Matrix)
    clips: tuple[Outline, ...] = ()  # on the page
    bounds: tuple[Box, ...] = ()  # of the clips
    line_width: float = 1
    font: Any = None
    font_size: float = 0
    measures_text: bool = False
    transparent: bool = False

    def shows(self, points: Iterable[Point], margin: float = 0) -> bool:
        box = Box.around(map(self.matrix.transform, Box.around(points, margin).corners()))
        return all(map(box.meets, self.bounds))

    def clipped(self, path: Outline) -> "View":
        outline = [list(map(self.matrix.transform, polygon)) for polygon in path]
        box = Box.around(point for polygon in outline for point in polygon)
        return replace(self, clips=(*self.clips, outline), bounds=(*self.bounds, box))


class Survey:
    def __init__(
        self, pdf: pikepdf.Pdf, *, drawings: bool, overflowing: Collection[int], transparent: bool
    ) -> None:
        """Measuring takes long, so it is done for `drawings`, and for the text of the `overflowing` pages."""
        self.pictures: dict[Id, list[View]] = defaultdict(list)
        self._pdf, self._drawings, self._transparent = pdf, drawings, transparent
        self._overflowing = [pdf.pages[index] for index in overflowing]
        self._transparent_streams: set[Id] = set()
        # A stream may be drawn several times. Each mark maps to the width that it leaves, or None for a path.
        self._unseen: dict[Id, dict[Mark, float | None]] = {}
        for index, page in enumerate(pdf.pages):
            page.contents_coalesce()
            view = View(measures_text=drawings or index in overflowing)
            if view.measures_text or b" Do" in page.Contents.read_bytes():
                view = view.clipped([_box(page.MediaBox).corners()]) if index in overflowing else view
                self._follow(page.Contents, page.Resources, view)
        for each in pdf.objects:
            if isinstance(each, pikepdf.Stream) and "/PatternType" in each:
                self._follow(each, each.get("/Resources", {}), View(measures_text=drawings))

    def erase_unseen(self) -> set[Hidden]:
        """Remove the paths and glyphs that lie wholly outside their clips, and transparent glyphs."""
        kinds = set()
        for id, unseen in self._unseen.items():
            if unseen:
                stream = self._pdf.get_object(id)
                stream.write(pikepdf.unparse_content_stream(list(_without(stream, unseen))))
                kinds.add(Hidden.TEXT if id in self._transparent_streams else Hidden.CROPPED)
        for page, link in destinations.links(self._overflowing):
            if not _box(link.Rect).meets(_box(page.MediaBox)):
                link.Contents = ""  # which repeats its text
                destinations.remove(page, link)
                kinds.add(Hidden.CROPPED)
        return kinds

    def _follow(self, stream: Any, resources: Any, view: View) -> None:
        instructions = _instructions(stream)
        lettering = view.measures_text and not OTHER_SPACING & {name for _, name in instructions}
        if transparent := view.transparent:
            self._transparent_streams.add(stream.objgen)
        unseen: dict[Mark, float | None] = {}
        saved: list[View] = []
        path: Outline = []
        steps: list[
            tuple[int, int]
        ] = []  # each instruction that builds the path, and the polygon that it adds to
        clipping, line, advance = False, Matrix(), 0.0
        for number, (operands, name) in enumerate(instructions):
            if name in BUILDING:
                _extend(path, name, list(map(float, operands)))
                steps.append((number, len(path) - 1))
            elif name in ("W", "W*"):
                clipping = True
            elif name == "n" or name in PAINTING:
                if path and clipping:
                    view = view.clipped(path)
                elif path and self._drawings:
                    shown = [view.shows(polygon, view.line_width) for polygon in path]
                    unseen |= {(step, 0): None for step, polygon in steps if not shown[polygon]}
                    if not any(shown):
                        unseen[number, 0] = None
                path, steps, clipping = [], [], False
            elif name == "q":
                saved.append(view)
            elif name == "Q" and saved:
                view = saved.pop()
            elif name == "cm":
                view = replace(view, matrix=Matrix(*map(float, operands)) @ view.matrix)
            elif name == "w":
                view = replace(view, line_width=float(operands[0]))
            elif name == "gs" and self._transparent:
                if float(resources.get("/ExtGState", {}).get(operands[0], {}).get("/ca", 1)) <= FAINTEST:
                    view = replace(view, transparent=True, measures_text=True)
            elif name == "Do":
                self._place(resources.get("/XObject", {}).get(operands[0]), resources, view)
            elif not lettering:
                continue
            elif name == "Tf":
                font = resources.get("/Font", {}).get(operands[0])
                view = replace(view, font=font, font_size=float(operands[1]))
            elif name in ("BT", "Tm"):
                line, advance = Matrix(*map(float, operands)), 0
            elif name == "Td":
                line, advance = Matrix(1, 0, 0, 1, *map(float, operands)) @ line, 0
            elif name in ("Tj", "TJ") and view.font is not None and "/Widths" in view.font:
                ems = replace(
                    view, matrix=Matrix().scaled(view.font_size, view.font_size) @ line @ view.matrix
                )
                for index, piece in enumerate(_pieces(operands[0])):
                    width = _width(view.font, piece) if isinstance(piece, bytes) else -piece / 1000
                    corners = [(advance, -0.2), (advance + width, 0.8)]
                    if isinstance(piece, bytes) and (transparent or not ems.shows(corners)):
                        unseen[number, index] = width
                    advance += width
        before = self._unseen.get(stream.objgen, unseen)
        self._unseen[stream.objgen] = {mark: width for mark, width in unseen.items() if mark in before}

    def _place(self, thing: Any, resources: Any, view: View) -> None:
        if thing is None:
            return
        if thing.Subtype == "/Image":
            self.pictures[thing.objgen].append(view)
        else:
            matrix = Matrix(*map(float, thing.get("/Matrix", []))) @ view.matrix
            self._follow(thing, thing.get("/Resources", resources), replace(view, matrix=matrix))


def _box(rectangle: Any) -> Box:
    left, bottom, right, top = map(float, rectangle)
    return Box.around([(left, bottom), (right, top)])


def _instructions(stream: Any) -> list[tuple[Any, str]]:
    return [(each.operands, str(each.operator)) for each in pikepdf.parse_content_stream(stream)]


def _extend(path: Outline, name: str, numbers: list[float]) -> None:
    points = list(zip(numbers[::2], numbers[1::2], strict=False))
    if name == "re":
        (x, y), (width, height) = points
        path.append(Box(x, y, x + width, y + height).corners())
    elif name == "m" or (points and not path):
        path.append(points)
    elif name == "c":
        a, b, c, d = (complex(*point) for point in (path[-1][-1], *points))
        for t in (step / CURVE_STEPS for step in range(1, CURVE_STEPS + 1)):
            at = (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
            path[-1].append((at.real, at.imag))
    elif points:
        path[-1] += points


def _pieces(text: Any) -> Iterator[bytes | float]:
    """Single glyphs, and the steps back between them in thousandths of an em."""
    for each in text if isinstance(text, pikepdf.Array) else [text]:
        if isinstance(each, pikepdf.String):
            yield from (bytes([code]) for code in bytes(each))
        else:
            yield float(each)


def _width(font: Any, glyph: bytes) -> float:
    index, widths = glyph[0] - int(font.FirstChar), font.Widths
    return (
        float(widths[index]) * float(font.get("/FontMatrix", [0.001])[0]) if 0 <= index < len(widths) else 0
    )


def _spellings(instructions: Any, touched: set[int]) -> set[int]:
    """The instructions that spell out the text of erased glyphs, as one does for a ligature."""
    found, opened = set(), None
    for number, each in enumerate(instructions):
        name = str(each.operator)
        if name == "BDC" and isinstance(own := each.operands[1], pikepdf.Dictionary) and "/ActualText" in own:
            opened = number
        elif name == "EMC":
            opened = None
        elif opened is not None and number in touched:
            found.add(opened)
    return found


def _without(stream: Any, unseen: dict[Mark, float | None]) -> Iterator[Any]:
    touched = {number for number, _ in unseen}
    instructions = pikepdf.parse_content_stream(stream)
    spellings = _spellings(instructions, touched)
    for number, instruction in enumerate(instructions):
        if number in spellings:
            yield [pikepdf.Name.Span], pikepdf.Operator("BMC")
        elif number not in touched:
            yield instruction
        elif str(instruction.operator) in ("Tj", "TJ"):
            kept: list[bytes | float] = []
            for index, piece in enumerate(_pieces(instruction.operands[0])):
                if (width := unseen.get((number, index))) is not None:
                    piece = -1000 * width
                # Steps are added up, since their sizes would spell the word.
                if kept and not isinstance(piece, bytes) and not isinstance(kept[-1], bytes):
                    kept[-1] += piece
                else:
                    kept.append(piece)
            yield [pikepdf.Array(kept)], pikepdf.Operator("TJ")
