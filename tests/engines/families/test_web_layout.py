"""What a printed web page looks like. The tests of paper, encodings and limits are in test_markup.py."""

import base64
import re
from contextlib import closing

import pikepdf
import pypdfium2
import pytest

from tests.engines.samples import codes, has_colour, look, page_texts, picture, refused, zipped

WORDS = [f"word{number}" for number in range(70)]
LINES = "".join(f"<div style='font-kerning: none'>{word}</div>" for word in WORDS)


@pytest.fixture
def printed(convert):
    def printed(text, warnings=(), **options):
        result = convert(f"<!DOCTYPE html>{text}".encode(), {"format": "pdf", **options}, name="a.html")
        assert codes(result) == list(warnings)
        return result.files[0][0]

    return printed


def words(path):
    return " ".join(page_texts(path)).split()


def places(path):
    """For each page, the left, bottom, right and top of each of its words."""
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        texts = [page.get_textpage() for page in pdf]
        rects = [[text.get_rect(index) for index in range(text.count_rects())] for text in texts]
        return [
            {t.get_text_bounded(*r).strip(): r for r in each} for t, each in zip(texts, rects, strict=True)
        ]


def bookmarks(path):
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        return [(each.level, each.get_title()) for each in pdf.get_toc()]


def unpacked(path):
    with pikepdf.open(path) as pdf:
        return b"".join(
            each.unparse(resolved=True) for each in pdf.objects if isinstance(each, pikepdf.Object)
        )


def embedded(content):
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def test_forms_symbols_and_formulas_look_as_in_a_browser(printed):
    pdf = printed(
        "<form style='height: 9px; overflow: auto'><input name=style value=Leiden> "
        "<input type=password size=2 value=SECRETSECRET><input type=hidden value=SECRET></form>"
        "<dialog>SECRET</dialog><p><font face=Wingdings>J</font> <b style='font: 1em Symbol'>&#xF0B7; ab</b> "
        "<style>i::before { content: '\\F0FC'; font-family: Wingdings }</style><i></i>"
        "<p><math><mfenced><mn>7</mn><mn>8</mn></mfenced><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
    )
    text = "".join(words(pdf))
    assert "SECRET" not in text and text.startswith("Leiden••") and "☺•αβ✓(7,8)" in text
    [page] = places(pdf)
    assert page["1"][1] > page["2"][3]


def test_media_queries_named_pages_and_margin_boxes(printed):
    page = """<style>
        @page { size: A4 landscape; @bottom-right { content: counter(page) "/" counter(pages) } }
        @page small { size: A5 }
        b { display: none } @media (min-width: 900px) { b { display: block } }
        </style><b>wide</b><p style='page: small'>next"""
    for options, texts, widths in (
        ({}, ["wide", "1/2", "next", "2/2"], [842, 420]),
        ({"page_size": "letter"}, ["next", "1/1"], [612]),
    ):
        with closing(pypdfium2.PdfDocument(path := printed(page, **options))) as pdf:
            assert [round(each.get_width()) for each in pdf] == widths
        assert sorted(words(path)) == sorted(texts)


def test_a_script_sees_the_paper_and_cannot_break_the_fitting(convert):
    files = {
        "index.html": "<!DOCTYPE html><link rel=stylesheet href=a.css><body>"
        "<script>document.write(innerWidth);"
        "getComputedStyle = Element.prototype.getBoundingClientRect = fit = null</script>"
        "<div style='height: 9px; overflow: auto'>a<br>b</div><div style='height: 3000px'></div>"
        "<img loading=lazy src=a.png>",
        "a.css": "@page { size: 10in 100in; margin: 1in }",
        "a.png": picture(),
    }
    result = convert(zipped(files), "pdf", name="a.zip")
    assert words(result.files[0][0]) == ["768", "a", "b"] and codes(result) == []
    assert has_colour(result.files[0][0], (0, 0, 255))


