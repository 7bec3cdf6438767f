"""Entries on which PDF/A sets no condition, or one that the repairs have met, and that the validator lacks.

They are dropped only from the copy that is checked.
"""

import re
from contextlib import suppress

from pikepdf import Array, Dictionary, Name, Object, PdfError, Stream, String

from recast_engines.shared.pdf_objects import Node, at, has_keys, keep_only, members, remove, values

# Of a catalog, a page and a stream, only these have conditions or lead to something that has.
RULED_IN_CATALOG = """Type Pages Metadata OutputIntents Version StructTreeRoot Outlines AA Requirements
    NeedsRendering Names Perms AF"""
RULED_IN_PAGE = """Type Parent Contents Resources MediaBox CropBox BleedBox TrimBox ArtBox Annots Group
    Metadata AA PresSteps AF OutputIntents"""
RULED_IN_STREAM = "Length Filter DecodeParms F FFilter FDecodeParms Subtype Metadata AF OPI "
RULED_BY_SUBTYPE = {
    "/Image": "Width Height ColorSpace BitsPerComponent ImageMask Mask SMask Interpolate Intent Alternates",
    "/Form": "BBox Resources Group Ref PS Subtype2",
    "/XML": "Type",
}
RULED_IN_OTHERS = "N Alternate CMapName CIDSystemInfo WMode UseCMap"  # profiles and CMaps
PRIVATE = re.compile(r"/\w+[.:_]")  # a maker's own, such as /PTEX.FileName
AS_STAMPS = (Name.Widget, Name.FreeText, Name.Watermark, Name.Redact, Name.PrinterMark)


SLANT = re.compile(rb"(/FontMatrix\s*\[\s*0?\.001\s+0\s+)(-?[.\d]+)")


def drop(node: Node) -> None:
    _write_in_place(node)
    kind, subtype = node.get("/Type"), node.get("/Subtype")
    _of_resources(node.get("/Resources"))
    if isinstance(kind, Name):  # the keys of a list of resources are its own
        remove(node, *filter(PRIVATE.match, node.keys()))
    if isinstance(node, Stream):
        keep_only(node, RULED_IN_STREAM + RULED_BY_SUBTYPE.get(str(subtype), RULED_IN_OTHERS))
    elif kind == Name.Catalog:
        keep_only(node, RULED_IN_CATALOG)
        remove(node.get("/Names"), "/Dests", "/AP", "/Pages", "/IDS", "/URLS")
    elif kind == Name.Page:
        keep_only(node, RULED_IN_PAGE)
        for annotation in filter(has_keys, members(node.get("/Annots"))):
            _of_annotation(annotation)
    elif subtype == Name.Type3:
        remove(node, "/CIDToGIDMap", "/FontDescriptor")
    elif subtype in (Name.CIDFontType0, Name.CIDFontType2):
        remove(node, "/W2", "/DW2", "/WMode")
    elif subtype == Name.Type0 and node.get("/Encoding") == Name("/Identity-V"):
        node.Encoding = Name("/Identity-H")
    elif isinstance(program := node.get("/FontFile"), Stream):
        _set_upright(program)
    elif "/Title" in node and "/Parent" in node:
        remove(node, "/SE", "/Type")
    elif node.get("/S") == Name.GoToR and isinstance(node.get("/F"), Dictionary):
        del node["/F"]


def _write_in_place(node: Node) -> None:
    """The validator expects most names, strings and arrays there, and not as objects of their own."""
    for key, value in list(node.items()):
        if isinstance(value, Array) and value.is_indirect:
            node[key] = Array(list(value))
        elif isinstance(value, Name | String) and value.is_indirect:
            node[key] = Object.parse(value.unparse(resolved=True))


def _set_upright(program: Stream) -> None:
    """TeX slants a font with its matrix, which changes no width."""
    with suppress(PdfError):
        content = program.read_bytes()
        upright = SLANT.sub(lambda found: found[1] + b"0".ljust(len(found[2])), content, count=1)
        if upright != content:
            program.write(upright)


def _of_annotation(annotation: Node) -> None:
    if annotation.get("/Subtype") in AS_STAMPS:
        annotation.Subtype = Name.Stamp
    keep_only(annotation, "Subtype Rect F AP A AA PA")


def _of_resources(resources: Node) -> None:
    remove(resources, "/Pattern", "/Shading", "/ProcSet", "/Type")
    for state in values(at(resources, "/ExtGState")):
        remove(state, "/BG", "/BG2", "/UCR", "/UCR2", "/Name")
        remove(at(state, "/SMask"), "/TR")
