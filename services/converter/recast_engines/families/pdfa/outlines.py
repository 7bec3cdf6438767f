"""New fonts, made of installed ones: only the glyphs that are used, each as wide as the PDF says."""

import io
import re
import subprocess
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont, TTLibError

EM = 1000
MOST_STRETCH = 1.15  # a narrower glyph is centred in its place
FOR_SYMBOLS = ("DejaVu Sans", "Symbola")
LIGATURES = {unicodedata.normalize("NFKC", each): each for each in "ﬀﬁﬂﬃﬄ"}


class Style(NamedTuple):
    family: str
    bold: bool
    italic: bool


class Glyph(NamedTuple):
    text: str
    width: float  # in thousandths of the font's size


class Face(NamedTuple):
    names: dict[int, str]
    glyphs: Any
    em: int


class Undrawable(Exception):
    """No installed font has the character."""


def compact_font(name: str, glyphs: Mapping[str, Glyph], style: Style) -> bytes:
    """In the Compact Font Format, with these names for its glyphs."""
    builder, programs = _builder(glyphs, is_truetype=False), {}
    for key, glyph in {".notdef": Glyph(" ", 0), **glyphs}.items():
        _draw(glyph, style, pen := T2CharStringPen(round(glyph.width), None))
        programs[key] = pen.getCharString()
    builder.setupCFF(name, {}, programs, {})
    return bytes(builder.font["CFF "].compile(builder.font))


def truetype_font(glyphs: list[Glyph], style: Style) -> bytes:
    """Its glyphs are numbered from 1."""
    named = {f"g{number}": glyph for number, glyph in enumerate(glyphs)}
    builder, shapes = _builder(named, is_truetype=True), {}
    named[".notdef"] = Glyph(" ", 0)
    for key, glyph in named.items():
        _draw(glyph, style, Cu2QuPen(pen := TTGlyphPen(None), max_err=1))
        shapes[key] = pen.glyph()
    builder.setupGlyf(shapes)
    builder.setupHorizontalMetrics(
        {k: (round(n.width), getattr(shapes[k], "xMin", 0)) for k, n in named.items()}
    )
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    builder.setupPost(keepGlyphNames=False)
    builder.save(saved := io.BytesIO())
    return saved.getvalue()


def _builder(glyphs: Mapping[str, Glyph], *, is_truetype: bool) -> Any:
    builder = FontBuilder(EM, isTTF=is_truetype)
    builder.setupGlyphOrder([".notdef", *glyphs])
    return builder


def _draw(glyph: Glyph, style: Style, pen: Any) -> None:
    characters = LIGATURES.get(glyph.text, glyph.text).strip()
    for place, character in enumerate(characters):
        face, room = _face_with(character, style), glyph.width / len(characters)
        shape = face.glyphs[face.names[ord(character)]]
        natural = shape.width * (scale := EM / face.em)
        stretch = min(room / natural, MOST_STRETCH) if natural and room else 1
        left = place * room + ((room - natural * stretch) / 2 if room else 0)
        shape.draw(recording := DecomposingRecordingPen(face.glyphs))
        recording.replay(TransformPen(pen, (scale * stretch, 0, 0, scale, left, 0)))


def _face_with(character: str, style: Style) -> Face:
    for family in style.family, *FOR_SYMBOLS:
        if ord(character) in (face := _face(*_match(style._replace(family=family)))).names:
            return face
    if ord(character) in (face := _face(*_match(style, f":charset={ord(character):x}:color=false"))).names:
        return face
    raise Undrawable(character)


@cache
def _match(style: Style, more: str = "") -> tuple[str, int]:
    family = re.sub(r"[^\w ]", " ", style.family)
    pattern = f"{family}{':bold' * style.bold}{':italic' * style.italic}{more}"
    found = subprocess.check_output(["/usr/bin/fc-match", "--format=%{index} %{file}", pattern], text=True)
    index, _, path = found.partition(" ")
    return path, int(index) & 0xFFFF


@lru_cache(12)
def _face(path: str, index: int) -> Face:
    try:
        font = TTFont(path, fontNumber=index, lazy=True)
    except TTLibError:  # it is of an older kind
        return Face({}, None, EM)
    return Face(font.getBestCmap() or {}, font.getGlyphSet(), font["head"].unitsPerEm)