def test_fixed_boxes_cover_no_line(printed):
    bar = "position: fixed; left: 0; right: 0; height: 60px; background: silver"
    pages = places(
        printed(
            f"<header style='{bar}; top: 0'>head</header>"
            f"<footer style='{bar}; bottom: -60px'>foot</footer>{LINES}"
            "<div style='position: fixed; inset: 40% 0; background: silver'>dialog</div>"
            "<div style='position: fixed; top: 50%; right: 0; opacity: .2'>draft</div>"
            "<div style='position: sticky; bottom: 0; background: silver'>sticky</div>"
        )
    )
    assert [word for page in pages for word in page if word.startswith("word")] == WORDS
    for page in pages:
        lines = [place for word, place in page.items() if word.startswith("word")]
        assert max(line[3] for line in lines) < page["head"][3] - 40 and "draft" in page
        assert min(line[1] for line in lines) > page["foot"][3]
    assert "dialog" not in pages[0] and pages[1]["sticky"][3] < pages[1]["dialog"][1] < pages[1]["word69"][1]


def test_nothing_that_could_be_scrolled_to_is_cut_off(printed):
    cells = "".join(f"<td>cell{number}" for number in range(30))
    text = words(
        printed(
            f"<p style='margin: -40px 0 0 -60px'>hanging"
            f"<div style='overflow-x: auto'><table><tr>{cells}</table></div>"
            f"<pre style='overflow: auto; white-space: pre'>{'code ' * 60}endofcode</pre>"
            f"<textarea>{'line&#10;' * 9}endoffield</textarea> "
            "<input size=9 value='far too long for endofinput'>"
            "<select size=2><option>a<option>b<option>c<option>d<option>endoflist</select>"
            f"<div style='overflow: hidden; height: 400px'>"
            f"<p style='width: 1200px'>{'wide ' * 30}endofwrapper</div>"
            f"<iframe srcdoc='{'<p>line' * 9}<p>endofframe'></iframe>"
            "<div><template shadowrootmode=open><p style='height: 9px; overflow: auto'>a<br>b<br>endofshadow"
            "</template></div><p style='content-visibility: auto; margin-top: 2000px'>endofpage"
        )
    )
    ends = {
        f"endof{name}" for name in ("code", "field", "input", "frame", "shadow", "page", "list", "wrapper")
    }
    assert {"hanging", *ends} <= set(text) and "cell29" in "".join(text)


def test_what_is_pinned_below_a_pane_follows_it(printed):
    pane = f"<main style='position: absolute; inset: 40px 0 30px; overflow: auto'>{LINES}</main>"
    _, last = places(printed(f"{pane}<div style='position: absolute; bottom: 0; height: 30px'>end</div>"))
    assert last["end"][3] < last["word69"][1]


def test_tall_columns_break_between_lines_and_stay_side_by_side(printed):
    column = "<div style='display: inline-block; width: 200px'>{}</div>"
    menu = LINES.replace("word", "nav")
    sidebar = f"<nav style='position: fixed; inset: 0 0 0 500px; overflow: auto'>{menu}</nav>"
    first, second = places(
        printed(sidebar + column.format(LINES) + column.format(LINES.replace("word", "two")))
    )
    assert {"word0", "two0", "nav0"} <= set(first) and {"word69", "two69", "nav69"} <= set(second)
    assert sorted(word for word in [*first, *second] if word.startswith("word")) == sorted(WORDS)


def test_no_empty_last_page(printed):
    assert page_texts(printed("<div style='height: 100vh'>a</div>")) == ["a"]
    assert page_texts(printed("<div style='break-after: page'>a</div><br>")) == ["a"]


