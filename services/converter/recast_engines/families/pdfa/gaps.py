"""PDF/A allows no box for a character that a font lacks, so a gap of the same width takes its place."""

import itertools
from collections.abc import Iterator

import pikepdf
from pikepdf import Array, ContentStreamInstruction, Name, Operator, Stream, String

from recast_engines.families.pdfa import walking
from recast_engines.shared.pdf_objects import Node, at, members
from recast_engines.task import Task


def leave(pdf: pikepdf.Pdf, task: Task) -> None:
    for node, instructions, shows in walking.contents(pdf):
        changed = False
        for index, font in shows:
            instruction, box = instructions[index], _box(font)
            if box and str(instruction.operator) in ("Tj", "TJ"):
                parts = list(_spaced(before := members(instruction.operands[0]), *box))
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


def _box(font: Node) -> tuple[bytes, Node] | None:
    """Its code and its width. None for a font whose codes say nothing certain about its glyphs."""
    if at(font, "/Subtype") == Name.TrueType and "/Encoding" not in font:  # as LibreOffice writes them
        widths = members(at(font, "/Widths"))
        return (b"\0", widths[0]) if widths and at(font, "/FirstChar") == 0 else None
    if at(font, "/Encoding") != Name("/Identity-H") or not (inner := members(at(font, "/DescendantFonts"))):
        return None
    match members(at(inner[0], "/W")):
        case [0, Array() as listed, *_] if len(listed):
            return b"\0\0", listed[0]
        case [0, _, width, *_]:
            return b"\0\0", width
    return b"\0\0", 1000 if (default := at(inner[0], "/DW")) is None else default


def _spaced(parts: list[Node], box: bytes, width: Node) -> Iterator[Node]:
    for part in parts:
        if not isinstance(part, String):
            yield part
            continue
        text = bytes(part)
        codes = (text[start : start + len(box)] for start in range(0, len(text), len(box)))
        for is_missing, run in itertools.groupby(codes, box.__eq__):
            joined = b"".join(run)
            yield -width * (len(joined) // len(box)) if is_missing else String(joined)
