"""Makes an embedded font agree with what the PDF says of it. Readers go by the PDF, so nothing moves."""

import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

import pikepdf
from fontTools.misc import eexec
from pikepdf import Array, Name, Stream

from recast_engines.families.pdfa import cmaps, meanings, truetype, walking
from recast_engines.shared.pdf_objects import Identity, Node, at, members
from recast_engines.task import Task

SYMBOLIC, NOT_SYMBOLIC = 4, 32
PRIVATE_KEY, GLYPH_KEY = 55665, 4330  # of Type 1's two ciphers
NUMBER = rb"(?:[\x20-\xf6]|[\xf7-\xfe].|\xff.{4})"
METRICS = re.compile(rb"(.{4}%b)%b(?:%b\x0c\x0c)?(?=\x0d)" % (NUMBER, NUMBER, NUMBER), re.DOTALL)
GLYPH = re.compile(rb"/(\S+) (\d+) (RD|-\|) ")


def correct_widths(pdf: pikepdf.Pdf, task: Task) -> None:
    fonts, shown = dict[Identity, Node](), defaultdict[Identity, set[bytes]](set)
    for _, instructions, shows in walking.contents(pdf):
        for index, font in shows:
            fonts[font.objgen] = font
            shown[font.objgen].update(walking.strings(instructions[index]))
    for key, font in fonts.items():
        if font.get("/Encoding") in (Name("/Identity-H"), Name("/Identity-V")):
            codes = {code for text in shown[key] for code in re.findall(b"..", text, re.DOTALL)}
            for inner in members(font.get("/DescendantFonts")):
                _of_composite(inner, {*map(int.from_bytes, codes)})
            continue
        used = set(b"".join(shown[key]))
        widths = {code: width for code, width in simple_widths(font).items() if code in used}
        if isinstance(program := at(font, "/FontDescriptor", "/FontFile2"), Stream):
            numbers = truetype.glyph_numbers(font)
            truetype.set_widths(program, {numbers[n]: width for n, width in widths.items() if n in numbers})
        elif isinstance(program := at(font, "/FontDescriptor", "/FontFile"), Stream):
            with suppress(*truetype.DAMAGE):
                _of_type_1(program, type_1_names(font), widths)


def drop_needless_encodings(pdf: pikepdf.Pdf, task: Task) -> None:
    """A TrueType font of symbols may have none. Ghostscript's only tells what the text is."""
    for font in walking.dictionaries(pdf):
        flags = at(font, "/FontDescriptor", "/Flags")
        if font.get("/Subtype") != Name.TrueType or "/Encoding" not in font or not isinstance(flags, int):
            continue
        tables = truetype.tables_of_codes(font) if flags & SYMBOLIC else {}
        if truetype.UNICODE in tables and isinstance(font.Encoding, Name):
            font.FontDescriptor.Flags = flags & ~SYMBOLIC | NOT_SYMBOLIC
        elif truetype.SYMBOLS in tables and truetype.UNICODE not in tables:
            if "/ToUnicode" not in font:
                glyphs = meanings.glyphs(font, "", [bytes([code]) for code in simple_widths(font)])
                font.ToUnicode = pdf.make_stream(cmaps.to_unicode(glyphs, meanings.ONE_BYTE))
            del font["/Encoding"]


def simple_widths(font: Node) -> dict[int, float]:
    first = font.get("/FirstChar")
    listed = enumerate(members(font.get("/Widths")), first) if isinstance(first, int) else ()
    return {
        code: float(width) for code, width in listed if isinstance(width, int | Decimal) and 0 <= code < 256
    }


def type_1_names(font: Node) -> dict[int, bytes]:
    """Of the glyphs that the embedded program or the PDF lists for a code."""
    program = font.FontDescriptor.FontFile
    listed = re.findall(rb"dup (\d+) ?/(\S+) put", program.read_bytes()[: int(program.get("/Length1", 0))])
    own = {int(code): name for code, name in listed}
    return own | {code: name[1:].encode() for code, name in walking.differences(font).items()}


def _of_composite(font: Node, codes: set[int]) -> None:
    if not isinstance(program := at(font, "/FontDescriptor", "/FontFile2"), Stream):
        return
    widths, entries = dict.fromkeys(codes, font.get("/DW", 1000)), iter(members(font.get("/W")))
    with suppress(StopIteration, TypeError):
        for first in entries:
            if isinstance(second := next(entries), Array):
                widths |= {code: width for code, width in enumerate(list(second), first) if code in codes}
            else:
                widths |= dict.fromkeys(
                    codes.intersection(range(first, min(second, 0xFFFF) + 1)), next(entries)
                )
        table = font.CIDToGIDMap.read_bytes() if isinstance(font.get("/CIDToGIDMap"), Stream) else None
        numbers = {code: int.from_bytes(table[2 * code : 2 * code + 2]) if table else code for code in codes}
        truetype.set_widths(program, {numbers[code]: float(width) for code, width in widths.items()})


def _of_type_1(program: Stream, names: Mapping[int, bytes], widths: Mapping[int, float]) -> None:
    """Each glyph starts with its bearing and its width. LibreOffice gets those of CJK fonts wrong."""
    content, start = program.read_bytes(), int(program.get("/Length1", 0))
    end = start + int(program.get("/Length2", 0))
    wanted = {names[code]: width for code, width in widths.items() if code in names}
    private = eexec.decrypt(content[start:end], PRIVATE_KEY)[0]
    parts, done, position = list[bytes](), 0, private.index(b"/CharStrings")
    while found := GLYPH.search(private, position):
        position = found.end() + int(found[2])
        glyph = eexec.decrypt(private[found.end() : position], GLYPH_KEY)[0]
        if found[1] in wanted and (old := METRICS.match(glyph)):
            glyph = old[1] + struct.pack(">Bi", 255, round(wanted[found[1]])) + glyph[old.end() :]
            head = b"/%b %d %b " % (found[1], len(glyph), found[3])
            parts += private[done : found.start()], head, eexec.encrypt(glyph, GLYPH_KEY)[0]
            done = position
    private = eexec.encrypt(b"".join(parts) + private[done:], PRIVATE_KEY)[0]
    program.write(content[:start] + private + content[end:])
    program.Length2 = len(private)
