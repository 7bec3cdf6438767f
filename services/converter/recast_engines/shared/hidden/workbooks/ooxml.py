"""xlsx and xlsb, which spell their sheets differently and share their drawings."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from html import unescape
from pathlib import Path
from xml.etree.ElementTree import Element

from recast_engines.shared import biff, number_formats, xlsx_xml
from recast_engines.shared.hidden.workbooks import blanking
from recast_engines.shared.hidden.workbooks.sheet import Hiding, Merge
from recast_engines.shared.ooxml import Package, relationship_id
from recast_engines.shared.xls_records import unpacked

TRUE = (b"1", b"true")
# Each starts with a literal, which is found fast. Most blocks of most sheets have neither.
ROW_SIGNS = re.compile(rb"""hidden\s*=\s*["'][1t]"""), re.compile(rb"""ht\s*=\s*["'][0.]+["']""")
NO_WIDTH = re.compile(rb"""width\s*=\s*["'][0.]+["']""")
ROW, COLUMN = re.compile(rb"<row\b[^>]*+"), re.compile(rb"<col\s[^>]*+")
CELL = rb"\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,7})"
MERGE = re.compile(rb"""<mergeCell\s+ref\s*=\s*["']%s:%s""" % (CELL, CELL))
# A form control's twin in the drawing is always marked as hidden; the old kind of drawing has the truth.
HIDDEN_SHAPE = re.compile(
    rb"""cNvPr\s[^<>]*?\bhidden\s*=\s*["'][1t][^<>]*+>(?!(?:\s*<(?!/)[^<>]*>){0,2}\s*<\w+:compatExt)"""
)
HIDDEN_OLD_SHAPE = re.compile(
    rb"""visibility:\s*hidden(?:(?!</v:shape>|visibility:).)*?ObjectType=["'](?!Note)""", re.DOTALL
)
ROW_RECORD, COLUMN_RECORD, SHEET_RECORD, MERGE_RECORD = 0, 60, 156, 176
PACKED_RECORD, DOUBLE_RECORDS, TEXT_RECORDS = 2, (5, 9), (4, 6, 7, 8, 10, 62)  # booleans count as text
FORMAT_CODE = re.compile(rb"""formatCode\s*=\s*(["'])(.*?)\1""", re.DOTALL)
ROW_OR_CELL = re.compile(rb"<row\b([^>]*+)|<c\b([^>]*+)(?:(?<=/)>|>(.*?)</c\s*>)", re.DOTALL)
VALUE = re.compile(rb"<[vt](?:\s[^>]*)?(?<!/)>([^<]+)")

Styled = Iterator[tuple[int, int, int, float | None]]  # a cell's row, column, style and number


def find(path: Path) -> Iterator[Hiding]:
    with xlsx_xml.BoundedPackage(path) as package:
        codes = _codes(package)
        for sheet in listed(package):
            look_into(package, sheet)
            find_blanked(package, sheet, codes)
            yield sheet


def listed(package: Package, index: Element | None = None) -> Iterator[Hiding]:
    """Every sheet, with no more than the workbook's list says of it. `index` is the main part, if parsed."""
    relationships = package.relationships(package.main)
    if _is_binary(package):
        entries = _xlsb_list(package)
    else:
        entries = _xlsx_list(package.parse(package.main) if index is None else index)
    for position, (name, id, state) in enumerate(entries):
        part = package.resolve(package.main, relationships[id]) if id in relationships else None
        yield Hiding(position, name, part, hidden=state > 0, very_hidden=state == 2)


def look_into(package: Package, sheet: Hiding, *, grid: bool = True) -> None:
    """Without `grid`, the sheet's own part is not read."""
    if not sheet.part:
        return
    sheet.comments = bool(package.related(sheet.part, "comments", "threadedComment"))
    sheet.shapes = any(
        pattern.search(package.read(part))
        for kind, pattern in (("drawing", HIDDEN_SHAPE), ("vmlDrawing", HIDDEN_OLD_SHAPE))
        for part in package.related(sheet.part, kind).values()
    )
    if grid and _is_binary(package):
        _xlsb_grid(package, sheet.part, sheet)
    elif grid:
        look_through(xlsx_xml.blocks(package, sheet.part, b"<row"), sheet)


def find_blanked(package: Package, sheet: Hiding, codes: number_formats.Codes) -> None:
    if sheet.part and (styles := blanking.by_style(codes)):
        cells = (xlsb_cells if _is_binary(package) else _xlsx_cells)(package, sheet.part, styles)
        for row, column, style, value in cells:
            if styles[style](value):
                sheet.blanked.add(row, column)


def _codes(package: Package) -> number_formats.Codes:
    """The styles of an xlsx are parsed only if one of its formats hides something."""
    if _is_binary(package):
        return number_formats.of_xlsb(package)
    xml = package.read(part) if (part := package.first_related(package.main, "styles")) else b""
    stated = (unescape(code.decode(errors="replace")) for _, code in FORMAT_CODE.findall(xml))
    return number_formats.of_xlsx(package) if b"\0" in xml or any(map(blanking.of, stated)) else {}


def has_a_sign(xml: bytes) -> bool:
    """False if this block of an xlsx sheet surely hides and merges nothing."""
    return (
        _may_hide_rows(xml)
        or (b"g" in xml and b"<mergeCell" in xml)
        or (b"h" in xml and bool(NO_WIDTH.search(xml)))
    )


