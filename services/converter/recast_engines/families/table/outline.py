"""A sheet as the blocks of a document, for md and txt."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter

from recast.errors import ErrorCode, RequestError
from recast_engines.families.table import cells, sides
from recast_engines.families.table.cells import EMPTY, Cell, Row
from recast_engines.families.table.grid import Placed
from recast_engines.families.table.layout import has_content
from recast_engines.families.table.regions import Line, Regions
from recast_engines.families.table.remarks import Marked
from recast_engines.families.table.table import Sheet, Store, Table
from recast_engines.shared.structure import blocks
from recast_engines.shared.structure.blocks import NOTE, Block, Division, Heading, Note, Paragraph, Span, Text
from recast_engines.shared.structure.plain import spelt
from recast_engines.task import Target

WIDEST_GAP = 3  # more empty columns than this only set things apart


class Outline:
    """The sheet is read at once, and its tables wait in the store."""

    def __init__(self, sheet: Sheet, store: Store, target: Target, labels: Iterator[int]) -> None:
        """`labels` numbers the comments of the whole workbook."""
        self.sheet, self._store, self._labels = sheet, store, labels
        self._parts: list[Paragraph | Table] = []
        self._notes: list[Note] = []
        self._marked = False
        self._widened = {(area.left, area.right) for area in sheet.hiding.merged}
        header = target.options.header
        self._unnamed = header == 0 and sheet.keys is None and target.format == "md"
        rows = enumerate(sheet.rows)
        if sheet.keys is not None:
            self._add_table(sheet.rows)
        elif header is None:
            self._add_regions(self._lines(rows))
        else:
            self._add_regions(self._lines(islice(rows, min(max(header - 1, 0), 2**31))))
            lines = self._lines(rows)
            first = list(islice(lines, 1))
            if header and (first[0].gap if first else self._parts and not sheet.laid_out):
                where = f" of sheet {sheet.name[:40]!r}" if sheet.name else ""
                message = f"Row {header}{where} is empty, so it cannot be the `header`."
                raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
            self._add_table(line.cells for line in chain(first, lines))

    @property
    def wordless(self) -> bool:
        return not self._parts and not any(spelt(each.text) for each in self.sheet.remarks.drawn)

    def as_blocks(self) -> Iterator[Block]:
        if name := self.sheet.name:
            yield from (Division("sheet", name), Heading(1, name))
        for part in self._parts:
            yield blocks.Table(self._rows(part), part.width) if isinstance(part, Table) else part
        yield from self.sheet.remarks.drawn
        for row in self.sheet.remarks.comments.values():  # those of empty cells are left
            yield from (Paragraph([Span("Comment"), self._note(comment)]) for comment in row.values())
        yield from self._notes

    def _add_regions(self, lines: Iterable[Line], *, may_part: bool = True) -> None:
        placed = Regions(delimited=not self.sheet.laid_out).place(lines)
        for number, region in groupby(placed, itemgetter(0)):
            if number is None:
                values = [cell for _, row in region for cell in row if cell not in EMPTY]
                self._store.count(len(values))
                self._parts += map(Paragraph, map(_text, values))
            else:
                self._add_table(map(itemgetter(1), region), may_part=may_part and self.sheet.laid_out)

    def _add_table(self, rows: Iterable[Row], *, may_part: bool = False) -> None:
        table = Table(self._store, self.sheet)
        table.load(None, rows)
        if may_part and not self._spans_a_gap(table) and (parts := sides.apart(table)):
            self._store.count(-table.height * table.width)  # or they would count twice
            for lines in parts:
                self._add_regions(lines, may_part=False)
            return
        if self.sheet.laid_out:
            table.column_places = self._columns(table)
        if table.width:
            self._parts.append(table)

    def _spans_a_gap(self, table: Table) -> bool:
        """Whether an empty column only widens a merged cell."""
        empty = set(table.column_places) - table.filled
        return any(left < at <= right for at in empty for left, right in self._widened)

    def _columns(self, table: Table) -> list[int]:
        """Without those that only widen a merged cell, or lead to a stray one."""
        filled, unhidden = sorted(table.filled), set(table.column_places)
        kept = filled[:1]
        for before, at in pairwise(filled):
            gap = [each for each in range(before + 1, at) if each in unhidden]
            if len(gap) <= WIDEST_GAP:
                kept += (
                    each for each in gap if not any(left < each <= right for left, right in self._widened)
                )
            kept.append(at)
        return kept

    def _lines(self, rows: Iterable[tuple[int, Row]]) -> Iterator[Line]:
        filler, remarks, gap = self.sheet.filler, self.sheet.remarks, 0
        for number, row in rows:
            merged = row.merged if isinstance(row, Placed) else ()
            if not row or not has_content(row):
                covered = any(each.shown_at[0] < number and each.value not in EMPTY for each in merged)
                gap += not (covered or (isinstance(row, Placed) and row.left_out))
                continue
            if number in remarks.links or number in remarks.comments:
                row = self._with_marks(number, row)
            for each in merged:  # so that a row reads alone
                (top, at), value = each.shown_at, each.value
                if top < number and value not in EMPTY and at <= each.area.right:
                    row = [*row, *[filler] * (at + 1 - len(row))]
                    row[at] = value if row[at] in EMPTY else row[at]
            lone = len(row) - row.count(filler) == 1
            banner = lone and any(each.area.left < each.area.right and each.value for each in merged)
            yield Line(row, gap, lone, banner)
            gap = 0

    def _with_marks(self, number: int, row: Row) -> Row:
        links, comments = (
            self.sheet.remarks.links.pop(number, {}),
            self.sheet.remarks.comments.get(number, {}),
        )
        row, self._marked = list(row), True
        for at in sorted({*links, *comments}):
            if at < len(row) and row[at] not in EMPTY:
                row[at] = marked = Marked(cells.text(row[at]))
                marked.spans = [Span(str(marked), link=links.get(at, ""))]
                if at in comments:
                    marked.spans.append(self._note(comments.pop(at)))
        return row

    def _note(self, comment: str) -> Span:
        label = str(next(self._labels))
        self._notes.append(Note(label, [Paragraph(comment)]))
        return Span(label, NOTE)

    def _rows(self, table: Table) -> Iterator[Sequence[str | blocks.Cell]]:
        if table.header or self._unnamed:
            yield cells.texts(table.header or [""] * table.width)
        for columns in table.batches():
            rows = zip(*map(cells.texts, columns), strict=True)
            yield from ([_cell(text) for text in row] for row in rows) if self._marked else rows


def _text(cell: Cell) -> Text:
    return cell.spans if isinstance(cell, Marked) else cells.text(cell)


def _cell(text: str) -> str | blocks.Cell:
    return blocks.Cell([Paragraph(text.spans)]) if isinstance(text, Marked) else text
