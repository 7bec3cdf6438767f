"""A document as structure and not as print. Every reader gives it, and md, txt and html are written from it.

blocks       the structure itself
markdown     its Markdown; `markdown_text` has what is within a line
plain        its plain text
html         its web page
joining      several md or txt files as one
grids        what the first two do with a table's merged cells
"""

from collections.abc import Iterable
from importlib import import_module

from recast_engines.shared.structure.blocks import Block
from recast_engines.task import Target

WRITERS = {"md": "markdown", "txt": "plain", "html": "html"}


def write(blocks: Iterable[Block], target: Target) -> None:
    """Blocks, and the rows of a table, are written as they come, so a long document is never held whole."""
    writer = import_module(f"{__name__}.{WRITERS[target.format]}")
    with target.new_file().open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(writer.pieces(blocks))
