"""Tesseract's font, whose one blank glyph stands for every character. It is embedded as PDF/A requires."""

import pikepdf
from pikepdf import Dictionary, Name

from recast_engines.families.ocr import tesseract

ADVANCE = 0.5  # of the size
NAME = Name("/GlyphLessFont")
MAP_ENTRIES = 100  # the most in one section of a character map
MAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end
"""


class Font:
    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def encode(self, text: str) -> str:
        return "".join(f"{self._codes.setdefault(each, len(self._codes) + 1):04X}" for each in text)

    def embed(self, pdf: pikepdf.Pdf) -> pikepdf.Object:
        program = (tesseract.data_folder() / "pdf.ttf").read_bytes()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=NAME,
            Flags=4,
            FontBBox=[0, -200, 500, 800],
            Ascent=800,
            Descent=-200,
            CapHeight=700,
            ItalicAngle=0,
            StemV=80,
            FontFile2=pdf.make_stream(program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=NAME,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            CIDToGIDMap=pdf.make_stream(b"\0\0" + b"\0\1" * len(self._codes)),
            DW=round(ADVANCE * 1000),
        )
        return pdf.make_indirect(
            Dictionary(
                Type=Name.Font,
                Subtype=Name.Type0,
                BaseFont=NAME,
                Encoding=Name("/Identity-H"),
                DescendantFonts=[pdf.make_indirect(glyphs)],
                ToUnicode=pdf.make_stream(self._meanings().encode()),
            )
        )

    def _meanings(self) -> str:
        entries = [f"<{code:04X}> <{each.encode('utf-16-be').hex()}>" for each, code in self._codes.items()]
        sections = (entries[start : start + MAP_ENTRIES] for start in range(0, len(entries), MAP_ENTRIES))
        return MAP.format("\n".join("\n".join([f"{len(s)} beginbfchar", *s, "endbfchar"]) for s in sections))
