"""The saved looks of fields, stamps and their like, as pages. PDFium reads the text of nothing else."""

import pikepdf
from pikepdf import Dictionary, Name, Rectangle, Stream, String

from recast_engines.families.pdf.source import Source
from recast_engines.shared.pdf_objects import Node, at, has_keys, lineage, members

ICON_ONLY = 1

Place = tuple[int, int]  # a page's number, and an annotation's index on it


def as_pages(source: Source, places: list[Place]) -> tuple[Source, dict[Place, str]]:
    """A page for each of these annotations, and the captions of the buttons that have no look to go by."""
    captions = {}
    with source.objects() as pdf, pikepdf.new() as looks:
        listed = {number: members(at(pdf.pages[number - 1].obj, "/Annots")) for number in dict(places)}
        outdated = at(pdf.Root, "/AcroForm", "/NeedAppearances") is True
        for number, index in places:
            page = looks.add_blank_page()
            for annotation in listed[number][index : index + 1]:
                look = None if outdated and _is_redrawn(annotation) else _look(annotation)
                if isinstance(look, Stream) and _has_area(look):
                    if "/Resources" not in look and has_keys(common := at(pdf.Root, "/AcroForm", "/DR")):
                        look.Resources = common
                    page.MediaBox, page.Contents = (
                        Rectangle(at(look, "/BBox")).as_array(),
                        looks.make_stream(b"/Look Do"),
                    )
                    page.Resources = Dictionary(XObject={"/Look": (copy := looks.copy_foreign(look))})
                    copy.Subtype, copy.Matrix = Name.Form, [1, 0, 0, 1, 0, 0]
                elif caption := _caption(annotation):
                    captions[number, index] = caption
        return source.copy(looks, layered=source.layered), captions


def _is_redrawn(annotation: Node) -> bool:
    """Whether a viewer makes a new look for it, when the form asks for that."""
    return _field_type(annotation) in (Name.Tx, Name.Ch) or bool(_caption(annotation))


def _field_type(annotation: Node) -> Node:
    return next((field.FT for field in lineage(annotation) if "/FT" in field), None)


def _caption(annotation: Node) -> str:
    caption, layout = at(annotation, "/MK", "/CA"), at(annotation, "/MK", "/TP")
    shows = _field_type(annotation) == Name.Btn and isinstance(caption, String) and layout != ICON_ONLY
    return str(caption) if shows else ""


def _look(annotation: Node) -> Node:
    normal, state = at(annotation, "/AP", "/N"), at(annotation, "/AS")
    return normal.get(state) if isinstance(normal, Dictionary) and isinstance(state, Name) else normal


def _has_area(look: Stream) -> bool:
    try:
        box = Rectangle(at(look, "/BBox"))
    except TypeError:
        return False
    return box.width > 0 and box.height > 0
