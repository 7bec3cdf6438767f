"""The paragraphs and tables of a body, a header, a note or a text box."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby

from recast_engines.families.text import equations
from recast_engines.families.text.docx import drawings, fields, tables
from recast_engines.families.text.docx.body import TABLE, WHOLE
from recast_engines.families.text.docx.controls import Controls
from recast_engines.families.text.docx.grouping import Line, grouped
from recast_engines.families.text.docx.notes import REFERENCES, Notes
from recast_engines.families.text.docx.numbering import BOXES, Mark, Numbering
from recast_engines.families.text.docx.styles import Letters, Look, Styles, as_seen
from recast_engines.shared import ooxml, wordml
from recast_engines.shared.structure import plain
from recast_engines.shared.structure.blocks import (
    ANCHOR,
    FORMULA,
    NOTE,
    PICTURE,
    UNDERLINED,
    Block,
    Code,
    Heading,
    Paragraph,
    Span,
    Text,
)
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, is_on
from recast_engines.task import Target, Task

PARAGRAPH, RUN, TEXT, RUN_LOOK, PARAGRAPH_LOOK = (W + name for name in ("p", "r", "t", "rPr", "pPr"))
CONTROL, BOOKMARK, FIELD_MARK, FIELD_CODE = (
    W + name for name in ("sdt", "bookmarkStart", "fldChar", "instrText")
)
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
SETTINGS = {W + name for name in ("pPr", "tcPr", "sectPr", "sdtPr", "sdtEndPr", "proofErr", "bookmarkEnd")}
ALIGNMENTS = {"center": "center", "right": "end", "end": "end"}
LONGEST_HEADING = 300  # characters. Contracts give whole clauses the style of a heading


class Reading:
    """What the stories of one document share."""

    def __init__(self, document: wordml.Document, task: Task, target: Target) -> None:
        self.document, self.task, self.target = document, task, target
        self.as_page = target.format == "html"
        self.styles = Styles(document)
        self.numbering = Numbering(document, self.styles)
        self.notes, self.controls = Notes(document), Controls(document)
        self.counts = Counter[str]()
        self.characters = self.pictures = self.large_pictures = 0  # outside the headers and footers


class Story:
    def __init__(self, reading: Reading, part: str, *, margin: bool = False) -> None:
        self.reading, self.part, self._margin = reading, part, margin
        self._fields: list[fields.Field] = []
        self._muted, self._link = False, ""
        self._kept_styles = ~0 if reading.as_page else ~UNDERLINED
        # Of the paragraph that is being read. It may start with what the one before left over.
        self._spans: list[Span] = []
        self._inset: list[tuple[int, Block]] = []  # by the number of spans before it
        self._floating: list[Block] = []
        self._look = self._last_item = Look()

    @cached_property
    def relationships(self) -> dict[str, ooxml.Relationship]:
        return self.reading.document.archive.relationships(self.part)

    def blocks(self, nodes: Iterable[Node]) -> Iterator[Block]:
        return grouped(self._lines(nodes))

    def boxed(self, nodes: Iterable[Node]) -> Iterator[Block]:
        """A text box has fields of its own."""
        return Story(self.reading, self.part, margin=self._margin).blocks(nodes)

    def count(self, characters: int, pictures: int = 0, large_pictures: int = 0) -> None:
        if not self._margin:
            self.reading.characters += characters
            self.reading.pictures += pictures
            self.reading.large_pictures += large_pictures

    def _cell(self, cell: Node) -> list[Block]:
        if (holder := cell.getparent()).tag == f"{W}sdtContent":
            self.reading.controls.fill(holder.getparent())
        lines = list(self._lines(cell))
        match lines:
            case [Line(Paragraph() as block, None, _, False)]:
                return [block]
        return list(grouped(lines))

    def _lines(self, nodes: Iterable[Node]) -> Iterator[Line]:
        for whole, group in groupby(nodes, lambda node: node.get(WHOLE)):
            if whole:
                yield from map(Line, tables.blocks(group, self._cell))
                continue
            for node in group:
                if (tag := node.tag) == PARAGRAPH:
                    yield from self._paragraph(node)
                elif tag == TABLE:
                    yield from map(Line, tables.blocks(iter([node]), self._cell))
                elif tag == BOOKMARK:
                    self._inline([node], Letters(), "")
                elif tag == RUN or str(tag).endswith(
                    ("}oMath", "}oMathPara")
                ):  # some writers leave out the `p`
                    yield from self._paragraph([node])
                elif tag not in SETTINGS:
                    yield from self._lines(self._content(node))
        if any(span.text for span in self._spans):
            yield from self._paragraph([])

    def _content(self, node: Node) -> Node:
        """What a wrapper of any kind shows."""
        if node.tag == CONTROL:
            self.reading.controls.fill(node)
        return drawings.chosen(node) if node.tag == ALTERNATIVES else node

    def _paragraph(self, children: Iterable[Node]) -> Iterator[Line]:
        children = list(children)
        properties = next((child for child in children if child.tag == PARAGRAPH_LOOK), None)
        look = self._look = self.reading.styles.look(properties)
        mark = None
        # A paragraph that only ends a section has no number.
        if look.list and not (len(children) == 1 and wordml.value(properties, "sectPr")):
            mark, self._last_item = self.reading.numbering.next(look), look
        self._inline(children, look.letters, "")
        for field in self._fields:  # later paragraphs of a field's code hold no text, unless it is broken
            field.mutes = self._muted = False
        if look.drop_cap:
            return
        spans, start, inset, floating = self._spans, 0, self._inset, self._floating
        self._spans, self._inset, self._floating = [], [], []
        for end, block in inset:
            yield from self._text(spans[start:end], look, mark)
            yield Line(block, None, mark.indent if mark else look.indent or 0)
            start, look, mark = end, look._replace(indent=mark.indent) if mark else look, None
        yield from self._text(spans[start:], look, mark)
        yield from map(Line, floating)

    def _text(self, spans: list[Span], look: Look, mark: Mark | None) -> Iterator[Line]:
        shown = "".join([span.text for span in spans if not span.style & PICTURE]).strip()
        if self._margin and fields.PAGE_NUMBER in shown:
            shown = fields.PAGE_PHRASE.sub("", shown).strip()
            spans = [*(span for span in spans if span.style & PICTURE), Span(shown)]
        self.count(len(shown))
        label, indent = mark.label if mark else "", look.indent or 0
        if look.code and not (mark or any(span.style & PICTURE for span in spans)):
            yield Line(Code(plain.spelt(spans)), None, indent)
            return
        if not (shown or label or any(span.style & PICTURE for span in spans)):
            self._spans += (span for span in spans if span.style & ANCHOR)
            return
        traits = ALIGNMENTS.get(look.align, "") if self.reading.as_page else "", look.right_to_left
        if look.heading and shown and len(shown) <= LONGEST_HEADING and not self._margin:
            yield Line(
                Heading(look.heading, _simple([Span(f"{label} "), *spans] if label else spans), *traits)
            )
        elif label and not shown:
            yield Line(Paragraph(_simple([Span(label), *spans]), *traits), None, indent)
        else:
            if shown[:1] in BOXES and shown[1:] and sum(map(shown.count, BOXES)) == 1:
                spans = [span._replace(text=span.text.replace(shown[0], "")) for span in spans]
                mark = (mark or Mark("", "", 0, indent))._replace(checked=BOXES[shown[0]])
            yield Line(Paragraph(_simple(spans), *traits), mark, indent, look.quote)

    def _inline(self, nodes: Iterable[Node], letters: Letters, link: str) -> None:
        for node in nodes:
            if (tag := node.tag) == RUN:
                self._run(node, letters, link)
            elif tag in SETTINGS:
                continue
            elif tag == BOOKMARK:
                if self.reading.as_page:
                    self._spans.append(Span("", ANCHOR, source=node.get(f"{W}name", "")))
            elif tag == f"{W}hyperlink":
                place = node.get(f"{W}anchor")
                self._inline(node, letters, self.address(node) + (f"#{place}" if place else ""))
            elif tag == f"{W}fldSimple":
                self._fields.append(fields.Field(node, node.get(f"{W}instr", "")))
                if len(node):
                    self._pass_mark("separate", letters, link)
                self._inline(node, letters, link)
                self._pass_mark("end", letters, link)
            elif str(tag).endswith("}oMathPara"):
                self.count(1)
                self._inset.append((len(self._spans), Code(equations.tex(node), "math")))
            elif str(tag).endswith("}oMath"):
                self._add(equations.tex(node), FORMULA, "")
            else:
                self._inline(self._content(node), letters, link)

    def _run(self, run: Node, letters: Letters, link: str) -> None:
        children = iter(run)
        for node in children:
            if (tag := node.tag) == TEXT:
                if text := node.text:
                    text = text.replace("\n", " ")
                    self._add(as_seen(text, letters.font) if letters.font else text, letters.style, link)
            elif tag == RUN_LOOK:
                letters = self.reading.styles.letters(node, letters)
            elif tag in CHARACTERS:
                self._add(CHARACTERS[tag], letters.style, link)
            elif tag == FIELD_MARK:
                if (kind := node.get(f"{W}fldCharType")) == "begin":
                    self._fields.append(fields.Field(node))
                self._pass_mark(kind, letters, link)
            elif tag == FIELD_CODE:
                if field := next((each for each in reversed(self._fields) if each.in_code), None):
                    field.code += node.text or ""
            elif tag == f"{W}sym":
                self._add(
                    fields.symbol(node.get(f"{W}char", ""), node.get(f"{W}font", "")), letters.style, link
                )
            elif tag in REFERENCES:
                own = children if is_on(node.get(f"{W}customMarkFollows")) else ()
                mark = "".join(
                    each.text or fields.symbol(each.get(f"{W}char", ""), each.get(f"{W}font", ""))
                    for each in own
                )
                self._add(self.reading.notes.cite(node, mark.strip()), NOTE, "")
            elif tag == f"{W}ruby":
                self._inline(node.iterchildren(f"{W}rubyBase"), letters, link)
                self._add("(", letters.style, link)
                self._inline(node.iterchildren(f"{W}rt"), letters, link)
                self._add(")", letters.style, link)
            elif tag == ALTERNATIVES:
                self._run(drawings.chosen(node), letters, link)
            elif tag in wordml.PICTURES and not self._muted:
                for found in drawings.content(node, self):
                    if isinstance(found, Span):
                        self._spans.append(
                            found._replace(link=found.link or self._usable(link or self._link))
                        )
                    else:
                        self._floating.append(found)
            elif len(node):
                self._inline([node], letters, link)

    def _pass_mark(self, kind: str | None, letters: Letters, link: str) -> None:
        """The latest field has begun, or comes to its result or its end."""
        shown, field = "", self._fields[-1] if self._fields else None
        if field and field.in_code and kind != "begin":
            words = field.words
            if self._margin and words[0] in fields.PAGE_NUMBERS:
                shown = fields.PAGE_NUMBER
            elif words[0] == "LISTNUM":
                shown = self._listed(fields.list_level(words))
            elif kind == "end" or words[0].startswith(("FORMCHECKBOX", "FORMDROPDOWN")):
                shown = fields.drawn(field, self.reading.counts)
            field.in_code, field.mutes, field.link = False, bool(shown), fields.link(words)
        if field and kind == "end":
            self._fields.pop()
        if shown and not any(each.mutes for each in self._fields if each is not field):
            self._spans.append(Span(shown, letters.style & self._kept_styles, self._usable(link)))
        self._muted = any(each.mutes for each in self._fields)
        self._link = next((each.link for each in reversed(self._fields) if each.link), "")

    def _listed(self, level: int | None) -> str:
        """A number within a paragraph, from the level below that of the latest item."""
        item = self._last_item
        level = (item.level or 0) + 1 if level is None else level
        mark = item.list and self.reading.numbering.next(item._replace(level=level))
        if not mark:
            self.reading.task.warn(
                "content_dropped", "The number of a LISTNUM field could not be worked out."
            )
        return mark.label if mark else ""

    def _add(self, text: str, style: int, link: str) -> None:
        if self._muted or not text:
            return
        style, spans = style & self._kept_styles, self._spans
        if link := link or self._link:
            link = self._usable(link)
        if spans and not self._inset and (last := spans[-1])[1:3] == (style, link) and style < FORMULA:
            spans[-1] = Span(last.text + text, style, link)
        else:
            spans.append(Span(text, style, link))

    def address(self, link: Node) -> str:
        relationship = self.relationships.get(ooxml.relationship_id(link) or "")
        return relationship.target if relationship else ""

    def _usable(self, link: str) -> str:
        """Only a page has the bookmarks."""
        return link if self.reading.as_page or not link.startswith("#") else ""


def _simple(spans: list[Span]) -> Text:
    """Plain text is much quicker to write."""
    return spans[0].text if len(spans) == 1 and not (spans[0].style or spans[0].link) else spans
