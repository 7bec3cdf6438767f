"""A sheet as a reader takes it in: tables, and the titles and notes between them.

A blank row alone never starts a table, as the groups of one table are often set apart so.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from recast_engines.families.table.cells import EMPTY, Row, text
from recast_engines.families.table.table import LONGEST_GAP

FIGURE = re.compile(r"[\W_]*(?:[A-Z]{3} ?)?\d[\W\d]*(?:[^\W\d]{1,3}\W*)?")
NO_VALUE = re.compile(
    r"#[A-Z/0]+[!?]?|[\W_]*+(?:n[/.]?a|tb[acd]|null|none|nil|true|false|unknown|pending|missing)?\W*+",
    re.IGNORECASE,
)
PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.]\d{2,4}")
NOTE = re.compile(r"\s*(?:[*†]|(?:source|note)s?\s*:)", re.IGNORECASE)
MOST_TITLE_LINES, MOST_WAITING, LONGEST_ENTRY = 10, 1000, 60
RECENT_LINES = 50


class Line(NamedTuple):
    """A row that is not blank."""

    cells: Row
    gap: int  # the blank rows above it
    lone: bool  # it has one value
    banner: bool  # which is merged across several columns

    @property
    def texts(self) -> dict[int, str]:
        return {at: text(cell) for at, cell in enumerate(self.cells) if cell not in EMPTY}


Placed = Iterator[tuple[int | None, Row]]  # with the number of its table, or None for a paragraph


class Regions:
    def __init__(self, *, delimited: bool) -> None:
        self._delimited = delimited
        self._number = 0
        self._first: Line | None = None  # of the open table
        self._recent: deque[Line] = deque(maxlen=RECENT_LINES)  # of the open table

    def place(self, lines: Iterable[Line]) -> Placed:
        waiting: list[Line] = []  # lone values, whose part depends on what follows
        for line, following in pairwise(chain(lines, [None])):
            assert line
            if self._first and not (waiting or line.gap or (line.lone and _is_a_note(line))):
                self._recent.append(line)
                yield self._number, line.cells
            elif line.lone:
                waiting.append(line)
                if len(waiting) > MOST_WAITING:
                    yield from self._loose(waiting)
                    waiting = []
            elif self._starts_a_table(line, following):
                header = [waiting.pop()] if waiting and _heads(waiting[-1], line) else []
                yield from self._loose(waiting, titles=True)
                yield from self._begin([*header, line])
                waiting = []
            else:
                yield from self._continue([*waiting, line])
                waiting = []
        yield from self._loose(waiting)

    def _begin(self, lines: list[Line]) -> Placed:
        self._number, self._first = self._number + 1, lines[0]
        self._recent.clear()
        return self._continue(lines)

    def _continue(self, lines: list[Line]) -> Placed:
        self._recent += lines
        return ((self._number, line.cells) for line in lines)

    def _columns(self) -> range:
        filled = [at for line in (self._first, *list(self._recent)[-1:]) if line for at in line.texts]
        return range(min(filled), max(filled) + 1) if self._first else range(0)

    def _starts_a_table(self, line: Line, following: Line | None) -> bool:
        texts, columns = line.texts, self._columns()
        if not (self._first and any(at in columns for at in texts)):
            return True
        if not _are_names(texts):
            return False
        if any(at not in columns for at in texts):
            return True
        if self._recent[-1] is self._first:
            return False
        if texts == self._first.texts:
            return True
        if not following or following.gap > 1:  # a header has rows
            return False
        above = self._recent[-1].texts
        return self._names_figures(texts, above, following.texts) or _names_periods(texts, above)

    def _names_figures(self, texts: dict[int, str], *neighbours: dict[int, str]) -> bool:
        """Whether its words name the columns of figures. A record may have a word such as "free" there."""
        assert self._first
        figures = {at for other in neighbours for at, value in other.items() if FIGURE.fullmatch(value)}
        words = {at: name for at, name in texts.items() if at in figures and is_a_word(name)}
        entries = {each for line in self._recent if line is not self._first for each in line.texts.items()}
        header = self._first.texts
        return any(
            (at, name) not in entries and not (name[0].islower() and header.get(at, "")[:1].isupper())
            for at, name in words.items()
        )

    def _loose(self, lines: list[Line], *, titles: bool = False) -> Placed:
        """Lone values that no row of the open table follows."""
        columns = self._columns()

        def belongs(line: Line) -> bool:
            ((at, value),) = line.texts.items()
            fits = len(columns) == 1 or FIGURE.fullmatch(value)
            return bool(fits) and at in columns and line.gap <= LONGEST_GAP

        own = list(takewhile(belongs, lines))
        yield from self._continue(own)
        if not (lines := lines[len(own) :]):
            return
        alone, self._first = not (titles or self._number), None
        start = 1 if len(lines) > 1 and lines[1].gap and not self._delimited else 0  # a title
        column = {at for line in lines[start : start + 1] for at in line.texts}
        listed = list(
            takewhile(lambda line: line.texts.keys() == column and not _is_a_note(line), lines[start:])
        )
        if self._is_a_column(listed, alone):
            yield from ((None, line.cells) for line in lines[:start])
            yield from self._begin(listed)
            lines = lines[start + len(listed) :]
        for line in lines:
            self._first = None
            yield None, line.cells

    def _is_a_column(self, lines: list[Line], alone: bool) -> bool:
        """Rather than lines of prose. It is `alone` if the sheet has no other table."""
        values = [value for line in lines for value in line.texts.values()]
        if self._delimited and alone:
            return bool(values)
        if len(values) > 1 and all(map(FIGURE.fullmatch, values[1:])) and (alone or len(values) > 2):
            return True
        return len(values) > (2 if alone else MOST_TITLE_LINES) and max(map(len, values)) <= LONGEST_ENTRY


def _is_a_note(line: Line) -> bool:
    return line.banner or any(map(NOTE.match, line.texts.values()))


def is_a_word(value: str) -> bool:
    return not (FIGURE.fullmatch(value) or NO_VALUE.fullmatch(value))


def _are_names(texts: dict[int, str]) -> bool:
    """Several years or dates are names too, where they come last."""
    others = [value for value in texts.values() if not is_a_word(value) and value not in "#%"]
    last = list(texts.values())[-len(others) :]
    return not others or (len(set(others)) > 1 and others == last and all(map(PERIOD.fullmatch, others)))


def _names_periods(texts: dict[int, str], above: dict[int, str]) -> bool:
    """Its years or dates are not those of one more record."""
    periods = [at for at, name in texts.items() if PERIOD.fullmatch(name)]
    return bool(periods) and not any(PERIOD.fullmatch(above.get(at, "")) for at in periods)


def _heads(lone: Line, below: Line) -> bool:
    """Whether it is a header whose other columns have no name, and not a title."""
    if below.gap or min(lone.texts) not in below.texts:
        return False
    if min(lone.texts) <= min(below.texts):
        return not lone.banner and not _are_names(below.texts)
    return lone.banner or len(below.texts) == 2 or not _are_names(below.texts)
