"""The text of a shape or of a table's cell, with its bullets and numbers."""

from collections.abc import Callable, Container, Iterator

from recast_engines.families.text import equations
from recast_engines.families.text.pptx.templates import BULLETS, Levels
from recast_engines.shared import drawingml, symbol_fonts
from recast_engines.shared.drawingml import Element
from recast_engines.shared.hidden.pptx import YES
from recast_engines.shared.structure.blocks import (
    BOLD,
    FORMULA,
    ITALIC,
    LOWERED,
    RAISED,
    STRUCK,
    Block,
    Code,
    Item,
    List,
    Paragraph,
    Span,
)

MARKS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "- {} -"}
ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl",
         10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}  # fmt: skip
HIGHEST_NUMBER = 32_767


class Paragraphs:
    def __init__(self, address: Callable[[Element], str], left_out: Container[Element]) -> None:
        """`address` gives the link that a run's or a shape's properties have. `left_out` has runs."""
        self._address, self._left_out = address, left_out

    def blocks(self, body: Element, levels: Levels, link: str = "") -> list[Block]:
        blocks: list[Block] = []
        open_items: list[tuple[int, list[Block]]] = []  # with their levels
        counts: dict[int, tuple[tuple[str, int], int]] = {}  # by level: how it counts, and its last number
        for paragraph in body.iterchildren("{*}p"):
            if not (spans := self.spans(paragraph, link)):
                continue
            look = next(paragraph.iterchildren("{*}pPr"), None)
            level = 0 if look is None else min(int(look.get("lvl", 0)), 8)
            bullet = levels.bullets.get(level)
            bullet = bullet if look is None else next(look.iterchildren(*BULLETS), bullet)
            kind = "buNone" if bullet is None else drawingml.name(bullet)
            before = counts.get(level)
            counts = {above: count for above, count in counts.items() if above < level}
            open_items = [each for each in open_items if each[0] < level]
            within = open_items[-1][1] if open_items else blocks
            if kind == "buNone":
                alone = len(spans) == 1 and spans[0].style == FORMULA
                within.append(Code(spans[0].text, "math") if alone else _paragraph(spans))
                continue
            label = ""
            if bullet is not None and kind == "buAutoNum":
                scheme = (
                    bullet.get("type", "arabicPeriod"),
                    min(int(bullet.get("startAt", 1)), HIGHEST_NUMBER),
                )
                counts[level] = scheme, before[1] + 1 if before and before[0] == scheme else scheme[1]
                label = _label(scheme[0], counts[level][1])
            open_items.append((level, [_paragraph(spans)]))
            _add(Item(open_items[-1][1], label), within)
        return blocks

    def spans(self, paragraph: Element, link: str = "") -> list[Span]:
        """There are none if it has only spaces."""
        spans = list(self._spans(paragraph, link))
        return spans if any(span.text.strip() for span in spans) else []

    def _spans(self, parent: Element, link: str) -> Iterator[Span]:
        for child in parent:
            match drawingml.name(child):
                case _ if child in self._left_out:
                    pass
                case "r" | "fld":
                    yield self._run(child, link)
                case "br":
                    yield Span("\n")
                case "oMath" | "oMathPara":
                    yield Span(equations.tex(child), FORMULA)
                case "m" | "AlternateContent" | "Choice":
                    yield from self._spans(child, link)

    def _run(self, run: Element, link: str) -> Span:
        text, style, look = "", 0, None
        for child in run:
            if (name := drawingml.name(child)) == "t":
                text = (child.text or "").replace("_x000B_", "\n")
            elif name == "rPr":
                look = child
        if look is None:
            return Span(text, 0, link)
        style = BOLD * (look.get("b") in YES) + ITALIC * (look.get("i") in YES)
        style += STRUCK * (look.get("strike", "noStrike") != "noStrike")
        if (shift := look.get("baseline", "0")).strip("-0.%"):
            style += LOWERED if shift.startswith("-") else RAISED
        for font in look.iterchildren("{*}latin", "{*}sym") if len(look) else ():
            if table := symbol_fonts.table(font.get("typeface", "")):
                # The font for symbols draws only those that are typed as private characters.
                first = symbol_fonts.PRIVATE_USE if font.tag.endswith("sym") else 0
                text = "".join(table.get(ord(each), each) if ord(each) >= first else each for each in text)
        return Span(text, style, (len(look) and self._address(look)) or link)


def _paragraph(spans: list[Span]) -> Paragraph:
    """Plain text is written much faster."""
    plain = not any(span.style or span.link for span in spans)
    return Paragraph("".join([span.text for span in spans]) if plain else spans)


def _add(item: Item, blocks: list[Block]) -> None:
    last = blocks[-1] if blocks else None
    if (
        isinstance(last, List)
        and isinstance(last.items, list)
        and bool(last.items[-1].label) == bool(item.label)
    ):
        last.items.append(item)
    else:
        blocks.append(List([item]))


def _label(scheme: str, number: int) -> str:
    """A scheme is such as "alphaLcParenR". Those of other scripts are given in figures."""
    text = str(number)
    if scheme.startswith("alpha"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif scheme.startswith("roman"):
        text = ""
        for value, letters in ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    mark = next((mark for ending, mark in MARKS.items() if scheme.endswith(ending)), "{}")
    return mark.format(text.upper() if "Uc" in scheme else text)
