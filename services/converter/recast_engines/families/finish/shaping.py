"""A line of text as the shapes that show it, from left to right."""

import ctypes
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz
from fontTools.unicodedata import script as script_of

from recast_engines.families.finish import faces
from recast_engines.families.finish.faces import Face
from recast_engines.shared.fonts import INVISIBLE, NEED_NO_FONT

FRIBIDI = ctypes.CDLL("libfribidi.so.0")
BY_FIRST_LETTER = 0x40  # FRIBIDI_PAR_ON
SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")
BOX_WIDTH = 600


class Shape(NamedTuple):
    """Glyphs that belong together, such as a syllable or a letter with its accents."""

    text: str
    width: int
    face: Face | None  # None is the box for a character that no font has
    glyphs: tuple[tuple[int, int, int], ...] = ()  # each with its place


class Style(NamedTuple):
    level: int  # odd from right to left
    script: str
    face: Face | None


def shape(line: str, paragraph: str = "") -> list[Shape]:
    """A line that was wrapped runs in the direction of its `paragraph`."""
    runs, start = [], 0
    for style, same in groupby(_styles(line, paragraph or line)):
        end = start + len(list(same))
        runs.append((style.level, list(_shapes(line, start, end, style))))
        start = end
    for level in range(max((level for level, _ in runs), default=0), 0, -1):
        groups = [(deep, list(group)) for deep, group in groupby(runs, lambda run: run[0] >= level)]  # noqa: B023
        runs = [run for deep, group in groups for run in (group[::-1] if deep else group)]
    return [each for _, shapes in runs for each in shapes]


def width(shapes: list[Shape]) -> float:
    """In sizes."""
    return sum(each.width for each in shapes) / faces.UNITS


def _styles(line: str, paragraph: str) -> Iterator[Style]:
    levels, start = _levels(line, paragraph), 0
    for script, same in groupby(_scripts(line)):
        text = line[start : start + len(list(same))]
        letters = frozenset(each for each in text if script_of(each) not in SHARED_SCRIPTS)
        face = usual = faces.choose(letters, script)
        for place, each in enumerate(text, start):
            if not (face and _stays_with(face, each)):
                face = usual if usual and usual.has(each) else _face_for(each, script)
            yield Style(levels[place], script, face)
        start += len(text)


def _face_for(character: str, script: str) -> Face | None:
    return faces.choose(frozenset(" " if _is_blank(character) else character), script)


def _is_blank(character: str) -> bool:
    return unicodedata.category(character) in INVISIBLE or (
        unicodedata.category(character) != "Co" and bool(NEED_NO_FONT.match(character))
    )


@lru_cache(4096)
def _stays_with(face: Face, character: str) -> bool:
    """An accent or a joiner must be shaped together with its letter."""
    kind = unicodedata.category(character)
    return (kind[0] == "M" and face.has(character)) or (kind != "Zs" and _is_blank(character))


def _scripts(line: str) -> list[str]:
    """Digits, spaces and signs go with the letters before them."""
    own = [script_of(each) for each in line]
    latest = next((each for each in own if each not in SHARED_SCRIPTS), "Latn")
    han = next((each for each in own if each in ("Hira", "Kana", "Hang")), "Hani")
    return [latest := latest if each in SHARED_SCRIPTS else han if each == "Hani" else each for each in own]


def _levels(line: str, paragraph: str) -> list[int]:
    if paragraph.isascii():
        return [0] * len(line)
    direction = ctypes.c_uint32(BY_FIRST_LETTER)
    for text in paragraph, line:  # the first call settles the direction
        codes, levels = (ctypes.c_uint32 * len(text))(*map(ord, text)), (ctypes.c_int8 * len(text))()
        FRIBIDI.fribidi_log2vis(codes, len(text), ctypes.byref(direction), None, None, None, levels)
    return list(levels)


def _shapes(line: str, start: int, end: int, style: Style) -> Iterator[Shape]:
    backwards = style.level % 2
    if not style.face:
        yield from (Shape(each, BOX_WIDTH, None) for each in line[start:end][:: -1 if backwards else 1])
        return
    buffer = uharfbuzz.Buffer()
    buffer.add_codepoints(list(map(ord, line)), start, end - start)
    buffer.direction, buffer.script = "rtl" if backwards else "ltr", style.script
    uharfbuzz.shape(faces.loaded(style.face), buffer, {"liga": style.script != "Latn"})
    placed = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
    starts = sorted({info.cluster for info, _ in placed})
    ends = dict(zip(starts, [*starts[1:], end], strict=False))
    for first, cluster in groupby(placed, lambda each: each[0].cluster):
        glyphs, pen = [], 0
        for info, position in cluster:
            glyphs.append((info.codepoint, pen + position.x_offset, position.y_offset))
            pen += position.x_advance
        text, pen = line[first : ends[first]], max(pen, 0)
        # Readers turn such text round letter by letter, so each letter of a ligature gets a shape.
        texts = list(text[::-1]) if backwards else [text]
        share = pen // len(texts)
        yield Shape(texts[0], pen - share * (len(texts) - 1), style.face, tuple(glyphs))
        yield from (Shape(each, share, style.face) for each in texts[1:])
