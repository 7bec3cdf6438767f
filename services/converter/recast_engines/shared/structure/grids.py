"""A table as rows of equal length, for formats that cannot merge cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from recast_engines.shared.structure.blocks import Block, Cell, Paragraph, Table


def cell(blocks: Sequence[Block], across: int = 1, down: int = 1) -> str | Cell:
    """As a string if it is only plain text, which is much quicker to write."""
    if across == down == 1 and len(blocks) < 2:
        if not blocks:
            return ""
        only = blocks[0]
        if type(only) is Paragraph and isinstance(only.text, str) and not (only.align or only.right_to_left):
            return only.text
    return Cell(blocks, across, down)


def rows(table: Table, spell: Callable[[str | Cell], str]) -> Iterator[list[str]]:
    """A merged cell's text is in its first column, and in each of its rows, so that a row reads alone."""
    placed: Iterable[list[str]] = _placed(table.rows, spell)
    if not (columns := table.columns):
        placed = list(placed)
        columns = max(map(len, placed), default=0)
    for row in placed if columns else ():
        yield row + [""] * (columns - len(row))


def _placed(rows: Iterable[Sequence[str | Cell]], spell: Callable[[str | Cell], str]) -> Iterator[list[str]]:
    reaching: dict[int, tuple[int, str]] = {}  # by column: the last row that a cell covers, and its text
    for number, cells in enumerate(rows):
        if not reaching and Cell not in map(type, cells):
            yield list(map(spell, cells))
            continue
        row = {column: text for column, (_, text) in reaching.items()}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            across, down = (1, 1) if isinstance(cell, str) else (cell.across, cell.down)
            for offset in range(across):
                row[column + offset] = "" if offset else spell(cell)
                if down > 1:
                    reaching[column + offset] = number + down - 1, row[column + offset]
        reaching = {column: cell for column, cell in reaching.items() if cell[0] > number}
        yield [row.get(column, "") for column in range(max(row, default=-1) + 1)]
