"""Whether a file conforms.

pikepdf's validator refuses what it does not know, and looks no further inside it. So a file that it does not
pass is checked again as a copy in memory, with those things put in terms that it knows: entries that the
standard leaves free are gone, and what gradients, tiles, drawn fonts and fields paint is on one more page.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream, pdfa

from recast_engines.families.pdfa import annotations, free_entries, jpeg2000, walking
from recast_engines.shared.pdf_objects import Identity, Node, at, members, values

FLAVOUR = "2b"
# The validator carries on after these.
CHECKED_HERE = re.compile(
    r"pikepdf:(pattern|shading|font-type3|optional-content) .*"
    r"|pikepdf:schema-Properties marked-content property lists are not checked yet"
    r"|pikepdf:colour-space (pattern colour is|/(Separation|DeviceN|Pattern) colour spaces are) not supported"
)
OF_FILE_STRUCTURE = "ISO_19005_2:6.1."  # these hold for what the copy lacks too
GLYPH_WIDTH = re.compile(rb"\s*([-+.\d]+)\s[-+.\d\s]+d[01]\s")
PROCESS_INKS = (Name.Cyan, Name.Magenta, Name.Yellow, Name.Black, Name("/None"))
MOST_INKS = 32


class Obstacle(NamedTuple):
    rule: str
    reason: str
    certain: bool = True  # or the file may conform, and that cannot be proved
    page: int = 0  # the first that it concerns, if any


def save_and_check(pdf: pikepdf.Pdf, path: Path) -> list[Obstacle]:
    """Why the file, as it is written, may not be called PDF/A."""
    settings = pdfa.resolve_save_kwargs(FLAVOUR)
    pdf.trailer.Size = 0  # saving corrects it, but does not add it to a damaged file
    pdf.save(path, **settings)
    return check(path, pdfa.validate_written(path, FLAVOUR, save_kwargs=settings))


def check(path: Path, report: pdfa.Report) -> list[Obstacle]:
    """`report` is the validator's, on the file as it is."""
    if report.passed:
        return []
    findings = [each for each in report.findings if each.rule.startswith(OF_FILE_STRUCTURE)]
    with pikepdf.open(path) as copy:
        found = list(walking.nodes(copy))
        page_of = {node.objgen: page for page, node in reversed(found)}
        if obstacle := _restate(copy, found, page_of):
            return [obstacle]
        findings += pdfa.check(copy, FLAVOUR).findings
    return [
        Obstacle(each.rule, each.message, each.kind == "violation", _page(each.where, page_of))
        for each in findings
        if each.kind == "violation" or not CHECKED_HERE.fullmatch(f"{each.rule} {each.message}")
    ]


def _page(where: str, page_of: dict[Identity, int]) -> int:
    named = re.findall(r"obj (\d+) (\d+)", where)
    return next(filter(None, (page_of.get((int(n), int(generation))) for n, generation in named)), 0)


def _restate(
    pdf: pikepdf.Pdf, found: list[tuple[int, Node]], page_of: dict[Identity, int]
) -> Obstacle | None:
    forms, inks = list[Node](), dict[bytes, bytes]()
    shown = _codes_of_drawn_fonts(pdf, found)
    for page, node in found:
        try:
            if isinstance(node, Stream) and Name.JPXDecode in members(node.get("/Filter")):
                jpeg2000.restate(node)
            for content, resources in _painted_by(node, inks, shown):
                forms.append(_form(pdf, content, resources))
                page_of[forms[-1].objgen] = page
        except ValueError as error:
            return Obstacle("", str(error), page=page)
        except pikepdf.PdfError:
            return Obstacle("", "it is damaged", page=page)
        if node.get("/Subtype") == Name.Widget and isinstance(at(node, "/AP", "/N"), Dictionary):
            node.AP = Dictionary(N=_drawing(pdf, annotations.looks(node)))
        elif node.get("/Subtype") != Name.Form and isinstance(at(node, "/AP", "/N"), Stream):
            node.AP.N = _drawing(pdf, [node.AP.N])  # a page may draw it too, and it can have only one role
    for _, node in found:
        free_entries.drop(node)
    added = pdf.add_blank_page()
    added.Resources = Dictionary(XObject=Dictionary(All=_drawing(pdf, forms)))
    added.Contents = pdf.make_stream(b"/All Do")
    return None


