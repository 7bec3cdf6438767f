import base64
import colorsys
import subprocess
from html.parser import HTMLParser

import pytest
from PIL import Image

from tests.engines.samples import codes, has_colour, look, page_size, page_texts, picture, refused, saved


@pytest.fixture
def printed(convert):
    """The PDF of a page, which must come with exactly these warnings."""

    def printed(text, name="a.html", warnings=(), **options):
        result = convert(
            text if isinstance(text, bytes) else text.encode(), {"format": "pdf", **options}, name=name
        )
        assert codes(result) == list(warnings)
        return result.files[0][0]

    return printed


def test_markdown_as_github_reads_it(printed):
    text = (
        "---\r\ntitle: 'A <b>'\r\ndraft: no\r\n---\r\n|x|y|\r\n|-|-|\r\n|~~1~~|&copy;|\r\n\r\n- [x] done\r\n"
    )
    assert page_texts(printed(text, "a.md"))[0].split() == ["A", "<b>", "x", "y", "1", "©", "done"]


def test_markdown_loses_no_text(printed):
    deep = "".join(f"{'  ' * depth}- w{depth}\n" for depth in range(12))
    [text] = page_texts(printed(f"---\nNo front matter\n---\n\n{deep}\n```\n{'code ' * 60}end\n```", "a.md"))
    assert "No front matter" in text and "w11" in text and "code end" in text


def test_nothing_in_markdown_can_run_in_its_page(convert):
    text = """# Title
<script>run()</script><img src="data:image/png;base64,AAAA" onerror="run()"><iframe src="x"></iframe>
<a href=" javascript:run()">a</a><a href="da\nta:text/html,run()">b</a><svg onload="run()"></svg>
<meta http-equiv="refresh" content="0;url=run()"><p style="background:url(run())">c</p>

[good](https://example.com) <kbd>kept</kbd> `<script>`
"""
    result = convert(text.encode(), "html", name="<script>.md")
    page, tags, parser = result.files[0][0].read_text(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert "run()" not in page and not {"script", "iframe", "svg"} & {tag for tag, _ in tags}
    assert ("img", {"src": "data:image/png;base64,AAAA"}) in tags and 'href="https://example.com"' in page
    assert page.startswith("<!DOCTYPE html>") and "<kbd>kept</kbd> <code>&lt;script&gt;</code>" in page
    assert codes(result) == ["content_dropped"]
    assert codes(convert(b"Plain `<script>`", "html", name="a.md")) == []


def test_paper(printed):
    own = "<style>@page { size: A5 }</style><p>a</p>"
    assert page_size(printed("<p>a</p>")) == (595, 842)
    assert page_size(printed(own)) == (420, 595)
    assert page_size(printed(own, page_size="Letter landscape")) == (792, 612)
    black = "<body style='margin: 0; height: 50px; border: solid'>"
    ink = look(printed(black, margin="1in 2in")).convert("L").point(lambda level: level < 128).getbbox()
    assert ink[:2] == (144, 72)
    with refused("unsupported_conversion", "no room"):
        printed(own, margin="20cm")


def test_pages(printed):
    page = "".join(f"<p style='break-after: page'>{n}</p>" for n in "ABC")
    assert page_texts(printed(page, pages="1,3")) == ["A", "C"]


def test_pdfa(printed):
    pdf = printed("<p>a</p>", pdfa=True)
    assert "<pdfaid:part>2<" in subprocess.check_output(["pdfinfo", "-meta", pdf], text=True)


def test_a_wide_page_is_shrunk_onto_the_paper(printed):
    pdf = printed("<div style='width: 1400px; text-align: right; color: blue'>█</div>")
    assert page_size(pdf) == (595, 842) and look(pdf).getchannel("R").getextrema()[0] < 50
    printed("<div style='width: 9000px; text-align: right'>lost</div>", warnings=["content_dropped"])


def test_what_the_author_hid_does_not_shrink_the_page(printed):
    clipped = f"<div style='overflow: hidden; width: 300px; white-space: nowrap'>{'long ' * 500}</div>"
    printed(f"<html dir=rtl>{clipped}<a style='position: absolute; left: -9999px'>skip</a>")


def test_a_font_that_one_page_defines_does_not_reach_the_next(printed):
    text = "<p style='font-family: Mine'>a</p>"
    printed("<style>@font-face { font-family: Mine; src: local('DejaVu Sans') }</style>" + text)
    printed(text, warnings=["font_substituted"])


def test_scripts_of_the_world_and_coloured_emoji(printed):
    image = look(printed("<p style='font-size: 40px'>漢字かな한글 مرحبا नमस्ते தமிழ் สวัสดี 😀</p>")).convert(
        "RGB"
    )
    shades = [colorsys.rgb_to_hsv(*colour) for _, colour in image.getcolors(1 << 24)]
    assert any(0.1 < hue < 0.17 and saturation > 0.7 for hue, saturation, _ in shades)  # yellow
    printed("<p>\U0010fff0</p>", warnings=["font_substituted"])  # so no box was printed above


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("windows-1251", "cp1251", "Да"),
        ("ISO-8859-1", "cp1252", "5 €"),
        ("Shift_JIS", "cp932", "①"),
        ("ISO-8859-1", "utf-8", "café crème"),
        ("utf-8", "utf-16", "café"),
    ],
)
def test_encodings(printed, declared, actual, text):
    page = f'<meta http-equiv="Content-Type" content="text/html; charset={declared}"><p>{text}</p>'
    assert page_texts(printed(page.encode(actual))) == [text]


