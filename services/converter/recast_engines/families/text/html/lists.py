"""The labels and the nesting of a list's items."""

import re
from collections.abc import Iterator

from recast_engines.families.text.html import looks
from recast_engines.shared import numerals
from recast_engines.shared.hidden.html import Element
from recast_engines.shared.structure import plain
from recast_engines.shared.structure.blocks import Block, Item, List, Paragraph

NUMBERINGS = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    **{"1": "decimal", "decimal": "decimal", "decimal-leading-zero": "decimalZero"},
    **dict.fromkeys(("none", "disc", "circle", "square"), "bullet"),
}
CHECKED = {box.strip(): state for state, box in plain.BOXES.items() if box}


def labels(element: Element) -> Iterator[str]:
    """One for each `li` of a list. A bullet's is empty."""
    items = element.findall("li")
    step = 1 if element.get("reversed") is None else -1
    number = _integer(element.get("start"), 1 if step > 0 else len(items))
    numbering = _numbering(element, "decimal" if element.tag == "ol" else "bullet")
    for each in items:
        number = _integer(each.get("value"), number)
        label = numerals.spell(number, _numbering(each, numbering))
        yield label and f"{label}."
        number += step


def item(blocks: list[Block], label: str) -> Item:
    """One that opens with a checkbox is a task."""
    if isinstance(first := blocks[0], Paragraph) and not isinstance(first.text, str):
        box, *rest = first.text
        if box.text.strip() in CHECKED:
            return Item([Paragraph(rest), *blocks[1:]], label, CHECKED[box.text.strip()])
    return Item(blocks, label)


class WordLists:
    """Word writes each item as a paragraph with a label and a level."""

    def __init__(self) -> None:
        self._open: list[list[Item]] = []  # one for each level

    def add(self, blocks: list[Block], contents: list[Block], label: str, level: int) -> None:
        """To the list that `blocks` end with, or else to a new one."""
        lists = self._open
        if not (lists and blocks and isinstance(last := blocks[-1], List) and last.items is lists[0]):
            lists[:] = [[]]
            blocks.append(List(lists[0]))
        del lists[level:]
        if level > len(lists) and lists[-1]:
            holder = lists[-1][-1]
            lists.append([])
            lists[-2][-1] = holder._replace(blocks=[*holder.blocks, List(lists[-1])])
        lists[-1].append(Item(contents, label if len(label) > 1 or label.isdigit() else ""))


def _integer(value: str | None, default: int) -> int:
    return int(found[0]) if value and (found := re.match(r"\s*[-+]?[0-9]{1,9}", value)) else default


def _numbering(element: Element, inherited: str) -> str:
    names = (*looks.declared_on(element).marker.split(), element.get("type", ""))
    return next((NUMBERINGS[name] for name in names if name in NUMBERINGS), inherited)
