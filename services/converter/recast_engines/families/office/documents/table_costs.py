"""What a text document's tables cost, which its size does not tell.

For each cell that LibreOffice reads, it looks through the table's other cells, so a table's cost grows with
the square of its cells. Dividing the table would show, in its heading rows, stripes and borders.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from recast_engines.families.office import packages
from recast_engines.shared import word97
from recast_engines.task import Task


class Cost(NamedTuple):
    """Of a cell, beyond that of its markup. Fitted to tables of 4,000 to 16,000 cells."""

    seconds: float
    seconds_per_other_cell: float
    megabytes: float


COSTS = {
    "docx": Cost(1.5e-4, 2.5e-8, 0.02),
    "rtf": Cost(1e-4, 1e-8, 0.005),
    "doc": Cost(2e-4, 1.3e-7, 0.014),
    "odt": Cost(0, 2e-9, 0.003),
}
FEWEST_BYTES = 200_000  # less markup than this holds no costly table
# The start or end of a table, and a cell, in both kinds of XML.
EDGE = re.compile(rb"<(/?)(?:\w+:)?(?:tbl|table)[\s>]")
CELL = re.compile(rb"<(?:\w+:)?(?:tc|table-cell)[\s/>]")
RTF_ROW_END, RTF_CELL = re.compile(rb"\\row\b"), re.compile(rb"\\cell\b")
RTF_PARAGRAPH = re.compile(rb"\\(intbl|cell|par)\b")
DOC_CELL, DOC_PARAGRAPH = "\a", "\r"
PARAGRAPHS_PER_CELL = 2  # by their cost


def forecast(task: Task) -> None:
    if (cost := COSTS.get(task.format)) and (tables := _cells_by_table(task)):
        seconds = sum(cells * (cost.seconds + cells * cost.seconds_per_other_cell) for cells in tables)
        task.expect(seconds=seconds, megabytes=sum(tables) * cost.megabytes)


def _cells_by_table(task: Task) -> list[int]:
    if task.format in packages.ZIPPED:
        with packages.opened(task.source, task) as archive:
            body = archive.NameToInfo.get(archive.main if task.format == "docx" else "content.xml")
            return list(_in_xml(archive.read(body))) if body and body.file_size >= FEWEST_BYTES else []
    if task.source.stat().st_size < FEWEST_BYTES:
        return []
    if task.format == "rtf":
        return _in_rtf(task.source.read_bytes())
    with suppress(struct.error, LookupError, OSError):
        # Here LibreOffice 26.8 looks through all other cells and paragraphs, in any table or in none.
        document = word97.Document(task.source)
        return [document.count(DOC_CELL) + document.count(DOC_PARAGRAPH) // PARAGRAPHS_PER_CELL]
    return []


def _in_xml(xml: bytes) -> Iterator[int]:
    unfinished: list[int] = []
    at = 0
    for edge in EDGE.finditer(xml):
        if unfinished:
            unfinished[-1] += sum(1 for _ in CELL.finditer(xml, at, edge.start()))
        at = edge.end()
        if not edge[1]:
            unfinished.append(0)
        elif unfinished:
            yield unfinished.pop()


def _in_rtf(text: bytes) -> list[int]:
    """A table lasts until a row is followed by a paragraph that is in no cell."""
    tables = [0]
    for row in RTF_ROW_END.split(text):
        if (first := RTF_PARAGRAPH.search(row)) and first[1] == b"par":
            tables.append(0)
        tables[-1] += len(RTF_CELL.findall(row))
    return tables