def test_a_font_is_missed_only_if_no_other_is_named(printed):
    printed("<p style='font-family: Absent, sans-serif'>a</p><p style='font-family: Arial'>b</p>")
    printed("<p style='font-family: Absent'>a</p>", warnings=["font_substituted"])


def test_what_cannot_be_shown_is_reported(printed):
    printed("<p>a</p><img src='data:image/png;base64,AAAA'>", warnings=["content_dropped"])
    printed("<div id=app></div><script>draw()</script>", warnings=["content_dropped"])
    printed("<p>a</p><a href='other.html'>b</a><link rel=icon href=a.ico>")


def test_limits(printed):
    huge = base64.b64encode(picture(size=(20_000, 20_000), colour=0, mode="1")).decode()
    with refused("limit_exceeded", "megapixels: 400"):
        printed(f"<img src='data:image/png;base64,{huge}'>")
    assert page_texts(printed("<font>" * 150 + "unclosed")) == ["unclosed"]
    with refused("limit_exceeded", "nested"):
        printed("<span>" * 9000)


@pytest.mark.parametrize(
    "rules",
    [
        "html, body { height: 100% }",
        "html, body { height: 100%; overflow: hidden } main { height: 100vh; overflow: auto }",
        "main { max-height: 60px; overflow: scroll }",
        "main { position: absolute; top: 0 }",
        "main { position: fixed; top: 0; bottom: 0; overflow: auto }",
        "main { float: left }",
        "main { display: inline-block }",
    ],
)
def test_a_page_made_for_scrolling_is_printed_to_its_end(printed, rules):
    words = [f"word{number}" for number in range(40)]
    texts = page_texts(printed(f"<!DOCTYPE html><style>{rules}</style><main><p>{'<p>'.join(words)}</main>"))
    assert len(texts) > 1 and " ".join(texts).split() == words


def test_what_the_author_hid_stays_hidden(printed):
    closed = "<div style='max-height: 0; overflow: hidden'>closed<br>menu</div>"
    parked = "<div style='position: fixed; bottom: -400px'>toast</div><i style='font-size: 0'>none</i>"
    assert look(printed(closed + parked)).convert("L").getextrema() == (255, 255)


def test_a_drawing_that_needs_a_script_is_reported(printed):
    printed("<p>Sales</p><canvas></canvas><script>draw()</script>", warnings=["content_dropped"])


def test_angle_brackets_in_markdown_that_are_no_tag_stay(convert):
    result = convert(
        b"A List<String> for <your name>, <b>bold</b> <x-y>own</x-y>.", "pdf", "html", name="a.md"
    )
    assert page_texts(result.files[0][0]) == ["A List<String> for <your name>, bold own."]
    assert "List&lt;String&gt;" in result.files[1][0].read_text()


def test_a_table_row_that_loses_cells_is_reported(printed):
    table = "| a | b |\n|---|---|\n| {} | 2 | |\n"
    printed(table.format("`x|y`"), name="a.md", warnings=["content_dropped"])
    printed(table.format("`x\\|y`"), name="a.md")


def test_a_tall_picture_is_shrunk_onto_its_page(printed):
    tall = Image.new("RGB", (300, 3000), "blue")
    tall.paste("red", (0, 2800, 300, 3000))
    source = base64.b64encode(saved(tall, "PNG")).decode()
    assert has_colour(printed(f"![](data:image/png;base64,{source})", name="a.md"), (255, 0, 0))


def test_text_to_text_changes_only_the_encoding(convert):
    text = f"\t60 ℃,  5 ㎡ {'long ' * 40}\r\n\r\n\fsecond"
    result = convert(text.encode("utf-16"), "txt", {"format": "txt", "pages": "2"}, name="a.txt")
    assert [path.read_bytes().decode() for [path] in result.files] == [text, "second"]
