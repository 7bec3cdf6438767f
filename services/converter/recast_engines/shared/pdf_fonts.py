"""Embedding a TrueType font as PDF/A requires, with the text that each of its two-byte codes stands for."""

from collections.abc import Mapping

import pikepdf
from pikepdf import Dictionary, Name

from recast_engines.shared.pdf_objects import Node

MAP_ENTRIES = 100  # the most in one section of a character map
MAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end
"""


def embed(
    pdf: pikepdf.Pdf,
    name: str,
    program: bytes,
    meanings: Mapping[int, str],
    *,
    box: list[int],
    heights: tuple[int, int],
    **of_glyphs: Node,
) -> pikepdf.Object:
    """`meanings` is by code. `of_glyphs` are the entries that give each code a glyph and a width."""
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(f"/{name}"),
        Flags=4,
        FontBBox=box,
        Ascent=heights[0],
        Descent=heights[1],
        CapHeight=700,
        ItalicAngle=0,
        StemV=80,
        FontFile2=pdf.make_stream(program, Length1=len(program)),
    )
    glyphs = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=descriptor.FontName,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=pdf.make_indirect(descriptor),
        **of_glyphs,
    )
    return pdf.make_indirect(
        Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=descriptor.FontName,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(glyphs)],
            ToUnicode=pdf.make_stream(_unicode_map(meanings).encode()),
        )
    )


def _unicode_map(meanings: Mapping[int, str]) -> str:
    entries = [f"<{code:04X}> <{each.encode('utf-16-be').hex()}>" for code, each in meanings.items()]
    sections = (entries[start : start + MAP_ENTRIES] for start in range(0, len(entries), MAP_ENTRIES))
    return MAP.format("\n".join("\n".join([f"{len(s)} beginbfchar", *s, "endbfchar"]) for s in sections))
