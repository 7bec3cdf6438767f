"""Plain text. A blank line ends a paragraph, a form feed ends a page, and nothing in it is markup."""

import re
from collections.abc import Iterator

from recast_engines.shared import decoding, pages
from recast_engines.shared.structure.blocks import Block, Code, Division, Paragraph
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 0.5
BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
# Columns, or lines at different depths, which Markdown keeps only in a block of code.
COLUMNS = re.compile(r"\S(?: {3,}| *\t)[ \t]*+\S")
INDENT = re.compile(r"\n([ \t]*)")


def read(task: Task, target: Target) -> Iterator[Block]:
    task.expect(seconds=task.source.stat().st_size / MEGA * SECONDS_PER_MEGABYTE)
    wanted, count = _pages(task, target)
    for number, page in wanted.items():
        if count > 1:
            yield Division("page", number)
        for lines in BLANK_LINES.split(page.replace("\r\n", "\n").replace("\r", "\n")):
            lines = lines.lstrip("\n").rstrip()
            is_laid_out = len(COLUMNS.findall(lines)) > 1 or len(set(INDENT.findall(lines))) > 1
            yield Code(lines) if is_laid_out and "\n" in lines else Paragraph(lines)


def rewrite(task: Task, target: Target) -> None:
    """The same text in UTF-8."""
    target.new_file().write_text("\f".join(_pages(task, target)[0].values()), encoding="utf-8", newline="")


def _pages(task: Task, target: Target) -> tuple[dict[int, str], int]:
    """The wanted ones by their numbers, and how many there are in all."""
    parts = decoding.read_text(task, target.options.encoding).split("\f")
    return {number: parts[number - 1] for number in pages.select(target.options.pages, len(parts))}, len(
        parts
    )
