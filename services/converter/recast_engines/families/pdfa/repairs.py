"""Entries that PDF/A forbids or asks for, beyond those that pikepdf repairs. No page looks different."""

from decimal import Decimal

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from recast_engines.families.pdfa import truetype, walking
from recast_engines.shared.pdf_objects import (
    Identity,
    Node,
    at,
    first_visit,
    has_keys,
    identity,
    keep_only,
    members,
    remove,
    values,
)

LONGEST_NAME = 127  # bytes
SHORTEST_SIDE = 3
PRINTERS_BOXES = ("/ArtBox", "/BleedBox", "/TrimBox")
OLD_FILTERS = (Name.LZWDecode, Name.Crypt)


def apply(pdf: pikepdf.Pdf) -> None:
    keep_only(pdf.trailer, "Root Info ID Size Encrypt")
    remove(pdf.Root, "/Version", "/Extensions", "/Requirements", "/NeedsRendering", "/OutputIntents")
    for page in pdf.pages:
        remove(page.obj, "/Thumb", "/PresSteps", "/OutputIntents")
        remove(page.obj, *(box for box in PRINTERS_BOXES if _is_empty(page.obj.get(box))))
        for box in "/MediaBox", "/CropBox", *PRINTERS_BOXES:
            _widen(page.obj, box)
        _lend_resources(page.obj, Dictionary())
    found = walking.dictionaries(pdf)
    for node in found:
        if identity(node) != pdf.Root.objgen and isinstance(node.get("/Metadata"), Stream):
            del node["/Metadata"]  # of a picture or a font, and seldom in the schemas that are allowed
        if isinstance(node, Stream):
            remove(node, "/OPI", "/Alternates")
            if any(each in OLD_FILTERS for each in members(node.get("/Filter"))):
                node.write(node.read_bytes())
        elif isinstance(node.get("/FontName"), Name):
            remove(node, "/CharSet", "/CIDSet")  # they are optional, and often wrong
            if isinstance(program := node.get("/FontFile2"), Stream):
                truetype.set_widths(program, {})  # many subsets cut the table short
        elif node.get("/Subtype") == Name.CIDFontType2 and "/CIDToGIDMap" not in node:
            node.CIDToGIDMap = Name.Identity
        for state in values(at(node, "/Resources", "/ExtGState")):
            _drop_printer_settings(state)
        for name, font in _items(at(node, "/Resources", "/Font")):
            if has_keys(font) and not font.is_indirect:  # so that it can be told from others
                node.Resources.Font[name] = pdf.make_indirect(font)
    _name_bookmarks(at(pdf.Root, "/Outlines"))
    _shorten_destination_names(pdf, found)
    settle_layers(at(pdf.Root, "/OCProperties"))


def _is_empty(box: Node) -> bool:
    corners = members(box)
    return len(corners) == 4 and (corners[0] == corners[2] or corners[1] == corners[3])


def _widen(page: Node, box: str) -> None:
    """A picture of a pixel or two gains a blank edge."""
    if len(corners := members(page.get(box))) == 4 and all(isinstance(n, int | Decimal) for n in corners):
        (left, right), (bottom, top) = sorted(corners[::2]), sorted(corners[1::2])
        if 0 < min(right - left, top - bottom) < SHORTEST_SIDE:
            page[box] = [left, bottom, max(right, left + SHORTEST_SIDE), max(top, bottom + SHORTEST_SIDE)]


def _name_bookmarks(outline: Node) -> None:
    waiting, seen = [at(outline, "/First")], set[Identity]()
    while waiting:
        if has_keys(bookmark := waiting.pop()) and first_visit(bookmark, seen):
            if not isinstance(bookmark.get("/Title"), pikepdf.String):
                bookmark.Title = ""
            waiting += bookmark.get("/First"), bookmark.get("/Next")


def _items(node: Node) -> list[tuple[str, Node]]:
    return list(node.items()) if isinstance(node, Dictionary) else []


def _lend_resources(node: Node, lent: Node) -> None:
    """A form may use the resources of its page, but PDF/A wants it to list them."""
    if not has_keys(node.get("/Resources")):
        node.Resources = lent
    for _, form in _items(at(node, "/Resources", "/XObject")):
        if walking.is_drawing(form) and "/Resources" not in form:
            _lend_resources(form, node.Resources)


def _drop_printer_settings(state: Node) -> None:
    remove(state, "/HT", "/HTP", "/HTO", "/OPM")
    for key in "/TR", "/TR2":
        if isinstance(at(state, key), Name):  # a function is left to `colours`
            del state[key]


def _shorten_destination_names(pdf: pikepdf.Pdf, found: list[Node]) -> None:
    """A link to a name that is too long, such as that of a heading in Russian, gets the place itself."""
    named = at(pdf.Root, "/Dests")
    long = {name: place for name, place in _items(named) if len(name.encode(errors="replace")) > LONGEST_NAME}
    for node in found if long else ():
        if isinstance(name := node.get("/Dest"), Name) and str(name) in long:
            node.Dest = at(long[str(name)], "/D") or long[str(name)]
    remove(named, *long)


def settle_layers(properties: Node) -> None:
    """Each setting needs a name of its own and must list every layer. None may switch by itself."""
    layers = [each for each in members(at(properties, "/OCGs")) if identity(each)]
    settings = filter(has_keys, [at(properties, "/D"), *members(at(properties, "/Configs"))])
    names = set()
    for number, setting in enumerate(settings, 1):
        if not (name := str(setting.get("/Name", ""))) or name in names:
            setting.Name = name = f"{name or 'Layers'} {number}"
        names.add(name)
        for rule in members(setting.get("/AS")):
            for layer in members(at(rule, "/OCGs")) if at(rule, "/Event") == Name.View else ():
                if (state := at(layer, "/Usage", "/View", "/ViewState")) in (Name.ON, Name.OFF):
                    for key in Name.ON, Name.OFF:
                        others = [n for n in members(setting.get(key)) if identity(n) != identity(layer)]
                        setting[key] = Array([*others, layer] if key == state else others)
        remove(setting, "/AS")
        if isinstance(order := setting.get("/Order"), Array):
            listed = _listed(order, depth=20)
            order.extend(layer for layer in layers if identity(layer) not in listed)


def _listed(order: Node, depth: int) -> set[object]:
    if not isinstance(order, Array):
        return {identity(order)}
    return {each for item in members(order) if depth for each in _listed(item, depth - 1)}
