"""Plain text: a line for each paragraph, tabs between cells, and form feeds between pages."""

import re
from collections.abc import Iterable, Iterator

from recast_engines.shared.structure import grids
from recast_engines.shared.structure.blocks import (
    NOTE,
    PICTURE,
    Block,
    Cell,
    Code,
    Division,
    Heading,
    Item,
    List,
    Note,
    Paragraph,
    Quote,
    Table,
    Text,
)

BOXES = {None: "", False: "☐ ", True: "☒ "}
BREAKS = re.compile(r"\s*[\t\n\r\f\v\x1c-\x1e\x85\u2028\u2029]\s*")


def pieces(blocks: Iterable[Block]) -> Iterator[str]:
    divided = begun = False
    for block in blocks:
        if isinstance(block, Division):
            yield "\f" * divided
            divided, begun = True, False
            continue
        gap = "\n" * begun
        for line in _lines(block):
            yield f"{gap}{line}\n"
            gap, begun = "", True


def spelt(text: Text) -> str:
    if not isinstance(text, str):
        text = "".join(f"[{s.text}]" if s.style & NOTE else "" if s.style & PICTURE else s.text for s in text)
    return text.replace("\f", "\n")  # or it would pass for the end of a page


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(text) | Heading(_, text) | Code(text):
            if (line := spelt(text).rstrip().lstrip("\n")).strip():
                yield from line.split("\n")
        case List(items):
            for item in items:
                yield from _hanging(_marker(item), item.blocks)
        case Quote(blocks):
            yield from _hanging("    ", blocks)
        case Note(label, blocks):
            yield from _hanging(f"[{label}] ", blocks)
        case Table():
            yield from map("\t".join, grids.rows(block, _cell))


def _marker(item: Item) -> str:
    return f"{item.label} {BOXES[item.checked]}" if item.label else BOXES[item.checked] or "• "


def _hanging(marker: str, blocks: Iterable[Block]) -> Iterator[str]:
    first, *rest = [line for block in blocks for line in _lines(block)] or [""]
    yield (marker + first).rstrip(" ")
    yield from (" " * len(marker) + line for line in rest)


def _cell(cell: str | Cell) -> str:
    text = cell if isinstance(cell, str) else "\n".join(line for each in cell.blocks for line in _lines(each))
    return text if text.isprintable() else BREAKS.sub(" ", text.strip())
