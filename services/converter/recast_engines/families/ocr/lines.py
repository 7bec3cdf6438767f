"""What Tesseract reads, and how much of it to believe. Places are in pixels from the top left corner."""

from collections.abc import Iterable
from typing import NamedTuple

Box = tuple[int, int, int, int]  # left, top, right, bottom

# Confidence runs from 0 to 100. Clean print gets about 95, and specks or the wrong alphabet under 50.
SURE, POOR, HOPELESS = 80, 65, 35
WORD_LETTERS = 3  # a shorter word is found in any texture
SENTENCE_LETTERS = 24  # fewer may be luck, unless little else was found
FIRST_WIDE = "\u2e80"  # from here on, a character is a syllable or a word


class Word(NamedTuple):
    text: str
    box: Box
    confidence: float
    language: str

    def followed_by(self, rest: "Word") -> "Word":
        text, a, b = self.text + rest.text, self.box, rest.box
        box = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        sure = (self.confidence * len(self.text) + rest.confidence * len(rest.text)) / len(text)
        return Word(text, box, sure, rest.language)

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


def are_cut(lines: list[Line]) -> bool:
    """Whether many end where another begins. Letters that line up down a page are taken for columns."""
    cut = sum(
        any(
            abs(b.baseline - a.baseline) < a.size / 3 and abs(b.box[0] - a.box[2]) < a.size / 2
            for b in lines
            if b is not a
        )
        for a in lines
    )
    return cut * 4 > len(lines)


def without_crumbs(lines: list[Line]) -> list[Line]:
    """A word that lies between two lines is read with one, and its stops once more with the other."""

    def is_crumb(word: Word, own: Line) -> bool:
        x, y = (word.box[0] + word.box[2]) / 2, (word.box[1] + word.box[3]) / 2
        others = (each.box for line in lines if line is not own for each in line.words if each.letters)
        return any(left < x < right and top < y < bottom + 2 for left, top, right, bottom in others)

    kept = (
        line._replace(words=[w for w in line.words if w.letters or not is_crumb(w, line)]) for line in lines
    )
    return [line for line in kept if line.words]


def believable(lines: list[Line]) -> list[Line]:
    """Without what Tesseract makes of leaves, bricks and specks."""
    kept = [line for line in lines if confidence([line]) >= (HOPELESS if _is_long(line) else POOR)]
    solid = solid_letters(kept)
    share = 1 / 8 if solid > SENTENCE_LETTERS else 2 / 3 if len(kept) < len(lines) else 1 / 3
    if solid > WORD_LETTERS and solid >= letters(kept) * share and solid >= len(lines) / 2:
        return kept
    # A page may hold no more than a number.
    return lines if letters(lines) > 1 and all(word.confidence > 90 for word in words_of(lines)) else []


def _is_long(line: Line) -> bool:
    left, top, right, bottom = line.box
    thickness, length = sorted((right - left, bottom - top))
    return length >= 4 * thickness and letters([line]) >= max(5, 2 * len(line.words))
