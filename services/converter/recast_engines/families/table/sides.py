"""Tables that stand side by side.

An empty column may also only space out one table, whose rows would lose their meaning if it were cut. So
it parts two tables only if the right one has labels of its own, and they end at different heights.
"""

from collections.abc import Iterator
from itertools import chain, groupby

from recast_engines.families.table.cells import EMPTY, Row, text
from recast_engines.families.table.regions import Line, is_a_word
from recast_engines.families.table.table import Table

MOST_ROWS = 100_000  # which are held in memory
MOST_TOTALS = 2  # rows that the left half of one table may have below the right half


def apart(table: Table) -> list[list[Line]]:
    """The lines of each table, or nothing if it is only one."""
    places = table.column_places
    runs = [list(run) for filled, run in groupby(places, table.filled.__contains__) if filled]
    if sum(len(run) > 1 for run in runs) < 2 or table.height > MOST_ROWS:
        return []
    rows = list(chain.from_iterable(zip(*columns, strict=True) for columns in table.batches()))
    sides: list[slice] = []
    for run in runs:
        side = slice(places.index(run[0]), places.index(run[-1]) + 1)
        if sides and not _stand_apart([row[sides[-1]] for row in rows], [row[side] for row in rows]):
            side = slice(sides.pop().start, side.stop)
        sides.append(side)
    return [list(_lines([row[side] for row in rows])) for side in sides] if len(sides) > 1 else []


def _stand_apart(left: list[Row], right: list[Row]) -> bool:
    ours, theirs = _filled(left), _filled(right)
    if min(len(left[0]), len(right[0]), len(ours), len(theirs)) < 2:
        return False
    labels = [row[0] for row in right[theirs[0] : theirs[-1] + 1]]
    labelled = all(label not in EMPTY and is_a_word(text(label)) for label in labels[1:])
    return labelled and not 0 <= ours[-1] - theirs[-1] <= MOST_TOTALS


def _filled(rows: list[Row]) -> list[int]:
    return [number for number, row in enumerate(rows) if any(cell not in EMPTY for cell in row)]


def _lines(rows: list[Row]) -> Iterator[Line]:
    last = -1
    for number in _filled(rows):
        lone = sum(cell not in EMPTY for cell in rows[number]) == 1
        yield Line(rows[number], number - last - 1, lone, banner=False)
        last = number
