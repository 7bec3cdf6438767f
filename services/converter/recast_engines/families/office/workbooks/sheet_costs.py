"""What a workbook's sheets cost, however little each holds."""

import re

from recast_engines.families.office import packages
from recast_engines.families.office.workbooks.hiding import DAMAGE
from recast_engines.shared import biff
from recast_engines.task import Task, corrupt

SECONDS = 0.015
# LibreOffice's own, for each sheet.
MEGABYTES = 0.3
MEGABYTES_AT_ONCE = 1.1  # more, while it is read or written together with others
MEGABYTES_OF_FORMULAS = 1.4  # more, if a formula, a rule or a chart watches a range of its cells
ODS_SHEET = re.compile(rb":table\s")
BLOCK_BYTES = 1 << 20


def count(task: Task) -> int:
    try:
        return _count(task)
    except (*DAMAGE, ValueError, LookupError) as error:
        raise corrupt(task.format) from error


def forecast(task: Task, sheets: int, *, at_once: int, with_formulas: int) -> None:
    megabytes = sheets * MEGABYTES + at_once * MEGABYTES_AT_ONCE + with_formulas * MEGABYTES_OF_FORMULAS
    task.expect(seconds=sheets * SECONDS, megabytes=megabytes)


def _count(task: Task) -> int:
    if task.format == "xls":
        return len(list(biff.xls_sheets(biff.xls_stream(task.source))))
    with packages.opened(task.source, task) as archive:
        if task.format != "ods":
            return len(archive.related(archive.main, "worksheet"))
        with archive.open("content.xml") as content:
            return sum(
                len(ODS_SHEET.findall(block)) for block in iter(lambda: content.read(BLOCK_BYTES), b"")
            )
