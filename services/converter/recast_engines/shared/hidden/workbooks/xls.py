"""xls."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from recast_engines.shared import biff
from recast_engines.shared.hidden.workbooks import blanking
from recast_engines.shared.hidden.workbooks.sheet import Hiding, Merge
from recast_engines.shared.number_formats import Codes
from recast_engines.shared.xls_records import ERRORS, Book

ROW, COLUMNS, MERGES, NOTE, DRAWING, OBJECT = 0x208, 0x7D, 0xE5, 0x1C, 0xEC, 0x5D
FIRST_ROW, FIRST_COLUMNS = 0x8, 0x24  # as Excel 2 has them
SHOWN_ROW = rb"\x08\x02\x10\0.{6}(?!\0\0).{6}[\x00-\x1f\x40-\x5f\x80-\x9f\xc0-\xdf].{3}"
# The property of a shape that holds its switches, in [MS-ODRAW], and the two bits that hide it.
SWITCHES, SWITCHED_OFF = re.compile(rb"\xbf\x03(....)", re.DOTALL), 0x20002
# Excel hides the box of a comment, and the arrow of a filter or of a list of choices, until it is needed.
COMMENT_BOX, ARROW = 0x19, 0x14


def find(path: Path) -> Iterator[Hiding]:
    stream = biff.xls_stream(path)
    codes = Book(stream).codes()
    for sheet, start in listed(stream):
        look_into(stream, start, sheet)
        find_blanked(stream, start, sheet, codes)
        yield sheet


def listed(stream: bytes) -> Iterator[tuple[Hiding, int]]:
    """Every sheet, with no more than the workbook's list says of it, and where its records start."""
    encoding = biff.xls_encoding(stream)
    for position, (start, state, name) in enumerate(biff.xls_sheets(stream)):
        text = biff.xls_text(name, 1, encoding)
        yield Hiding(position, text, hidden=state & 3 > 0, very_hidden=state & 3 == 2), start


def look_into(stream: bytes, start: int, sheet: Hiding) -> None:
    drawing = b""
    kinds = ROW, COLUMNS, MERGES, NOTE, DRAWING, OBJECT, FIRST_ROW, FIRST_COLUMNS
    for kind, data in biff.xls_records(stream, start, *kinds, but=SHOWN_ROW):
        if kind == ROW:
            row, height, flags = struct.unpack_from("<H4xH4xB", data)
            if flags & 0x20 or (flags & 0x40 and not height):  # hidden, or sized by hand
                sheet.rows.add(row, row)
        elif kind == COLUMNS:
            first, last, width, flags = struct.unpack_from("<3H2xB", data)
            if flags & 1 or not width:
                sheet.columns.add(first, last)
        elif kind == FIRST_ROW:
            if not biff.short(data, 6):
                sheet.rows.add(biff.short(data), biff.short(data))
        elif kind == FIRST_COLUMNS:
            if not biff.short(data, 2):
                sheet.columns.add(data[0], data[1])
        elif kind == MERGES:
            sheet.merged += map(
                Merge._make, struct.iter_unpack("<4H", data[2 : 2 + (len(data) - 2) // 8 * 8])
            )
        elif kind == NOTE:
            sheet.comments = True
        elif kind == DRAWING:
            drawing = data
        elif biff.short(data, 4) not in (COMMENT_BOX, ARROW):
            sheet.shapes |= is_switched_off(drawing)


def is_switched_off(drawing: bytes) -> bool:
    switches = (int.from_bytes(bits, "little") for bits in SWITCHES.findall(drawing))
    return any(bits & SWITCHED_OFF == SWITCHED_OFF for bits in switches)


def find_blanked(stream: bytes, start: int, sheet: Hiding, codes: Codes) -> None:
    """`codes` are the workbook's. Before Excel 5, each sheet has its own."""
    if not (
        styles := blanking.by_style(codes if biff.xls_version(stream) >= 5 else Book(stream).codes(start))
    ):
        return
    for row, column, style, value in Book(stream).cells(start):
        may_hide = style in styles and value != "" and value not in ERRORS.values()
        if may_hide and styles[style](None if isinstance(value, str | bool) else value):
            sheet.blanked.add(row, column)