def _drawing(pdf: pikepdf.Pdf, forms: list[Node]) -> Stream:
    """A form that draws these."""
    named = {f"/F{number}": form for number, form in enumerate(forms)}
    return _form(pdf, " ".join(f"{name} Do" for name in named).encode(), Dictionary(XObject=named))


def _form(pdf: pikepdf.Pdf, content: bytes, resources: Node) -> Stream:
    return pdf.make_stream(content, Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources)


def _painted_by(
    node: Node, inks: dict[bytes, bytes], shown: dict[Identity, set[int]]
) -> Iterator[tuple[bytes, Node]]:
    """Content that does what the node does, and its resources."""
    resources = node.get("/Resources", Dictionary())
    spaces = [node.get("/ColorSpace"), *values(node.get("/ColorSpace")), *values(node.get("/Colorants"))]
    inner = [each for space in spaces for each in _underlying(space, inks, depth=4)]
    if "/ShadingType" in node:
        inner.append(node.get("/ColorSpace", Name.Missing))
    elif "/PatternType" in node and isinstance(node, Stream):
        yield node.read_bytes(), resources
    elif "/PatternType" in node and "/ExtGState" in node:
        yield b"/G gs", Dictionary(ExtGState=Dictionary(G=node.ExtGState))
    elif node.get("/Subtype") == Name.Type3:
        yield b"\n".join(_glyphs(node, shown[node.objgen])), resources
    for space in inner:
        yield b"/C cs", Dictionary(ColorSpace=Dictionary(C=space))


def _underlying(space: Node, inks: dict[bytes, bytes], depth: int) -> Iterator[Node]:
    """The colour spaces that a pattern's or a spot colour's leads to."""
    match members(space) if depth else ():
        case [Name.Indexed, base, *_]:
            yield from _underlying(base, inks, depth - 1)
            return
        case [Name.Pattern, base]:
            pass
        case [Name.Separation, Name() as ink, base, tint]:
            meaning = _spelled([base, tint], depth=8)
            if inks.setdefault(ink.unparse(), meaning) != meaning:
                raise ValueError("two different spot colours have one name")
        case [Name.DeviceN, names, base, _, *more]:
            described = at(more[0], "/Colorants") if more else None
            spots = [name for name in members(names) if name not in PROCESS_INKS]
            if len(members(names)) > MOST_INKS or any(at(described, str(name)) is None for name in spots):
                raise ValueError("a mixture of spot colours does not describe each of them")
        case _:
            return
    yield base
    yield from _underlying(base, inks, depth - 1)


def _spelled(node: Node, depth: int) -> bytes:
    """The same for two objects that say the same, wherever they are stored."""
    if depth and isinstance(node, list | Array):
        return b"[%b]" % b" ".join(_spelled(each, depth - 1) for each in list(node))
    if depth and isinstance(node, Dictionary | Stream):
        entries = _spelled([[key, node[key]] for key in sorted(node.keys())], depth)
        return entries + (node.read_raw_bytes() if isinstance(node, Stream) else b"")
    return repr(node).encode()


def _codes_of_drawn_fonts(pdf: pikepdf.Pdf, found: list[tuple[int, Node]]) -> dict[Identity, set[int]]:
    drawn = {node.objgen: set[int]() for _, node in found if node.get("/Subtype") == Name.Type3}
    for _, instructions, shows in walking.contents(pdf) if drawn else ():
        for index, font in shows:
            if font.objgen in drawn:
                drawn[font.objgen].update(*walking.strings(instructions[index]))
    return drawn


def _glyphs(font: Node, codes: set[int]) -> Iterator[bytes]:
    """What each glyph paints. It must be as wide as the font's list says."""
    if not isinstance(first := at(font, "/FirstChar"), int):
        raise ValueError("a font does not list the widths of its characters")
    widths, names = dict(enumerate(members(at(font, "/Widths")), first)), walking.differences(font)
    for code in codes:
        glyph = at(font, "/CharProcs", name := names.get(code, "/.notdef"))
        start = GLYPH_WIDTH.match(content := glyph.read_bytes()) if isinstance(glyph, Stream) else None
        if name == "/.notdef" or not start or abs(float(start[1]) - float(widths.get(code, 0))) > 1:
            raise ValueError("a font lacks a character, or gives it two different widths")
        yield b"q\n" + content[start.end() :] + b"\nQ"
