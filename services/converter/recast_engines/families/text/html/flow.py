"""The elements of a page, in order, as blocks."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from recast_engines.families.text.html import controls, listings, lists, looks, mathml, tables
from recast_engines.families.text.html.links import HEADINGS, Links
from recast_engines.families.text.html.looks import Declared, Look
from recast_engines.families.text.html.notes import Notes
from recast_engines.families.text.html.spacing import (
    BLOCK_DISPLAYS,
    BLOCKS,
    KEEPING_SPACES,
    SPACES_IN_A_LINE,
    UNSEEN,
    collapsed,
)
from recast_engines.shared import symbol_fonts
from recast_engines.shared.hidden.html import DEEPEST, Element
from recast_engines.shared.structure import plain
from recast_engines.shared.structure.blocks import (
    BOLD,
    FORMULA,
    NOTE,
    PICTURE,
    Block,
    Code,
    Heading,
    Item,
    List,
    Note,
    Paragraph,
    Quote,
    Rule,
    Span,
)
from recast_engines.task import Task

SHAPING = {"style", "colspan", "rowspan"}  # of the attributes of a cell
CALLS_PER_LEVEL = 8


class Reading:
    """What all parts of one page share. Its tree holds only what is displayed."""

    def __init__(self, root: Element, task: Task, *, is_markdown: bool = False) -> None:
        """Markdown keeps a picture that has no description."""
        self.root, self.task, self.is_markdown = root, task, is_markdown
        self.has_text = self.has_pictures = False
        looks.spread_classes(root)
        self.links = Links(root)
        self.notes = Notes(root, self.links)

    def blocks(self) -> list[Block]:
        with _room_to_recurse():
            blocks = self.within(self.root, Look())
            if self.notes.labels and blocks and isinstance(blocks[-1], Rule):
                blocks.pop()  # it set the notes apart
            return blocks + [
                Note(label, self.within(note, Look())) for note, label in self.notes.labels.items()
            ]

    def within(self, element: Element, look: Look) -> list[Block]:
        flow = Flow(self)
        flow.contents(element, look)
        flow.end_paragraph()
        return flow.blocks


class Flow:
    """Gathers the blocks of one container, such as the body, an item or a cell."""

    def __init__(self, reading: Reading) -> None:
        self.blocks: list[Block] = []
        self._reading = reading
        self._spans: list[Span] = []
        self._word_label: str | None = None
        self._word_lists = lists.WordLists()

    def contents(self, element: Element, look: Look, between: str = "") -> None:
        if text := element.text:
            self._text(text, look)
        for child in element:
            self._element(child, look)
            if (text := between + (child.tail or "")) and (self._spans or text != "\n"):
                self._text(text, look)

    def end_paragraph(self) -> None:
        if not (spans := self._spans):
            return
        self._spans = []
        while spans and not spans[-1].style & PICTURE and not spans[-1].text.strip(UNSEEN):
            spans.pop()
        if len(spans) == 1 and not spans[0].style and not spans[0].link:
            self.blocks.append(Paragraph(spans[0].text.rstrip(UNSEEN)))
        elif spans:
            self.blocks.append(Paragraph(spans))
        self._reading.has_text = self._reading.has_text or any(not span.style & PICTURE for span in spans)

    def _add(self, *blocks: Block) -> None:
        self.end_paragraph()
        self.blocks += blocks

    def _text(self, text: str, look: Look) -> None:
        spans = self._spans
        if look.spaces not in KEEPING_SPACES:
            text = SPACES_IN_A_LINE.sub(" ", text) if look.spaces == "pre-line" else collapsed(text)
            if text[0] == " " and (not spans or spans[-1].text.endswith((" ", "\n"))):
                text = text[1:]
            if not text:
                return
        if not text.isascii():
            text = text.replace("\xad", "")
        if look.font:
            text = text.translate(symbol_fonts.table(look.font))
        if look.spaces != "normal" and "\n\n" in text:
            *ended, text = text.split("\n\n")
            for paragraph in ended:
                self._spans.append(Span(paragraph, look.style, look.link))
                self.end_paragraph()
        self._spans.append(Span(text, look.style, look.link))

    def _element(self, element: Element, look: Look) -> None:
        tag = element.tag
        if element in self._reading.notes.labels:
            return None
        if style := looks.STYLES.get(tag):
            look = Look(look.style | style, *look[1:])
        css = element.get("style")
        if tag == "font" and (face := element.get("face")):
            css = f"font-family:{face};{css}"
        if own := (css and looks.declared(css)) or None:
            look = own.upon(look)
            if own.is_word_label or own.word_level:
                return self._word_item(element, look, own)
        display = own.display if own else ""
        is_block = display in BLOCK_DISPLAYS or (
            tag in BLOCKS and not display.startswith(("inline", "table-cell"))
        )
        if is_block:
            self.end_paragraph()
        if handler := HANDLERS.get(tag):
            handler(self, element, look)
        else:  # the children of a flexible box stand apart, with no space typed between them
            self.contents(element, look, " " if display.endswith(("flex", "grid")) else "")
        if is_block:
            self.end_paragraph()
        elif tag in BLOCKS or display == "table-cell":
            self._text(" ", look)
        return None

    def _skip(self, element: Element, look: Look) -> None:
        pass

    def _break(self, element: Element, look: Look) -> None:
        if not self._spans or self._spans[-1].text == "\n":
            self.end_paragraph()
        else:
            self._spans[-1] = self._spans[-1]._replace(text=self._spans[-1].text.rstrip(" "))
            self._spans.append(Span("\n"))

    def _rule(self, element: Element, look: Look) -> None:
        self._add(Rule())

    def _heading(self, element: Element, look: Look) -> None:
        blocks = self._reading.within(element, look)
        if blocks and isinstance(first := blocks[0], Paragraph):
            blocks[0] = Heading(int(element.tag[1]), first.text)
        self._add(*blocks)

    def _quote(self, element: Element, look: Look) -> None:
        self._add(Quote(self._reading.within(element, look)))

    def _term(self, element: Element, look: Look) -> None:
        self._add(*self._reading.within(element, look._replace(style=look.style | BOLD)))

    def _code(self, element: Element, look: Look) -> None:
        if code := listings.code(element, look):
            self._reading.has_text = True
            self._add(code)

    def _table(self, element: Element, look: Look) -> None:
        def read(part: Element) -> list[Block]:
            return self._reading.within(part, looks.declared_on(part).upon(look))

        def bare(cell: Element) -> str | None:
            if len(cell) or not is_plain or not SHAPING.isdisjoint(cell.keys()):
                return None
            if not (text := cell.text or "").isalnum():
                text = collapsed(text).strip(UNSEEN).replace("\xad", "")
            if text:
                self._reading.has_text = True
            return text

        is_plain = look == Look()
        self._add(*tables.blocks(element, read, bare, self._reading.task))

    def _list(self, element: Element, look: Look) -> None:
        self.end_paragraph()
        labels = lists.labels(element)
        items: list[Item] = []
        stray = Flow(self._reading)  # what is in no item, such as a list within this one

        def place_strays() -> None:
            stray.end_paragraph()
            if items and stray.blocks:
                items[-1] = items[-1]._replace(blocks=[*items[-1].blocks, *stray.blocks])
            else:
                self.blocks += stray.blocks
            stray.blocks = []

        stray._text(element.text or " ", look)
        for child in element:
            if child.tag == "li":
                place_strays()
                label, own = next(labels), looks.declared_on(child)
                is_note = child in self._reading.notes.labels
                if blocks := [] if is_note else self._reading.within(child, own.upon(look)):
                    items.append(lists.item(blocks, label))
            else:
                stray._element(child, look)
            stray._text(child.tail or " ", look)
        place_strays()
        if items:
            self.blocks.append(List(items))

    def _word_item(self, element: Element, look: Look, own: Declared) -> None:
        if own.is_word_label:
            self._word_label = "".join(element.itertext()).translate(symbol_fonts.table(look.font)).strip()
            return
        inner = Flow(self._reading)
        inner.contents(element, look)
        inner.end_paragraph()
        label = inner._word_label
        self.end_paragraph()
        if label is None or element.tag in HEADINGS:
            if element.tag in HEADINGS and inner.blocks and isinstance(first := inner.blocks[0], Paragraph):
                inner.blocks[0] = Heading(
                    int(element.tag[1]), f"{label or ''} {plain.spelt(first.text)}".strip()
                )
            self.blocks += inner.blocks
        else:
            self._word_lists.add(self.blocks, inner.blocks, label, own.word_level)

    def _link(self, element: Element, look: Look) -> None:
        if label := self._reading.notes.references.get(element):
            self._spans.append(Span(label, NOTE))
        elif not self._reading.links.is_permalink(element):
            address = self._reading.links.of(element)
            if address and self._spans and self._spans[-1].link not in ("", address):
                self._text(" ", look)  # the entries of a menu have only a margin between them
            self.contents(element, Look(look.style, address or look.link, *look[2:]))

    def _picture(self, element: Element, look: Look) -> None:
        self._reading.has_pictures = True
        description = " ".join((element.get("alt") or element.get("aria-label") or "").split())
        address = self._reading.links.address(element.get("src", ""))
        if description or self._reading.is_markdown:
            source = "" if address[:5].lower() == "data:" else address
            self._spans.append(Span(description, PICTURE, look.link, source))

    def _drawing(self, element: Element, look: Look) -> None:
        self._picture(element, look)
        self.contents(element, look)

    def _drawn_line(self, element: Element, look: Look) -> None:
        if element.get("y") or element.get("dy"):
            self._text(" ", look)
        self.contents(element, look)

    def _formula(self, element: Element, look: Look) -> None:
        if tex := mathml.formula(element):
            self._reading.has_text = True
            if element.get("display") == "block":
                self._add(Code(tex, "math"))
            else:
                self._spans.append(Span(tex, FORMULA, look.link))

    def _control(self, element: Element, look: Look) -> None:
        if text := controls.shown(element):
            self._text(f" {text} ", look._replace(spaces="pre-line"))

    def _between(self, element: Element, look: Look, marks: str) -> None:
        self._text(marks[0], look)
        self.contents(element, look)
        self._text(marks[1], look)

    def _frame(self, element: Element, look: Look) -> None:
        if element.get("src", "about:blank") not in ("", "about:blank"):
            self._reading.task.warn("link_blocked", "The page has frames whose content was not sent with it.")


HANDLERS: dict[str, Callable[[Flow, Element, Look], None]] = {
    **dict.fromkeys(("head", "style", "defs", "symbol", "clippath", "mask", "pattern"), Flow._skip),
    **dict.fromkeys(HEADINGS, Flow._heading),
    **dict.fromkeys(("pre", "listing", "xmp", "plaintext"), Flow._code),
    **dict.fromkeys(("ul", "ol", "menu", "dir"), Flow._list),
    **dict.fromkeys(controls.TAGS, Flow._control),
    **dict.fromkeys(("iframe", "frame"), Flow._frame),
    **{
        "br": Flow._break,
        "hr": Flow._rule,
        "blockquote": Flow._quote,
        "dt": Flow._term,
        "table": Flow._table,
    },
    **{"a": Flow._link, "img": Flow._picture, "svg": Flow._drawing, "tspan": Flow._drawn_line},
    "math": Flow._formula,
    "q": partial(Flow._between, marks="“”"),
    "rt": partial(Flow._between, marks="()"),
    "button": partial(Flow._between, marks="  "),
}


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """Tags that are never closed nest far deeper than Python allows by default."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + DEEPEST * CALLS_PER_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)
