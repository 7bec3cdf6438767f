"""One question to PDFium about many things at once. A loop in Python would take several times as long."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from ctypes import c_double, c_int, c_uint, c_void_p
from itertools import repeat
from typing import Any

from pypdfium2 import raw

Four = tuple[float, float, float, float]


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


def _bare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """It takes and gives addresses as plain numbers."""
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


code_of = _bare(raw.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
object_of = _bare(raw.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
size_of = _bare(raw.FPDFText_GetFontSize, c_double, c_void_p, c_int)
font_of = _bare(raw.FPDFTextObj_GetFont, c_void_p, c_void_p)
mode_of = _bare(raw.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
kind_of = _bare(raw.FPDFPageObj_GetType, c_int, c_void_p)
on_page = _bare(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
in_form = _bare(raw.FPDFFormObj_GetObject, c_void_p, c_void_p, ctypes.c_ulong)
_origin = _bare(raw.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
_box = _bare(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
_matrix = _bare(raw.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
_bounds = _bare(raw.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)


def origins(text: int, indexes: Sequence[int]) -> list[tuple[float, float]]:
    values, places = _room("d", 2, len(indexes))
    list(map(_origin, repeat(text), indexes, *places))
    return list(zip(values[::2], values[1::2], strict=True))


def boxes(text: int, indexes: Sequence[int]) -> list[Four]:
    """Left, top, right and bottom of each character, with its advance."""
    values, places = _room("f", 4, len(indexes))
    list(map(_box, repeat(text), indexes, places[0]))
    return _fours(values, 4)


def matrices(text: int, indexes: Sequence[int]) -> list[Four]:
    """How each character is scaled and turned."""
    values, places = _room("f", 6, len(indexes))
    list(map(_matrix, repeat(text), indexes, places[0]))
    return _fours(values, 6)


def bounds(things: Sequence[int]) -> list[Four]:
    """Left, bottom, right and top."""
    values, places = _room("f", 4, len(things))
    list(map(_bounds, things, *places))
    return _fours(values, 4)


def _room(kind: str, fields: int, count: int) -> tuple["array[float]", list[range]]:
    """For `count` answers, and for each field its addresses in them."""
    values = array(kind, [0.0]) * (fields * count)
    start, size = values.buffer_info()[0], values.itemsize
    end = start + len(values) * size
    return values, [range(start + field * size, end, fields * size) for field in range(fields)]


def _fours(values: "array[float]", step: int) -> list[Four]:
    return list(zip(values[::step], values[1::step], values[2::step], values[3::step], strict=True))
