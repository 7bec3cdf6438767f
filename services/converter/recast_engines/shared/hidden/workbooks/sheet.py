"""What one sheet hides. Rows and columns count from 0."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from recast_engines.shared.hidden.rule import Hidden


class Spans:
    """A set of rows or columns, held as runs."""

    def __init__(self) -> None:
        self._edges = array("q")  # where each run starts and stops, in turn

    def add(self, first: int, last: int) -> None:
        if first <= last:
            start, stop = bisect_left(self._edges, first), bisect_right(self._edges, last + 1)
            self._edges[start:stop] = array("q", [first] * (1 - start % 2) + [last + 1] * (1 - stop % 2))

    def next_outside(self, index: int) -> int:
        """`index`, or the end of the run that has it."""
        return self._edges[at] if (at := bisect_right(self._edges, index)) % 2 else index

    def __contains__(self, index: int) -> bool:
        return bisect_right(self._edges, index) % 2 == 1

    def __iter__(self) -> Iterator[range]:
        return map(range, self._edges[::2], self._edges[1::2])

    def __bool__(self) -> bool:
        return bool(self._edges)


class Cells:
    """A set of cells, held as the runs of each column."""

    def __init__(self) -> None:
        self.by_column: dict[int, Spans] = {}

    def add(self, row: int, column: int, *, rows: int = 1) -> None:
        if column not in self.by_column:
            self.by_column[column] = Spans()
        self.by_column[column].add(row, row + rows - 1)

    def __contains__(self, place: tuple[int, int]) -> bool:
        row, column = place
        return row in self.by_column.get(column, ())

    def __bool__(self) -> bool:
        return bool(self.by_column)


class Merge(NamedTuple):
    """The first cell covers the others, which may still hold values. The bounds are inclusive."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Hiding:
    position: int = 0  # among all sheets, those of charts too
    name: str = ""
    part: str | None = None  # in an xlsx or xlsb
    hidden: bool = False
    very_hidden: bool = False  # also left out of Excel's list of sheets to unhide
    # Hidden, filtered out, collapsed or of no size. They may well be empty.
    rows: Spans = field(default_factory=Spans)
    columns: Spans = field(default_factory=Spans)
    blanked: Cells = field(default_factory=Cells)  # their number format shows nothing of their value
    comments: bool = False
    shapes: bool = False
    merged: list[Merge] = field(default_factory=list)

    @property
    def kinds(self) -> list[Hidden]:
        present = {
            Hidden.SHEETS: self.hidden,
            Hidden.ROWS: self.rows,
            Hidden.COLUMNS: self.columns,
            Hidden.CELLS: self.blanked,
            Hidden.COMMENTS: self.comments,
            Hidden.OBJECTS: self.shapes,
        }
        return [kind for kind, found in present.items() if found]
