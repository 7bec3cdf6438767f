"""The records that an xls or an xlsb is made of. Their numbers are those of [MS-XLS] and [MS-XLSB].

Nearly all records are short cells. A pattern steps over the unwanted ones, much faster than a loop.
"""

import codecs
import re
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from recast_engines.shared.ooxml import Package

Records = Iterator[tuple[int, bytes]]

BEGIN, END = (0x9, 0x209, 0x409, 0x809), 0xA
SHEET, BUNDLED_SHEET, CODE_PAGE = 0x85, 0x8F, 0x42
WORKBOOK, BUNDLE = 0x5, 0x100  # what a stream holds; the latter is Excel 4's workbook
MAC_CODE_PAGES = (10_000, 0x8000)
SHORT_SIZES = (10, 14, 12, 16, 6, 8, *range(17, 64))  # the commonest first
BLOCK_BYTES = 1 << 18


def xls_stream(path: Path) -> bytes:
    """Before Excel 5, and in many exports since, the file is this stream and nothing else."""
    import olefile  # slow to import, and an xlsx needs none of it

    if not olefile.isOleFile(str(path)):
        return path.read_bytes()
    with olefile.OleFileIO(str(path)) as file:
        stream: bytes = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    return stream


def xls_version(stream: bytes) -> int:
    """2, 3, 4, 5 or, since Excel 97, 8. Only that has Unicode."""
    if (kind := short(stream)) in BEGIN[:-1]:
        return 2 + BEGIN.index(kind)
    return 8 if stream[4:6] == b"\x00\x06" else 5


def xls_sheets(stream: bytes) -> list[tuple[int, int, bytes]]:
    """Where each sheet begins, its state, and its name as it is stored. A lone sheet has no name."""
    content = short(stream, 6)
    if content == BUNDLE and xls_version(stream) < 5:
        found, at = [], 0
        while at + 4 <= len(stream) and short(stream, at) != END:
            kind, size = struct.unpack_from("<2H", stream, at)
            data, at = stream[at + 4 : at + 4 + size], at + 4 + size
            if kind == BUNDLED_SHEET:
                found.append((at, 0, data[4:]))
                at += int.from_bytes(data[:4], "little")
        return found
    if content != WORKBOOK:
        return [(0, 0, b"")]
    return [
        (int.from_bytes(data[:4], "little"), data[4], data[6:]) for _, data in xls_records(stream, 0, SHEET)
    ]


def is_whole(stream: bytes) -> bool:
    sheets = xls_sheets(stream)
    return bool(sheets) and all(any(xls_records(stream, start, END)) for start, _, _ in sheets)


def xls_text(data: bytes, length_bytes: int, encoding: str | None) -> str:
    """Its length comes first. Excel 97 needs no `encoding`: a flag says whether a character has two bytes."""
    length, text = int.from_bytes(data[:length_bytes], "little"), data[length_bytes:]
    if encoding:
        return text[:length].decode(encoding, "replace")
    flags = text[0] if text else 0
    text = text[1 + 2 * bool(flags & 8) + 4 * bool(flags & 4) :]
    return text[: 2 * length].decode("utf-16-le", "replace") if flags & 1 else text[:length].decode("latin-1")


def xls_encoding(stream: bytes) -> str | None:
    """For `xls_text`."""
    if xls_version(stream) == 8:
        return None
    page = next((short(data) for _, data in xls_records(stream, 0, CODE_PAGE)), 0)
    try:
        return codecs.lookup("mac-roman" if page in MAC_CODE_PAGES else f"cp{page}").name
    except LookupError:
        return "cp1252"


def xls_records(stream: bytes, at: int, *kinds: int, but: bytes = b"(?!)", deepest: int = 1) -> Records:
    """Of the workbook or the sheet that begins at `at`, without what matches `but`. Its charts are deeper."""
    skip, depth = _xls_skipper(kinds, but).match, 0
    while (run := skip(stream, at)) and (at := run.end()) + 4 <= len(stream):
        kind, size = struct.unpack_from("<2H", stream, at)
        at += 4 + size
        if kind in BEGIN:
            depth += 1
        elif kind == END:
            if (depth := depth - 1) <= 0:
                yield from [(END, b"")] * (END in kinds)
                return
        elif kind in kinds and depth <= deepest:
            yield kind, stream[at - size : at]


def xlsb_records(package: Package, part: str, *kinds: int) -> Records:
    skip, stream, at = _xlsb_skipper(kinds).match, b"", 0
    with package.open(part) as file:
        while more := file.read(max(BLOCK_BYTES, len(stream) - at)):
            stream, at = stream[at:] + more, 0
            while run := skip(stream, at):
                at = run.start(1)
                if (end := run.end() + _varying_integer(run[2])) > len(stream):
                    break
                at = end
                if (kind := _varying_integer(run[1])) in kinds:
                    yield kind, stream[run.end() : end]


def short(data: bytes, at: int = 0) -> int:
    return int.from_bytes(data[at : at + 2], "little")


def wide_text(data: bytes) -> str:
    return data[4 : 4 + 2 * int.from_bytes(data[:4], "little")].decode("utf-16-le", "replace")


@cache
def _xls_skipper(kinds: tuple[int, ...], but: bytes) -> re.Pattern[bytes]:
    stops = re.escape(bytes(kind & 0xFF for kind in (*kinds, *BEGIN, END)))
    bodies = b"|".join(rb"\x%02x\0.{%d}" % (size, size) for size in SHORT_SIZES)
    return re.compile(b"(?:[^%s].(?:%s)|%s)*+" % (stops, bodies, but), re.DOTALL)


@cache
def _xlsb_skipper(kinds: tuple[int, ...]) -> re.Pattern[bytes]:
    """Its groups are the kind and the size of the record at which it stops."""
    others = re.escape(bytes(kind for kind in range(0x80) if kind not in kinds))
    bodies = b"|".join(rb"\x%02x.{%d}" % (size, size) for size in SHORT_SIZES)
    integer = rb"([\x80-\xff]{0,3}[\x00-\x7f])"
    return re.compile(b"(?:[%s](?:%s))*+%s%s" % (others, bodies, integer, integer), re.DOTALL)


def _varying_integer(data: bytes) -> int:
    """Seven bits a byte, the lowest first."""
    return data[0] if len(data) == 1 else data[0] & 0x7F | _varying_integer(data[1:]) << 7
