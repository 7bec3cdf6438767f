"""Enlarge the columns and rows that no one sized, so that no number prints as ### and no text is cut off."""

import math
import re

from recast_engines.families.office import kit
from recast_engines.families.office.workbooks import cell_styles
from recast_engines.families.office.workbooks.cells import CELL, FITS, Cells, Row, Value
from recast_engines.families.office.workbooks.columns import MOST_COLUMNS, PADDING, Columns
from recast_engines.families.office.workbooks.draft import TRUE, Draft, attributes, column_number, element
from recast_engines.shared import fonts

WIDEST = 80  # digits; longer text wraps
LONGEST_RUN = 200  # even where it has empty cells to run on over
SLACK = 1.08  # the widths are estimates
STAND_IN = 1.35  # how much wider than a missing font the estimate for its stand-in can be
LINE_SPACING, TALLEST_ROW, ONE_LINE = 1.3, 409, 20  # the last two in points
SIZES_ROWS_ITSELF = kit.VERSION >= (24, 2)  # 7.4 leaves the rows of an xlsx one line high


class Enlarger:
    def __init__(self, draft: Draft, locale: str | None) -> None:
        self._draft = draft
        self._cells = Cells(draft, locale)
        self.styles = self._cells.styles
        self._wrapping: dict[int, int] = {}

    def enlarge(self, part: str) -> float:
        """Returns how far, in digits, text runs on past the last cell of its row."""
        sheet = self._draft.read(part)
        columns = Columns(sheet)
        needs: dict[int, float] = {}
        runs: dict[int, float] = {}
        too_long, tall = set(), set()
        for row in self._cells.crowded_rows(sheet, columns):
            for at, (column, value) in enumerate(row.cells):
                if value is FITS:
                    continue
                if value.style.is_tall or value.style.wraps:
                    tall.add(row.number)
                if value.width <= columns.room(column) or not columns.width(column):
                    continue
                if value.text is not None and value.style.adapts:
                    continue
                if at + 1 == len(row.cells) and _runs_right(value) and value.width <= LONGEST_RUN:
                    runs[column] = max(runs.get(column, 0), value.width)
                elif not columns.is_sized(column) or _was_narrower(value, columns.room(column)):
                    if (need := value.width - _room_beside(row, at, columns)) > WIDEST:
                        too_long.add((row.number, column))
                    if need > max(columns.room(column), needs.get(column, 0)):
                        needs[column] = need
                elif at + 1 == len(row.cells) and _runs_right(value):
                    too_long.add((row.number, column))
        for column, need in needs.items():
            columns.change(column, width=f"{min(need, WIDEST) * SLACK + PADDING:.2f}", customWidth="1")
        if needs:
            sheet = columns.written_to(sheet)
        if too_long:
            sheet = self._wrapped(sheet, too_long)
        if (tall or too_long) and not SIZES_ROWS_ITSELF:
            sheet = self._heightened(sheet, columns)
        self._draft.write(part, sheet)
        return max((columns.up_to(column - 1) + width * SLACK for column, width in runs.items()), default=0)

    def _wrapped(self, sheet: bytes, places: set[tuple[int, int]]) -> bytes:
        def wrapped(cell: re.Match[bytes]) -> bytes:
            row = int(cell.string[cell.end(1) : cell.start(2) - 1])
            if (row, column_number(cell[1])) not in places:
                return cell[0]
            tag, mark, rest = cell[0].partition(b">")
            own = attributes(tag)
            return (
                element("c", own | {"s": str(self._wrapping_style(int(own.get("s") or 0)))}, end="")
                + mark
                + rest
            )

        return CELL.sub(wrapped, sheet)

    def _wrapping_style(self, index: int) -> int:
        """A copy of a style, with wrapping on."""
        if index not in self._wrapping:
            self._wrapping[index] = cell_styles.add_copy(self._draft, index, wraps=True)
            if self._wrapping[index] != index:
                self.styles.append(self.styles[index]._replace(wraps=True, adapts=True))
        return self._wrapping[index]

    def _heightened(self, sheet: bytes, columns: Columns) -> bytes:
        """A row that was saved with room for more than one line is taken at its word."""
        if re.search(rb"""<sheetFormatPr[^>]*customHeight=["'][1t]""", sheet[: sheet.find(b"<sheetData")]):
            return sheet
        pieces: list[bytes] = []
        done = 0
        for row in self._cells.crowded_rows(sheet, columns):
            own = attributes(row.tag[1])
            if own.get("customHeight") in TRUE or float(own.get("ht", 0)) > ONE_LINE:
                continue
            need = max(
                (_height(value, columns.room(column)) for column, value in row.cells if value is not FITS),
                default=0,
            )
            if need > ONE_LINE:
                own["ht"] = f"{min(need, TALLEST_ROW):.1f}"
                pieces += sheet[done : row.tag.start()], element("row", own, end="")
                done = row.tag.end(1)
        return b"".join(pieces) + sheet[done:]


def _was_narrower(value: Value, room: float) -> bool:
    """Whoever sized its column may have seen a shorter date, or a narrower font than the stand-in."""
    style = value.style
    has_stand_in = bool(style.font) and value.width <= room * STAND_IN and not fonts.available(style.font)
    return value.text is None and (style.is_short_date or has_stand_in)


def _runs_right(value: Value) -> bool:
    return value.text is not None and value.style.side in ("general", "left")


def _room_beside(row: Row, at: int, columns: Columns) -> float:
    """Text runs on over empty cells."""
    column, value = row.cells[at]
    if value.text is None or value.width > LONGEST_RUN:
        return 0
    left = range(column - 1, row.cells[at - 1][0] if at else 0, -1)
    right = range(column + 1, row.cells[at + 1][0] if row.cells[at + 1 :] else MOST_COLUMNS + 1)
    sides = {"right": [left], "center": [left, right]}.get(value.style.side, [right])
    return len(sides) * min(sum(map(columns.width, side[:WIDEST])) for side in sides)


def _height(value: Value, room: float) -> float:
    style, lines = value.style, 1
    if style.wraps and value.text and room > 0:
        lines = 0
        for paragraph in value.text.split("\n"):
            lines, used = lines + 1, 0.0
            for word in paragraph.split(" "):
                if used and used + style.of_text(word) > room:
                    lines, used = lines + 1, 0
                more = max(math.ceil(style.of_text(word) / room) - 1, 0)  # a long word is broken
                lines, used = lines + more, used + style.of_text(f"{word} ") - more * room
    return lines * style.size * LINE_SPACING
