"""Links that would put outside content on a page. A hyperlink or a template does not.

LibreOffice follows some whatever its settings say, such as a linked background, so they are cut first.
"""

import html
import re
from pathlib import Path

import olefile

from recast_engines.families.office import packages
from recast_engines.shared.ooxml import Package, parse_relationships, write_relationships
from recast_engines.task import Task

NOWHERE = "about:blank"

OOXML_KINDS = ("image", "oleObject", "subDocument", "frame", "aFChunk")
ODF_PARTS = ("content.xml", "styles.xml")
ODF_LINK = re.compile(
    rb"(<(?:[\w.-]+:)?(?:(?:fill-|background-|list-level-style-)?image|object(?:-ole)?|floating-frame"
    rb"""|section-source|font-face-uri)\s[^<]*?:href\s*=\s*)("[^"]*"|'[^']*')"""
)
OUTSIDE = re.compile(r"\s*(/|[\w+.-]+:|(.*/)?\.\./)")
EMPTY_PICTURE = b"<draw:image/>"  # all that the doc reader keeps of a linked picture
# A drawing's properties ([MS-ODRAW]): a picture's file name, and then the flags "linked" and "not saved".
DRAWING_LINK = re.compile(rb"\x05\xc1..\0\0\x06\x01[\x0c-\x0e]\0\0\0", re.DOTALL)
DRAWING_STREAMS = ("Workbook", "PowerPoint Document")

RTF_LINK = re.compile(rb"INCLUDE(PICTURE|TEXT)\b")
# The RTF reader opens the file that this field names. It looks for the first word of the instruction, in
# capitals; in small letters the field is ordinary and keeps its saved picture.
RTF_PICTURE_FIELD = re.compile(rb"(\\fldinst-?\d*+(?:[^\\A-Za-z0-9]|\\\S*+)*+)INCLUDEPICTURE")


def cut(archive: Package, task: Task) -> dict[str, bytes]:
    """The parts that have links, without them."""
    # A chart's link is to its data, of which it keeps a copy.
    listings = (name for name in archive.relationship_parts() if "/charts/" not in name)
    changed = {name: _cut_ooxml(archive.read(name)) for name in listings}
    if task.format.startswith("od"):
        parts = (name for name in archive.NameToInfo if name.endswith(ODF_PARTS))
        changed |= {name: _cut_odf(archive.read(name)) for name in parts}
    if any(changed.values()):
        _warn(task)
    return {name: part for name, part in changed.items() if part}


def warn_of_any(odf: Path, task: Task) -> bool:
    """For the binary formats, most of whose links show in LibreOffice's account of the file."""
    with packages.opened(odf, task) as archive:
        found = _has_linked_drawing(task.source) or any(
            _cut_odf(content) or (task.format == "doc" and EMPTY_PICTURE in content)
            for content in map(archive.read, ODF_PARTS)
        )
    if found:
        _warn(task)
    return found


def _has_linked_drawing(source: Path) -> bool:
    """From an xls or a ppt, LibreOffice 26.8 drops a linked picture without a trace."""
    if not olefile.isOleFile(str(source)):
        return False
    with olefile.OleFileIO(str(source)) as file:
        streams = map(file.openstream, filter(file.exists, DRAWING_STREAMS))
        return any(DRAWING_LINK.search(stream.read()) for stream in streams)


def _cut_ooxml(part: bytes) -> bytes:
    """The changed part, or nothing."""
    if b"TargetMode" not in part.replace(b"\0", b""):
        return b""
    before = parse_relationships(part)
    links = {each for each in before if each.external and each.kind in OOXML_KINDS}
    after = (each._replace(target=NOWHERE) if each in links else each for each in before)
    return write_relationships(after) if links else b""


def _cut_odf(part: bytes) -> bytes:
    """The changed part, or nothing."""
    outside = []

    def redirect(link: re.Match[bytes]) -> bytes:
        if not OUTSIDE.match(html.unescape(link[2][1:-1].decode(errors="replace"))):
            return link[0]
        outside.append(link)
        return link[1] + f'"{NOWHERE}"'.encode()

    changed = ODF_LINK.sub(redirect, part) if b":href" in part else part
    return changed if outside else b""


def write_rtf(path: Path, task: Task) -> None:
    """Write a copy of the source with its links cut, if it has any."""
    text = task.source.read_bytes()
    if not RTF_LINK.search(text):
        return
    path.write_bytes(RTF_PICTURE_FIELD.sub(rb"\1includepicture", text))
    # Word saves a copy of a linked picture beside the field, unless told not to.
    if b"\\pict" not in text:
        _warn(task)


def _warn(task: Task) -> None:
    task.warn("link_blocked", "The document links to content outside it, which was not loaded.")
