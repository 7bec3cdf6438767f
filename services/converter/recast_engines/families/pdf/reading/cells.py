"""What ruled and unruled tables share: which lines make one row, and the text of cells."""

import re
from bisect import bisect, bisect_left
from itertools import pairwise
from math import inf
from typing import NamedTuple

from recast_engines.families.pdf.reading import prose
from recast_engines.families.pdf.reading.shapes import LEADER, Grid, Piece
from recast_engines.shared.structure.blocks import BOLD, Cell, Paragraph, Span

NUMBER = re.compile(r"[^\w]*\d[\d\s.,:/%()*+\u2212-]*[^\w]*(?<!-)|[\u2013\u2014.-]+")
SIGNED = re.compile(r"^(\d[\d.,]*)([-+\u2212])$")  # as a right-to-left cell shows it
Line = list[tuple[int, Piece]]  # each with its column


class Place(NamedTuple):
    row: float
    column: int
    down: float = 1
    across: int = 1


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


def table(
    places: dict[Place, list[Piece]],
    columns: list[tuple[float, float]],
    size: float,
    leftwards: bool,
    level: bool,
) -> Grid:
    """Rows and columns in which no cell begins are only quirks of the drawing."""
    tops = sorted({place.row for place, pieces in places.items() if pieces})
    lefts = sorted({place.column for place in places})
    rows: list[list[tuple[int, str | Cell]]] = [[] for _ in tops]
    for place, pieces in places.items():
        row = bisect_left(tops, place.row)
        column, end = bisect_left(lefts, place.column), bisect_left(lefts, place.column + place.across)
        if down := bisect_left(tops, place.row + place.down) - row:
            spans = prose.cell(pieces, level) if pieces else []
            if spans and spans[-1].text.endswith(LEADER):
                spans[-1] = spans[-1]._replace(text=spans[-1].text.removesuffix(LEADER))
            if leftwards and len(spans) == 1:
                spans = [spans[0]._replace(text=SIGNED.sub(r"\2\1", spans[0].text))]
            if not row:  # a header is bold anyway
                spans = [Span(span.text, span.style & ~BOLD, span.link) for span in spans]
            rows[row].append((column, _cell(spans, end - column, down)))
    head = [pieces for place, pieces in places.items() if pieces and place.row == tops[0]]
    return Grid(
        [[cell for _, cell in sorted(row, key=lambda each: each[0], reverse=leftwards)] for row in rows],
        sorted([columns[left] for left in lefts], reverse=leftwards),
        all(pieces[0].words[0].style & BOLD for pieces in head),
        size,
    )


def _cell(spans: list[Span], across: int, down: int) -> str | Cell:
    """A plain string is much quicker to write."""
    if across == down == 1 and len(spans) < 2 and not any(span.style or span.link for span in spans):
        return spans[0].text if spans else ""
    return Cell([Paragraph(spans)], across, down)


def records(text: list[Line], borders: list[float]) -> list[Line]:
    """The lines of a table, joined where its cells wrap. `borders` are the heights of rules, in order."""
    bands = [bisect(borders, line[0][1].base - line[0][1].size / 3) for line in text]
    steps = [b[0][1].base - a[0][1].base for a, b in pairwise(text)]
    widest: dict[int, float] = {}
    for column, piece in (each for line in text for each in line):
        widest[column] = max(widest.get(column, 0), piece.right - piece.left)
    ruled = len(set(bands)) > 3 and max(map(bands.count, set(bands))) <= max(4, len(text) / 3)
    by_column = _drawn_by_column(text)
    found = [list(text[0])]
    for at, line in enumerate(text[1:], 1):
        above = dict(found[-1])
        if bands[at] != bands[at - 1]:
            same = False
        elif steps[at - 1] < line[0][1].size * 0.85:  # a cell is centred beside a taller one
            same = True
        elif list(above) == [line[0][0]] and line[0][1].text[0].islower() and len(line) > 1 and at > 1:
            same = steps[at - 1] < line[0][1].size * 1.5 and not above[line[0][0]].text.endswith(":")
        elif _has_new_numbers(line, above):
            same = False
        elif at < len(steps) and steps[at] < line[0][1].size * 0.85 and _has_new_numbers(text[at + 1], above):
            same = False  # it is the top of a tall cell of the next row
        else:
            drawn_within = not by_column and (_drawn_within(line, found[-1]) or _begun_above(line, above))
            later = [piece.order for following in text[at + 1 : at + 5] for _, piece in following]
            tops_next = not by_column and min(later, default=inf) < line[0][1].order
            runs_on = not tops_next and _runs_on(line, above, widest, steps[at - 1], max(steps))
            same = ruled or drawn_within or runs_on
        if same:
            found[-1] += line
        else:
            found.append(list(line))
    return found


def _has_new_numbers(line: Line, above: dict[int, Piece]) -> bool:
    return any(at in above and is_number(above[at].text) and is_number(piece.text) for at, piece in line)


def _drawn_by_column(text: list[Line]) -> bool:
    first = min(column for line in text for column, _ in line)
    orders = [
        [piece.order for line in text for column, piece in line if (column == first) is own]
        for own in (True, False)
    ]
    return not orders[1] or max(orders[0]) < min(orders[1]) or max(orders[1]) < min(orders[0])


def _drawn_within(line: Line, record: Line) -> bool:
    """A table is mostly drawn cell by cell, so a cell's second line comes before the next cell's first."""
    above, latest = dict(record), max(piece.order for _, piece in record)
    return any(
        column in above
        and above[column].order < piece.order < latest
        and piece.base - above[column].base < piece.size * 1.9
        for column, piece in line
    )


def _begun_above(line: Line, above: dict[int, Piece]) -> bool:
    """Whether a tall cell began above the line, on which its shorter neighbours are centred."""
    column, first = line[0]
    going_on = [piece for at, piece in line if at in above and piece.base - above[at].base < piece.size * 1.6]
    return (
        column not in above and bool(going_on) and first.order < min(piece.order for piece in above.values())
    )


def _runs_on(
    line: Line, above: dict[int, Piece], widest: dict[int, float], step: float, longest: float
) -> bool:
    if step > line[0][1].size * 1.7 or any(column not in above for column, _ in line):
        return False
    closer = step < longest * 0.87
    if len(line) >= len(above):
        return False
    wrapped = all(
        above[column].right - above[column].left + prose.first_word(piece) + piece.size > widest[column]
        for column, piece in line
    )
    small = all(piece.words[0].text[0].islower() or piece.words[0].text[0] == "(" for _, piece in line)
    keyed = line[0][0] == min(widest)
    return (
        (wrapped and small)
        if keyed
        else not any(is_number(piece.text) for _, piece in line)
        and (closer or (wrapped and (small or len(line) == 1)))
    )
