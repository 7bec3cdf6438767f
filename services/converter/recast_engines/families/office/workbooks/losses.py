"""What LibreOffice leaves out of a workbook, or cannot calculate, without a word."""

import re
from contextlib import closing
from pathlib import Path

from recast_engines.families.office import kit, packages
from recast_engines.families.office.loading import account
from recast_engines.families.office.plain import MOST_ROWS
from recast_engines.families.office.workbooks import records
from recast_engines.families.office.workbooks.draft import Draft, attributes
from recast_engines.task import Task

HEADER_PICTURES = "Pictures in headers and footers were left out."
SPARKLINES = "Sparklines of the line kind could not be drawn."
HEADER_SHAPE = re.compile(rb"""\sid=["'][LCR][HF](?:FIRST|EVEN)?["']""")
SPARKLINE = re.compile(rb":sparklineGroup(?=[\s>])([^>]*)>(?=\s*<\w+:(?!sparklineGroup))")
BEYOND_THE_GRID = "A sheet has cells beyond Excel's last row or column, which were left out."
FAR_ROW = re.compile(rb"""<row r=["'](\d{7,9})""")
FAR_COLUMN = re.compile(rb"""<c r=["'](?:XF[E-Z]|X[G-Z][A-Z]|[YZ][A-Z]{2})""")
CIRCULAR = "Formulas that were saved without a result refer to each other in a circle, and show an error."
CIRCLE_ERROR = re.compile(rb"Err:52[23]")
XLS_HEADER_PICTURE = 0x866


def warn_of_header_pictures(draft: Draft, task: Task) -> None:
    """Of an xlsx or xlsb. Such a picture is named after its place, as LH is the left header."""
    for sheet in draft.related("worksheet", "chartsheet"):
        if any(HEADER_SHAPE.search(draft.read(part)) for part in draft.related("vmlDrawing", to=sheet)):
            task.warn("content_dropped", HEADER_PICTURES)


def warn_of_header_pictures_of_xls(book: list[records.Record], task: Task) -> None:
    if any(kind == XLS_HEADER_PICTURE for kind, _ in book):
        task.warn("content_dropped", HEADER_PICTURES)


def warn_of_far_cells(sheet: bytes, task: Task) -> None:
    if FAR_COLUMN.search(sheet) or any(int(row) > MOST_ROWS for row in FAR_ROW.findall(sheet)):
        task.warn("content_dropped", BEYOND_THE_GRID)


def warn_of_circles(document: kit.Document, task: Task) -> None:
    """Only LibreOffice's account names this error. That is costly, so call this when some error shows."""
    with packages.opened(account(document), task) as archive:
        if CIRCLE_ERROR.search(archive.read("content.xml")):
            task.warn("formula_without_value", CIRCULAR)


def shows_an_error(pdf: Path) -> bool:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(pdf)) as pages:
        return any("Err:" in page.get_textpage().get_text_range() for page in pages)


def warn_of_sparklines(sheet: bytes, task: Task) -> None:
    if any(group.get("type", "line") == "line" for group in map(attributes, SPARKLINE.findall(sheet))):
        task.warn("content_dropped", SPARKLINES)
