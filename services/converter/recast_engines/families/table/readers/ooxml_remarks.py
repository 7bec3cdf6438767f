"""The links, comments and drawings of a sheet in an xlsx or xlsb."""

import re
import struct
from collections import deque
from collections.abc import Iterator

from recast_engines.families.table.readers import xlsx_values
from recast_engines.families.table.remarks import Remarks, Showing
from recast_engines.shared import biff, drawingml, xlsx_xml
from recast_engines.shared.drawingml import Element
from recast_engines.shared.hidden.pptx import YES
from recast_engines.shared.hidden.workbooks import Hiding, Merge
from recast_engines.shared.ooxml import Package, relationship_id
from recast_engines.shared.structure.blocks import BOLD, PICTURE, Paragraph, Span

LINK = re.compile(rb"<hyperlink\s[^>]*>")
ATTRIBUTE = re.compile(rb"""[\s:](\w+)\s*=\s*(["'])(.*?)\2""")
LINK_FORMULA = re.compile(
    rb'<c r="(\w+)"[^>]*+><f[^>]*+>\s*HYPERLINK\(\s*(?:"|&quot;)((?:(?!&quot;)[^<"])*)(?:"|&quot;)\s*[,)]'
)
CELL = re.compile(r"([A-Z]{1,3})\$?([1-9][0-9]{0,7})")
LINK_RECORD, COMMENT_RECORD, COMMENT_TEXT_RECORD = 494, 635, 637


def gather(package: Package, sheet: Hiding, showing: Showing, remarks: Remarks) -> None:
    if not (part := sheet.part):
        return
    addresses = {
        id: each.target for id, each in package.relationships(part).items() if each.kind == "hyperlink"
    }
    for area, id, place in _links(package, part) if addresses else ():
        if id in addresses:
            remarks.link(area, addresses[id] + (f"#{place}" if place else ""))
    for area, text in _comments(package, part) if showing.hidden else ():
        remarks.comments[area.top][area.left] = text
    for drawing in package.related(part, "drawing").values():
        root = drawingml.read(package, drawing)
        for fill in list(drawingml.empty_fills(root)):
            remarks.unfilled = True
            if not showing.hidden:
                fill.getparent().getparent().clear()
        for anchor in root:
            folded = _is_folded_away(anchor, sheet)
            sheet.shapes |= folded
            if showing.hidden or not folded:
                remarks.drawn += _drawn(package, drawing, anchor, showing.hidden)


def gather_link_formulas(block: bytes, remarks: Remarks) -> None:
    """Those whose address is spelt out."""
    for reference, address in LINK_FORMULA.findall(block) if b"HYPERLINK(" in block else ():
        if not address.startswith(b"#"):
            for area in _areas(reference.decode()):
                remarks.link(area, xlsx_values.text(address))


def _areas(reference: str) -> list[Merge]:
    """One, or none if the reference is to no cells."""
    corners = [
        (int(row) - 1, xlsx_xml.column_index(at.encode())) for at, row in CELL.findall(reference.upper())
    ]
    return [Merge(top, corners[-1][0], left, corners[-1][1]) for top, left in corners[:1]]


def _links(package: Package, part: str) -> Iterator[tuple[Merge, str, str]]:
    if part.lower().endswith(".bin"):
        for _, data in biff.xlsb_records(package, part, LINK_RECORD):
            id = biff.wide_text(data[16:])
            yield Merge(*struct.unpack_from("<4I", data)), id, biff.wide_text(data[20 + 2 * len(id) :])
        return
    (end,) = deque(xlsx_xml.blocks(package, part, b"<row"), maxlen=1)  # they follow the last row
    for tag in LINK.findall(end):
        own = {name: xlsx_values.text(value) for name, _, value in ATTRIBUTE.findall(tag)}
        yield from (
            (area, own.get(b"id", ""), own.get(b"location", "")) for area in _areas(own.get(b"ref", ""))
        )


def _comments(package: Package, sheet: str) -> Iterator[tuple[Merge, str]]:
    """A thread comes last, as it replaces the plain comment that stands in for it."""
    for part in package.related(sheet, "comments").values():
        if part.lower().endswith(".bin"):
            area = Merge(0, 0, 0, 0)
            for kind, data in biff.xlsb_records(package, part, COMMENT_RECORD, COMMENT_TEXT_RECORD):
                if kind == COMMENT_RECORD:
                    area = Merge(*struct.unpack_from("<4I", data, 4))
                else:
                    yield area, biff.wide_text(data[1:])
        else:
            for comment in package.parse(part).iterfind("{*}commentList/{*}comment"):
                text = "".join(each.text or "" for each in comment.iterfind("{*}text//{*}t"))
                yield from ((area, text) for area in _areas(comment.get("ref", "")))
    threads: dict[Merge, list[str]] = {}
    for part in package.related(sheet, "threadedComment").values():
        for comment in package.parse(part):
            for area in _areas(comment.get("ref", "")):
                threads.setdefault(area, []).append(comment.findtext("{*}text", ""))
    yield from ((area, "\n".join(texts)) for area, texts in threads.items())


def _is_folded_away(anchor: Element, sheet: Hiding) -> bool:
    """A shape that is sized with its cells vanishes with them."""
    if drawingml.name(anchor) != "twoCellAnchor" or anchor.get("editAs", "twoCell") != "twoCell":
        return False
    for hidden, tag in (sheet.rows, "row"), (sheet.columns, "col"):
        first, last, beyond = (
            float(anchor.findtext(path) or 0)
            for path in (f"{{*}}from/{{*}}{tag}", f"{{*}}to/{{*}}{tag}", f"{{*}}to/{{*}}{tag}Off")
        )
        if int(first) in hidden and hidden.next_outside(int(first)) >= last + bool(beyond):
            return True
    return False


def _drawn(package: Package, part: str, shape: Element, hidden: bool) -> Iterator[Paragraph]:
    kind = drawingml.name(shape)
    about = shape.find("*/{*}cNvPr") if kind in ("sp", "pic", "graphicFrame", "grpSp") else None
    # A form control's twin is always marked as hidden.
    if (
        not (about is None or hidden or about.find(".//{*}compatExt") is not None)
        and about.get("hidden") in YES
    ):
        return
    if kind == "sp":
        yield from map(Paragraph, drawingml.paragraphs(shape))
    elif kind == "pic" and about is not None:
        yield Paragraph([Span(drawingml.description(about), PICTURE)])
    elif kind == "graphicFrame":
        yield from _framed(package, part, shape)
    elif kind != "Fallback":
        for inner in shape:
            yield from _drawn(package, part, inner, hidden)


def _framed(package: Package, part: str, frame: Element) -> Iterator[Paragraph]:
    """A chart's data is in the sheets, so its title is enough."""
    parts = package.related(part, "chart", "chartEx", "diagramData")
    for each in frame.iter("{*}chart", "{*}relIds"):
        if found := parts.get(relationship_id(each) or drawingml.diagram_id(each)):
            root = drawingml.read(package, found)
            if (chart := root.find("{*}chart")) is None:
                yield from map(Paragraph, drawingml.paragraphs(root))
                continue
            names = [name.text or "" for name in chart.iterfind("{*}plotArea/*/{*}ser/{*}tx//{*}v")]
            title = drawingml.title(chart) or ", ".join(names)
            yield Paragraph([Span(title, BOLD)])
            for shapes in package.related(found, "chartUserShapes").values():
                yield from map(Paragraph, drawingml.paragraphs(drawingml.read(package, shapes)))
