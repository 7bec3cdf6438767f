"""An embedded TrueType font: which glyph a code selects, and changes to its table of widths."""

import io
import struct
from collections.abc import Mapping
from contextlib import suppress

import pikepdf
from fontTools.ttLib import TTFont, TTLibError
from fontTools.ttLib.sfnt import SFNTReader, SFNTWriter
from pikepdf import Name, Stream

from recast_engines.shared.pdf_objects import Node, at

# Such a font is left as it is, for the check to refuse.
DAMAGE = (TTLibError, LookupError, AssertionError, ValueError, struct.error, pikepdf.PdfError)
SYMBOLS, UNICODE, MACINTOSH = (3, 0), (3, 1), (1, 0)


def tables_of_codes(font: Node) -> dict[tuple[int, int], dict[int, int]]:
    """Each of the program's own maps, from a code to a glyph's number, or to 0 if it lacks that glyph."""
    if isinstance(program := at(font, "/FontDescriptor", "/FontFile2"), Stream):
        with suppress(*DAMAGE):
            parsed = TTFont(io.BytesIO(program.read_bytes()))
            numbers = {str(number): number for number in range(parsed["maxp"].numGlyphs)}
            parsed.setGlyphOrder(list(numbers))
            maps = {(each.platformID, each.platEncID): each.cmap for each in parsed["cmap"].tables}
            return {
                kind: {code: numbers.get(name, 0) for code, name in each.items()}
                for kind, each in maps.items()
            }
    return {}


def glyph_numbers(font: Node) -> dict[int, int]:
    """By a simple font's codes. It is empty where that is not certain."""
    tables, encoding = tables_of_codes(font), font.get("/Encoding")
    if encoding is None and SYMBOLS in tables:
        return {code & 0xFF: number for code, number in tables[SYMBOLS].items() if number}
    if encoding is None:
        return tables.get(MACINTOSH, {})
    if encoding == Name.WinAnsiEncoding and UNICODE in tables:
        characters = bytes(range(256)).decode("cp1252", "replace")
        return {code: tables[UNICODE].get(ord(each), 0) for code, each in enumerate(characters)}
    return {}


def set_widths(program: Stream, widths: Mapping[int, float]) -> None:
    """By the glyphs' numbers, in thousandths. A short table gets the zeros that readers assume.

    So do the outlines of a font that has none, as LibreOffice writes for the joiners between emoji.
    """
    with suppress(*DAMAGE):
        font = SFNTReader(io.BytesIO(program.read_bytes()))
        count, listed = int.from_bytes(font["maxp"][4:6]), int.from_bytes(font["hhea"][34:36])
        blank = {} if {"glyf", "CFF "} & {*font.tables} else _no_outlines(count, font["head"])
        if not (widths or blank) and len(font["hmtx"]) >= 2 * (count + listed):
            return
        old, em = font["hmtx"].ljust(2 * (count + listed), b"\0"), int.from_bytes(font["head"][18:20])
        new: list[bytes] = []
        for number in range(count):
            # The last glyphs have only a bearing, and share the width before them.
            width, bearing = 4 * min(number, listed - 1), min(4 * number + 2, 2 * (number + listed))
            wanted = struct.pack(">H", round(widths[number] * em / 1000)) if number in widths else None
            new += wanted or old[width : width + 2], old[bearing : bearing + 2]
        changed = blank | {"hmtx": b"".join(new), "hhea": font["hhea"][:34] + count.to_bytes(2)}
        tags = sorted({*font.tables, *changed})
        writer = SFNTWriter(written := io.BytesIO(), len(tags), font.sfntVersion)
        for tag in tags:
            writer[tag] = changed.get(tag) or font[tag]
        writer.close()
        program.write(written.getvalue())
        program.Length1 = len(written.getvalue())


def _no_outlines(count: int, head: bytes) -> dict[str, bytes]:
    return {"glyf": bytes(4), "loca": bytes((count + 1) * (4 if any(head[50:52]) else 2))}
