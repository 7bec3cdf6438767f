"""A sheet's hidden rows, columns and values, and its merged cells. One that has none never comes here."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat

from recast_engines.families.table.cells import EMPTY, Cell, Row
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.workbooks import Hiding, Merge, Spans

MOST_COLUMNS = 1 << 14


@dataclass(slots=True)
class Merged:
    area: Merge
    shown_at: tuple[int, int]  # its first row and column that are not left out
    value: Cell


class Placed(list[Cell]):
    """A row that knows where it was in its sheet. A merged cell's value is in one place only."""

    __slots__ = ("left_out", "merged", "number")
    number: int
    left_out: bool  # it is blank, and is there only so that the others keep their numbers
    merged: list[Merged]


class Grid:
    def __init__(self, hiding: Hiding, kept: Collection[Hidden], filler: Cell) -> None:
        self.hiding = hiding
        self.found: set[Hidden] = set()  # only what holds a value
        self.rows_left_out = Spans() if Hidden.ROWS in kept else hiding.rows
        self.columns_left_out = Spans() if Hidden.COLUMNS in kept else hiding.columns
        self.spare_columns: set[int] = set()  # see `merged.records`
        self._keeps_covered, self._filler = Hidden.TEXT in kept, filler
        self._keeps_blanked = Hidden.CELLS in kept
        self._hidden_columns = [
            at for run in hiding.columns for at in run[:MOST_COLUMNS] if at < MOST_COLUMNS
        ]

    def place(self, rows: Iterable[Row]) -> Iterator[Row]:
        waiting = sorted(self.hiding.merged, reverse=True)
        merged: list[Merged] = []
        hidden_rows, hidden_columns = self.hiding.rows or None, self._hidden_columns
        blanked = self.hiding.blanked.by_column
        for number, cells in enumerate(rows):
            row = Placed(cells)
            if blanked and row:
                self._hide_blanked(number, row)
            if merged:
                merged = [each for each in merged if each.area.bottom >= number]
            while waiting and waiting[-1].top <= number:
                merged = merged if merged else []  # an empty list is shared with the rows before
                merged.append(self._begin(waiting.pop(), row))
            row.number, row.merged, row.left_out = number, merged, False
            if hidden_rows and number in hidden_rows:
                if row.count(self._filler) < len(row):
                    self.found.add(Hidden.ROWS)
                row.left_out = bool(self.rows_left_out)
            if hidden_columns and row:
                self._hide_columns(row)
            for each in merged:
                self._cover(each, row)
            if row.left_out or (
                (merged or hidden_columns or blanked) and row.count(self._filler) == len(row)
            ):
                row.clear()
            yield row

    def _begin(self, area: Merge, row: Row) -> Merged:
        shown_at = self.rows_left_out.next_outside(area.top), self.columns_left_out.next_outside(area.left)
        return Merged(area, shown_at, row[area.left] if 0 <= area.left < len(row) else self._filler)

    def _hide_blanked(self, number: int, row: Placed) -> None:
        for at, rows in self.hiding.blanked.by_column.items():
            if at < len(row) and row[at] not in EMPTY and number in rows:
                self.found.add(Hidden.CELLS)
                if not self._keeps_blanked:
                    row[at] = self._filler

    def _hide_columns(self, row: Placed) -> None:
        for at in self._hidden_columns:
            if at >= len(row):
                break
            if row[at] not in EMPTY:
                self.found.add(Hidden.COLUMNS)
                if self.columns_left_out:
                    row[at] = self._filler

    def _cover(self, merged: Merged, row: Placed) -> None:
        """A covered cell may still have a value of its own, which no reader sees."""
        for at in range(merged.area.left, min(merged.area.right + 1, len(row))):
            if row[at] not in EMPTY and row[at] != merged.value:
                self.found.add(Hidden.TEXT)
                if not self._keeps_covered:
                    row[at] = self._filler
        number, at = merged.shown_at
        if number == row.number and at <= min(merged.area.right, MOST_COLUMNS) and merged.value not in EMPTY:
            row += repeat(self._filler, at + 1 - len(row))
            row[at] = merged.value

    def repeated(self, row: Row, width: int, *, banners: bool = True) -> Row:
        """With a merged cell's value in each of its places. A banner, alone in its row, stays in one."""
        if not isinstance(row, Placed) or not row.merged:
            return row
        full = Placed(chain(row, repeat(self._filler, width - len(row))))
        full.number, full.merged, full.left_out = row.number, row.merged, False
        alone = banners and len(row) - row.count(self._filler) == 1
        for each in row.merged:
            area, (number, first) = each.area, each.shown_at
            if not (alone and number == row.number and each.value not in EMPTY):
                for at in range(first, min(area.right + 1, len(full))):
                    if full[at] in EMPTY and at not in self.columns_left_out:
                        full[at] = each.value
        return full
