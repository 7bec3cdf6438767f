"""The text of a shape or of a table's cell, with its bullets and numbers."""

from collections.abc import Callable, Container

from recast_engines.families.text.pptx.templates import BULLETS, Bullets
from recast_engines.shared import numerals, symbol_fonts
from recast_engines.shared.drawingml import NAMES, Element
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
    Text,
)

MARKS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "- {} -"}
HIGHEST_NUMBER = 32_767
# The elements, and the attributes of a run's properties, that can make text more than a plain line.
SPECIAL = (*BULLETS, "{*}br", "{*}oMath", "{*}oMathPara", "{*}AlternateContent", "{*}rPr")
STYLING = frozenset(("b", "i", "strike", "baseline"))
Piece = tuple[str, int, str]  # the text, style and link of a span


class Paragraphs:
    def __init__(self, address: Callable[[Element], str], left_out: Container[Element]) -> None:
        """`address` gives the link that a run's or a shape's properties have. `left_out` has runs."""
        self._address, self._left_out = address, left_out

    def blocks(self, body: Element, bullets: Bullets, link: str = "") -> list[Block]:
        blocks: list[Block] = []
        open_items: list[tuple[int, list[Block]]] = []  # with their levels
        counts: dict[int, tuple[tuple[str, int], int]] = {}  # by level: how it counts, and its last number
        for paragraph in body:
            if NAMES[paragraph.tag] != "p" or not (text := self.text(paragraph, link)):
                continue
            look = first if NAMES[(first := paragraph[0]).tag] == "pPr" else None
            level = 0 if look is None else min(int(look.get("lvl", 0)), 8)
            bullet = bullets.get(level)
            bullet = bullet if look is None else next(look.iterchildren(*BULLETS), bullet)
            kind = "buNone" if bullet is None else NAMES[bullet.tag]
            before = counts.get(level)
            counts = counts and {above: count for above, count in counts.items() if above < level}
            while open_items and open_items[-1][0] >= level:
                open_items.pop()
            within = open_items[-1][1] if open_items else blocks
            if kind == "buNone":
                within.append(_unlisted(text))
                continue
            label = ""
            if bullet is not None and kind == "buAutoNum":
                scheme = (
                    bullet.get("type", "arabicPeriod"),
                    min(int(bullet.get("startAt", 1)), HIGHEST_NUMBER),
                )
                counts[level] = scheme, before[1] + 1 if before and before[0] == scheme else scheme[1]
                label = _label(scheme[0], counts[level][1])
            open_items.append((level, [Paragraph(text)]))
            _add(Item(open_items[-1][1], label), within)
        return blocks

    def plain_cells(self, table: Element) -> dict[Element, str]:
        """The text of the cells that have at most one run, with no style. One walk finds them all."""
        texts: dict[Element, str] = {}
        cell, is_first = None, False
        for each in table.iter("{*}tc", "{*}t", *SPECIAL):
            if (name := NAMES[each.tag]) == "tc":
                cell, is_first = each, True
                texts[cell] = ""
            elif name == "t" and is_first and each.getparent() not in self._left_out:
                text, is_first = _typed(each), False
                texts[cell] = text if text.strip() else ""
            elif name != "rPr" or len(each) or not STYLING.isdisjoint(each.keys()):
                is_first = False
                texts.pop(cell, None)
        return texts

    def text(self, paragraph: Element, link: str = "") -> Text:
        """Empty if it has only spaces. Plain text is a string, which is written much faster."""
        spans = self._spans(paragraph, link)
        shown, marked = "", False
        for text, style, address in spans:
            shown += text
            marked = marked or bool(style or address)
        if not shown.strip():
            return ""
        return [Span(*span) for span in spans] if marked else shown

    def _spans(self, parent: Element, link: str) -> list[Piece]:
        spans = []
        for child in parent:
            match NAMES[child.tag]:
                case _ if child in self._left_out:
                    pass
                case "r" | "fld":
                    spans.append(self._run(child, link))
                case "br":
                    spans.append(("\n", 0, ""))
                case "oMath" | "oMathPara":
                    from recast_engines.families.text import equations  # slow to import

                    spans.append((equations.tex(child), FORMULA, ""))
                case "m" | "AlternateContent" | "Choice":
                    spans += self._spans(child, link)
        return spans

    def _run(self, run: Element, link: str) -> Piece:
        text, look = "", None
        for child in run:
            if (name := NAMES[child.tag]) == "t":
                text = _typed(child)
            elif name == "rPr":
                look = child
        if look is None:
            return text, 0, link
        style = BOLD * (look.get("b") in YES) + ITALIC * (look.get("i") in YES)
        style += STRUCK * (look.get("strike", "noStrike") != "noStrike")
        if (shift := look.get("baseline", "0")).strip("-0.%"):
            style += LOWERED if shift.startswith("-") else RAISED
        for font in look.iterchildren("{*}latin", "{*}sym") if len(look) else ():
            if table := symbol_fonts.table(font.get("typeface", "")):
                # The font for symbols draws only those that are typed as private characters.
                first = symbol_fonts.PRIVATE_USE if font.tag.endswith("sym") else 0
                text = "".join(table.get(ord(each), each) if ord(each) >= first else each for each in text)
        return text, style, (len(look) and self._address(look)) or link


def _typed(text: Element) -> str:
    typed: str = text.text or ""
    return typed.replace("_x000B_", "\n")


def _unlisted(text: Text) -> Block:
    if not isinstance(text, str) and len(text) == 1 and text[0].style == FORMULA:
        return Code(text[0].text, "math")
    return Paragraph(text)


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
    kinds = {"alpha": "lowerLetter", "roman": "lowerRoman"}
    text = numerals.spell(number, kinds.get(scheme[:5], "decimal"))
    mark = next((mark for ending, mark in MARKS.items() if scheme.endswith(ending)), "{}")
    return mark.format(text.upper() if "Uc" in scheme else text)
