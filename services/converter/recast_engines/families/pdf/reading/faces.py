"""The size, style and direction of characters."""

import ctypes
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from pypdfium2 import raw

from recast_engines.shared import pdf_calls
from recast_engines.shared.structure.blocks import BOLD, CODE, ITALIC

NAMED = {
    BOLD: re.compile(
        r"(?i:bold|black|heavy|demi(?!l))|-Medi(?!um)|^(CM|SF|EC)(SS)?BX|^CMB\d|[-.]B[dI]?$|-W[6-9]"
    ),
    ITALIC: re.compile(r"(?i:ital|obli|slant|kursiv)|It$|^(CM|SF|EC)(BX)?(TI|SL)|[-.]B?I$"),
    CODE: re.compile(
        r"(?i:mono(?!t)|courier|consol|menlo|monaco|typewriter|code(?!c|\d))|NimbusMon|^(CM|SF|EC|TX|t1x)(SL|I)?(TT|tt)"
    ),
}
SYMBOLS = re.compile(r"(symbol(?!a)|w[a-z]{2,3}dings)[ -]?([23])?", re.IGNORECASE)
FORCED_BOLD = 1 << 18
SKEW = 8  # degrees


class Face(NamedTuple):
    size: float
    style: int
    quarter: int  # its direction, as a right angle if it is near one
    angle: float
    unpainted: bool
    symbols: str  # the family of a font that has them in the place of letters


class Faces:
    def __init__(self, text: int) -> None:
        self._text = text
        self.pieced: set[float] = set()  # the first index of each word that ends in another object
        self._fonts: dict[int, tuple[str, int]] = {}
        self._by_object: dict[int, Face] = {}
        self._by_look: dict[tuple[int, float, pdf_calls.Four, int], Face] = {}

    def at_ends(self, firsts: list[int], lasts: list[int]) -> tuple[list[Face], list[Face]]:
        """Of words in their order. One that begins in the same object as the next also ends in it."""
        things = pdf_calls.objects(self._text, firsts)
        faces = self._of(things, firsts)
        unsure = list(compress(count(), map(ne, things, [*things[1:], 0])))
        indexes, last_faces = [lasts[at] for at in unsure], faces[:]
        ends = pdf_calls.objects(self._text, indexes)
        for at, thing, face in zip(unsure, ends, self._of(ends, indexes), strict=True):
            last_faces[at] = face
            if thing != things[at]:
                self.pieced.add(firsts[at])
        return faces, last_faces

    def _of(self, things: list[int], indexes: list[int]) -> list[Face]:
        known = self._by_object
        new = {thing: index for thing, index in zip(things, indexes, strict=True) if thing not in known}
        places = list(new.values())
        looks = zip(
            pdf_calls.fonts(new),
            pdf_calls.sizes(self._text, places),
            pdf_calls.turns(self._text, places),
            pdf_calls.modes(new),
            strict=True,
        )
        for thing, index, look in zip(new, places, looks, strict=True):
            known[thing] = self._by_look.get(look) or self._by_look.setdefault(look, self._face(index, *look))
        return list(map(known.__getitem__, things))

    def met(self) -> Iterable[Face]:
        return self._by_look.values()

    def _face(self, index: int, font: int, size: float, matrix: pdf_calls.Four, mode: int) -> Face:
        a, b, c, d = matrix if size >= 0 else (-part for part in matrix)
        across = math.hypot(a, b) or 1
        height = abs(a * d - b * c) / across
        name, style = self._fonts.get(font) or self._fonts.setdefault(font, _font(font))
        if abs(a * c + b * d) / across > height * 0.15:
            style |= ITALIC
        if mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE:
            style |= BOLD
        size, angle = abs(size) * height, math.degrees(math.atan2(b, a))
        if not name or size < 2:  # a font that the file draws itself has a scale of its own
            [(left, top, right, bottom)] = pdf_calls.boxes(self._text, [index])
            if not 0.1 < (drawn := max(top - bottom, right - left)) / (size or 1e-9) < 2:
                size = drawn * 1.3
        quarter = round(angle / 90) * 90
        if abs(angle - quarter) > SKEW:
            quarter = round(angle)
        unpainted = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        return Face(
            round(size, 1) or 1,
            0 if unpainted else style,
            quarter % 360,
            angle - quarter,
            unpainted,
            _family(name),
        )


def _font(font: int) -> tuple[str, int]:
    handle, name = ctypes.cast(font, raw.FPDF_FONT), ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(handle, name, len(name))
    spelt = name.value.decode("latin-1").rpartition("+")[2]
    return spelt, _named_style(spelt) | BOLD * bool(max(raw.FPDFFont_GetFlags(handle), 0) & FORCED_BOLD)


def _family(name: str) -> str:
    found = SYMBOLS.match(name)
    return " ".join(filter(None, found.groups())).lower() if found else ""


@lru_cache(maxsize=256)
def _named_style(name: str) -> int:
    return sum(style for style, pattern in NAMED.items() if pattern.search(name))
