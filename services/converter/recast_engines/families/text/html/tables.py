"""A table of data stays one. One that only places things, as in e-mail, gives its content in order."""

import re
from collections.abc import Callable, Iterator

from lxml import etree

from recast_engines.families.text.html.links import HEADINGS
from recast_engines.shared.hidden.html import Element
from recast_engines.shared.structure.blocks import Block, Cell, Paragraph, Span, Table
from recast_engines.task import Task

MOST_ACROSS = 1000  # as in a browser
HAS_HEADERS = etree.XPath("boolean(caption | thead | tr/th | tbody/tr/th)")
Reader = Callable[[Element], list[Block]]


def blocks(
    table: Element, read: Reader, plain: Callable[[Element], str | None], task: Task
) -> Iterator[Block]:
    """`read` gives what an element holds. `plain` is quicker, but gives None unless that is bare text."""
    for caption in table.iterchildren("caption"):
        yield from read(caption)
    sections = _sections(table)
    if _is_for_layout(table, [row for section in sections for row in section]):
        for section in sections:
            for row in section:
                yield from _side_by_side([found for cell in _cells(row) if (found := read(cell))])
        return
    rows: list[list[str | Cell]] = []
    area = 0
    for section in sections:
        reached = -1  # the last row that a merged cell takes up
        for number, row in enumerate(section):
            cells: list[str | Cell] = []
            for cell in _cells(row):
                if (text := plain(cell)) is not None:
                    cells.append(text)
                    continue
                across, left = min(_number(cell.get("colspan")) or 1, MOST_ACROSS), len(section) - number
                down = min(_number(cell.get("rowspan")) or left, left)
                reached, area = max(reached, number + down - 1 if down > 1 else -1), area + across * down
                cells.append(Cell(read(cell), across, down))
            is_header = not rows and row.find("th") is not None
            if (
                is_header
                or number <= reached
                or any(cell if isinstance(cell, str) else cell.blocks for cell in cells)
            ):
                rows.append(cells)
    width = _narrow(rows) if area else max([1, *map(len, rows)])
    task.check_limit("cells", max(area, len(rows) * width))
    yield Table(rows)


def _sections(table: Element) -> list[list[Element]]:
    """The rows of each, in the order in which they are shown."""
    parts = [*table.iterchildren("thead"), table, *table.iterchildren("tbody"), *table.iterchildren("tfoot")]
    return [list(part.iterchildren("tr")) for part in parts]


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row if cell.tag in ("td", "th")]


def _is_for_layout(table: Element, rows: list[Element]) -> bool:
    if table.get("role") in ("presentation", "none"):
        return True
    if HAS_HEADERS(table):
        return False
    is_grid = len(rows) > 1 and any(len(row) > 1 for row in rows)
    if not is_grid or next(table.iterdescendants("table", "pre", *HEADINGS), None) is None:
        return not is_grid
    # Data may have such things in a cell or two, but most of its rows are plain and of one length.
    even = [row for row in rows if len(row) == len(rows[0]) > 1]
    simple = sum(next(row.iterdescendants("table", "pre", *HEADINGS), None) is None for row in even)
    return simple < 2 or simple * 2 <= len(rows)


def _side_by_side(cells: list[list[Block]]) -> list[Block]:
    """A label and its value stay on one line."""
    found = [block for cell in cells for block in cell]
    texts = [block.text for block in found if isinstance(block, Paragraph)]
    lines = [[Span(text)] if isinstance(text, str) else text for text in texts]
    if not 1 < len(cells) == len(found) == len(lines) or any("\n" in s.text for line in lines for s in line):
        return found
    return [Paragraph([span for line in lines for span in (Span("\t"), *line)][1:])]


def _narrow(rows: list[list[str | Cell]]) -> int:
    """Pages say colspan=100 for "to the end". Returns about how many columns are left."""
    starts = [sum(1 if isinstance(cell, str) else cell.across for cell in row[:-1]) for row in rows]
    width = max(starts, default=0) + 1
    for row, start in zip(rows, starts, strict=True):
        if row and isinstance(last := row[-1], Cell) and last.across > width - start:
            row[-1] = last._replace(across=width - start)
    return width


def _number(value: str | None) -> int:
    return int(digits[1]) if value and (digits := re.match(r"\s*\+?([0-9]{1,6})", value)) else 1
