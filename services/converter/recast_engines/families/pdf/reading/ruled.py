"""Tables whose cells have borders."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from recast_engines.families.pdf.reading import aligned, cells, lines
from recast_engines.families.pdf.reading.cells import Place
from recast_engines.families.pdf.reading.shapes import Box, Piece, Sheet, Word

SLACK = 3.0  # points by which rules may miss each other
MOST_RULES = 600  # in each direction
LONGEST_CELL = 45  # lines; more make it a frame around a part of the page


Owners = dict[tuple[int, int], Place]  # for each row and column, the cell that covers it


class Line(NamedTuple):
    at: float
    start: float
    end: float


def straight(rules: list[Box]) -> tuple[list[Line], list[Line]]:
    """Those across and those down, each made whole from its parts."""
    across = [
        Line((r.top + r.bottom) / 2, r.left, r.right) for r in rules if r.right - r.left > r.bottom - r.top
    ]
    down = [
        Line((r.left + r.right) / 2, r.top, r.bottom) for r in rules if r.right - r.left <= r.bottom - r.top
    ]
    return _whole(across), _whole(down)


def take(sheet: Sheet, across: list[Line], down: list[Line], leftwards: bool) -> list[Piece]:
    """The tables. Their words are taken from the sheet."""
    tables = []
    if len(across) > MOST_RULES or len(down) > MOST_RULES:
        return []
    for rules, bars in sorted(_grids(across, down), key=lambda grid: grid[0][-1].at - grid[0][0].at):
        xs = _edges([bar.at for bar in bars], rules)
        ys = _edges([rule.at for rule in rules], bars)
        if len(xs) < 3 or len(ys) < 3:
            continue
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        level = [word for word in sheet.words if box.top <= word.base <= box.bottom + word.size]
        inside = [word for word in level if box.holds(*word.middle)]
        owners = _cells(xs, ys, rules, bars)
        held: defaultdict[Place, list[Word]] = defaultdict(list)
        for word in inside:
            held[_owner(owners, xs, ys, *word.middle)].append(word)
        filled = {place: lines.pieces(words) for place, words in held.items()}
        for place in [place for place in filled if place.across > 1]:
            _divide(place, filled, owners, xs)
        if not _is_table(filled, len(set(owners.values()))):
            continue
        for turn, words in sheet.asides:  # as in the head of a narrow column
            for piece in lines.pieces(words):
                x, y = sheet.turn.point(
                    *turn.point((piece.left + piece.right) / 2, piece.base - piece.size / 3)
                )
                if box.holds(x, y) and turn.cos * turn.sin == 0:
                    filled.setdefault(_owner(owners, xs, ys, x, y), []).append(piece)
                    taken = set(map(id, piece.words))
                    words[:] = [word for word in words if id(word) not in taken]
        places = {place: filled.get(place, []) for place in owners.values()}
        table = cells.table(
            _unruled_rows(places), list(pairwise(xs)), inside[0].size, leftwards, sheet.scanned
        )
        tables.append(Piece([], *box, box.top, inside[0].size, inside[0].order, table))
        taken = set(map(id, inside))
        sheet.words = [word for word in sheet.words if id(word) not in taken]
    return tables


def _owner(owners: Owners, xs: list[float], ys: list[float], x: float, y: float) -> Place:
    return owners[bisect(ys, y, 1, len(ys) - 1) - 1, bisect(xs, x, 1, len(xs) - 1) - 1]


def _whole(parts: list[Line]) -> list[Line]:
    level: list[list[Line]] = []
    for part in sorted(parts):
        if level and part.at - level[-1][0].at <= SLACK / 2:
            level[-1].append(part)
        else:
            level.append([part])
    found = []
    for group in level:
        (_, start, end), *rest = sorted(group, key=lambda part: part.start)
        for part in rest:
            if part.start > end + SLACK:
                found.append(Line(group[0].at, start, end))
                start = part.start
            end = max(end, part.end)
        found.append(Line(group[0].at, start, end))
    return found


def _grids(across: list[Line], down: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Sets of rules that touch each other."""
    groups: list[tuple[set[Line], list[Line]]] = []
    for bar in down:
        low, high = bar.start - SLACK, bar.end + SLACK
        met = {
            rule
            for rule in across
            if low <= rule.at <= high and rule.start - SLACK <= bar.at <= rule.end + SLACK
        }
        if met:
            touched = [group for group in groups if not met.isdisjoint(group[0])]
            groups = [group for group in groups if met.isdisjoint(group[0])]
            groups.append(
                (
                    met.union(*(rules for rules, _ in touched)),
                    [bar, *(b for _, bars in touched for b in bars)],
                )
            )
    return ((sorted(rules), bars) for rules, bars in groups)


