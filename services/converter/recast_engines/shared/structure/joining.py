"""Several md or txt files, which these writers wrote, as one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recast_engines.shared.structure import markdown, plain
from recast_engines.shared.structure.blocks import Division, Heading
from recast_engines.task import Target

FENCE = re.compile(r"(?:[> ]|[-*+] |[0-9]+[.)] |\[\^[\w-]+\]: )*(`{3,}(?=[^`]*$)|~{3,})")
HEADING = re.compile(r"#{1,6}(?= )")
# An escaped character and a span of code are matched only to be passed over.
NOTE = re.compile(r"\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|\[\^(?P<label>[\w-]+)\]")


class Section(NamedTuple):
    path: Path
    name: str
    headings: list[str]  # that begin here, each below the one before
    level: int  # of the last of them


def write(sections: list[Section], target: Target) -> None:
    with target.new_file().open("w", encoding="utf-8", errors="replace", newline="") as joined:
        for number, (path, name, titles, level) in enumerate(sections, 1):
            headings = [Heading(at, title) for at, title in enumerate(titles, level - len(titles) + 1)]
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                if target.format == "md":
                    head = "\n" * (number > 1), *markdown.pieces([Division("source", name), *headings])
                    lines = _nested(file, level, number)
                else:
                    head, lines = ("\f" * (number > 1), *plain.pieces(headings)), file
                joined.writelines((*head, "\n"))
                line = "\n"
                for line in lines:
                    joined.write(line)
                joined.write("" if line.endswith("\n") else "\n")


def _nested(lines: Iterator[str], level: int, number: int) -> Iterator[str]:
    """With its headings below the section's, and with labels of notes that no other section has."""
    fence = ""
    for line in lines:
        found = FENCE.match(line)
        if fence:
            closes = found and found[1].startswith(fence) and not line[found.end() :].strip()
            fence = "" if closes else fence
        elif found:
            fence = found[1]
        elif heading := HEADING.match(line):
            line = "#" * min(6, heading.end() + level) + line[heading.end() :]
        if "[^" in line and (not fence or (found and line.startswith("[^"))):
            line = NOTE.sub(lambda note: f"[^{number}-{note['label']}]" if note["label"] else note[0], line)
        yield line
