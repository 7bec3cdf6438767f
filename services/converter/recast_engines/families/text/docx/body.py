"""The body of a docx in pieces, so that a long one is never held whole."""

import copy
from collections.abc import Iterator

from lxml import etree

from recast_engines.shared import ooxml, trees, wordml
from recast_engines.shared.hidden.docx import Hiding
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import NAMESPACE, STRICT, W
from recast_engines.task import Task

PIECE_BYTES = 1 << 18
WHOLE = "whole"  # an attribute that is the same in every piece of one table
BODY, TABLE = f"{W}body", f"{W}tbl"
TABLE_SETTINGS = (f"{W}tblPr", f"{W}tblGrid")
LOST_MARKS = (f"{W}del", f"{W}moveFrom", f"{W}vanish")


def nodes(document: wordml.Document, hiding: Hiding, task: Task) -> Iterator[Node]:
    """Its paragraphs, tables and the like. A long table comes as several."""
    with ooxml.as_damage(task):  # a long table's rows are read while they are written
        for piece, xml in pieces(document):
            if piece.getroottree().docinfo.doctype:
                raise ValueError("Word allows no entities, and the parser expands none")
            document.hold(document.main, piece, xml)
            hiding.treat(document.main)
            yield from piece


def pieces(document: wordml.Document) -> Iterator[tuple[Node, bytes]]:
    """Each is a `body`, and comes with bytes that include its own."""
    with document.archive.open(document.main) as file:
        if document.archive.getinfo(document.main).file_size <= PIECE_BYTES or b"\0" in file.read(4):
            root = document.tree(document.main)
            if (body := next(root.iter(BODY), None)) is None:
                raise ValueError("the document has no body")
            yield body, document.read(document.main)
            return
        file.seek(0)
        parser = etree.XMLPullParser(("start",), tag=BODY, **trees.SETTINGS)
        body, unread, count = None, bytearray(), 0
        while chunk := file.read(PIECE_BYTES):
            parser.feed(chunk.replace(STRICT, NAMESPACE.encode()))
            unread += chunk
            for _, started in parser.read_events():
                body = started if body is None else body
            if body is not None and len(piece := _finished(body, str(count := count + 1))):
                yield piece, bytes(unread)
                unread = bytearray(chunk)
        parser.close()
    if body is None:
        raise ValueError("the document has no body")
    yield body, bytes(unread)


def _finished(body: Node, name: str) -> Node:
    """Take out what the parser is done with, which is all but the last child, or a long table's last row."""
    piece = body.makeelement(BODY, nsmap=body.nsmap)
    *done, last = list(body) or [piece]
    if done:
        piece.extend(done if last.tag == TABLE or not _may_join_next(done[-1]) else [])
    elif last.tag == TABLE and (rows := [row for row in last[:-1] if row.tag not in TABLE_SETTINGS]):
        last.set(WHOLE, last.get(WHOLE, name))
        table = trees.add(piece, TABLE, dict(last.attrib))
        table.extend([*map(copy.deepcopy, last.iterchildren(*TABLE_SETTINGS)), *rows])
    return piece


def _may_join_next(node: Node) -> bool:
    return any(mark.tag in LOST_MARKS for mark in node.iterfind(f"{W}pPr/{W}rPr/*"))
