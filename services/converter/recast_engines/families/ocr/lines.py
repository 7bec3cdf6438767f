"""What Tesseract reads, and how much of it to believe. Places are in pixels from the top left corner."""

from collections.abc import Iterable
from typing import NamedTuple

Box = tuple[int, int, int, int]  # left, top, right, bottom

# Confidence runs from 0 to 100. Clean print gets about 95, and specks or the wrong alphabet under 50.
SURE, POOR, HOPELESS = 80, 65, 35
WORD_LETTERS = 3  # a shorter word is found in any texture
FIRST_WIDE = "\u2e80"  # from here on, a character is a syllable or a word


class Word(NamedTuple):
    text: str
    box: Box
    confidence: float
    language: str
    spaced: bool  # a space follows it

    @property
    def letters(self) -> int:
        return sum(2 if each >= FIRST_WIDE else 1 for each in self.text if each.isalnum())

    @property
    def solid(self) -> bool:
        return self.confidence >= SURE and self.letters >= WORD_LETTERS


class Line(NamedTuple):
    box: Box
    baseline: float  # at its left end
    slope: float
    size: float  # from the top of a "d" to the foot of a "p"
    angle: int  # counterclockwise, in degrees; 0 unless it runs up or down
    paragraph: int
    words: list[Word]


def words_of(lines: Iterable[Line]) -> list[Word]:
    return [word for line in lines for word in line.words]


def letters(lines: Iterable[Line]) -> int:
    return sum(word.letters for word in words_of(lines))


def solid_letters(lines: Iterable[Line]) -> int:
    return sum(word.letters for word in words_of(lines) if word.solid)


def confidence(lines: Iterable[Line]) -> float:
    words = words_of(lines)
    return sum(word.confidence * len(word.text) for word in words) / (sum(len(w.text) for w in words) or 1)


def poor(lines: Iterable[Line]) -> list[Line]:
    """Those that look like lines of text, and did not read as such."""
    return [line for line in lines if confidence([line]) < POOR and _is_long(line)]


def believable(lines: list[Line]) -> list[Line]:
    """Without what Tesseract makes of leaves, bricks and specks."""
    kept = [line for line in lines if confidence([line]) >= (HOPELESS if _is_long(line) else POOR)]
    solid = solid_letters(kept)
    if solid > WORD_LETTERS and solid >= letters(kept) / 8 and solid >= len(lines) / 2:
        return kept
    # A page may hold no more than a number.
    return lines if letters(lines) > 1 and all(word.confidence > 90 for word in words_of(lines)) else []


def _is_long(line: Line) -> bool:
    left, top, right, bottom = line.box
    thickness, length = sorted((right - left, bottom - top))
    return length >= 4 * thickness and letters([line]) >= max(5, 2 * len(line.words))
