"""What stands between a PDF and PDF/A, beyond what pikepdf repairs."""

import itertools
from collections.abc import Iterator

import pikepdf
from pikepdf import Array, ContentStreamInstruction, Dictionary, Name, Operator, Stream, String

from recast_engines.shared.pdf_objects import Node, at, has_keys, members, remove

LONGEST_NAME = 127  # bytes
MISSING = b"\0\0"  # the code of the box, in a font whose codes are its glyphs' numbers


def drop_needless_entries(pdf: pikepdf.Pdf) -> None:
    """Chromium writes these. They change no page, and the validator passes no entry that it does not know."""
    for name in "/MarkInfo", "/ViewerPreferences":
        remove(at(pdf.Root, name), "/Type")
    for node in filter(has_keys, pdf.objects):
        if "/SE" in node and "/Title" in node:  # a bookmark's way to its heading's tag
            del node["/SE"]
        elif (kind := node.get("/Subtype")) == Name.Type3:
            remove(node, "/CIDToGIDMap")
        elif kind == Name.Image:
            remove(node, "/ColorTransform")  # readers look for it in /DecodeParms


def shorten_destination_names(pdf: pikepdf.Pdf) -> None:
    """A link to a name that is too long, such as that of a heading in Russian, gets the place itself."""
    named = at(pdf.Root, "/Dests")
    entries = named.items() if isinstance(named, Dictionary) else ()
    long = {name: place for name, place in entries if len(name.encode(errors="replace")) > LONGEST_NAME}
    for node in filter(has_keys, pdf.objects) if long else ():
        if isinstance(name := node.get("/Dest"), Name) and str(name) in long:
            node.Dest = at(long[str(name)], "/D") or long[str(name)]
    remove(named, *long)


def leave_gaps_for_missing_glyphs(pdf: pikepdf.Pdf) -> None:
    for page in pdf.pages:
        page.Contents = pdf.make_stream(_with_gaps(page, at(page.obj, "/Resources", "/Font")))
    for node in pdf.objects:
        if isinstance(node, Stream) and (fonts := at(node, "/Resources", "/Font")) is not None:
            node.write(_with_gaps(node, fonts))


def _with_gaps(content: Node, fonts: Node) -> bytes:
    instructions, width = pikepdf.parse_content_stream(content), None
    saved: list[Node] = []
    for index, instruction in enumerate(instructions):
        operator, operands = str(instruction.operator), instruction.operands
        if operator == "q":
            saved.append(width)
        elif operator == "Q" and saved:
            width = saved.pop()
        elif operator == "Tf" and operands:
            width = _width_of_box(at(fonts, str(operands[0])))
        elif operator in ("Tj", "TJ") and operands and width is not None:
            parts = Array(list(_spaced(members(operands[0]), width)))
            instructions[index] = ContentStreamInstruction([parts], Operator("TJ"))
    return pikepdf.unparse_content_stream(instructions)


def _width_of_box(font: Node) -> Node:
    """None for a font whose codes say nothing certain about its glyphs."""
    if at(font, "/Encoding") != Name("/Identity-H") or not (inner := members(at(font, "/DescendantFonts"))):
        return None
    match members(at(inner[0], "/W")):
        case [0, Array() as widths, *_] if len(widths):
            return widths[0]
        case [0, _, width, *_]:
            return width
    return 1000 if (default := at(inner[0], "/DW")) is None else default


def _spaced(parts: list[Node], width: Node) -> Iterator[Node]:
    for part in parts:
        if not isinstance(part, String):
            yield part
            continue
        text = bytes(part)
        codes = (text[start : start + 2] for start in range(0, len(text), 2))
        for is_missing, run in itertools.groupby(codes, MISSING.__eq__):
            joined = b"".join(run)
            yield -width * (len(joined) // 2) if is_missing else String(joined)
