"""Word has only paragraphs, one after another. Here they become lists, quotations and blocks of code."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from recast_engines.families.text.docx.numbering import Mark
from recast_engines.shared.structure.blocks import Block, Code, Item, List, Quote

SAME_INDENT = 100  # twips
MOST_ITEMS = 5_000  # that are held, after which a list ends at its next outermost item


class Line(NamedTuple):
    """A block, and what its paragraph says of its place."""

    block: Block
    mark: Mark | None = None
    indent: int = 0
    quote: bool = False


class _Open(NamedTuple):
    """The latest item at one depth."""

    mark: Mark
    siblings: list[Item]
    blocks: list[Block]


def grouped(lines: Iterable[Line]) -> Iterator[Block]:
    for quote, group in groupby(_with_code_joined(lines), lambda line: line.quote):
        if quote:
            yield Quote(list(_with_lists(group)))
        else:
            yield from _with_lists(group)


def _with_code_joined(lines: Iterable[Line]) -> Iterator[Line]:
    for code, group in groupby(lines, lambda line: type(line.block) is Code and not line.block.language):
        if code:
            joined = list(group)
            text = "\n".join(line.block.text for line in joined if isinstance(line.block, Code))
            yield from [joined[0]._replace(block=Code(text))] if text.strip() else []
        else:
            yield from group


def _with_lists(lines: Iterable[Line]) -> Iterator[Block]:
    held: list[Block] = []
    opened: list[_Open] = []
    count = 0
    for block, mark, indent, _ in lines:
        if mark is None:
            # A paragraph that is indented as far as an item's text goes on with that item.
            while opened and not 0 < opened[-1].mark.indent <= indent + SAME_INDENT:
                opened.pop()
            if opened and indent > 0:
                opened[-1].blocks.append(block)
                continue
            yield from held
            yield block
            held, opened, count = [], [], 0
            continue
        before = None
        while opened and not _is_deeper(mark, opened[-1].mark):
            before = opened.pop()
        if (count := count + 1) > MOST_ITEMS and not opened:
            yield from held
            held, before, count = [], None, 0
        if before and _goes_on(mark, before):
            siblings = before.siblings
        else:
            (opened[-1].blocks if opened else held).append(List(siblings := []))
        opened.append(_Open(mark, siblings, [block]))
        siblings.append(Item(opened[-1].blocks, mark.label, mark.checked))
    yield from held


def _is_deeper(mark: Mark, other: Mark) -> bool:
    if mark.series == other.series or abs(mark.indent - other.indent) <= SAME_INDENT:
        if mark.series != other.series or mark.level != other.level:
            return mark.level > other.level
        return not mark.label and mark.indent > other.indent + SAME_INDENT
    return mark.indent > other.indent


def _goes_on(mark: Mark, before: _Open) -> bool:
    if not (mark.label and before.mark.label):
        return mark.label == before.mark.label
    return mark[1:3] == before.mark[1:3] and mark.label != before.siblings[0].label
