"""Any xls, a record at a time. The table engine reads in this way what calamine, which is faster, cannot.

Exports mix the records of several versions, so each record is read by its own number.
"""

import struct
from collections.abc import Iterator

from recast_engines.shared import biff
from recast_engines.shared.number_formats import Calendar, Codes, by_style

Value = float | str | bool  # an error is its name

FROM_1904, WRITER, STRINGS, CONTINUED = 0x22, 0x5C, 0xFC, 0x3C
FORMATS, STYLES = (0x1E, 0x41E), (0x243, 0x443, 0xE0)
# Excel 2 has the numbers below 8, and three bytes in place of a style.
INTEGER, PACKED, PACKED_RUN, SHARED_TEXT = 0x2, 0x27E, 0xBD, 0xFD
DOUBLES, TEXTS, FLAGS = (0x3, 0x203), (0x4, 0x204, 0xD6), (0x5, 0x205)
FORMULAS, RESULTS = (0x6, 0x206, 0x406), (0x7, 0x207)
CELLS = (INTEGER, PACKED, PACKED_RUN, SHARED_TEXT, *DOUBLES, *TEXTS, *FLAGS, *FORMULAS, *RESULTS)
ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
NO_NUMBER = b"\xff\xff"  # at the end of a formula's result


class Book:
    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self._version, self._encoding = biff.xls_version(stream), biff.xls_encoding(stream)
        self._strings: list[str] | None = None

    def calendar(self) -> Calendar:
        said = dict(biff.xls_records(self._stream, 0, FROM_1904, WRITER))
        if any(said.get(FROM_1904, b"")):
            return Calendar.FROM_1904
        writer = biff.xls_text(said.get(WRITER, b""), 1 if self._encoding else 2, self._encoding)
        return Calendar.LIBREOFFICE if writer.strip() == "Calc" else Calendar.EXCEL

    def codes(self, start: int = 0) -> Codes:
        """The number format of each style. Before Excel 5, each sheet has its own."""
        codes: dict[int, str] = {}
        used: list[int] = []
        old = self._version < 5
        for kind, data in biff.xls_records(self._stream, start if old else 0, *FORMATS, *STYLES):
            if kind in STYLES:
                used.append(data[1] if old else biff.short(data, 2))
            else:
                text = data if kind == FORMATS[0] else data[2:]
                code = biff.xls_text(text, 1 if self._encoding else 2, self._encoding)
                codes[len(codes) if old else biff.short(data)] = code
        return codes if self._version == 2 else by_style(codes, used)

    def cells(self, start: int) -> Iterator[tuple[int, int, int, Value]]:
        """The row, column, style and value of each, in any order."""
        row = column = style = 0
        for kind, data in biff.xls_records(self._stream, start, *CELLS):
            short = kind < 8 and (kind != FORMULAS[0] or self._version == 2)
            if kind in RESULTS:  # of the formula before it
                yield row, column, style, biff.xls_text(data, 1 if short else 2, self._encoding)
                continue
            row, column, style = struct.unpack_from("<3H", data)
            style, value = (data[5] & 0x3F, data[7:]) if short else (style, data[6:])
            if kind in (PACKED, PACKED_RUN):
                for at, style, each in packed_numbers(data):
                    yield row, at, style, each
            elif kind in TEXTS:
                yield row, column, style, biff.xls_text(value, 1 if short else 2, self._encoding)
            elif kind == SHARED_TEXT:
                yield row, column, style, self._shared(int.from_bytes(value[:4], "little"))
            elif kind in FLAGS:
                yield row, column, style, _flag(value[0], is_error=bool(value[1]))
            elif kind in FORMULAS and value[6:8] == NO_NUMBER:
                if value[0] in (1, 2):
                    yield row, column, style, _flag(value[2], is_error=value[0] == 2)
            else:
                yield row, column, style, struct.unpack_from("<H" if kind == INTEGER else "<d", value)[0]

    def _shared(self, index: int) -> str:
        if self._strings is None:
            self._strings = list(_shared_strings(self._string_records()))
        return self._strings[index]

    def _string_records(self) -> Iterator[bytes]:
        """What follows the last string is never read, so it may belong to other records."""
        started = False
        for kind, data in biff.xls_records(self._stream, 0, STRINGS, CONTINUED):
            if started := started or kind == STRINGS:
                yield data


def _flag(value: int, *, is_error: bool) -> Value:
    return ERRORS.get(value, "#N/A") if is_error else bool(value)


def _shared_strings(records: Iterator[bytes]) -> Iterator[str]:
    """A string may go on in the next record, which then says again how wide its characters are."""
    data, at = next(records), 8
    for _ in range(int.from_bytes(data[4:8], "little")):
        while at >= len(data):
            if (following := next(records, None)) is None:
                return
            data, at = following, at - len(data)
        length, flags = struct.unpack_from("<HB", data, at)
        at, extra, text = at + 3, 0, b""
        if flags & 8:  # runs of formatting
            at, extra = at + 2, 4 * biff.short(data, at)
        if flags & 4:  # a pronunciation guide
            at, extra = at + 4, extra + int.from_bytes(data[at : at + 4], "little")
        while True:
            piece = data[at : at + (length - len(text) // 2) * (1 + (flags & 1))]
            text += piece if flags & 1 else piece.decode("latin-1").encode("utf-16-le")
            at += len(piece)
            if len(text) >= 2 * length:
                break
            data, at = next(records), 1
            flags = data[0]
        at += extra
        yield text.decode("utf-16-le", "replace")


def packed_numbers(data: bytes) -> Iterator[tuple[int, int, float]]:
    """The column, style and value of each."""
    run = struct.iter_unpack("<Hi", data[4 : 4 + (len(data) - 4) // 6 * 6])
    return ((at, style, unpacked(bits)) for at, (style, bits) in enumerate(run, biff.short(data, 2)))


def unpacked(bits: int) -> float:
    """Thirty bits of an integer or of a double's upper half, and two flags: which of them, and hundredths."""
    value: float = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<4xi", bits & ~3))[0]
    return value / 100 if bits & 1 else value
