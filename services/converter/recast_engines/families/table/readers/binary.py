"""xls and xlsb, through calamine. It holds one whole sheet in memory, and every sheet of an xls."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, time
from functools import partial
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from recast_engines.detection.encryption import unknown_cipher
from recast_engines.families.table import cells, counting
from recast_engines.families.table.cells import Cell, Row
from recast_engines.families.table.readers.binary_formats import Xls, Xlsb
from recast_engines.families.table.readers.workbooks import damage_reported, warn_of_pictures
from recast_engines.families.table.readers.xlsx_values import FALSE_LEAP_DAY, number_reader, padding
from recast_engines.families.table.readers.xlsx_values import number as plain
from recast_engines.families.table.remarks import Showing
from recast_engines.families.table.table import Sheet
from recast_engines.shared import biff, display
from recast_engines.shared.hidden.workbooks import Hiding
from recast_engines.shared.xls_records import Book
from recast_engines.task import MEGA, Task, corrupt

SECONDS_PER_MEGABYTE = 0.2
MEMORY_PER_MEGABYTE = 12
ENCRYPTED = 0x2F
NO_CELLS = (0x6, 0x20, 0x40)  # what a sheet may be instead: a module, a chart or macros

Listed = list[tuple[str, Hiding, Iterator[Row]]]


def sheets(task: Task, showing: Showing | None) -> Iterator[Sheet]:
    with damage_reported(task), task.source.open("rb") as file:
        size = task.source.stat().st_size
        if task.format == "xlsb":
            with zipfile.ZipFile(task.source) as archive:
                size = sum(part.file_size for part in archive.filelist)
        task.expect(seconds=size / MEGA * SECONDS_PER_MEGABYTE, megabytes=size / MEGA * MEMORY_PER_MEGABYTE)
        stream = biff.xls_stream(task.source) if task.format == "xls" else b""
        if any(biff.xls_records(stream, 0, ENCRYPTED)):  # detection has decrypted all that it can
            raise unknown_cipher()
        styles = Xls(stream) if task.format == "xls" else Xlsb(task.source)
        counting.expect(task, styles.stated_rows)
        listed = _by_calamine(task, file, styles, showing) or _by_records(task, stream, styles, showing)
    for name, hiding, rows in listed:
        sheet = Sheet(rows=rows, name=name, hiding=hiding, laid_out=True)
        sheet.survey = partial(_survey, task, styles, sheet, showing)
        yield sheet


def _by_calamine(task: Task, file: BinaryIO, styles: Xls | Xlsb, showing: Showing | None) -> Listed:
    try:
        workbook = CalamineWorkbook.from_filelike(file)  # given a path, it would trust the extension
        listed = list(zip(workbook.sheets_metadata, styles.listed(), strict=True))
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if isinstance(error, CalamineError | ValueError) or type(error).__name__ == "PanicException":
            return []
        raise

    def rows(index: int) -> Iterator[Row]:
        if listed[index][0].typ != SheetTypeEnum.WorkSheet:
            return iter(())
        read = _rows(task, workbook, index, styles)
        return _shown(task, read, index, styles, showing.locale) if showing else read

    return [
        (about.name, hiding, rows(index))
        for index, (about, hiding) in enumerate(listed)
        if about.typ == SheetTypeEnum.WorkSheet or (showing and about.typ == SheetTypeEnum.ChartSheet)
    ]


def _by_records(task: Task, stream: bytes, styles: Xls | Xlsb, showing: Showing | None) -> Listed:
    if not biff.is_whole(stream):
        raise corrupt(task.format)
    book = Book(stream)

    def rows(start: int) -> Iterator[Row]:
        with damage_reported(task):
            codes, found = book.codes(start), defaultdict[int, dict[int, Cell]](dict)
            for number, column, style, value in book.cells(start):
                if showing and value != "":
                    found[number][column] = _as_shown(value, codes.get(style, ""), styles, showing.locale)
                elif not isinstance(value, str | bool):
                    read = number_reader(codes.get(style, ""), styles.calendar)
                    found[number][column] = read(cells.number(value))
                elif value != "":
                    found[number][column] = value
            for number in range(max(found, default=-1) + 1):
                row = found.pop(number, {})
                yield list(map(row.get, range(max(row, default=-1) + 1)))

    return [
        (hiding.name, hiding, rows(start))
        for hiding, (start, _, _) in zip(styles.listed(), biff.xls_sheets(stream), strict=True)
        if biff.short(stream, start + 6) not in NO_CELLS
    ]


def _survey(task: Task, styles: Xls | Xlsb, sheet: Sheet, showing: Showing | None, hasty: bool) -> None:
    with damage_reported(task):
        styles.look_into(sheet.hiding)
        if showing:
            styles.gather(sheet.hiding, showing, sheet.remarks)


def _shown(
    task: Task, rows: Iterator[Row], sheet: int, styles: Xls | Xlsb, locale: str | None
) -> Iterator[Row]:
    """calamine gives no formats, so the records are read again for those."""
    with damage_reported(task):
        own = defaultdict[int, list[tuple[int, str, float | None]]](list)
        for number, column, style, value in styles.numbers(sheet):
            if value == value:  # a formula whose result is no number has NaN here
                own[number].append((column, styles.codes.get(style, ""), value))
        if any(map(display.of_text, set(styles.codes.values()))):
            for number, column, style in styles.texts(sheet):
                own[number].append((column, styles.codes.get(style, ""), None))
        for number, read in enumerate(rows):
            row: list[Cell] = [str(cell).upper() if type(cell) is bool else cell for cell in read]
            for column, code, stored in own.pop(number, ()):
                if column < len(row) and (shown := row[column] if stored is None else stored) is not None:
                    row[column] = _as_shown(shown, code, styles, locale)
            yield row


def _as_shown(value: Cell | float, code: str, styles: Xls | Xlsb, locale: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | int):
        return display.of_numbers(code, locale, styles.calendar)(value)
    return (display.of_text(code) or str)(cells.text(value))


def _rows(task: Task, workbook: CalamineWorkbook, index: int, styles: Xls | Xlsb) -> Iterator[Row]:
    with damage_reported(task):
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        if not sheet.end:
            return
        # Walking the sheet again takes as long as reading it, so it waits for a sign of need.
        corrected = _corrections(styles, index) if any(map(padding, styles.codes.values())) else None
        objects, doubtful = styles.objects(index), False

        def cell_of(value: Any) -> Cell:
            nonlocal doubtful
            if type(value) is str:
                return value or None
            if type(value) in (float, int):
                return cells.number(value)
            doubtful |= type(value) is time or (isinstance(value, date) and value.year <= 1900)
            cell: Cell = value.value if isinstance(value, CellError) else value
            return cell

        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number, values in enumerate(rows):
            row = list(map(cell_of, values)) if values.count("") < len(values) else []
            if row and len(row) <= sheet.end[1]:  # calamine leaves out the empty columns on the left
                row[:0] = [None] * (sheet.end[1] + 1 - len(row))
            if corrected is None and doubtful:
                corrected = _corrections(styles, index)
            for column, cell in corrected.get(number, ()) if corrected else ():
                if column < len(row):
                    row[column] = cell
            for column in objects.get(number, ()):
                if row[column : column + 1] == ["#VALUE!"]:
                    row[column] = None
                    warn_of_pictures(task, sheet.name)
            yield row


def _corrections(styles: Xls | Xlsb, sheet: int) -> dict[int, list[tuple[int, Cell]]]:
    """By row. calamine drops leading zeros, and misreads negative durations and dates before March 1900."""
    found = defaultdict(list)
    readers = {style: number_reader(code, styles.calendar) for style, code in styles.codes.items()}
    pads = {style for style, code in styles.codes.items() if padding(code)}
    for row, column, style, value in styles.numbers(sheet):
        # A formula whose result is no number has NaN here.
        if (value < FALSE_LEAP_DAY + 1 or (value >= 0 and style in pads)) and readers.get(
            style, plain
        ) is not plain:
            found[row].append((column, readers[style](cells.number(value))))
    return found
