"""Which of the installed fonts sets a piece of text."""

import subprocess
from functools import cache
from typing import Any, NamedTuple

import uharfbuzz
from fontTools import unicodedata

USUAL = "Noto Sans"
# The families whose names are not that of their script. Han is "Hani" only in a text with no kana or hangul.
EAST_ASIAN = {"Hani": "CJK SC", "Bopo": "CJK TC", "Hira": "CJK JP", "Kana": "CJK JP", "Hang": "CJK KR"}
UNITS = 1000  # to the size


class Face(NamedTuple):
    family: str
    file: str
    place: int  # in a file of several
    charset: str  # as fontconfig writes it

    def has(self, character: str) -> bool:
        return any(ord(character) in span for span in _spans(self.charset))


@cache
def choose(characters: frozenset[str], script: str) -> Face | None:
    """The best face that has all of these."""
    return next((face for face in _ranked(script) if all(map(face.has, characters))), None)


@cache
def loaded(face: Face) -> Any:
    font = uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(face.file), face.place))
    font.scale = UNITS, UNITS
    return font


@cache
def _ranked(script: str) -> list[Face]:
    own = f"{USUAL} {EAST_ASIAN.get(script) or unicodedata.script_name(script, '')}"
    return sorted(
        _installed(),
        key=lambda face: (face.family != own, face.family != USUAL, not face.family.startswith(USUAL), face),
    )


@cache
def _installed() -> list[Face]:
    upright = ":outline=true:color=false:weight=80:slant=0:width=100"
    command = ["/usr/bin/fc-list", upright, "--format=%{family[0]}\t%{file}\t%{index}\t%{charset}\n"]
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return [Face(family, file, int(place) & 0xFFFF, charset) for family, file, place, charset in rows]


@cache
def _spans(charset: str) -> list[range]:
    ends = (span.split("-") for span in charset.split())
    return [range(int(each[0], 16), int(each[-1], 16) + 1) for each in ends]
