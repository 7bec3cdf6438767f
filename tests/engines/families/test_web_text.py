"""Web pages, Markdown and plain text as md and txt."""

import pytest

from recast_engines.families.text.html import showing
from recast_engines.shared.hidden import html as hiding
from recast_engines.steps import Steps
from tests.engines.samples import refused, zipped

NEEDS_A_BROWSER = "<script>0</script>"
# Each piece of a page, and its Markdown.
PIECES = {
    "<h2 id=top>A  <i>title</i><a href=#top>¶</a></h2>": "## A *title*",
    "<p>one\n <b> two </b> *3*<br>four<br><br><a href=#top>up</a> <a href=#nowhere>five</a>": (
        "one **two** \\*3\\*  \nfour\n\n[up](#a-title) five"
    ),
    "<p><a href=b.html>near</a> <a href='javascript:go()'>run</a> "
    "<img alt=Map src='data:,SECRET'><img src=x>": ("[near](https://example.com/a/b.html) run ![Map]()"),
    "<pre><code class=language-py>if a:\n  b</code></pre>": "```py\nif a:\n  b\n```",
    "<ol start=3><li>c<ul><li><input type=checkbox checked> done</ul><li>d</ol>": "3. c\n   - [x] done\n4. d",
    "<ol reversed type=I><li>b<li value=9>a</ol>": "- II. b\n- IX. a",
    "<p><q>Hi</q><sup><a href=#x>7</a></sup> <sup><a href=#y>8</a></sup>"
    "<p><a id=x></a>Two <a id=y></a>notes": ("“Hi”<sup>7</sup> <sup>8</sup>\n\nTwo notes"),
    "<table><tr><th><th><tr><td class=lineno>1<td>x</table><pre><span class=lineno>1</span>y</pre>": (
        "|  |  |\n| --- | --- |\n| 1 | x |\n\n```\ny\n```"
    ),
    "<dl><dt id=t>Term<dd>Meaning<sup><a href=#t>3</a></sup></dl>": "**Term**\n\nMeaning<sup>3</sup>",
    "<table><caption>Prices<tfoot><tr><td colspan=99>End<tbody><tr><th>a<th>b|<th>c"
    "<tr><td rowspan=2>1<td><td>3<tr><td style='visibility:hidden'>SECRET<td>5</table>": (
        "Prices\n\n| a | b\\| | c |\n| --- | --- | --- |\n| 1 |  | 3 |\n| 1 |  | 5 |\n| End |  |  |"
    ),
    "<table><tr><td><h3>News</h3><table><tr><td>Total<td>7</table></table>": "### News\n\nTotal\t7",
    "<p>Town <input value=Leiden><input type=password value=SECRET><input type=hidden value=SECRET>"
    "<select><option>SECRET<option selected>NL</select><textarea>typed</textarea>": "Town Leiden NL typed",
    "<dialog>SECRET</dialog><details><summary>More</summary>SECRET<p>SECRET</details>": "More",
    "<p><math><msup><mi>x</mi><mfrac><mn>1</mn><mn>2</mn></mfrac></msup></math> <math><semantics><mi>a</mi>"
    "<annotation encoding=application/x-tex>\\alpha</annotation>"
    "</semantics></math>": "$x^{\\frac{1}{2}}$ $\\alpha$",
    "<svg><defs><text>SECRET</text></defs><text y=20>Drawn</text></svg>": "Drawn",
    "<p><ruby>漢<rp>[</rp><rt>kan</rt><rp>]</rp></ruby> <span class=face>J</span>": "漢(kan) ☺",
    "<iframe srcdoc='<p>Framed<p hidden>SECRET'></iframe>": "Framed",
    "<b hidden><p>SECRET</p></b><a class=no><table><td>SECRET</table></a>"
    "<div><i>a<p>b</i>c</div>": "*a*\n\n*b*c",
    "<p style='mso-list:l0 level1'><![if !supportLists]><span style='font-family:Symbol'>"
    "<span style='mso-list:Ignore'>·&nbsp;</span></span><![endif]>Out<o:p></o:p>"
    "<p style='mso-list:l0 level2'><span style='mso-list:Ignore'>1.</span>In": "- Out\n  1. In",
    "<p>Said<sup><a id=r href=#n>1</a></sup> twice<a href=#_ftn2 name=_ftnref2>[2]</a>"
    "<ol><li id=n>Note <a href=#r>↩</a></ol>"
    "<div id=ftn2><p><a href=#_ftnref2 name=_ftn2>[2]</a> Word's</div>": ("Said[^1] twice[^2]"),
    "</body></html><p>After": "After\n\n[^1]: Note\n\n[^2]: Word's",
}
HEAD = """<!DOCTYPE html><base href=https://example.com/a/>
    <style>body{visibility:hidden}.no{display:none}.face{font-family:Wingdings}</style>"""


@pytest.fixture
def text(convert):
    def text(source, output="md", name="a.html"):
        result = convert(source if isinstance(source, bytes) else source.encode(), output, name=name)
        return result.files[0][0].read_text(), [warning.code for warning in result.warnings]

    return text


@pytest.mark.parametrize("script", ["", NEEDS_A_BROWSER])
def test_a_page_reads_the_same_with_the_browser_and_without(text, script):
    assert text(HEAD + script + "".join(PIECES)) == ("\n\n".join(PIECES.values()) + "\n", [])


