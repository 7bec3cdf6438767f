"""What calamine keeps to itself of an xls or xlsb: the formats of numbers, and what is hidden."""

import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from recast_engines.families.table.readers import ooxml_remarks, xls_remarks
from recast_engines.families.table.remarks import Remarks, Showing
from recast_engines.shared import biff, number_formats
from recast_engines.shared.hidden.workbooks import Hiding, ooxml, xls
from recast_engines.shared.number_formats import Calendar
from recast_engines.shared.ooxml import Package
from recast_engines.shared.xls_records import Book, packed_numbers, unpacked

Styled = Iterator[tuple[int, int, int, float]]  # the row, column, style and value of each number


class Xls:
    DIMENSIONS = 0x200
    DOUBLE, PACKED = (0x6, 0x203), (0x27E, 0xBD)

    def __init__(self, stream: bytes) -> None:
        self._stream, book = stream, Book(stream)
        self._starts = [start for start, _, _ in biff.xls_sheets(stream)]
        self.codes, self.calendar = book.codes(), book.calendar()

    def listed(self) -> list[Hiding]:
        return [hiding for hiding, _ in xls.listed(self._stream)]

    def stated_rows(self) -> int:
        """Of all sheets together."""
        found = (biff.xls_records(self._stream, at, self.DIMENSIONS) for at in self._starts)
        return _rows_within(found, 4 if biff.xls_version(self._stream) == 8 else 2)

    def look_into(self, sheet: Hiding) -> None:
        xls.look_into(self._stream, self._starts[sheet.position], sheet)
        xls.find_blanked(self._stream, self._starts[sheet.position], sheet, self.codes)

    def objects(self, sheet: int) -> dict[int, list[int]]:
        return {}

    def gather(self, sheet: Hiding, showing: Showing, remarks: Remarks) -> None:
        xls_remarks.gather(self._stream, self._starts[sheet.position], showing, remarks)

    def texts(self, sheet: int) -> Iterator[tuple[int, int, int]]:
        """The row, column and style of each."""
        found = Book(self._stream).cells(self._starts[sheet])
        return ((row, column, style) for row, column, style, value in found if isinstance(value, str))

    def numbers(self, sheet: int) -> Styled:
        for kind, data in biff.xls_records(self._stream, self._starts[sheet], *self.DOUBLE, *self.PACKED):
            if kind in self.DOUBLE:
                yield struct.unpack_from("<3Hd", data)
            elif kind in self.PACKED:
                yield from ((biff.short(data), *number) for number in packed_numbers(data))


class Xlsb:
    ROW, DIMENSIONS, PROPERTIES, RICH_VALUE = 0, 148, 153, 50
    DOUBLE, PACKED, ERROR = (5, 9), 2, (3, 11)

    def __init__(self, path: Path) -> None:
        self._path = path
        with Package(path) as package:
            self._book = package.main
            # As calamine does, this passes over a module of macros.
            self._sheets = [hiding for hiding in ooxml.listed(package) if hiding.part]
            self._has_objects = bool(package.related(self._book, "rdRichValue"))
            self.codes = number_formats.of_xlsb(package)
        from_1904 = any(data[0] & 1 for _, data in self._records(self._book, self.PROPERTIES))
        self.calendar = Calendar.FROM_1904 if from_1904 else Calendar.EXCEL

    def listed(self) -> list[Hiding]:
        return self._sheets

    def stated_rows(self) -> int:
        return _rows_within((self._records(sheet.part, self.DIMENSIONS) for sheet in self._sheets), 4)

    def look_into(self, sheet: Hiding) -> None:
        with Package(self._path) as package:
            ooxml.look_into(package, sheet)
            ooxml.find_blanked(package, sheet, self.codes)

    def gather(self, sheet: Hiding, showing: Showing, remarks: Remarks) -> None:
        with Package(self._path) as package:
            ooxml_remarks.gather(package, sheet, showing, remarks)

    def texts(self, sheet: int) -> Iterator[tuple[int, int, int]]:
        with Package(self._path) as package:
            found = ooxml.xlsb_cells(package, self._sheets[sheet].part or "", self.codes)
            yield from ((row, column, style) for row, column, style, number in found if number is None)

    def objects(self, sheet: int) -> dict[int, list[int]]:
        """By row, the columns whose error stands for a picture or the like."""
        found: dict[int, list[int]] = {}
        part = self._sheets[sheet].part if self._has_objects else None
        row = before = 0
        for kind, data in self._records(part, self.ROW, self.RICH_VALUE, *self.ERROR):
            if kind == self.ROW:
                row = int.from_bytes(data[:4], "little")
            elif kind in self.ERROR and before == self.RICH_VALUE:
                found.setdefault(row, []).append(int.from_bytes(data[:4], "little"))
            before = kind
        return found

    def numbers(self, sheet: int) -> Styled:
        row = 0
        for kind, data in self._records(self._sheets[sheet].part, self.ROW, *self.DOUBLE, self.PACKED):
            if kind == self.ROW:
                row = int.from_bytes(data[:4], "little")
            else:
                column, style, value = struct.unpack_from("<2Ii" if kind == self.PACKED else "<2Id", data)
                yield row, column, style & 0xFFFFFF, unpacked(value) if kind == self.PACKED else value

    def _records(self, part: str | None, *kinds: int) -> biff.Records:
        with Package(self._path) as package:
            yield from biff.xlsb_records(package, part, *kinds) if part else ()


def _rows_within(dimensions: Iterable[biff.Records], size: int) -> int:
    """A sheet has one such record, near its start. It begins with two row numbers of `size` bytes."""
    return sum(
        max(int.from_bytes(data[size : 2 * size], "little") - int.from_bytes(data[:size], "little"), 0)
        for records in dimensions
        for _, data in islice(records, 1)
    )
