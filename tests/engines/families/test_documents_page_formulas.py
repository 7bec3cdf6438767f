"""A formula on the page number differs from page to page."""

import re

from tests.engines.samples import codes, page_texts
from tests.engines.word import docx, field, paragraph

PAGES = paragraph("Body") + paragraph("Body", look="<w:pageBreakBefore/>") * 2


def nested(code, saved):
    """A field in braces becomes one inside the code."""
    inner = rf'</w:instrText></w:r>{field("NAME", "7")}<w:r><w:instrText xml:space="preserve">'
    return re.sub(r"\{(\w+)\}", lambda found: inner.replace("NAME", found[1]), field(code, saved))


def margins(conversion):
    return ["".join(text.replace("Body", "").split()) for text in page_texts(conversion.files[0][0])]


def test_the_usual_ones_are_calculated(convert):
    formulas = [
        r"= {PAGE} + 1 \* MERGEFORMAT",
        "={PAGE}-1",
        "={NUMPAGES}-1",
        'IF {PAGE} = {NUMPAGES} "End" "More"',
        'IF {PAGE} < {NUMPAGES} "Over"',
    ]
    footer = paragraph(*(piece for code in formulas for piece in (nested(code, "9"), "|")))
    result = convert(docx(PAGES, footer=footer), "pdf", "odt")
    assert margins(convert(result.files[1][0], "pdf")) == margins(result)
    assert margins(result) == ["2|0|2|More|Over|", "3|1|2|More|Over|", "4|2|2|End||"]
    assert codes(result) == []

    formula = r"{\field{\*\fldinst ={\field{\*\fldinst PAGE}{\fldrslt 7}}+1}{\fldrslt 9}}"
    result = convert(rb"{\rtf1{\header %b\par}Body\page Body\par}" % formula.encode(), "pdf")
    assert (margins(result), codes(result)) == (["2", "3"], [])


def test_the_others_keep_their_result_with_a_warning(convert):
    for code in "={PAGE}*2", 'IF {PAGE} = {NUMPAGES} "End" "More"':
        result = convert(docx(PAGES, header=paragraph(nested(code, "9"))), "pdf")
        assert (margins(result), codes(result)) == (["9"] * 3, ["content_dropped"])
    assert codes(convert(docx(paragraph(nested("={PAGE}*2", "2"))), "pdf")) == []
