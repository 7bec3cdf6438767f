"""The XML of a sheet or of the shared strings, as a stream in the plain spelling that the patterns expect.

That is UTF-8 with no comments, instructions or CDATA, so every "<" starts a tag; with no prefix on those
tags; and with no character references in numbers. Nearly every file is spelt so already, and is only scanned.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from typing import BinaryIO, cast

from recast.errors import ErrorCode, RequestError
from recast_engines.shared.ooxml import SMALL_PART_BYTES, Package
from recast_engines.task import MEGA

BLOCK_BYTES = 1 << 17  # with its values, a block then stays in the processor's cache
# No row, and no list of sheets or styles, comes near this.
PIECE_MEGABYTES = 64

UTF_16_STARTS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
# Some producers declare UTF-16 and then write UTF-8.
OTHER_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)
ASIDE = re.compile(
    rb"<(?:!\[CDATA\[(?P<text>.*?)\]\]>|!--.*?-->|\?.*?\?>|(?P<unfinished>!\[CDATA\[|!--|\?).*)", re.DOTALL
)
PREFIX = re.compile(rb"""xmlns:([^\s=<>]++)\s*+=\s*+["'][^"'<>]*/spreadsheetml/(?:2006/)?main["']""")
PREFIXED_TAG = re.compile(rb"(</?)([^\s:<>/]++):")
MOST_REPLACED_PREFIXES = 4  # each takes a pass of its own
REFERENCE = re.compile(rb"&#(?:x0*+([2-7][0-9a-fA-F])|0*+([0-9]{2,3}));")
ATTRIBUTE = re.compile(rb"""\s(\w+)\s*=\s*["']([^"']*)""")
ROOT = re.compile(rb"<(worksheet|chartsheet|dialogsheet|(?:xm:|)macrosheet|sst)\b[^>]*>")


class BoundedPackage(Package):
    """Refuses to hold a huge part in memory. Sheets and strings are streamed instead."""

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        check_piece((self.getinfo(name) if isinstance(name, str) else name).file_size)
        return super().read(name, pwd)


def attributes(tag: bytes) -> dict[bytes, bytes]:
    return dict(ATTRIBUTE.findall(tag))


@cache
def column_index(letters: bytes) -> int:
    if not re.fullmatch(rb"[A-Z]{1,3}", letters):
        raise ValueError("no such column")
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def blocks(package: Package, part: str, start: bytes) -> Iterator[bytes]:
    """A part in pieces that each stop before `start`, the opening of a tag."""
    with _opened(package, part) as file:
        read = _in_utf_8(file)
        pending = unfinished = b""
        prefixes: set[bytes] = set()
        root = None
        while more := read(size := max(BLOCK_BYTES, (len(pending) + len(unfinished)) // 2)):
            pending, unfinished = _without_asides(pending + unfinished + more)
            pending = _without_references(_without_prefixes(pending, prefixes))
            root = root or ROOT.search(pending)
            if len(more) >= size and (cut := last_tag(pending, start)) > 0:  # the last piece stays whole
                yield pending[:cut]
                pending = pending[cut:]
            check_piece(len(pending) + len(unfinished))
    if not root or not (root[0].endswith(b"/>") or b"</" + root[1] in pending):
        raise ValueError(f"{part} is not a whole sheet or list of strings")
    yield pending


def last_tag(xml: bytes, start: bytes) -> int:
    """Where the last one opens, or else 0. A `<rowBreaks>`, which follows merges and links, is no `<row`."""
    at = len(xml)
    while (at := xml.rfind(start, 0, at)) > 0:
        if (after := xml[at + len(start) : at + len(start) + 1]) and not after.isalpha():
            return at
    return 0


def check_piece(size: int) -> None:
    if size > PIECE_MEGABYTES * MEGA:
        raise RequestError(
            ErrorCode.LIMIT_EXCEEDED,
            f"The workbook has more than {PIECE_MEGABYTES} MB of XML in one row or in its "
            "styles; save it again in a spreadsheet program.",
        )


def _opened(package: Package, part: str) -> zipfile.ZipExtFile | io.BufferedReader:
    if package.getinfo(part).file_size < SMALL_PART_BYTES:
        return io.BufferedReader(io.BytesIO(package.read(part)))
    return cast(zipfile.ZipExtFile, package.open(part))


def _in_utf_8(file: zipfile.ZipExtFile | io.BufferedReader) -> Callable[[int], bytes]:
    head = file.peek(100)
    declared = OTHER_ENCODING.match(head)
    if not (encoding := declared[1].decode() if declared else UTF_16_STARTS.get(head[:2])):
        return file.read
    text = io.TextIOWrapper(cast(BinaryIO, file), encoding, newline="")
    return lambda size: text.read(size).encode()


def _without_asides(xml: bytes) -> tuple[bytes, bytes]:
    """CDATA becomes text. The second piece is a comment or the like whose end has yet to be read."""
    unfinished = b""

    def plain(aside: re.Match[bytes]) -> bytes:
        nonlocal unfinished
        if aside["unfinished"]:
            unfinished = aside[0]
        return (aside["text"] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")

    # The declaration would have every first block searched.
    if xml.startswith(b"<?xml") and (end := xml.find(b"?>")) > 0:
        xml = xml[end + 2 :]
    if _holds(xml, b"<!") or _holds(xml, b"<?"):
        xml = ASIDE.sub(plain, xml)
        if b"<!ENTITY" in xml:
            raise ValueError("a part may not declare entities")
    return xml, unfinished


def _without_prefixes(xml: bytes, prefixes: set[bytes]) -> bytes:
    """`prefixes` gathers those that have been declared for the sheet's own namespace."""
    # Most blocks have no colon but near their start.
    if b"x" in xml and (last := xml.rfind(b"xmlns:", 0, xml.rfind(b":") + 1)) >= 0:
        prefixes.update(PREFIX.findall(xml, 0, xml.find(b">", last) + 1 or len(xml)))
    if len(prefixes) > MOST_REPLACED_PREFIXES:
        return PREFIXED_TAG.sub(lambda tag: tag[1] if tag[2] in prefixes else tag[0], xml)
    for prefix in prefixes:
        xml = xml.replace(b"<%s:" % prefix, b"<").replace(b"</%s:" % prefix, b"</")
    return xml


def _without_references(xml: bytes) -> bytes:
    def plain(reference: re.Match[bytes]) -> bytes:
        character = chr(int(reference[1], 16) if reference[1] else int(reference[2])).encode()
        return character if character.isalnum() or character in b"+-." else reference[0]

    return REFERENCE.sub(plain, xml) if _holds(xml, b"&#") else xml


def _holds(xml: bytes, pair: bytes) -> bool:
    """The search for one byte is many times faster, and most often settles it."""
    return pair[1:] in xml and pair in xml