def _may_hide_rows(xml: bytes) -> bool:
    """The search for one byte is many times faster, and most often settles it."""
    return b"h" in xml and any(sign.search(xml) for sign in ROW_SIGNS)


def _is_binary(package: Package) -> bool:
    return package.main.lower().endswith(".bin")


def _xlsx_list(index: Element) -> Iterator[tuple[str, str, int]]:
    for sheet in index.iterfind("{*}sheets/{*}sheet"):
        state = {"hidden": 1, "veryhidden": 2}.get(sheet.get("state", "").lower(), 0)
        yield sheet.get("name", ""), relationship_id(sheet) or "", state


def _xlsb_list(package: Package) -> Iterator[tuple[str, str, int]]:
    for _, data in biff.xlsb_records(package, package.main, SHEET_RECORD):
        (length,) = struct.unpack_from("<i", data, 8)  # -1 for a module of macros
        yield biff.wide_text(data[12 + 2 * max(length, 0) :]), biff.wide_text(data[8:]), data[0]


def look_through(blocks: Iterable[bytes], sheet: Hiding) -> None:
    """The hidden rows and columns and the merged cells of an xlsx sheet."""
    number = before = 0
    for block in blocks:
        if not number:
            for column in map(xlsx_xml.attributes, COLUMN.findall(block.partition(b"<row")[0])):
                hidden = column.get(b"hidden") in TRUE or _is_zero(column.get(b"width"))
                if hidden and (first := column.get(b"min")):
                    sheet.columns.add(int(float(first)) - 1, int(float(column.get(b"max", first))) - 1)
        last = ROW.match(block, end := xlsx_xml.last_tag(block, b"<row"))
        stated = last and xlsx_xml.attributes(last[0]).get(b"r")
        if last and stated and not _may_hide_rows(block[block.find(b"<row") : last.end()]):
            number = before = int(stated)
            continue
        for row in map(xlsx_xml.attributes, ROW.findall(block)):
            own = int(row.get(b"r") or 0)
            number, before = own if 0 < own < before else max(number + 1, own), own or before  # in any order
            if row.get(b"hidden") in TRUE or (_is_zero(row.get(b"ht")) and row.get(b"customHeight") in TRUE):
                sheet.rows.add(number - 1, number - 1)
    # They follow the last row, and so are all in the last block.
    for left, top, right, bottom in MERGE.findall(block, end):
        columns = xlsx_xml.column_index(left.upper()), xlsx_xml.column_index(right.upper())
        sheet.merged.append(Merge(*sorted((int(top) - 1, int(bottom) - 1)), *sorted(columns)))


def _is_zero(size: bytes | None) -> bool:
    return bool(size and not size.strip(b"0."))


def _xlsb_grid(package: Package, part: str, sheet: Hiding) -> None:
    for kind, data in biff.xlsb_records(package, part, ROW_RECORD, COLUMN_RECORD, MERGE_RECORD):
        if kind == ROW_RECORD:
            row, height, flags = struct.unpack_from("<I4xHxB", data)
            if flags & 0x10 or (flags & 0x20 and not height):  # hidden, or sized by hand
                sheet.rows.add(row, row)
        elif kind == COLUMN_RECORD:
            first, last, width, flags = struct.unpack_from("<3I4xB", data)
            if flags & 1 or not width:
                sheet.columns.add(first, last)
        else:
            sheet.merged.append(Merge(*struct.unpack_from("<4I", data)))


def _xlsx_cells(package: Package, part: str, styles: Collection[int]) -> Styled:
    """Those that have a value, other than an error, and one of these styles."""
    sign = re.compile(rb"""s\s*=\s*["'](?:%s)["']""" % b"|".join(b"%d" % style for style in styles))
    row = column = -1
    for block in xlsx_xml.blocks(package, part, b"<row"):
        if 0 not in styles and not sign.search(block):
            for tag in ROW.findall(block):
                row = int(xlsx_xml.attributes(tag).get(b"r") or row + 2) - 1
            continue
        for found in ROW_OR_CELL.finditer(block):
            if found[1] is not None:
                row, column = int(xlsx_xml.attributes(found[1]).get(b"r") or row + 2) - 1, -1
                continue
            own, column = xlsx_xml.attributes(found[2]), column + 1
            if letters := own.get(b"r", b"").rstrip(b"0123456789"):
                column = xlsx_xml.column_index(letters.upper())
                row = int(own[b"r"][len(letters) :] or row + 1) - 1
            style, kind = int(own.get(b"s") or 0), own.get(b"t", b"n")
            if style in styles and kind != b"e" and (value := VALUE.search(found[3] or b"")):
                number = 1.0 if kind == b"d" else None  # a date that is spelt out
                with suppress(ValueError):
                    number = float(value[1]) if kind == b"n" else number
                yield row, column, style, number


def xlsb_cells(package: Package, part: str, styles: Collection[int]) -> Styled:
    row = 0
    for kind, data in biff.xlsb_records(
        package, part, ROW_RECORD, PACKED_RECORD, *DOUBLE_RECORDS, *TEXT_RECORDS
    ):
        place = int.from_bytes(data[:4], "little")
        if kind == ROW_RECORD:
            row = place
        elif (style := int.from_bytes(data[4:7], "little")) not in styles:
            continue
        elif kind == PACKED_RECORD:
            yield row, place, style, unpacked(*struct.unpack_from("<i", data, 8))
        else:
            yield row, place, style, struct.unpack_from("<d", data, 8)[0] if kind in DOUBLE_RECORDS else None
