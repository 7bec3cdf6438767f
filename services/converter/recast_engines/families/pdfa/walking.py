"""Walks over a PDF's objects and over the text that it shows."""

from collections.abc import Iterator

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, has_keys, members

# The tags paint nothing, and may be very many.
TAGS = "/StructTreeRoot"
SHOWING = ("Tj", "TJ", "'", '"')


def nodes(pdf: pikepdf.Pdf) -> Iterator[tuple[int, Node]]:
    """Every dictionary and stream in use, with the number of the first page that uses it, or 0."""
    roots = [page.obj for page in pdf.pages]
    seen: set[Identity] = {each.objgen for each in (*roots, pdf.Root, pdf.Root.Pages)}
    for number, root in (*enumerate(roots, 1), (0, pdf.Root)):
        waiting = [root]
        while waiting:
            if has_keys(node := waiting.pop()):
                yield number, node
                inside = [value for key, value in node.items() if key not in (TAGS, "/SE", "/Widths", "/W")]
            else:
                inside = list(node)
            waiting += [
                n for n in inside if isinstance(n, Dictionary | Array | Stream) and first_visit(n, seen)
            ]


def dictionaries(pdf: pikepdf.Pdf) -> list[Node]:
    return [node for _, node in nodes(pdf)]


def is_drawing(node: Node) -> bool:
    """Whether it is a form or a tile: a stream of content."""
    return isinstance(node, Stream) and (node.get("/Subtype") == Name.Form or "/PatternType" in node)


def contents(pdf: pikepdf.Pdf) -> Iterator[tuple[Node, list[Node], list[tuple[int, Node]]]]:
    """Each page and drawing, its instructions, and the place and font of those that show text."""
    inherited: dict[Identity, Node] = {}  # a form starts with the font of what draws it
    for node in dictionaries(pdf):
        if not (is_drawing(node) or (at(node, "/Type") == Name.Page and "/Contents" in node)):
            continue
        instructions, shows = pikepdf.parse_content_stream(node), []
        font, saved = inherited.get(node.objgen), []
        for index, instruction in enumerate(instructions):
            operator = str(instruction.operator)
            if operator == "q":
                saved.append(font)
            elif operator == "Q" and saved:
                font = saved.pop()
            elif operator == "Tf":
                font = _resource(node, "/Font", instruction)
            elif operator == "Do" and is_drawing(form := _resource(node, "/XObject", instruction)):
                inherited.setdefault(form.objgen, font)
            elif operator in SHOWING and has_keys(font) and len(instruction.operands):
                shows.append((index, font))
        yield node, instructions, shows


def strings(instruction: Node) -> list[bytes]:
    return [bytes(each) for each in members(instruction.operands[-1]) if isinstance(each, pikepdf.String)]


def differences(font: Node) -> dict[int, str]:
    """The names that the PDF gives to the glyphs of a simple font's codes."""
    names, code = {}, 0
    for entry in members(at(font, "/Encoding", "/Differences")):
        if isinstance(entry, int):
            code = entry
        else:
            names[code], code = str(entry), code + 1
    return names


def _resource(node: Node, kind: str, instruction: Node) -> Node:
    listed, names = at(node, "/Resources", kind), list(instruction.operands)
    return listed.get(names[0]) if has_keys(listed) and names and isinstance(names[0], Name) else None
