"""What LibreOffice cannot draw in a document, a workbook or a deck, and leaves out in silence."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recast_engines.families.office import kit, packages
from recast_engines.shared import rtf
from recast_engines.shared.hidden.slides import Element, parse
from recast_engines.shared.ooxml import Package, Relationship
from recast_engines.task import Task

# By the kind of relationship. Where Office saved a picture to stand in for one, that is drawn.
UNDRAWN = {
    "chartEx": "a chart of a newer kind, such as a waterfall",
    "model3d": "a 3D model",
    "video": "a video with no poster",
}
NEEDED = {"image": "a picture", "chart": "a chart", "diagramData": "a diagram"}
UNREADABLE_PICTURES = (".wdp", ".jxr", ".hdp", ".heic", ".heif", ".avif", ".jxl", ".jp2")
HINTS = re.compile("|".join(["/ink", "/control", *(f"/{kind}[\"']" for kind in UNDRAWN | NEEDED)]).encode())
LISTING = re.compile(r"_rels[/\\]([^/\\]+\.xml)\.rels$", re.IGNORECASE)
DRAWS_SMARTART_IN_SHEETS = kit.VERSION >= (25, 2)
ODF_RECORDING = re.compile(rb"(?s)<draw:plugin\b(?:(?!<draw:image\b).)*?</draw:frame>")
UNREADABLE_PICTURE = "a picture that is damaged or in an unusual format"
UNPICTURED_OBJECT = "an embedded object with no picture"
# Data that starts as a PNG, a JPEG or a GIF does, or any data of the other kinds that LibreOffice reads.
RTF_PICTURE = re.compile(
    rb"(?is)[\s}](?:89\s*50\s*4e\s*47|ff\s*d8\s*ff|47\s*49\s*46\s*38)|\\bin[1-9]"
    rb"|\\(?:emfblip|wmetafile|dibitmap|macpict).*?[0-9a-f]{16}"
)
# A frame with nothing in it, a picture with no data, or an object with no picture of it.
ODF_BLANKS = {
    re.compile(rb"<draw:frame\b[^>]*/>|<draw:image>"): UNREADABLE_PICTURE,
    re.compile(rb"<draw:object-ole\b[^>]*/></draw:frame>"): UNPICTURED_OBJECT,
}


def warn(archive: Package, task: Task) -> None:
    found = _in_odf(archive) if task.format.startswith("od") else _in_ooxml(archive, task.format)
    _warn(found, task)


def warn_of_binary(account: Path, task: Task, *, has_links: bool) -> None:
    """A doc, an xls or a ppt, by what LibreOffice made of it. A linked picture looks like a damaged one."""
    with packages.opened(account, task) as archive:
        _warn((each for each in _in_account(archive) if not (has_links and each == UNREADABLE_PICTURE)), task)


def warn_of_rtf(task: Task) -> None:
    text = task.source.read_bytes()
    if any(b"\\result" not in text[start:end] for start, end in rtf.groups(text, b"object")):
        _warn([UNPICTURED_OBJECT], task)
    if not all(RTF_PICTURE.search(text, start, end) for start, end in rtf.groups(text, b"pict")):
        _warn([UNREADABLE_PICTURE], task)


def _in_account(archive: Package) -> Iterator[str]:
    yield from _in_odf(archive)
    for part in map(archive.read, ("content.xml", "styles.xml")):
        yield from (thing for blank, thing in ODF_BLANKS.items() if blank.search(part))


def _warn(found: Iterable[str], task: Task) -> None:
    for thing in found:
        task.warn("content_dropped", f"The file has {thing}, which could not be drawn.")


def _in_odf(archive: Package) -> Iterator[str]:
    if (content := archive.find("content.xml")) and ODF_RECORDING.search(archive.read(content)):
        yield "a recording with no poster"


def _in_ooxml(archive: Package, format: str) -> Iterator[str]:
    for listing in filter(LISTING.search, archive.relationship_parts()):
        if HINTS.search(archive.read(listing)) and (part := archive.find(LISTING.sub(r"\1", listing))):
            listed = archive.relationships(part).items()
            doubts = {id: doubt for id, each in listed if (doubt := _doubt(archive, part, each, format))}
            for element in parse(archive.read(part)).iter("*") if doubts else ():
                for name, id in element.items():
                    if "/relationships}" in name and id in doubts and not _has_stand_in(element):
                        yield doubts[id]


def _doubt(archive: Package, part: str, relationship: Relationship, format: str) -> str | None:
    """What it leads to, if that cannot be drawn."""
    kind, found = relationship.kind, archive.resolve(part, relationship)
    if kind == "customXml" and "ink" in relationship.target:
        return "ink"
    if kind == "control" and format == "docx":
        return "an ActiveX control"
    if kind not in NEEDED or relationship.external:
        return UNDRAWN.get(kind)
    if not (found and archive.getinfo(found).file_size):
        return f"{NEEDED[kind]} whose data is missing"
    if found.lower().endswith(UNREADABLE_PICTURES):
        return "a picture in an unusual format"
    if kind == "diagramData" and not _has_drawing(archive, part, found):
        return "SmartArt with no saved drawing"
    if kind == "diagramData" and format == "xlsx" and not DRAWS_SMARTART_IN_SHEETS:
        return "SmartArt"
    return None


def _has_stand_in(element: Element) -> bool:
    """A poster, or a picture for programs that do not know the element."""
    if element.tag.endswith(("}imgLayer", "}svgBlip")):  # the original of a picture
        return True
    if element.tag.endswith(("}blip", "}imagedata")):
        return element.find(".//{*}svgBlip") is not None
    holders = [*element.iterancestors("{*}pic", "{*}object")]
    for choice in element.iterancestors("{*}Choice"):
        holders += choice.itersiblings("{*}Fallback")
    pictures = (each for holder in holders for each in holder.iter("{*}blip", "{*}imagedata"))
    return any(value and "/relationships}" in name for each in pictures for name, value in each.items())


def _has_drawing(archive: Package, part: str, data: str) -> bool:
    """Without the shapes that Office saved, LibreOffice draws its own guess at a diagram, or nothing."""
    drawings = archive.related(part, "diagramDrawing")
    pointers = parse(archive.read(data)).iter("{*}dataModelExt")
    saved = filter(None, (drawings.get(pointer.get("relId")) for pointer in pointers))
    return any(parse(archive.read(drawing)).find(".//{*}sp") is not None for drawing in saved)
