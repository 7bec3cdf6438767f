"""Markdown, in GitHub's flavour."""

import re
from collections.abc import Iterable, Iterator

from recast_engines.shared.structure import grids
from recast_engines.shared.structure import markdown_text as inline
from recast_engines.shared.structure.blocks import (
    BOLD,
    CODE,
    FORMULA,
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
    Rule,
    Span,
    Table,
)
from recast_engines.shared.structure.plain import BOXES

TASKS = {None: "", False: "[ ] ", True: "[x] "}
NUMBER = re.compile(r"([0-9]{1,9})([.)])")
CLOSING_HASHES = re.compile(r"(?<!\S)(?=#+$)")
BETWEEN_LISTS = "<!-- -->"  # a blank line alone would make one list of two


def pieces(blocks: Iterable[Block]) -> Iterator[str]:
    return (f"{line}\n" for line in _apart(blocks))


def _apart(blocks: Iterable[Block], *, tight: bool = False) -> Iterator[str]:
    """The lines of these blocks, with a blank one between two blocks."""
    before: Block | None = None
    for block in blocks:
        for line in _lines(block):
            if before is not None and before is not block:
                yield from _gap(before, block, line, tight)
            before = block
            yield line


def _gap(before: Block, block: Block, first_line: str, tight: bool) -> tuple[str, ...]:
    if isinstance(block, List):
        if isinstance(before, List) and _numbered(before) == _numbered(block):
            return "", BETWEEN_LISTS, ""
        if tight and isinstance(before, Paragraph) and first_line.startswith(("- ", "1. ")):
            return ()
    return ("",)


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(text):
            yield from inline.lines(text)
        case Heading(level, text):
            if line := inline.one_line(text, " ", without=BOLD):
                yield "#" * min(level, 6) + " " + (CLOSING_HASHES.sub(r"\\", line) if "#" in line else line)
        case List(items):
            numbered = _numbered(block)
            for item in items:
                yield from _item(item, numbered)
        case Table():
            for number, row in enumerate(grids.rows(block, _cell)):
                yield f"| {' | '.join(row)} |"
                if number == 0:
                    yield "|" + " --- |" * len(row)
        case Quote(blocks):
            yield from (f"> {line}" if line else ">" for line in _apart(blocks))
        case Code(text, language):
            fence = inline.backticks(text, least=3)
            yield fence + re.sub(r"[^\w+#.-]", "", language)
            yield from text.strip("\r\n").splitlines()
            yield fence
        case Note(label, blocks):
            yield from _hanging(f"{inline.note(label)}: ", list(_apart(blocks)), indent=4)
        case Division(kind, name):
            yield f"<!-- {kind} {' '.join(str(name).split()).replace('>', '&gt;')} -->"
        case Rule():
            yield "***"


def _numbered(block: List) -> bool:
    """Markdown counts by itself, so only numbers that go up by one can be left to it."""
    labels = [NUMBER.fullmatch(item.label) for item in block.items]
    return len({label and (int(label[1]) - at, label[2]) for at, label in enumerate(labels)}) == 1 and all(
        labels
    )


def _item(item: Item, numbered: bool) -> Iterator[str]:
    marker, blocks = f"{item.label} " if numbered else "- ", list(item.blocks)
    label = "" if numbered else item.label
    if label or item.checked is not None:
        text = blocks.pop(0).text if blocks and isinstance(blocks[0], Paragraph) else ""  # type: ignore[union-attr]
        blocks.insert(0, Paragraph([Span(f"{label} "), *inline.spans(text)]))
    lines = list(_apart(blocks, tight=True)) or [""]
    return _hanging(marker + TASKS[item.checked], lines, indent=len(marker))


def _hanging(marker: str, lines: list[str], indent: int) -> Iterator[str]:
    yield (marker + "".join(lines[:1])).rstrip(" ")
    yield from (" " * indent + line if line else "" for line in lines[1:])


def _cell(cell: str | Cell) -> str:
    if isinstance(cell, str) and (cell.isalnum() or inline.is_plain(cell)):
        return cell
    text = inline.one_line(cell, "<br>") if isinstance(cell, str) else "<br>".join(_flat(cell.blocks))
    return text.replace("|", r"\|")


def _flat(blocks: Iterable[Block]) -> Iterator[str]:
    """A cell can hold only lines of text."""
    for block in blocks:
        match block:
            case Paragraph(text) | Heading(_, text):
                yield from filter(None, [inline.one_line(text, "<br>")])
            case Code(text, language):
                yield inline.one_line([Span(text, FORMULA if language == "math" else CODE)], "<br>")
            case List(items):
                for item in items:
                    marker = inline.one_line(f"{item.label} {BOXES[item.checked]}", " ") or "•"
                    yield f"{marker} {'<br>'.join(_flat(item.blocks))}"
            case Quote(inner) | Note(_, inner):
                yield from _flat(inner)
            case Table():
                yield from map("; ".join, grids.rows(block, _inner_cell))


def _inner_cell(cell: str | Cell) -> str:
    return " ".join(_flat([Paragraph(cell)] if isinstance(cell, str) else cell.blocks))