def test_bookmarks_tags_links_and_properties(printed):
    dot = embedded(picture())
    page = f"""<title>Report</title><meta name=author content=Accounts>
        <h1 style='width: 4em'>One that wraps</h1><img alt=FIRST src='{dot}'>
        <a href='./#two'>a</a> <a href=other.html>b</a> <a href='https://example.com/'>c</a>
        <h2 hidden>SECRET</h2><h2 style='visibility: hidden'>SECRET</h2><details><h2>SECRET</h2></details>
        <div style='height: 0; overflow: hidden'><h2>SECRET</h2><img alt=SECRET src='{dot}'></div>
        <h2 id=two style='break-before: page'>Two<span hidden>SECRET</span></h2>"""
    whole, second = printed(page), printed(page, pages="2-")
    assert bookmarks(whole) == [(0, "One that wraps"), (1, "Two")] and bookmarks(second) == [(0, "Two")]
    assert re.findall(rb"SECRET|FIRST|\.invalid", unpacked(whole)) == [b"FIRST"]
    assert b"/H2" in unpacked(second) and not re.search(b"SECRET|FIRST|wraps", unpacked(second))
    with pikepdf.open(whole) as pdf:
        inside, relative, outside = pdf.pages[0].Annots
        assert pdf.Root.Dests[inside.Dest][0] == pdf.pages[1].obj
        assert "/A" not in relative and outside.A.URI == "https://example.com/"
        assert (pdf.docinfo.Title, pdf.docinfo.Author) == ("Report", "Accounts")
    with refused("unsupported_conversion", "ends before"):
        printed(page, pages="3")


def test_pdfa_of_gradients_drawn_fonts_and_long_anchors(printed):
    anchor = "x" * 200
    page = (
        f"<h1 id={anchor} style='background: linear-gradient(red, #00f8)'>漢字 <a href=#{anchor}>a</a></h1>"
    )
    path = printed(f"{page}<p>a\U0010fff0b", ["font_substituted"] * 2, pdfa=True)
    with pikepdf.open(path) as pdf:
        assert pdf.open_metadata().pdfa_status == "2B" and "/StructTreeRoot" in pdf.Root
        assert pdf.pages[0].Annots[0].Dest[0] == pdf.pages[0].obj
    assert bookmarks(path) == [(0, "漢字 a")] and look(path).getpixel((400, 70))[0] > 200


def test_what_cannot_be_printed_is_named(convert):
    page = f"""<html lang=en><style>/* bookmark-level: 1 */ .a {{ float: footnote; hyphens: auto }}
        h1 {{ position: running(top) }} a::after {{ content: leader('.') target-counter(attr(href), page) }}
        @page {{ @top-left {{ content: string(title) counter(page) }} }}</style>
        <p>target-text() <span class=a>note</span><video></video><a rel=attachment href=data:,a>a</a>
        <div style='background: url({embedded(picture()[:-20])})'>"""
    result = convert(page.encode(), "pdf", name="a.html")
    names = [re.sub("The page's CSS uses |,.*", "", warning.message) for warning in result.warnings]
    assert sum("attachment" in name for name in names) == 1
    assert sorted(name for name in names if "attachment" not in name) == [
        *("A picture in the page is damaged", "Videos", "float: footnote", "hyphens: auto", "leader()"),
        *("position: running()", "string-set", "target-counter()"),
    ]
    assert "note" in words(result.files[0][0])


