"""Tables from one format to another, with no value changed.

readers/     a source's sheets, each a stream of rows
choice       which of those sheets are wanted
grid         a sheet's hidden rows, columns and values, and its merged cells
merged       what merged cells mean for records
layout       which rows are blank, a title or the header
table        a sheet read to its end, as batches of columns that wait in a scratch file if they are many
writers/     a table as CSV, xlsx, JSON or Parquet
cells        what a cell can be
"""

import gc
import importlib
import tempfile
from types import ModuleType

from recast_engines.families.table import choice, layout, readers
from recast_engines.families.table.grid import Grid
from recast_engines.families.table.table import NotPlain, Sheet, Store, Table
from recast_engines.shared import pages
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import MEGA, Target, Task

WRITERS = {"csv": "csv", "xlsx": "xlsx", "json": "json", "jsonl": "json", "parquet": "parquet"}


def convert(task: Task) -> None:
    # Cells form no cycles, and at the default pace the collector would walk every batch many times.
    gc.set_threshold(200_000)
    if task.format == "html-zip":
        from recast_engines.shared.page_zip import PageZip

        zip = PageZip(task)
        task.source, task.format = zip.page.source, zip.page.format
        zip.warn_of_losses()
    for target in task.targets:
        with tempfile.SpooledTemporaryFile(4 * MEGA) as scratch:
            warnings = dict(task.warnings)
            try:
                tables = _tables(task, target, Store(task, scratch), hasty=True)
            except NotPlain:
                task.warnings = warnings
                scratch.truncate(0)
                tables = _tables(task, target, Store(task, scratch), hasty=False)
            _writer(target.format).write(task, target, tables)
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


def _tables(task: Task, target: Target, store: Store, *, hasty: bool) -> list[Table]:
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
    return tables


def _table(task: Task, target: Target, sheet: Sheet, store: Store, hasty: bool) -> Table:
    sheet.survey(hasty)
    if sheet.hiding.rows or sheet.hiding.columns or sheet.hiding.blanked or sheet.hiding.merged:
        sheet.grid = Grid(sheet.hiding, [kind for kind in Hidden if rule.keeps(kind, target)], sheet.filler)
        sheet.rows = sheet.grid.place(sheet.rows)
    needs_names = target.format not in ("csv", "xlsx")
    return layout.arrange(task, sheet, store, target.options.header, needs_names=needs_names)


def _report_hidden(sheet: Sheet, target: Target) -> None:
    for kind in Hidden:
        if sheet.grid and kind in sheet.grid.found:
            rule.found(kind, target)
        elif kind in (Hidden.COMMENTS, Hidden.OBJECTS) and kind in sheet.hiding.kinds:
            rule.found(kind, target, kept=False)
