"""Tables from one format to another, with no value changed.

readers/     a source's sheets, each a stream of rows
choice       which of those sheets are wanted
grid         a sheet's hidden rows, columns and values, and its merged cells
merged       what merged cells mean for records
layout       which rows are blank, a title or the header
table        a sheet read to its end, as batches of columns that wait in a scratch file if they are many
writers/     a table as CSV, xlsx, JSON or Parquet
outline      a sheet as the blocks of md and txt; `regions` finds its tables, and `remarks` are its links
sides        which of those tables stand side by side
counting     how many rows the progress counts to
cells        what a cell can be
"""

import gc
import importlib
import tempfile
from itertools import count
from types import ModuleType

from recast_engines.families.table import choice, counting, layout, readers
from recast_engines.families.table.grid import Grid
from recast_engines.families.table.outline import Outline
from recast_engines.families.table.table import NotPlain, Sheet, Store, Table
from recast_engines.shared import pages, structure
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import MEGA, Target, Task

WRITERS = {"csv": "csv", "xlsx": "xlsx", "json": "json", "jsonl": "json", "parquet": "parquet"}


def convert(task: Task) -> None:
    # Cells form no cycles, and at the default pace the collector would walk every batch many times.
    gc.set_threshold(200_000)
    if "shown" in task.inputs[0].extras:
        task.format = "html"
    elif task.format == "html-zip":
        from recast_engines.shared.page_zip import PageZip

        zip = PageZip(task)
        task.source, task.format = zip.page.source, zip.page.format
        zip.warn_of_losses()
    counting.begin(task)
    for target in task.targets:
        make = _write_text if target.format in rule.TEXT else _write_tables
        with tempfile.SpooledTemporaryFile(4 * MEGA) as scratch:
            warnings, done = dict(task.warnings), task.progress.done
            try:
                make(task, target, Store(task, scratch), hasty=True)
            except NotPlain:  # before anything is written
                task.warnings, task.progress.done = warnings, done
                scratch.truncate(0)
                make(task, target, Store(task, scratch), hasty=False)
        if target.format == "xlsx" and readers.holds_more_than_values(task):
            message = (
                "Only the cells' values are in the xlsx file: no formulas, charts, comments or formatting."
            )
            task.warn("content_dropped", message)


def warm() -> None:
    for format in "csv", "xlsx", "json":
        _writer(format)
    readers.warm()


def _writer(format: str) -> ModuleType:
    """Imported on demand, so that only Parquet pays for pyarrow."""
    return importlib.import_module(f"{__name__}.writers.{WRITERS[format]}")


def _write_text(task: Task, target: Target, store: Store, *, hasty: bool) -> None:
    labels = count(1)
    sheets = (_surveyed(target, sheet, hasty) for sheet in choice.sheets(task, target))
    outlines = [Outline(sheet, store, target, labels) for sheet in sheets]
    uncalculated = task.format == "xlsx" and any(code == "formula_without_value" for code, _ in task.warnings)
    # LibreOffice's copy of an xlsx may show the shapes that it hides.
    if uncalculated and not any(each.sheet.hiding.shapes or each.sheet.remarks.unfilled for each in outlines):
        task.need("calculate", [target])
    if target.options.pages:
        outlines = [outlines[number - 1] for number in pages.select(target.options.pages, len(outlines))]
    for outline in outlines:
        _report_hidden(outline.sheet, target)
    if all(outline.wordless for outline in outlines) and any(each.sheet.remarks.drawn for each in outlines):
        task.warn("content_dropped", "The workbook has only pictures or charts, and no text.")
    structure.write((block for outline in outlines for block in outline.as_blocks()), target)


def _write_tables(task: Task, target: Target, store: Store, *, hasty: bool) -> None:
    """The wanted sheets that are not empty. `pages` counts those."""
    options = target.options
    tables = [_table(task, target, sheet, store, hasty) for sheet in choice.sheets(task, target)]
    shown = [table for table in tables if options.hidden or not table.sheet.hiding.hidden]
    tables = [table for table in (shown if options.pages else tables) if table.width]
    # A workbook needs a sheet that shows, and it must not be one that was hidden.
    if not any(table in shown for table in tables):
        tables[:0] = shown[:1] or [Table(store, Sheet(rows=iter([])))]
    tables = [tables[number - 1] for number in pages.select(options.pages, len(tables))]
    for table in tables:
        _report_hidden(table.sheet, target)
    _writer(target.format).write(task, target, tables)
    if target is task.targets[-1]:  # freeing the cells takes a while, and the answer need not wait
        task.afterwards.callback(tables.clear)


def _table(task: Task, target: Target, sheet: Sheet, store: Store, hasty: bool) -> Table:
    needs_names = target.format not in ("csv", "xlsx")
    sheet = _surveyed(target, sheet, hasty)
    return layout.arrange(task, sheet, store, target.options.header, needs_names=needs_names)


def _surveyed(target: Target, sheet: Sheet, hasty: bool) -> Sheet:
    sheet.survey(hasty)
    if sheet.hiding.rows or sheet.hiding.columns or sheet.hiding.blanked or sheet.hiding.merged:
        sheet.grid = Grid(sheet.hiding, [kind for kind in Hidden if rule.keeps(kind, target)], sheet.filler)
        sheet.rows = sheet.grid.place(sheet.rows)
    return sheet


def _report_hidden(sheet: Sheet, target: Target) -> None:
    for kind in Hidden:
        if (sheet.grid and kind in sheet.grid.found) or (kind is Hidden.TEXT and sheet.remarks.unfilled):
            rule.found(kind, target)
        elif kind in (Hidden.COMMENTS, Hidden.OBJECTS) and kind in sheet.hiding.kinds:
            rule.found(kind, target, kept=None if target.format in rule.TEXT else False)