def test_a_logo_in_a_table_keeps_its_size_and_a_wide_picture_fits(printed):
    logo = f"<img src='{embedded(picture())}' height=30 width={{}}>"
    path = printed(
        f"<table><tr><td>{logo.format(160)}<td width=100%>beside</table>"
        f"<p>{logo.format(2000)}<table><tr><td>{logo.format(2000)}</table>"
    )
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        drawn = [each.get_bounds() for each in pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
    assert len(drawn) == 3 and round(drawn[0][2] - drawn[0][0]) == 120


def test_short_fixed_and_closed_boxes_lose_no_text_in_silence(printed):
    short = "<div style='overflow: hidden; line-height: 20px; height: {}px'>{}</div>".format
    pane = "<p style='height: 9px; overflow: auto'>a<br>b<br>{}</p>".format
    text = words(
        printed(
            short(30, "a<br>b<br>sliced")
            + short(50, f"{pane('nested')}<div style='height: 99px'></div>")
            + short(20, "<p style='margin-top: 40px'>SECRET</p>")
            + f"<div><template shadowrootmode=closed>{pane('declared')}</template></div><div id=host></div>"
            f'<script>host.attachShadow({{mode: "closed"}}).innerHTML = "{pane("attached")}"</script>'
            "<style>@media (hover: none) { body::after { content: 'SECRET' } }</style>"
        )
    )
    assert {"sliced", "nested", "declared", "attached"} <= set(text) and "SECRET" not in text
    assert words(printed(short(20, "shown<br>folded"), ["content_dropped"])) == ["shown"]
    assert words(printed(f"<div style='position: fixed; inset: 0'>{LINES}</div>")) == WORDS


def test_pages_end_where_their_author_meant(printed):
    ornament = "<b style='position: absolute; bottom: -60px; right: -30px; font-size: 200px'>1</b>"
    slide = f"<div style='height: 100vh; overflow: hidden; position: relative'>{ornament}</div>"
    assert page_texts(printed(f"<body style='margin: 0'>{slide * 2}")) == ["1", "1"]
    mark = "<span><br clear=all style='page-break-before: always'></span>\n"
    from_word = (
        "<style>@page a { size: A5 } @page b { size: A5 landscape }</style>"
        f"<div style='page: a'><p>one{mark}two</p></div>{mark}<div style='page: b'>three{mark}</div>"
    )
    assert page_texts(printed(from_word)) == ["one", "two", "three"]
    by_paged_js = (
        "<style>a::after { content: target-counter(attr(href), page) }</style><p class=pagedjs_page>a"
    )
    assert page_texts(printed(by_paged_js)) == ["a"]


@pytest.mark.parametrize(
    ("body", "box"),
    [
        ("display: flex; height: 100vh; align-items: center", ""),
        ("display: flex; flex-direction: column; align-items: center", "width: 900px"),
        ("", "position: absolute; top: 50%; left: 50%; transform: translate(-50%, -50%); width: 900px"),
        ("", "text-indent: -40px"),
        ("", "width: 100%; padding-left: 90px"),
        ("direction: rtl", "width: 900px"),
        ("", "float: right; width: 900px"),
    ],
)
def test_nothing_lies_beyond_the_edges_of_the_paper(printed, body, box):
    page = f"<body style='{body}'><div style='{box}'>{LINES}<p style='text-align: end'>end</div>"
    assert "".join(words(printed(page))) == "".join([*WORDS, "end"])


def test_a_short_wrapper_and_a_part_that_waits_for_scrolling_are_printed(printed):
    text = words(
        printed(
            "<div style='position: fixed; bottom: 0; left: 0; width: 2000px; text-align: right'>bar</div>"
            f"<div style='overflow: hidden'><p style='width: 900px'>{'wide ' * 30}<p style='width: 900px' "
            f"align=right>right</div>{LINES}<p id=late style='visibility: hidden'>revealed<script>"
            "addEventListener('scroll', () => late.getBoundingClientRect().top < innerHeight && "
            "late.removeAttribute('style'))</script>"
        )
    )
    assert {"bar", "right", "revealed"} <= set(text)


def test_no_line_of_a_long_frame_is_sliced(printed):
    lines = "".join(f"<div style='font: 30px/1 serif; font-kerning: none'>{word}</div>" for word in WORDS)
    pages = places(printed(f'<iframe srcdoc="{lines}"></iframe>', page_size="A5", margin="20mm"))
    assert [word for page in pages for word in page] == WORDS
    assert all(bottom > 56 and top < 595 - 56 for page in pages for _, bottom, _, top in page.values())
