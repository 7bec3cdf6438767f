"""ods, streamed. calamine would hold every sheet at once, and spell out each repeated empty cell."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import repeat
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from recast_engines.families.table import cells
from recast_engines.families.table.cells import Cell, Row
from recast_engines.families.table.readers.ods_shown import DRAW, OFFICE, TABLE, TEXT, Shown
from recast_engines.families.table.readers.workbooks import (
    damage_reported,
    warn_of_formulas,
    warn_of_pictures,
)
from recast_engines.families.table.remarks import Showing
from recast_engines.families.table.table import Sheet
from recast_engines.shared.hidden import workbooks
from recast_engines.task import MEGA, Task

CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
SHEET, ROW = f"{TABLE}table", f"{TABLE}table-row"
COPIES = f"{TABLE}number-columns-repeated"
PARAGRAPH = f"{TEXT}p"
VALUE_TYPE = f"{OFFICE}value-type"
VALUE = f"{OFFICE}value"
STRING_VALUE = f"{OFFICE}string-value"
SPACES = f"{TEXT}s"
CHARACTERS = {f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}
ASIDES = (f"{TEXT}note", f"{TEXT}ruby-text")
DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
LINK_CACHE = re.compile(r"'\w+:.*'#")  # a sheet that only remembers cells of another file
PADDED = re.compile(r"0[0-9]+")
# Past what any spreadsheet program can hold.
MOST_COLUMNS, MOST_ROWS, MOST_SPACES = 1 << 14, 1 << 24, 1 << 15
SECONDS_PER_MEGABYTE = 0.1

Events = Iterator[tuple[str, Element]]


def sheets(task: Task, showing: Showing | None) -> Iterator[Sheet]:
    with damage_reported(task), zipfile.ZipFile(task.source) as archive, archive.open("content.xml") as part:
        task.expect(seconds=archive.getinfo("content.xml").file_size / MEGA * SECONDS_PER_MEGABYTE)
        hidings = {hiding.name: hiding for hiding in workbooks.find(task.source, "ods")}
        events, shown = _events(part), Shown(archive, showing, _text) if showing else None
        for event, element in events:
            name = element.get(f"{TABLE}name", "")
            if event == "start" and element.tag == SHEET and not LINK_CACHE.match(name):
                hiding = hidings.get(name) or workbooks.Hiding()
                sheet = Sheet(rows=iter(()), name=name, hiding=hiding, laid_out=True)
                sheet.rows = _rows(task, events, element, sheet, shown)
                yield sheet
            elif shown and event == "end" and not element.tag.startswith(TABLE):
                shown.learn(element)


def _events(part: IO[bytes]) -> Events:
    """The start and end of all that is outside rows, and the end of each row, which is then forgotten."""
    parents: list[Element] = []
    row = None
    for event, element in iterparse(part, ("start", "end")):
        if row is not None:
            if element is row:
                yield event, row
                parents[-1].remove(row)
                row = None
        elif event == "end":
            yield event, parents.pop()
        elif element.tag == ROW:
            row = element
        else:
            parents.append(element)
            yield event, element


def _rows(task: Task, events: Events, table: Element, sheet: Sheet, shown: Shown | None) -> Iterator[Row]:
    with damage_reported(task):
        blank = number = 0
        if shown:
            shown.begin(sheet.remarks)
        for event, element in events:
            if element is table:
                return
            if element.tag == ROW:
                copies = int(element.get(f"{TABLE}number-rows-repeated", 1))
                if row := _row(task, element, number, sheet, shown):
                    task.check_limit("cells", copies * (len(row) - row.count(None)))
                    yield from repeat((), min(blank, MOST_ROWS))
                    yield from repeat(row, copies)
                blank = 0 if row else blank + copies
                number += copies
            elif shown and event == "end":
                shown.learn(element)


def _row(task: Task, element: Element, number: int, sheet: Sheet, shown: Shown | None) -> list[Cell]:
    row: list[Cell] = []
    position = 0
    for cell in element:
        copies = int(cell.get(COPIES, 1))
        saved = "\n".join([_text(child) for child in cell if child.tag == PARAGRAPH])
        value = _value(cell, saved)
        if shown:
            value = shown.value(cell, position, value, saved)
            if len(cell) > 1 or (len(cell) and (len(cell[0]) or not saved)):
                shown.gather(cell, number, position, sheet.hiding)
        if value != "":
            if position + copies > MOST_COLUMNS:
                raise ValueError("a cell beyond the last column")
            row += [None] * (position - len(row)) + [value] * copies
        elif cell.get(f"{TABLE}formula") and not len(cell) and not cell.get(VALUE_TYPE):
            warn_of_formulas(task, sheet.name)
        elif len(cell) and not shown and cell.find(f".//{DRAW}image") is not None:
            warn_of_pictures(task, sheet.name)
        position += copies
    return row


def _value(cell: Element, shown: str) -> Cell:
    match "error" if cell.get(CALC_TYPE) == "error" else cell.get(VALUE_TYPE):
        case "float" | "percentage" | "currency" if literal := cell.get(VALUE):
            value = float(literal)
            return shown if PADDED.fullmatch(shown) and float(shown) == value else cells.number(value)
        case "boolean":
            return cell.get(f"{OFFICE}boolean-value", cell.get(VALUE, shown)).lower() in (
                "true",
                "1",
            )
        case "date" if literal := cell.get(f"{OFFICE}date-value"):
            return _moment(literal, shown)
        case "time" if match := DURATION.fullmatch(cell.get(f"{OFFICE}time-value", "")):
            days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
            span = timedelta(days, hours=hours, minutes=minutes, seconds=round(seconds, 3))
            return -span if match[1] else span if span.days else (cells.MIDNIGHT + span).time()
    return cell.get(STRING_VALUE) or shown


def _moment(literal: str, shown: str) -> Cell:
    try:
        moment = datetime.fromisoformat(literal)
    except ValueError:  # such as a year before 1
        return literal
    day: date = moment.date()
    return literal if moment.tzinfo else moment if "T" in literal or ":" in shown else day


def _text(element: Element) -> str:
    if element.tag == PARAGRAPH and not len(element):
        return element.text or ""
    if not element.tag.startswith(TEXT) or element.tag in ASIDES:
        return ""  # a comment, or a shape
    if element.tag == SPACES:
        return " " * min(int(element.get(f"{TEXT}c", 1)), MOST_SPACES)
    own = CHARACTERS.get(element.tag, element.text or "")
    return own + "".join([_text(child) + (child.tail or "") for child in element])
