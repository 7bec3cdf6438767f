"""What a page is made of. Places are in points, turned so that the text is upright, and y grows downwards."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from recast_engines.shared.structure.blocks import Block, Cell, Span

ASCENT, DESCENT = 0.75, 0.2  # of a letter's size
WORD_GAP = 0.15
LEADER = "." * 8  # stands for any row of dots that leads the eye


class Turn(NamedTuple):
    """The direction in which text runs on the paper."""

    cos: float = 1
    sin: float = 0

    @classmethod
    def by(cls, degrees: float) -> "Turn":
        return cls(round(math.cos(math.radians(degrees)), 9), round(math.sin(math.radians(degrees)), 9))

    def point(self, x: float, y: float) -> tuple[float, float]:
        """From the PDF's own coordinates, and also back to them."""
        return x * self.cos + y * self.sin, x * self.sin - y * self.cos

    def box(self, x0: float, y0: float, x1: float, y1: float) -> "Box":
        (x0, y0), (x1, y1) = self.point(x0, y0), self.point(x1, y1)
        left, right = (x0, x1) if x0 <= x1 else (x1, x0)
        return Box(left, y0, right, y1) if y0 <= y1 else Box(left, y1, right, y0)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True)
class Word:
    """Or a part of one, in one style."""

    text: str
    left: float
    right: float
    base: float
    size: float
    style: int
    order: float  # in which it was drawn
    spaced: bool | None = None  # from the word drawn before it; None leaves that to the gap
    link: str = ""
    added: bool = False  # it is not of the page's own text

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - self.size * 0.3


@dataclass(slots=True)
class Grid:
    """A table, with what it takes to know it again on the next page."""

    rows: list[list[str | Cell]]
    columns: list[tuple[float, float]]  # the left and right of each, in the order of a row's cells
    bold_head: bool
    size: float


@dataclass(slots=True, eq=False)
class Piece:
    """Words that follow each other closely on a line, from left to right; or a table, which has none."""

    words: list[Word]
    left: float
    top: float
    right: float
    bottom: float
    base: float
    size: float
    order: float
    table: Grid | None = None
    _text: str = ""

    @classmethod
    def of(cls, words: list[Word]) -> "Piece":
        main = words[0]
        for word in words:
            if word.size != main.size:
                main = _typical(words)
                break
        base, size = main.base, main.size
        top, bottom = base - size * ASCENT, base + size * DESCENT
        return cls(words, words[0].left, top, words[-1].right, bottom, base, size, words[0].order)

    @property
    def text(self) -> str:
        if not self._text:
            self._text = "".join([" " + w.text if w.spaced else w.text for w in self.words]).lstrip()
        return self._text


Row = list[Piece]  # side by side, from left to right


@dataclass(slots=True)
class Passage:
    """A paragraph, until the whole document shows whether it is a heading, and which hyphens are real."""

    spans: list[Span]
    size: float
    lines: int
    bold: bool = False
    label: str | None = None  # its first word, if a list's item could begin so
    left: float = 0
    rest_left: float = 0  # of its last line
    full: bool = False  # its last line reaches the end of the column

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])


Draft = Passage | Block


@dataclass(slots=True)
class Sheet:
    """A page whose words are read, and not yet in order."""

    number: int
    box: Box
    turn: Turn
    words: list[Word]
    rules: list[Box] = field(default_factory=list)
    shades: list[Box] = field(default_factory=list)
    asides: list[tuple[Turn, list[Word]]] = field(default_factory=list)  # text in other directions
    remarks: list[str] = field(default_factory=list)  # comments and stamps
    grids: list[Grid] = field(default_factory=list)
    leftwards: bool = False
    scanned: bool = False  # its words were recognised in a picture, so their sizes are guesses

    def every_word(self) -> list[Word]:
        return self.words + [word for _, words in self.asides for word in words]


def usual_size(pieces: Iterable[Piece]) -> float:
    """That of most of the text."""
    return weighted_median([(piece.size, piece.right - piece.left) for piece in pieces if piece.words]) or 10


def weighted_median(values: list[tuple[float, float]]) -> float:
    rest = sum(map(itemgetter(1), values)) / 2
    for value, weight in sorted(values, key=itemgetter(0)):
        if (rest := rest - weight) <= 0:
            return value
    return 0


def _typical(words: list[Word]) -> Word:
    """The longest of those in the usual size, unless that size is the one of an index or an exponent."""
    size = weighted_median([(word.size, len(word.text) * word.size**2) for word in words])
    return max(words, key=lambda word: (word.size == size, len(word.text)))
