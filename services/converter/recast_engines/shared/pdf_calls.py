"""One question to PDFium about many things at once. A loop in Python would take several times as long.

Things are known by their addresses. The functions declare no types for their arguments, since checking those
is half the cost of a call. So every address must go through `_pointer`, or it is cut to 32 bits.
"""

import ctypes
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import c_double, c_int, c_uint, c_ulong, c_void_p
from itertools import islice, repeat
from typing import Any

import pypdfium2
from pypdfium2 import raw

Four = tuple[float, float, float, float]
Six = tuple[float, float, float, float, float, float]
BATCH = 256
_pointer = c_void_p.from_param


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


def handle(thing: int) -> Any:
    """Of an object on a page, for `raw`."""
    return ctypes.cast(thing, raw.FPDF_PAGEOBJECT)


def _bare(function: Any, result: Any) -> Callable[..., Any]:
    bare: Any = ctypes.PYFUNCTYPE(result)(address(function))
    bare.argtypes = None
    return bare  # type: ignore[no-any-return]


def _of_each(function: Any, result: Any = c_int) -> Callable[[Iterable[int]], list[Any]]:
    ask = _bare(function, result)
    return lambda things: list(map(ask, map(_pointer, things)))


def _at_each(function: Any, result: Any) -> Callable[[int, Iterable[Any]], list[Any]]:
    ask = _bare(function, result)
    return lambda holder, indexes: list(map(ask, repeat(_pointer(holder)), indexes))


class _Filled:
    """A function that writes its answer, as one structure or to an address for each field.

    Its calls share one room, so it is for one thread at a time, as PDFium is. A call that fails gives zeros.
    """

    def __init__(self, function: Any, fields: str, *, apart: bool = False) -> None:
        self._ask, self._answer = _bare(function, None), struct.Struct(fields)
        size = self._answer.size
        self._room = ctypes.create_string_buffer(size * BATCH)
        self._places = [
            [ctypes.byref(self._room, at) for at in range(field, size * BATCH, size)]
            for field in range(0, size, size // len(fields) if apart else size)
        ]

    def of(self, things: Sequence[int]) -> list[Any]:
        return self._answers(len(things), map(_pointer, things))

    def at(self, text: int, indexes: Sequence[int]) -> list[Any]:
        return self._answers(len(indexes), iter(indexes), repeat(_pointer(text)))

    def _answers(self, count: int, subjects: Iterator[Any], *before: Iterator[Any]) -> list[Any]:
        found: list[Any] = []
        for left in range(count, 0, -BATCH):
            self._room.raw = bytes(size := min(left, BATCH) * self._answer.size)
            list(map(self._ask, *before, islice(subjects, BATCH), *self._places))
            found += self._answer.iter_unpack(memoryview(self._room)[:size])
        return found


# Of a text page's characters.
codes = _at_each(raw.FPDFText_GetUnicode, c_uint)
objects = _at_each(raw.FPDFText_GetTextObject, c_void_p)
sizes = _at_each(raw.FPDFText_GetFontSize, c_double)
origins = _Filled(raw.FPDFText_GetCharOrigin, "dd", apart=True).at
boxes = _Filled(raw.FPDFText_GetLooseCharBox, "ffff").at  # left, top, right and bottom, with the advance
turns = _Filled(raw.FPDFText_GetMatrix, "ffff8x").at  # the part of the matrix that scales and turns

# Of a page's objects.
kinds = _of_each(raw.FPDFPageObj_GetType)
fonts = _of_each(raw.FPDFTextObj_GetFont, c_void_p)
modes = _of_each(raw.FPDFTextObj_GetTextRenderMode)
transparent = _of_each(raw.FPDFPageObj_HasTransparency)
clips = _of_each(raw.FPDFPageObj_GetClipPath, c_void_p)
segment_counts = _of_each(raw.FPDFPath_CountSegments)
bounds = _Filled(raw.FPDFPageObj_GetBounds, "ffff", apart=True).of  # left, bottom, right and top
fills = _Filled(raw.FPDFPageObj_GetFillColor, "IIII", apart=True).of  # red, green, blue and opacity
matrices = _Filled(raw.FPDFPageObj_GetMatrix, "ffffff").of
draw_modes = _Filled(raw.FPDFPath_GetDrawMode, "ii", apart=True).of  # how it is filled, and whether stroked

# Of clips and paths.
path_counts = _of_each(raw.FPDFClipPath_CountPaths)
segments = _at_each(raw.FPDFPath_GetPathSegment, c_void_p)
segment_kinds = _of_each(raw.FPDFPathSegment_GetType)
points = _Filled(raw.FPDFPathSegment_GetPoint, "ff", apart=True).of

_on_page = _at_each(raw.FPDFPage_GetObject, c_void_p)
_in_form = _at_each(raw.FPDFFormObj_GetObject, c_void_p)
_clip_segment = _bare(raw.FPDFClipPath_GetPathSegment, c_void_p)
_clip_length = _bare(raw.FPDFClipPath_CountPathSegments, c_int)


def on_page(page: pypdfium2.PdfPage) -> list[int]:
    return _on_page(address(page.raw), range(raw.FPDFPage_CountObjects(page)))


def in_form(form: int) -> list[int]:
    return _in_form(form, map(c_ulong, range(raw.FPDFFormObj_CountObjects(handle(form)))))


def matrix(thing: int, outer: pypdfium2.PdfMatrix | None) -> pypdfium2.PdfMatrix:
    own = pypdfium2.PdfMatrix(*matrices([thing])[0])
    return own.multiply(outer) if outer else own


def placed_bounds(things: Sequence[int], matrix: pypdfium2.PdfMatrix | None) -> list[Four]:
    """On the page, if `matrix` is that of the form which holds them."""
    found = bounds(things)
    if not matrix:
        return found
    a, b, c, d, e, f = matrix.get()
    if b or c or a < 0 or d < 0:
        return [matrix.on_rect(*box) for box in found]
    return [(a * left + e, d * bottom + f, a * right + e, d * top + f) for left, bottom, right, top in found]


def clip_key(clip: int, paths: int) -> tuple[int, ...]:
    """Each object has a clip of its own, but those that are clipped alike share the segments."""
    return tuple(map(_clip_segment, repeat(_pointer(clip)), range(paths), repeat(0)))


def clip_outlines(thing: int) -> list[list[tuple[float, float]]]:
    """The points of each path that clips it."""
    [paths] = path_counts(clip := clips([thing]))
    pointer = _pointer(clip[0])
    return [
        points([_clip_segment(pointer, path, at) for at in range(_clip_length(pointer, path))])
        for path in range(paths)
    ]
