"""A document as structure and not as print. Every reader gives it, and md, txt and html are written from it.

blocks       the structure itself
markdown     its Markdown; `markdown_text` has what is within a line
plain        its plain text
html         its web page
joining      several md or txt files as one
grids        what the first two do with a table's merged cells
"""

from collections.abc import Iterable

from recast_engines.shared.structure import html, markdown, plain
from recast_engines.shared.structure.blocks import Block
from recast_engines.task import Target

WRITERS = {"md": markdown.pieces, "txt": plain.pieces, "html": html.pieces}


def write(blocks: Iterable[Block], target: Target) -> None:
    """Blocks, and the rows of a table, are written as they come, so a long document is never held whole."""
    with target.new_file().open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(WRITERS[target.format](blocks))
