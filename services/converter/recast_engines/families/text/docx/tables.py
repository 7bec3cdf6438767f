"""Tables. Word merges cells downwards by marking each cell that goes on from the one above."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from recast_engines.families.text.docx.body import WHOLE
from recast_engines.families.text.docx.styles import number
from recast_engines.shared.structure import grids
from recast_engines.shared.structure.blocks import Block, Cell, Paragraph, Table
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, is_on, value

WIDEST = 1_000  # columns; Word allows 63
ROW, CELL, SPAN, DOWN, ACROSS = (W + name for name in ("tr", "tc", "gridSpan", "vMerge", "hMerge"))
WRAPPERS = tuple(W + name for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo"))

Read = Callable[[Node], list[Block]]


@dataclass(slots=True)
class _Placed:
    blocks: list[Block]
    start: int
    end: int
    down: int = 1


def blocks(pieces: Iterator[Node], read: Read) -> Iterable[Block]:
    """`read` gives the blocks of a cell."""
    first = next(pieces)
    rows = _rows(chain([first], pieces), read)
    traits = _has_header(first), is_on(value(first, "tblPr/bidiVisual"))
    if first.get(WHOLE):  # it is long, and how wide it is has to be told from its start
        widths = (sum(_span(cell) for cell in _within(row, CELL)) for row in _within(first, ROW))
        columns = min(max([1, len(first.findall(f"{W}tblGrid/*")), *widths]), WIDEST)
        return [Table((_cut(row, columns) for row in rows), columns, *traits)]
    held = list(rows)
    if all(cell.start == 0 for row in held for cell in row):
        inside = [block for row in held for cell in row for block in cell.blocks]
        if len(held) == 1 or not all(isinstance(block, Paragraph) for block in inside):  # it is only layout
            return inside
    if not any(cell.blocks for row in held for cell in row):
        return []
    # Rows of uneven widths give Word's grid lines at which no cell starts.
    starts = {cell.start for row in held for cell in row}
    places = [0]
    for column in range(max(cell.end for row in held for cell in row)):
        places.append(places[-1] + (column in starts))
    cells = [[_cell(cell, places[cell.end] - places[cell.start]) for cell in row] for row in held]
    return [Table(cells, 0, *traits)]


def _rows(pieces: Iterable[Node], read: Read) -> Iterator[list[_Placed]]:
    """A row is held until it is known how far down its cells reach."""
    held: list[list[_Placed]] = []
    merging: dict[int, _Placed] = {}  # by the column in which it starts
    for node in (row for piece in pieces for row in _within(piece, ROW)):
        above, merging, reached = merging, {}, False
        at = min(max(number(value(node, "trPr/gridBefore")), 0), WIDEST)
        row = [_Placed([], 0, at)] if at else []
        for cell in _within(node, CELL):
            marks = {mark.tag: mark.get(f"{W}val", "continue") for mark in _marks(cell)}
            start, content = at, read(cell)
            at += _span(cell) if SPAN in marks else 1
            if marks.get(DOWN) == "continue" and start in above and above[start].end == at:
                merging[start], reached = above[start], True
                above[start].down += 1
                above[start].blocks += content
            elif marks.get(ACROSS) == "continue" and row and row[-1].end == start:
                row[-1].end = at
                row[-1].blocks += content
            else:
                row.append(_Placed(content, start, at))
                if DOWN in marks:
                    merging[start] = row[-1]
        if not reached:
            yield from held
            held = []
        held.append(row)
    yield from held


def _marks(cell: Node) -> Iterator[Node]:
    for properties in cell.iterchildren(f"{W}tcPr"):
        yield from properties.iterchildren(SPAN, DOWN, ACROSS)


def _span(cell: Node) -> int:
    return min(max(number(value(cell, "tcPr/gridSpan")), 1), WIDEST)


def _within(parent: Node, tag: str) -> Iterator[Node]:
    for child in parent.iterchildren(tag, *WRAPPERS):
        if child.tag == tag:
            yield child
        else:
            yield from _within(child, tag)


def _cut(row: list[_Placed], columns: int) -> list[str | Cell]:
    """What lies beyond the last column joins the cell before it."""
    while len(row) > 1 and row[-1].start >= columns:
        row[-2].blocks.extend(row.pop().blocks)
    return [_cell(cell, max(1, min(cell.end, columns) - cell.start)) for cell in row]


def _cell(cell: _Placed, across: int) -> str | Cell:
    return grids.cell(cell.blocks, across, cell.down)


def _has_header(table: Node) -> bool:
    if is_on(value(table, "tr/trPr/tblHeader")):
        return True
    look = table.find(f"{W}tblPr/{W}tblLook")
    plain = value(table, "tblPr/tblStyle") in (None, "TableGrid", "TableNormal")
    return look is not None and not plain and is_on(look.get(f"{W}firstRow"))