def test_the_browser_tells_what_scripts_and_styles_show(text):
    page = """<style>h1::before{counter-increment:n;content:counter(n) ". "}
        @media print{h1{display:none}}</style>
        <h1>Screen</h1><p style="opacity:0">FADED<p style="position:absolute;left:-999px">PARKED</p>
        <div style="height:0;overflow:hidden">SHUT</div><div id=host>slotted</div><input id=field>
        <input id=pin type=password><noscript>No scripts</noscript><iframe src=frame.html></iframe>
        <div style="margin-top:9000px;content-visibility:auto">Far</div><script src=a.js></script>"""
    script = (
        "host.attachShadow({mode:'closed'}).innerHTML='Shadow <slot>';field.value='now';pin.value='SECRET'"
    )
    site = zipped({"index.html": page, "a.js": script, "frame.html": "Framed"})
    assert text(site, "txt", "a.zip") == ("1. Screen\n\nShadow slotted\n\nnow\n\nFramed\n\nFar\n", [])
    still, _ = text(site, {"format": "txt", "scripts": False}, "a.zip")
    assert "No scripts" in still and "Shadow" not in still
    everything, _ = text(site, {"format": "txt", "hidden": True}, "a.zip")
    assert "FADED" in everything and "Shadow" in everything and "SECRET" not in everything


def test_a_page_whose_scripts_cannot_change_it_needs_no_browser(convert, monkeypatch):
    used, take = [], Steps._take
    monkeypatch.setattr(
        Steps, "_take", lambda steps, step, *rest: used.append(step.engine) or take(steps, step, *rest)
    )
    page = """<link rel=stylesheet href=a.css><script src=//example.com/a.js></script><p class=hidden>No
        <script type=application/ld+json>{}</script><p onclick=go()>Yes
        <script>window.dataLayer = window.dataLayer || []; // for the statistics
        function gtag(){dataLayer.push(arguments);} gtag('js', new Date());
        gtag('config', 'G-1', {anonymize_ip: true}); var _paq = []; _paq.push(["trackPageView"])</script>"""
    for source, name in (
        (page.encode(), "a.html"),
        (zipped({"index.html": page, "a.css": ".hidden{display:none}"}), "a.zip"),
    ):
        assert convert(source, "txt", name=name).files[0][0].read_text() == "Yes\n"
    assert used == ["text", "text"]
    for code in "gtag('a', document.write('b'))", "gtag('//'); go()", "_paq.push([1]['a']['b']('c'))":
        assert showing.needs_browser(
            "", hiding.parse(f"<script>{code}</script>"), hiding.no_files, scripts=True
        )


@pytest.mark.parametrize("style", ["color:transparent", "transform:scale(0)", "font-size:1px"])
def test_letters_that_leave_no_mark_are_left_out(text, style):
    cut = "background:red;background-clip:text;-webkit-text-fill-color:#0000"
    assert text(f"<p style='{style}'>SECRET<p style='{cut}'><span>Seen</span>", "txt")[0] == "Seen\n"


def test_a_table_that_a_script_fills_has_its_rows(text):
    page = "<table id=t><tr><th>Town</table><script>t.insertRow().insertCell().append('Liège')</script>"
    wanted = {"format": "csv", "encoding": "cp1252"}
    assert text(zipped({"index.html": page.encode("cp1252")}), wanted, "a.zip")[0].split() == [
        "Town",
        "Liège",
    ]
    assert text(page, {"format": "csv", "scripts": False})[0].split() == ["Town"]


def test_pages_are_those_of_the_print(text):
    page = "<style>@media screen{p+p{display:none}}</style><p>One<p style='break-before:page'>Two"
    assert text(page, "txt")[0] == "One\n"
    assert text(page, {"format": "txt", "pages": "2"})[0].strip() == "Two"


def test_nothing_is_cut_or_left_empty_in_silence(text):
    assert text("<div><font>" * 900 + "deep\x0c\x01er", "txt")[0] == "deep er\n"
    assert len(text("<p>" + "long" * 2_600_000, "txt")[0]) == 10_400_001
    with refused("limit_exceeded", "nested too deeply"):
        text("<div>" * 3000 + "end")
    assert text("<div id=app></div><script src=app.js></script>") == ("", ["link_blocked", "no_text_layer"])


def test_markdown_keeps_its_meaning(text):
    source = (
        "# Title\n\nA **b** $x^2$ \\*c\\*[^1] ![](a.png) [up](#title)\n\n- [ ] task\n\n> quote\n\n"
        "| a | b |\n| --- | --- |\n| 1 | `2` |\n\n```py\nx\n```\n\n[^1]: Note\n"
    )
    assert text(zipped({"index.md": source + "\n<!-- SECRET -->"}), "md", "a.zip") == (source, [])
    plain = "Title\n\nA b x^2 *c*[1]  up\n\n☐ task\n\n    quote\n\na\tb\n1\t2\n\nx\n\n[1] Note\n"
    assert text(source, "txt", "a.md") == (plain, [])


def test_plain_text_stays_text(text):
    source = "# no *title*\r\n1. line\r\n\r\nName   Pay\r\nAnn     7\fSecond"
    first = "<!-- page 1 -->\n\n\\# no \\*title\\*  \n1\\. line\n\n```\nName   Pay\nAnn     7\n```\n\n"
    assert text(source, "md", "a.txt")[0] == first + "<!-- page 2 -->\n\nSecond\n"
    assert text(source, {"format": "md", "pages": "2"}, "a.txt")[0] == "<!-- page 2 -->\n\nSecond\n"
