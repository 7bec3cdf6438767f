"""What a font's codes mean, and how wide they are. PDFium knows every encoding, so it is shown each code."""

import io
import re
from collections import defaultdict
from contextlib import closing
from ctypes import c_double

import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name
from pypdfium2 import raw

from recast_engines.families.pdfa.outlines import EM, Glyph
from recast_engines.shared import symbol_fonts
from recast_engines.shared.pdf_objects import Node, remove

SIZE, MARK_SIZE, LINE = 10, 7, 30
ONE_BYTE = "<00> <FF>"
# Unicode's dingbats follow the font, but for those that it had elsewhere already.
DINGBATS = (
    {code: chr(0x26E0 + code) for code in range(0x21, 0x7F)}
    | {code: chr(0x26C0 + code) for code in range(0xA1, 0xFF)}
    | dict(zip(b" %*+Hlnstuw\xd5\xd6\xd7", " ☎☛☞★●■▲▼◆◗→↔↕", strict=True))
    | dict(zip(range(0xA8, 0xB6), "♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩", strict=True))
)
# By a part of an encoding's name: the lengths of its codes, as a pattern and as a CMap lists them.
CODE_SPACES = {
    "Identity|UCS2": (rb"..", "<0000> <FFFF>"),
    "UTF16": (rb"[\xd8-\xdb]...|..", "<0000> <D7FF> <D800DC00> <DBFFDFFF> <E000> <FFFF>"),
    "RKSJ": (rb"[\x81-\x9f\xe0-\xfc].|.", "<00> <80> <8140> <9FFC> <A0> <DF> <E040> <FCFC>"),
    "EUC|B5|UHC": (rb"[\x81-\xfe].|.", "<00> <80> <8140> <FEFE>"),
}


def code_space(font: Node) -> tuple[bytes, str] | None:
    """None if its codes cannot be told apart, or its lines run downwards."""
    if font.get("/Subtype") != Name.Type0:
        return rb".", ONE_BYTE
    name = str(font.Encoding) if isinstance(font.get("/Encoding"), Name) else ""
    return next((space for part, space in CODE_SPACES.items() if re.search(f"({part}).*-H$", name)), None)


def glyphs(font: Node, family: str, codes: list[bytes]) -> dict[bytes, Glyph]:
    """The text is empty for a code that means nothing."""
    texts, widths, x, y = defaultdict[int, str](str), {}, c_double(), c_double()
    with closing(pypdfium2.PdfDocument(_chart(font, codes))) as document:
        text = document[0].get_textpage()
        for index in range(text.count_chars()):
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            line = round(y.value / LINE)
            if raw.FPDFText_IsGenerated(text, index):
                continue
            if raw.FPDFText_GetFontSize(text, index) == MARK_SIZE:
                widths[line] = round(x.value / SIZE * EM)
            elif not raw.FPDFText_HasUnicodeMapError(text, index):
                texts[line] += chr(raw.FPDFText_GetUnicode(text, index))
            elif font.get("/Subtype") == Name.Type0:
                texts[line] += "\uffff"  # which no font has
    symbols = DINGBATS if "dingbats" in family else symbol_fonts.table(family.replace("symbolmt", "symbol"))
    found = {}
    for line, code in enumerate(codes):
        meant = texts[line].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        meant = symbols.get(code[0], meant) if len(code) == 1 else meant
        found[code] = Glyph("".join(n for n in meant.replace("\xad", "-") if n >= " "), widths.get(line, 0))
    return found


def _chart(font: Node, codes: list[bytes]) -> bytes:
    """Each code on a line of its own, with a mark where it ends."""
    lines = (
        f"BT 0 {line * LINE} Td /F {SIZE} Tf <{code.hex()}> Tj /Mark {MARK_SIZE} Tf (x) Tj ET"
        for line, code in enumerate(codes)
    )
    with pikepdf.new() as pdf:
        copy, page = pdf.copy_foreign(font), pdf.add_blank_page()
        if copy.get("/Subtype") != Name.Type0:
            remove(copy, "/ToUnicode")  # the encoding alone says what is drawn
        mark = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Courier)
        page.Resources = Dictionary(Font=Dictionary(F=copy, Mark=mark))
        page.Contents = pdf.make_stream("\n".join(lines).encode())
        pdf.save(saved := io.BytesIO())
    return saved.getvalue()
