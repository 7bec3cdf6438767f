"""PDF/A leaves nothing to a viewer: each annotation and field has one saved look."""

import pikepdf
from pikepdf import Dictionary, Name, Stream

from recast_engines.families.pdf.missing_looks import NEED_NO_LOOK, needing_looks
from recast_engines.shared.pdf_objects import Node, at, has_keys, lineage, members, remove


def settle(pdf: pikepdf.Pdf) -> None:
    remove(at(pdf.Root, "/AcroForm"), "/NeedAppearances")
    for _, annotation in needing_looks(pdf):
        normal, state = at(annotation, "/AP", "/N"), annotation.get("/AS")
        is_widget = annotation.get("/Subtype") == Name.Widget
        if not has_keys(normal):
            if (not is_widget and annotation.get("/Subtype") == Name.FreeText) or _holds_text(annotation):
                continue  # some viewers would draw it, so a blank would lose it
            normal = _blank(pdf)
        if is_widget and inherited(annotation, "/FT") == Name.Btn:  # it must have a look for each state
            if isinstance(normal, Stream) or not len(normal):
                annotation.AS = state = state if isinstance(state, Name) else Name.Off
                normal = Dictionary({str(state): normal if isinstance(normal, Stream) else _blank(pdf)})
        elif isinstance(normal, Dictionary):
            chosen = normal.get(state) if isinstance(state, Name) else None
            normal = chosen if isinstance(chosen, Stream) else _blank(pdf)
        annotation.AP = Dictionary(N=normal)
        for look in looks(annotation):
            look.Subtype = Name.Form
            if "/Resources" not in look:
                common = at(pdf.Root, "/AcroForm", "/DR")
                look.Resources = common if is_widget and has_keys(common) else Dictionary()
    for page in pdf.pages:
        for annotation in members(page.obj.get("/Annots")):
            if at(annotation, "/Subtype") in NEED_NO_LOOK:
                remove(at(annotation, "/AP"), "/D", "/R")


def looks(annotation: Node) -> list[Stream]:
    normal = at(annotation, "/AP", "/N")
    each = [look for _, look in normal.items()] if isinstance(normal, Dictionary) else [normal]
    return [look for look in each if isinstance(look, Stream)]


def inherited(widget: Node, key: str) -> Node:
    return next((field[key] for field in lineage(widget) if key in field), None)


def _holds_text(widget: Node) -> bool:
    return inherited(widget, "/FT") in (Name.Tx, Name.Ch) and bool(str(inherited(widget, "/V") or ""))


def _blank(pdf: pikepdf.Pdf) -> Stream:
    return pdf.make_stream(b"", Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=Dictionary())
