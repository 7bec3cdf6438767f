"""The writers of md and txt. What they write is read back by another Markdown parser."""

import lxml.html
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from recast_engines.shared.structure import blocks as b
from recast_engines.shared.structure import markdown, plain

READER = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, inline=False)
    .use(dollarmath_plugin, allow_space=False, allow_digits=False)
)
TAGS = {
    "strong": b.BOLD,
    "b": b.BOLD,
    "em": b.ITALIC,
    "i": b.ITALIC,
    "s": b.STRUCK,
    "sup": b.RAISED,
    "code": b.CODE,
}
AWKWARD = [*"ab1 *_`~[]()<>&#!\\|$:-+=.^\n", "  ", "1. ", "<b>", "&amp;", "[x] ", "---", "](u)", "é", "。"]
words = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)
styles = st.sets(st.sampled_from(sorted(set(TAGS.values()))), max_size=2).map(sum)
spans = st.builds(b.Span, words, styles, st.sampled_from(["", "", "https://example.com/a_(b)"]), st.just(""))
PLACES = {
    "p": b.Paragraph,
    "li": lambda text: b.List([b.Item([b.Paragraph(text)])]),
    "td": lambda text: b.Table([["a", "b"], [b.Cell([b.Paragraph(text)]), ""]]),
    "h2": lambda text: b.Heading(2, text),
}


def written(*blocks, writer=markdown):
    return "".join(writer.pieces(blocks))


def characters(element, style=0, linked=False):
    assert element.tag in (*TAGS, *PLACES, "a", "br")
    style, linked = style | TAGS.get(element.tag, 0), linked or element.tag == "a"
    yield from ((each, style, linked) for each in element.text or "")
    for child in element:
        if isinstance(child.tag, str):
            yield from characters(child, style, linked)
        yield from ((each, style, linked) for each in child.tail or "")


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.one_of(words, st.lists(spans, max_size=4)), st.sampled_from(sorted(PLACES)))
def test_text_that_looks_like_markdown_stays_text(text, place):
    ignored = b.BOLD if place == "h2" else 0
    wanted = [
        (each, span.style & ~ignored, bool(span.link))
        for span in ([b.Span(text)] if isinstance(text, str) else text)
        for each in span.text
        if not each.isspace()
    ]
    page = lxml.html.fragment_fromstring(READER.render(written(PLACES[place](text))), create_parent="div")
    read = [each for found in page.iter(place) for each in characters(found) if not each[0].isspace()]
    assert read == wanted


def test_ordinary_text_gets_no_backslash():
    text = r"snake_case costs $5 and $6 [1], a < b, R&D in C:\Users, 3.5 - #1!"
    assert written(b.Paragraph(text)) == text + "\n"


def test_a_document_in_both_formats():
    def item(text, *more, **details):
        return b.Item([b.Paragraph(text), *more], **details)

    cited = [b.Span("Fee", b.BOLD), b.Span("1", b.NOTE), b.Span(" now", link="java\tscript:alert(1)")]
    inner = b.List([item("Keys", label="(a)"), item("Door", checked=True)])
    rows = [["Room", "", "Cost"], [b.Cell([b.Paragraph("Hall\nway")], 2, 2), "5"], ["6"], ["", "x"]]
    blocks = (
        *(b.Division("page", 2), b.Heading(1, "Claim"), b.Paragraph(cited)),
        *(b.List([item("Lock", inner, label="3."), item("Leave", label="4.")]), b.Table(rows)),
        *(b.Division("sheet", "a --> b"), b.Note("1", [b.Paragraph("Net")])),
    )
    assert written(*blocks) == (
        "<!-- page 2 -->\n\n# Claim\n\n**Fee**[^1] now\n\n"
        "3. Lock\n   - (a) Keys\n   - [x] Door\n4. Leave\n\n"
        "| Room |  | Cost |\n| --- | --- | --- |\n"
        "| Hall<br>way |  | 5 |\n| Hall<br>way |  | 6 |\n|  | x |  |\n\n"
        "<!-- sheet a --&gt; b -->\n\n[^1]: Net\n"
    )
    assert written(*blocks, writer=plain) == (
        "Claim\n\nFee[1] now\n\n3. Lock\n   (a) Keys\n   ☒ Door\n4. Leave\n\n"
        "Room\t\tCost\nHall way\t\t5\nHall way\t\t6\n\tx\t\n\f[1] Net\n"
    )
