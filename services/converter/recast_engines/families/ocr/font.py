"""Tesseract's font, whose one blank glyph stands for every character.

A character has the same code on every page, so layers that were made apart fit together as they are.
"""

import zlib
from collections.abc import Iterable

import pikepdf

from recast_engines.families.ocr import tesseract
from recast_engines.shared import pdf_fonts

ADVANCE = 0.5  # of the size
SPARE_CODES = range(0xD800, 0xE000)  # no character has these, so they serve the few that need over two bytes


def encode(text: str) -> str:
    return "".join(f"{_code(each):04X}" for each in text)


def embed(pdf: pikepdf.Pdf, characters: Iterable[str]) -> pikepdf.Object:
    meanings = {_code(each): each for each in sorted(characters)}
    glyphs = zlib.compress(b"\0\0" + b"\0\1" * max(meanings))
    return pdf_fonts.embed(
        pdf,
        "GlyphLessFont",
        (tesseract.data_folder() / "pdf.ttf").read_bytes(),
        meanings,
        box=[0, -200, 500, 800],
        heights=(800, -200),
        CIDToGIDMap=pdf.make_stream(glyphs, Filter=pikepdf.Name.FlateDecode),
        DW=round(ADVANCE * 1000),
    )


def _code(character: str) -> int:
    point = ord(character)
    return point if point <= 0xFFFF else SPARE_CODES[point % len(SPARE_CODES)]
