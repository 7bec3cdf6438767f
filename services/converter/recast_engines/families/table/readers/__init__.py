"""A module for each kind of source, with `sheets(task)`."""

import importlib
import re
import zipfile
from collections.abc import Iterator

from recast import formats
from recast_engines.families.table.readers import json
from recast_engines.families.table.remarks import Showing
from recast_engines.families.table.table import Sheet
from recast_engines.shared import delimited
from recast_engines.shared.hidden import rule
from recast_engines.task import Target, Task

WORKBOOK_READERS = {"xlsx": "xlsx", "ods": "ods", "xls": "binary", "xlsb": "binary"}
BEYOND_VALUES = re.compile(r"calcChain|comments|charts/|drawings/drawing|media/|pivotTables/|vbaProject")


def sheets(task: Task, target: Target) -> Iterator[Sheet]:
    options = target.options
    if reader := WORKBOOK_READERS.get(task.format):
        showing = Showing(options.locale, bool(options.hidden)) if target.format in rule.TEXT else None
        yield from importlib.import_module(f"{__name__}.{reader}").sheets(task, showing)
    elif task.format == "html":
        from recast_engines.families.table.readers import html  # slow to import

        yield from html.sheets(task, options.encoding, hidden=bool(options.hidden))
    elif task.format in formats.RECORDS or (task.format == "txt" and json.is_json(task, options.encoding)):
        yield from json.sheets(task, options.encoding)
    else:
        texts = set[int]()
        rows = delimited.read_rows(task, delimiter=options.delimiter, encoding=options.encoding, texts=texts)
        yield Sheet(rows=rows, filler="", text_columns=texts)


def holds_more_than_values(task: Task) -> bool:
    """xls and ods come here for xlsx only if `sheet` or `header` is set; else LibreOffice keeps it all."""
    if task.format not in ("xlsx", "xlsb"):
        return task.format in WORKBOOK_READERS
    with zipfile.ZipFile(task.source) as archive:
        return any(map(BEYOND_VALUES.search, archive.namelist()))


def warm() -> None:
    for reader in *WORKBOOK_READERS.values(), "html":
        importlib.import_module(f"{__name__}.{reader}")
