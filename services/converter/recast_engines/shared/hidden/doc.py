"""What a doc hides. Its text is left to `odt`, which finds it once LibreOffice has made an odt."""

import re
import struct

from recast_engines.shared import word97
from recast_engines.shared.hidden import documents
from recast_engines.task import Target, Task

# The properties that switch on deletion, insertion and hiding, and those that record a change of format.
MARKED = re.compile(rb"[\x00\x01\x3c]\x08[\x01\x81]|[\x57\x89]\xca\x07\x01")
# By [MS-ODRAW]: the record with a shape's id, and the kinds of record that may follow it.
SHAPE = re.compile(rb"\x0a\xf0\x08\x00\x00\x00(....)(.).{3}", re.DOTALL)
PROPERTY_LISTS = (b"\x0b\xf0", b"\x21\xf1", b"\x22\xf1")
SWITCHES, HIDDEN = 0x03BF, 0x00020002
IS_GROUP, IS_MEMBER = 1, 2
# How far before a shape's record the kind of its container is. A group has one more, and its own bounds.
CONTAINER_BEFORE, GROUP_BEFORE = 8, 40
CONTAINERS, UNKNOWN_RECORD = (b"\x03\xf0", b"\x04\xf0"), b"\xff\xf0"
ANCHOR_BYTES = 26


def may_hide(document: word97.Document) -> bool:
    if document.old or document.lengths["comments"]:
        return True
    return any(map(MARKED.search, (bytes(document.structure(word97.STYLES)), *document.character_pages())))


def apply_to_shapes(document: word97.Document, targets: list[Target], task: Task) -> None:
    """A shape is left out by taking its id from its anchor. A group's member has none, and is disguised."""
    drawings = b"" if document.old else bytes(document.structure(word97.DRAWINGS))
    hidden = {
        shape[1]: shape for shape in SHAPE.finditer(drawings) if _hiding_switches(drawings, shape.end())
    }
    if hidden and not documents.shapes_must_go(targets, task):
        for at in filter(None, (_hiding_switches(drawings, shape.end()) for shape in hidden.values())):
            document.structure(word97.DRAWINGS)[at] &= ~(HIDDEN & 0xFF)
    elif hidden:
        for index in word97.ANCHORS:
            for _, anchor in word97.plex(document.structure(index), ANCHOR_BYTES):
                if bytes(anchor[:4]) in hidden:
                    anchor[:4] = bytes(4)
        for shape in hidden.values():
            at = shape.start() - (GROUP_BEFORE if shape[2][0] & IS_GROUP else CONTAINER_BEFORE)
            if shape[2][0] & IS_MEMBER and drawings[at : at + 2] in CONTAINERS:
                document.structure(word97.DRAWINGS)[at : at + 2] = UNKNOWN_RECORD


def _hiding_switches(drawings: bytes, at: int) -> int | None:
    """Where they are among the lists of properties that begin here, if the shape is hidden."""
    while (header := drawings[at : at + 8])[2:4] in PROPERTY_LISTS:
        count, size = struct.unpack("<H2xI", header)
        properties = struct.iter_unpack("<HI", drawings[at + 8 : at + 8 + 6 * (count >> 4)])
        for index, (name, bits) in enumerate(properties):
            if name == SWITCHES and bits & HIDDEN == HIDDEN:
                return at + 10 + 6 * index
        at += 8 + size
    return None
