"""Supply what PDFium needs to draw the annotations and fields that other readers draw without it."""

import cmath
import re

import pikepdf
from pikepdf import Array, Dictionary, Name

from recast_engines.shared.pdf_objects import Node, at, members, numbers_in

STROKE_COLOURS = {1: "G", 3: "RG", 4: "K"}  # by the number of components
STAMP_RED = [0.75, 0, 0]
CAPITAL_WIDTH = 0.75  # of the font's size, with a little to spare


def supply(pdf: pikepdf.Pdf, numbers: list[int]) -> bool:
    """Returns whether anything was missing."""
    changed = False
    for number in numbers:
        for annotation in members(at(pdf.pages[number - 1].obj, "/Annots")):
            kind, box = at(annotation, "/Subtype"), numbers_in(at(annotation, "/Rect"))
            if kind == Name.Widget and at(pdf.Root, "/AcroForm") is None:  # many tools lose it when merging
                pdf.Root.AcroForm, changed = Dictionary(Fields=Array()), True
            if len(box) != 4 or at(annotation, "/AP") is not None:
                continue
            if kind in (Name.Line, Name.Polygon, Name.PolyLine):
                drawing = _lines(annotation)
            elif kind == Name.Stamp:
                drawing = _stamp(annotation, *box)
            else:
                continue
            annotation.AP, changed = Dictionary(N=_look(pdf, annotation, drawing)), True
    return changed


def _look(pdf: pikepdf.Pdf, annotation: Node, drawing: str) -> pikepdf.Stream:
    [opacity, *_] = [*numbers_in(at(annotation, "/CA")), 1]
    resources = Dictionary(
        ExtGState=Dictionary(G=Dictionary(CA=opacity, ca=opacity)),
        Font=Dictionary(F=Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name("/Helvetica-Bold"))),
    )
    content = f"/G gs {drawing}".encode()
    return pdf.make_stream(content, Subtype=Name.Form, BBox=annotation.Rect, Resources=resources)


def _lines(annotation: Node) -> str:
    flat = numbers_in(at(annotation, "/Vertices")) or numbers_in(at(annotation, "/L"))
    points = [complex(x, y) for x, y in zip(flat[::2], flat[1::2], strict=False)]
    if len(points) < 2:
        return ""
    [width, *_] = [*numbers_in(at(annotation, "/BS", "/W")), *numbers_in(at(annotation, "/Border"))[2:], 1]
    fill = _colour(numbers_in(at(annotation, "/IC"))).lower()
    closing = "b" if fill else "s"
    parts = [_colour(numbers_in(at(annotation, "/C"))), fill, f"{width:f} w"]
    if at(annotation, "/BS", "/S") == Name.D:
        parts.append("[3] 0 d")
    parts += _path(points), closing if annotation.Subtype == Name.Polygon else "S"
    ends = (points[0], points[1]), (points[-1], points[-2])
    for style, (tip, before) in zip(members(at(annotation, "/LE")), ends, strict=False):
        if style in (Name.OpenArrow, Name.ClosedArrow):
            left, right = (
                cmath.rect(6 * width + 3, cmath.phase(before - tip) + turn) for turn in (-0.5, 0.5)
            )
            parts += _path([tip + left, tip, tip + right]), "S" if style == Name.OpenArrow else closing
    return " ".join(parts)


def _stamp(annotation: Node, x1: float, y1: float, x2: float, y2: float) -> str:
    """A standard stamp's name is its text: NotApproved says NOT APPROVED."""
    name = annotation.Name.unparse().decode() if isinstance(at(annotation, "/Name"), Name) else "Draft"
    text = " ".join(re.findall("[A-Z][a-z]+", name) or re.findall("[A-Za-z]+", name)).upper()
    left, bottom, width, height = min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)
    size = min(height * 0.6, width / (len(text) + 1) / CAPITAL_WIDTH)
    x, y = left + (width - len(text) * size * CAPITAL_WIDTH) / 2, bottom + (height - size * 0.7) / 2
    colour = _colour(numbers_in(at(annotation, "/C")) or STAMP_RED)
    frame = f"4 w {left:f} {bottom:f} {width:f} {height:f} re S"
    return f"{colour} {colour.lower()} {frame} BT /F {size:f} Tf {x:f} {y:f} Td ({text}) Tj ET"


def _path(points: list[complex]) -> str:
    return " ".join(
        f"{each.real:f} {each.imag:f} {'l' if index else 'm'}" for index, each in enumerate(points)
    )


def _colour(components: list[float]) -> str:
    """For strokes. The same in lower case is for fills."""
    operator = STROKE_COLOURS.get(len(components))
    return " ".join([*(f"{each:f}" for each in components), operator]) if operator else ""
