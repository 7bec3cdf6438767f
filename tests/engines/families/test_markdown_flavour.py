"""Math, and the rest of what GitHub adds to Markdown."""

import re
import unicodedata

import pytest

from tests.engines.samples import codes, page_texts


@pytest.fixture
def body(convert):
    def body(text, warnings=()):
        result = convert(text.encode(), "html", name="a.md")
        assert codes(result) == list(warnings), result.warnings
        return result.files[0][0].read_text().partition("<body>")[2]

    return body


def formulas(page):
    """Whether each is a block, and its characters."""
    found = re.findall(r"<math( display)?.*?>(.*?)</math>", page, re.DOTALL)
    return [(bool(block), re.sub(r"<.*?>|\s", "", inside)) for block, inside in found]


def test_each_way_to_write_math(body):
    text = "$a*b*c$, $`x_1`$, $$y$$\n$$\nu\n- v\n$$\n\n```math\n\\{z\\}\n```\n\n> - $$\n>   w\n>   $$\n"
    inline, blocks = ["a∗b∗c", "x1"], ["y", "u−v", "{z}", "w"]
    assert formulas(body(text)) == [(False, each) for each in inline] + [(True, each) for each in blocks]


def test_dollars_that_are_no_math_stay(body):
    lines = ["$5 and $6", "$5-$6", "US$5 or 6$", "$HOME/$USER", "$$ and $$$", "$ 5 or 6 $", "$$"]
    lines += ["Net ($) and tax ($)", "${a}_${b}", "$(CC)/$(LD)"]
    page = body("\n\n".join([*lines, "\\$x\\$ `$y$`", "```\n$$z$$\n```"]))
    assert formulas(page) == [] and all(f"<p>{line}</p>" in page for line in lines)


def test_tex_that_github_draws_is_drawn(body):
    drawn = {
        r"\newcommand{\R}{Q} \DeclareMathOperator{\tr}{tr}": "",
        r"\R": "Q",
        r"x \tag{7}": "x(7)",
        r"\begin{equation}\begin{split}a&=b\end{split}\end{equation}": "a=b",
        r"\mbox{a_b $c$} \large 5% d": "a_b&nbsp;c5%d",
        r"\color{#ff0000} \substack{i\\j}": "ij",
        r"a \\ b": "ab",
    }
    page = body("\n\n".join(f"$${tex}$$" for tex in drawn))
    assert [text for _, text in formulas(page)] == list(drawn.values())
    assert page.rpartition("<math")[2].count("<mtr>") == 2


def test_tex_that_cannot_be_drawn_stays_as_typed(body):
    deep = "\\sqrt" * 50_000
    page = body(
        f"$\\nope <b>*a*$ $x$\n\n$${deep} x$$\n\n${'x^{' * 1990}{'}' * 1990}$", ["content_dropped"] * 2
    )
    assert "<code>$\\nope &lt;b&gt;*a*$</code>" in page and deep in page and len(formulas(page)) == 2


def test_an_authors_mathml_is_kept_with_nothing_that_runs(body):
    page = body(
        '<math href="javascript:run()"><mfrac onclick="run()"><mn>1</mn><mn>2</mn></mfrac><maction></maction>'
        '<annotation-xml encoding="text/html"><img src=a onerror="run()"></annotation-xml></math>'
    )
    assert "<math><mfrac><mn>1</mn><mn>2</mn></mfrac>" in page and "run()" not in page


def test_emoji_codes_and_bare_addresses(body):
    page = body(
        ":tada::+1: 10:100:20 :nope: `:tada:` https://a.example/:tada:/ (www.example.com/a). setup.py"
    )
    assert "🎉👍 10:100:20 :nope: <code>:tada:</code>" in page and ">https://a.example/:tada:/<" in page
    assert re.findall('href="(.*?)"', page)[1:] == ["http://www.example.com/a"]


def test_the_printed_page_has_its_math_and_its_folded_sections(convert):
    text = "$a*b*c$ costs $5 and $6.\n\n<details><summary>More</summary>\n\nFolded\n\n</details>"
    result = convert(text.encode(), "pdf", name="a.md")
    printed = "".join(unicodedata.normalize("NFKC", page_texts(result.files[0][0])[0]).split())
    assert (printed, codes(result)) == ("a∗b∗ccosts$5and$6.MoreFolded", [])
