"""One web page that needs no other file and runs nothing."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain, groupby, islice
from pathlib import Path
from urllib.parse import quote

from recast_engines.shared import html_frame
from recast_engines.shared.structure import markdown_text, plain
from recast_engines.shared.structure.blocks import (
    ANCHOR,
    BOLD,
    CODE,
    FORMULA,
    ITALIC,
    LOWERED,
    NOTE,
    PICTURE,
    RAISED,
    STRUCK,
    UNDERLINED,
    Block,
    Cell,
    Code,
    Heading,
    Item,
    List,
    Note,
    Paragraph,
    Quote,
    Rule,
    Span,
    Table,
    Text,
)

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
TAGS = {
    CODE: "code",
    LOWERED: "sub",
    RAISED: "sup",
    UNDERLINED: "u",
    STRUCK: "s",
    ITALIC: "em",
    BOLD: "strong",
}
EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
BLOCKS_BEFORE_TITLE = 20


def pieces(blocks: Iterable[Block]) -> Iterator[str]:
    page, blocks, start, title = _Page(), iter(blocks), list[Block](), ""
    for block in islice(blocks, BLOCKS_BEFORE_TITLE):
        start.append(block)
        if isinstance(block, Heading | Paragraph) and (isinstance(block, Heading) or not title):
            title = " ".join(plain.spelt(block.text).split())[:200]
        if isinstance(block, Heading) or (
            isinstance(block, Table) and block.columns
        ):  # its rows may not wait
            break
    style = Path(__file__).with_name("page.css").read_text()
    yield html_frame.HEAD.format(policy=POLICY, title=escape(title or "Document"), style=style)
    yield from page.blocks(chain(start, blocks))
    yield html_frame.END


class _Page:
    def __init__(self) -> None:
        self._ids: set[str] = set()

    def blocks(self, blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            match block:
                case Paragraph(text):
                    yield f"<p{_traits(block)}>{self._text(text)}</p>\n"
                case Heading(level, text):
                    yield f"<h{min(level, 6)}{_traits(block)}>{self._text(text)}</h{min(level, 6)}>\n"
                case List(items) if items:
                    tag, first = "ol" if items[0].label else "ul", next(iter(items[0].blocks), None)
                    yield f"<{tag}{_direction(isinstance(first, Paragraph) and first.right_to_left)}>\n"
                    yield from (piece for item in items for piece in self._item(item))
                    yield f"</{tag}>\n"
                case Quote(inner):
                    yield from ("<blockquote>\n", *self.blocks(inner), "</blockquote>\n")
                case Code(text, "math"):
                    yield _formula(text, display=True) + "\n"
                case Code(text):
                    yield f"<pre><code>{escape(text, quote=False)}</code></pre>\n"
                case Table():
                    yield from self._table(block)
                case Note(label, inner):
                    back = f'<a href="#{_name("cited:" + label)}" role="doc-backlink">{escape(label)}</a>'
                    yield f'<aside class="note"{self._id("note:" + label)}>{back}<div>\n'
                    yield from (*self.blocks(inner), "</div></aside>\n")
                case Rule():
                    yield "<hr>\n"

    def _item(self, item: Item) -> Iterator[str]:
        """A label is text, so that it is exactly the document's, and can be searched for."""
        if label := f"{item.label} {plain.BOXES[item.checked]}".strip():
            yield f'<li class="labelled"><span>{escape(label)} </span><div>'
            yield from (*self.blocks(item.blocks), "</div></li>\n")
        else:
            yield from ("<li>", *self.blocks(item.blocks), "</li>\n")

    def _table(self, table: Table) -> Iterator[str]:
        yield f"<table{_direction(table.right_to_left)}>\n"
        for number, row in enumerate(table.rows):
            tag = "th" if table.headed and not number else "td"
            yield f"<tr>{''.join(self._cell(cell, tag) for cell in row)}</tr>\n"
        yield "</table>\n"

    def _cell(self, cell: str | Cell, tag: str) -> str:
        if isinstance(cell, str):
            return f"<{tag}>{self._text(cell)}</{tag}>"
        spans = ("colspan", cell.across), ("rowspan", cell.down)
        merged = "".join(f' {name}="{count}"' for name, count in spans if count > 1)
        return f"<{tag}{merged}>{''.join(self.blocks(cell.blocks))}</{tag}>"

    def _text(self, text: Text) -> str:
        if isinstance(text, str):
            return _lines(text)
        parts = []
        for link, spans in groupby(text, lambda span: "" if span.style & NOTE else span.link):
            inner = "".join(self._span(span, bool(link)) for span in spans)
            address = f"#{_name(link[1:])}" if link.startswith("#") else markdown_text.safe_address(link)
            parts.append(f'<a href="{escape(address)}" rel="noreferrer">{inner}</a>' if address else inner)
        return "".join(parts)

    def _span(self, span: Span, linked: bool) -> str:
        if span.style & ANCHOR:
            return (id := self._id(span.source)) and f"<span{id}></span>"
        if span.style & NOTE:
            link = f'href="#{_name("note:" + span.text)}"{self._id("cited:" + span.text)} role="doc-noteref"'
            return f"<sup><a {link}>{escape(span.text)}</a></sup>"
        if span.style & FORMULA:
            return _formula(span.text, display=False)
        if span.style & PICTURE and EMBEDDED.fullmatch(span.source):
            width = f' width="{span.width}"' if span.width > 0 else ""
            return f'<img src="{span.source}" alt="{escape(span.text)}"{width}>'
        text = _lines(span.text)
        for style, tag in TAGS.items():
            if span.style & style and not (linked and style == UNDERLINED):
                text = f"<{tag}>{text}</{tag}>"
        return text

    def _id(self, name: str) -> str:
        """The attribute, for the first element of that name."""
        if not name or name in self._ids:
            return ""
        self._ids.add(name)
        return f' id="{_name(name)}"'


def _name(name: str) -> str:
    return quote(name, safe=":")


def _lines(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")


def _direction(right_to_left: bool) -> str:
    return ' dir="rtl"' * right_to_left


def _traits(block: Paragraph | Heading) -> str:
    return _direction(block.right_to_left) + (block.align and f' class="{escape(block.align)}"')


def _formula(tex: str, *, display: bool) -> str:
    from recast_engines.shared.tex import Formulas  # slow to import

    typed = f"<code>{escape(tex)}</code>"
    return Formulas().mathml(tex, display=display) or (f"<p>{typed}</p>" if display else typed)
