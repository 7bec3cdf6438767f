"""Whether a file conforms.

pikepdf's validator does not look inside gradients, tiles and fonts that are drawn, which PDF/A allows and web
pages are full of. What they paint is under the same rules as a page, so a copy in memory paints it all on one
more page, where the validator does look.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream, pdfa

from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, has_keys, members, values

FLAVOUR = "2b"
CHECKED_HERE = re.compile(
    r"pikepdf:(pattern|shading|font-type3) .*|pikepdf:colour-space pattern colour is not supported"
    r"|pikepdf:schema-Resources (patterns|shadings) are not supported"
    r"|pikepdf:schema-SoftMaskDict soft mask transfer functions are not supported"  # the standard allows them
)
GLYPH_WIDTH = re.compile(rb"\s*([-+.\d]+)\s[-+.\d\s]+d[01]\s")


def findings(path: Path, settings: dict[str, Any]) -> list[pdfa.Finding]:
    """Why the file, saved with these settings, may not be called PDF/A."""
    report = pdfa.validate_written(path, FLAVOUR, save_kwargs=settings)
    if report.passed or _remaining(report):
        return _remaining(report)
    with pikepdf.open(path) as copy:
        try:
            _add_page_of_unchecked_parts(copy)
        except (ValueError, pikepdf.PdfError) as error:
            return [pdfa.Finding("", "", str(error) if isinstance(error, ValueError) else "it is damaged")]
        return _remaining(pdfa.check(copy, FLAVOUR))


def _remaining(report: pdfa.Report) -> list[pdfa.Finding]:
    return [
        each
        for each in report.findings
        if each.kind == "violation" or not CHECKED_HERE.fullmatch(f"{each.rule} {each.message}")
    ]


def _add_page_of_unchecked_parts(pdf: pikepdf.Pdf) -> None:
    forms, seen = Dictionary(), set[Identity]()
    parts = [part for node in _dictionaries(pdf) for part in _painted_by(node, seen)]
    for number, (content, resources) in enumerate(parts):
        forms[f"/F{number}"] = pdf.make_stream(
            content, Type=Name.XObject, Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources
        )
    page = pdf.add_blank_page()
    page.Resources = Dictionary(XObject=forms)
    page.Contents = pdf.make_stream(" ".join(f"/F{number} Do" for number in range(len(parts))).encode())


def _dictionaries(pdf: pikepdf.Pdf) -> Iterator[Node]:
    """Those that are written inside others too. The tags paint nothing, and may be very many."""
    waiting: list[Node] = [node for node in pdf.objects if at(node, "/Type") != Name.StructElem]
    while waiting:
        if has_keys(node := waiting.pop()):
            yield node
        inside = [value for _, value in node.items()] if has_keys(node) else members(node)
        waiting += [each for each in inside if isinstance(each, Dictionary | Array) and not each.is_indirect]


def _painted_by(node: Node, seen: set[Identity]) -> Iterator[tuple[bytes, Node]]:
    """Content that does what the node does, and its resources."""
    resources = node.get("/Resources", Dictionary())
    if "/ShadingType" in node:
        yield b"/C cs", Dictionary(ColorSpace=Dictionary(C=node.get("/ColorSpace", Name.Missing)))
    elif "/PatternType" in node and isinstance(node, Stream):
        yield node.read_bytes(), resources
    elif "/PatternType" in node and "/ExtGState" in node:
        yield b"/G gs", Dictionary(ExtGState=Dictionary(G=node.ExtGState))
    elif node.get("/Subtype") == Name.Type3:
        yield b"\n".join(_glyphs(node)), resources
    for space in values(node.get("/ColorSpace")):
        match members(space):
            case [Name.Pattern, underlying] if first_visit(space, seen):
                yield b"/C cs", Dictionary(ColorSpace=Dictionary(C=underlying))


def _glyphs(font: Node) -> Iterator[bytes]:
    """What each glyph paints. It must be as wide as the font's list says."""
    first, widths, code = at(font, "/FirstChar"), members(at(font, "/Widths")), 0
    if not isinstance(first, int):
        raise ValueError("a font does not list the widths of its characters")
    for entry in members(at(font, "/Encoding", "/Differences")):
        if isinstance(entry, int):
            code = entry
            continue
        listed, code = widths[code - first] if 0 <= code - first < len(widths) else None, code + 1
        # Chromium gives every code that it does not use the glyph g0, with no width.
        if listed is None or (entry == Name.g0 and not listed):
            continue
        glyph = at(font, "/CharProcs", str(entry))
        start = GLYPH_WIDTH.match(content := glyph.read_bytes()) if isinstance(glyph, Stream) else None
        if entry == Name("/.notdef") or not start or abs(float(start[1]) - float(listed)) > 1:
            raise ValueError("a font lacks a character, or gives it two different widths")
        yield b"q\n" + content[start.end() :] + b"\nQ"