def _edges(places: list[float], crossing: list[Line]) -> list[float]:
    """A table may be open at its sides, and a border may be double."""
    found: list[float] = []
    for place in sorted([*places, min(line.start for line in crossing), max(line.end for line in crossing)]):
        if not found or place - found[-1] > SLACK * 1.6:
            found.append(place)
    return found


def _cells(xs: list[float], ys: list[float], rules: list[Line], bars: list[Line]) -> Owners:
    floors, walls = _borders(rules, ys, xs), _borders(bars, xs, ys)
    owners: Owners = {}
    height, width = len(ys) - 1, len(xs) - 1
    for row in range(height):
        for column in range(width):
            if (row, column) in owners:
                continue
            right, below = column + 1, row + 1
            while right < width and (right, row) not in walls and (row, right) not in owners:
                right += 1
            while below < height and not any(
                (below, at) in floors or (at > column and (at, below) in walls) for at in range(column, right)
            ):
                below += 1
            place = Place(row, column, below - row, right - column)
            owners |= {(y, x): place for y in range(row, below) for x in range(column, right)}
    return owners


def _borders(drawn: list[Line], levels: list[float], steps: list[float]) -> set[tuple[int, int]]:
    middles = [(a + b) / 2 for a, b in pairwise(steps)]
    return {
        (bisect(levels, line.at + 0.01) - 1, step)
        for line in drawn
        for step in range(bisect(middles, line.start), bisect(middles, line.end))
    }


def _divide(place: Place, filled: dict[Place, list[Piece]], owners: Owners, xs: list[float]) -> None:
    """A cell only seems merged, if its text keeps to the columns that other rows have borders for."""
    by_column: defaultdict[int, list[Piece]] = defaultdict(list)
    last = place.column + place.across
    for piece in filled[place]:
        column = bisect(xs, piece.left + 1, place.column + 1, last) - 1
        if piece.right > xs[column + 1] + 1:
            return
        by_column[column].append(piece)
    if len(by_column) > 1:
        del filled[place]
        filled |= {place._replace(column=column, across=1): pieces for column, pieces in by_column.items()}
        owners |= {at: place._replace(column=at[1], across=1) for at, own in owners.items() if own == place}


def _is_table(filled: dict[Place, list[Piece]], count: int) -> bool:
    """And not a chart's grid, or the frames of a page."""
    return (
        len({place.column for place in filled}) > 1
        and len(filled) > 2
        and (len(filled) * 5 > count or sum(place.row == 0 for place in filled) > 2)
        and not aligned.hide_columns(filled)
        and (max(map(len, filled.values())) < LONGEST_CELL or len(filled) > 5)
    )


def _unruled_rows(places: dict[Place, list[Piece]]) -> dict[Place, list[Piece]]:
    """Many tables have no rules between the rows of their body."""
    by_row: defaultdict[float, dict[Place, list[Piece]]] = defaultdict(dict)
    for place, pieces in places.items():
        by_row[place.row][place] = pieces
    found: dict[Place, list[Piece]] = {}
    for row, own in by_row.items():
        stacks = [lines.rows(pieces) for pieces in own.values() if len(pieces) > 1]
        numbers = [
            stack
            for stack in stacks
            if len(stack) > 1 and all(cells.is_number(line[0].text) for line in stack)
        ]
        deepest = max(map(len, stacks), default=0)
        many = len(by_row) <= 3 and row and len(stacks) > 1 and sorted(map(len, stacks))[-2] > 3
        first = lines.rows(next(iter(own.values())))
        if not (len(stacks) > 1 and ((numbers and (deepest > 2 or (len(first) > 1 and row))) or many)) or any(
            place.down > 1 for place in own
        ):
            found |= own
            continue
        home = {id(piece): place for place, pieces in own.items() for piece in pieces}
        text_rows = lines.rows([piece for pieces in own.values() for piece in pieces])
        groups = cells.records(
            [[(home[id(piece)].column, piece) for piece in line] for line in text_rows], []
        )
        for number, group in enumerate(groups):
            for place in own:
                held = [piece for _, piece in group if home[id(piece)] == place]
                found[place._replace(row=row + number / len(groups), down=1 / len(groups) / 2)] = held
    return found
