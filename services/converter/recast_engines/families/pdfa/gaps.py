"""PDF/A allows no box for a character that a font lacks, so a gap of the same width takes its place."""

import itertools
from collections.abc import Iterator

import pikepdf
from pikepdf import Array, ContentStreamInstruction, Name, Operator, Stream, String

from recast_engines.families.pdfa import embedded, truetype, walking
from recast_engines.shared.pdf_objects import Identity, Node, at, members
from recast_engines.task import Task

Boxes = dict[bytes, float]  # the codes that show one, with their widths


def leave(pdf: pikepdf.Pdf, task: Task) -> None:
    known: dict[Identity, Boxes] = {}
    for node, instructions, shows in walking.contents(pdf):
        changed = False
        for index, font in shows:
            if font.objgen not in known:
                known[font.objgen] = _boxes(font)
            instruction, boxes = instructions[index], known[font.objgen]
            if boxes and str(instruction.operator) in ("Tj", "TJ"):
                parts = list(_spaced(before := members(instruction.operands[0]), boxes))
                if parts != before:
                    instructions[index], changed = (
                        ContentStreamInstruction([Array(parts)], Operator("TJ")),
                        True,
                    )
        if changed and isinstance(node, Stream):
            node.write(pikepdf.unparse_content_stream(instructions))
        elif changed:
            node.Contents = pdf.make_stream(pikepdf.unparse_content_stream(instructions))
    task.warn("font_substituted", "PDF/A allows no box for a missing character, so a gap stands in.")


def _boxes(font: Node) -> Boxes:
    """Empty for a font whose codes say nothing certain about its glyphs."""
    if at(font, "/Subtype") == Name.TrueType and "/Encoding" not in font:
        numbers, widths = truetype.glyph_numbers(font), embedded.simple_widths(font)
        return {bytes([code]): width for code, width in widths.items() if numbers and not numbers.get(code)}
    if isinstance(at(font, "/FontDescriptor", "/FontFile"), Stream) and "/Encoding" not in font:
        names, widths = embedded.type_1_names(font), embedded.simple_widths(font)
        return {bytes([code]): width for code, width in widths.items() if names.get(code) == b".notdef"}
    if at(font, "/Encoding") != Name("/Identity-H") or not (inner := members(at(font, "/DescendantFonts"))):
        return {}
    width: Node
    match members(at(inner[0], "/W")):
        case [0, Array() as listed, *_] if len(listed):
            width = listed[0]
        case [0, _, width, *_]:
            pass
        case _:
            width = 1000 if (default := at(inner[0], "/DW")) is None else default
    return {b"\0\0": float(width)}


def _spaced(parts: list[Node], boxes: Boxes) -> Iterator[Node]:
    length = len(next(iter(boxes)))
    for part in parts:
        if not isinstance(part, String):
            yield part
            continue
        text = bytes(part)
        codes = (text[start : start + length] for start in range(0, len(text), length))
        for is_missing, run in itertools.groupby(codes, boxes.__contains__):
            alike = list(run)
            yield -sum(boxes[code] for code in alike) if is_missing else String(b"".join(alike))
