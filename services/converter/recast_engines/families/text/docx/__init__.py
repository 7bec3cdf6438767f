"""A Word document as structure."""

from collections.abc import Iterator

from recast_engines.shared import ooxml, wordml
from recast_engines.shared.hidden import docx as hidden
from recast_engines.shared.structure.blocks import Block, Cell, Paragraph, Table
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W
from recast_engines.task import Target, Task


def read(task: Task, target: Target) -> Iterator[Block]:
    with ooxml.opened(task.source, task) as archive:
        document = wordml.Document(archive, {})
        hidden.apply(document, [target], task)
        for part in document.main, *document.parts("header", "footer"):
            yield from _blocks(document.tree(part))
        for kind in "footnote", "endnote":
            cited = {mark.get(f"{W}id") for mark in document.tree(document.main).iter(f"{W}{kind}Reference")}
            for note in (note for part in document.parts(f"{kind}s") for note in document.tree(part)):
                yield from _blocks(note) if note.get(f"{W}id") in cited else ()


def _blocks(parent: Node) -> Iterator[Block]:
    for node in parent:
        if node.tag == f"{W}p":
            yield Paragraph("".join(node.itertext(f"{W}t", with_tail=False)))
        elif node.tag == f"{W}tbl":
            rows = node.iterfind(f"{W}tr")
            yield Table([Cell(list(_blocks(cell))) for cell in row.iterfind(f"{W}tc")] for row in rows)
        else:
            yield from _blocks(node)
