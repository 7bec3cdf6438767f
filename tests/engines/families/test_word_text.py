"""Word documents to md, txt and html."""

import base64
import io
import re
import zipfile

import lxml.html
import pytest
from PIL import Image, ImageDraw, ImageFont

from recast.errors import RequestError
from recast_engines.families.text.docx.body import PIECE_BYTES
from recast_engines.shared import numerals
from tests.engines.samples import codes, corpus, picture, zipped
from tests.engines.word import (
    BY,
    NOTE_LINES,
    bookmark,
    deleted,
    docx,
    field,
    image,
    old_text_box,
    paragraph,
    row,
    run,
    style,
    table,
    text_box,
)

NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
NOTES = f'{NOTE_LINES}<w:footnote w:id="2">{paragraph("Source")}</w:footnote>'
DOWN, ONWARD = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"


def setting(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def item(text, list, level=0):
    return paragraph(text, look=f"<w:numPr>{setting(ilvl=level, numId=list)}</w:numPr>")


def levels(id, *specs):
    inner = "".join(
        f'<w:lvl w:ilvl="{at}">{setting(start=1, numFmt=format, lvlText=pattern)}{"".join(more)}</w:lvl>'
        for at, (format, pattern, *more) in enumerate(specs)
    )
    own = f'<w:num w:numId="{id}">{setting(abstractNumId=id)}</w:num>'
    return f'<w:abstractNum w:abstractNumId="{id}">{inner}</w:abstractNum>{own}'


def cell(text, look):
    return f"<w:tcPr>{look}</w:tcPr>{paragraph(text)}"


def control(settings, content):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def changed(file, change):
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return zipped({name: change(archive.read(name)) for name in archive.namelist()})


def text_of(conversion):
    return conversion.files[0][0].read_text()


def lines_of(conversion):
    return [line for line in text_of(conversion).splitlines() if line]


def test_labels_are_those_that_word_shows(convert):
    numbering = (
        levels(
            1,
            ("upperRoman", "Article %1", setting(pStyle="Artikel")),
            ("decimal", "%1.%2", "<w:isLgl/>"),
            ("lowerLetter", "(%3)"),
            ("lowerRoman", "(%4)", setting(lvlRestart=0)),
        )
        + levels(2, ("decimal", "%1."), ("bullet", "o"))
        + f'<w:num w:numId="3">{setting(abstractNumId=2)}</w:num>'
        f'<w:num w:numId="4">{setting(abstractNumId=2)}'
        f'<w:lvlOverride w:ilvl="0">{setting(startOverride=7)}</w:lvlOverride></w:num>'
    )
    article = f"<w:pPr><w:numPr>{setting(numId=1)}</w:numPr>{setting(outlineLvl=0)}</w:pPr>"
    gone = f"<w:numPr>{setting(ilvl=1, numId=1)}</w:numPr><w:rPr><w:del {BY}/></w:rPr>"
    body = [
        paragraph("Terms", look=setting(pStyle="Artikel")),
        *(item("First", 1, 1), item("part", 1, 2), item("bit", 1, 3)),
        paragraph(deleted("Dropped"), look=gone),
        *(item("Second", 1, 1), item("part", 1, 2), item("bit", 1, 3)),
        paragraph("Fees", look=setting(pStyle="Erbe")),
        item("Third", 1, 1),
        paragraph("Annex", look=setting(pStyle="Artikel") + f"<w:numPr>{setting(numId=0)}</w:numPr>"),
        *(item("one", 2), item("dot", 2, 1), item("two", 3), paragraph("Between"), item("seven", 4)),
        item("eight", 4),
    ]
    styles = style("Artikel", "<w:b/>", more=article) + style("Erbe", "", parent="Artikel")
    assert lines_of(convert(docx("".join(body), numbering=numbering, styles=styles), "md")) == [
        "# Article I Terms",
        *("- 1.1 First", "  - (a) part", "    - (i) bit", "- 1.2 Second", "  - (a) part", "    - (ii) bit"),
        *("# Article II Fees", "- 2.1 Third", "# Annex"),
        *("1. one", "   - dot", "2. two", "Between", "7. seven", "8. eight"),
    ]


def test_a_real_paper(convert):
    lines = lines_of(convert(corpus("../samples/text/headings.docx"), "md"))
    assert {"# Abstract", "# Introduction"} < set(lines)
    assert any("49e168b7-d2ae-407f-a055-2167576f39a1 |" in line for line in lines)


def test_numerals():
    wanted = {
        (28, "lowerLetter"): "bb",
        (1994, "upperRoman"): "MCMXCIV",
        (22, "ordinal"): "22nd",
        (12, "ordinalText"): "Twelfth",
        (121, "cardinalText"): "One hundred twenty-one",
        (7, "001, 002, 003, ..."): "007",
        (12, "chineseCounting"): "十二",
        (105, "chineseCountingThousand"): "一百〇五",
        (115, "japaneseCounting"): "百十五",
        (15, "hebrew1"): "טו",
        (21, "decimalEnclosedCircle"): "21",
    }
    assert {case: numerals.spell(*case) for case in wanted} == wanted


@pytest.mark.parametrize("strict", [False, True])
def test_what_is_in_a_paragraph(convert, strict):
    legacy = "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"
    entries = setting(result=1, listEntry="No") + setting(listEntry="Yes")
    choices = f"<w:ffData><w:ddList>{entries}</w:ddList></w:ffData>"
    bound = (
        "<w:dataBinding w:prefixMappings=\"xmlns:d='http://purl.org/dc/elements/1.1/' xmlns:c='http://schemas."
        "openxmlformats.org/package/2006/metadata/core-properties'\" "
        "w:xpath='/c:coreProperties[1]/d:title[1]' "
        "w:storeItemID='{6C3C8BC8-F283-45AE-878A-BAB7291924A1}'/><w:text/>"
    )
    above, below = (f"<m:r><m:t>{text}</m:t></m:r>" for text in "a2")
    fraction = f"<m:oMath><m:f><m:num>{above}</m:num><m:den>{below}</m:den></m:f></m:oMath>"
    twice = text_box(paragraph("Boxed")).replace(
        "</mc:Choice>", f"</mc:Choice><mc:Fallback>{old_text_box(paragraph('Boxed'))}</mc:Fallback>"
    )
    ruby = f"<w:r><w:ruby><w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase></w:ruby></w:r>"
    marks = '<w:softHyphen/><w:t>op</w:t><w:noBreakHyphen/><w:tab/><w:sym w:font="Wingdings" w:char="F0FC"/>'
    body = [
        paragraph("Report", look=setting(pStyle="Title")),
        paragraph("# not *markup* ", run("bo", "<w:b/>"), run("ld", "<w:b/><w:caps/>"), NOTE),
        paragraph(field('HYPERLINK "https://example.com/a" \\l "b"', "link"), " ", field("DATE", "1999")),
        paragraph(f"<w:r><w:t>co</w:t>{marks}</w:r>", run("a", '<w:rFonts w:ascii="Symbol"/>'), ruby),
        paragraph(control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("x")), " Done"),
        paragraph("Agreed ", field("FORMCHECKBOX").replace(" /></w:r>", f">{legacy}</w:fldChar></w:r>", 1)),
        paragraph(field("FORMDROPDOWN").replace(" /></w:r>", f">{choices}</w:fldChar></w:r>", 1)),
        control(bound, paragraph("[Title]")),
        paragraph("Half ", fraction, twice, image("a.png", 'descr="A sky"')),
        paragraph(f"<m:oMathPara>{fraction}</m:oMathPara>"),
        paragraph("Said", look=setting(pStyle="Quote")),
        *(paragraph(line, look=setting(pStyle="HTMLPreformatted")) for line in ("if a:", "  b")),
    ]
    footer = paragraph("Acme\tPage ", field("PAGE", "1"), " of ", field("NUMPAGES", "9"))
    section = '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    file = docx(
        paragraph(look=section) + "".join(body),
        {"a.png": ("image", picture())},
        header=paragraph("Top"),
        footer=footer,
        footnotes=NOTES,
    )
    if strict:
        usual = rb"schemas.openxmlformats.org/(wordprocessingml|officeDocument|drawingml)/2006"
        file = changed(file, lambda part: re.sub(usual, rb"purl.oclc.org/ooxml/\1", part))
    result = convert(file, "md")
    assert lines_of(result) == [
        *(
            "Top",
            "***",
            "# Report",
            r"\# not \*markup\* **bold**[^1]",
            "[link](https://example.com/a#b) 1999",
        ),
        *("coop-\t✓α漢(かん)", "- [x] Done", "Agreed ☒", "Yes", "Annual report"),
        *(r"Half $\frac{a}{2}$![A sky]()", "Boxed", "```math", r"\frac{a}{2}", "```", "> Said"),
        *("```", "if a:", "  b", "```", "***", "Acme", "[^1]: Source"),
    ]
    assert codes(result) == []


def test_values_keep_their_columns(convert):
    rows = [
        row("A", cell("Wide", setting(gridSpan=2))),
        row(cell("Tall", DOWN), paragraph(), "1"),
        row(cell("", ONWARD), table(row("x", "y")) + paragraph(), "2"),
        row("late", "3", look=setting(gridBefore=1)),
    ]
    result = convert(docx(table(row(paragraph("Framed") + table(*rows)))), "md", "html")
    assert lines_of(result) == [
        *("Framed", "| A | Wide |  |", "| --- | --- | --- |"),
        *("| Tall |  | 1 |", "| Tall | x; y | 2 |", "|  | late | 3 |"),
    ]
    page = lxml.html.parse(result.files[1][0])
    assert page.xpath("//td[@colspan=2]//text()")[0] == "Wide"
    assert page.xpath("//td[@rowspan=2]//text()")[0] == "Tall"


def test_a_long_document_reads_the_same_across_its_pieces(convert):
    count, padding = 400, " " * (PIECE_BYTES // 100)
    joined = (
        paragraph("a", deleted("Unseen"), look=f"<w:rPr><w:del {BY}/></w:rPr>") + padding + paragraph("b")
    )
    rows = []
    for n in range(count):
        first = cell("", ONWARD) if n % 4 else cell(str(n // 4), DOWN)
        rows += row(first, str(n)) + padding, row("Unseen", look=f"<w:del {BY}/>")
    result = convert(docx(joined * count + table(*rows) + paragraph("End"), header=paragraph("Top")), "txt")
    assert lines_of(result) == ["Top", *["ab"] * count, *(f"{n // 4}\t{n}" for n in range(count)), "End"]
    assert text_of(result).count("\n\n") == count + 2  # so the table is one


def test_comments_are_notes_when_asked_for(convert):
    comments = f'<w:comment w:id="1" w:author="Reviewer">{paragraph("Why?")}</w:comment>'
    file = docx(paragraph("Fee", '<w:r><w:commentReference w:id="1"/></w:r>'), comments=comments)
    result = convert(file, {"format": "md", "hidden": True})
    assert lines_of(result) == ["Fee[^comment-1]", "[^comment-1]: Reviewer:", "    Why?"]


def test_a_page_is_closed_and_shows_only_what_the_document_does(convert):
    photo = Image.new("RGB", (40, 20), "blue")
    photo.paste("red", (0, 0, 16, 20))
    (exif := Image.Exif())[0x013B] = "Photographer"
    photo.save(data := io.BytesIO(), "JPEG", exif=exif, comment="Photographer")
    body = [
        paragraph(bookmark("top", run("&lt;script&gt;", setting(u="single"))), NOTE),
        paragraph(
            f'<w:hyperlink w:anchor="top">{run("Up")}</w:hyperlink>', field('HYPERLINK "javascript:a()"', "x")
        ),
        paragraph("שלום", look="<w:bidi/>"),
        paragraph(image("a.jpg").replace("<a:stretch/>", '<a:srcRect l="50000"/>'), image("b.emf")),
    ]
    files = {"a.jpg": ("image", data.getvalue()), "b.emf": ("image", b"\1\0\0\0")}
    result = convert(docx("".join(body), files, footnotes=NOTES), "html")
    page = lxml.html.parse(result.files[0][0])
    assert "default-src 'none'" in page.xpath("string(//meta[@http-equiv]/@content)")
    assert (page.xpath("//u/text()"), page.xpath("//p[@dir='rtl']/text()")) == (["<script>"], ["שלום"])
    links = sorted(page.xpath("//@href"))
    assert len(links) == 3 and links == sorted(f"#{id}" for id in page.xpath("//@id"))
    [embedded] = [base64.b64decode(source.partition(",")[2]) for source in page.xpath("//@src")]
    shown = Image.open(io.BytesIO(embedded))
    assert shown.size == (20, 20) and shown.getextrema()[0][1] < 60 and b"Photographer" not in embedded
    assert codes(result) == ["content_dropped"]


def test_embedded_text_is_read_in_its_place(convert):
    body = paragraph("Before") + '<w:altChunk r:id="a.html"/>' + paragraph("After")
    page = b"<html><h2>Inside</h2><p hidden>Unseen</p><ol><li>one</ol>"
    result = convert(docx(body, {"a.html": ("aFChunk", page)}), "md")
    assert lines_of(result) == ["Before", "## Inside", "1. one", "After"]


def test_a_pasted_scan_is_read_by_ocr(convert):
    scan = Image.new("L", (900, 270), "white")
    ImageDraw.Draw(scan).text((40, 90), "Invoice for the garden", font=ImageFont.load_default(64))
    scan.save(data := io.BytesIO(), "PNG")
    file = docx(paragraph(image("a.png")), {"a.png": ("image", data.getvalue())})
    assert "Invoice for the garden" in text_of(convert(file, "txt"))
    assert codes(convert(file, {"format": "txt", "ocr": False})) == ["no_text_layer"]


def test_pages_are_those_of_print_and_all_of_them_are_counted(convert):
    # Where the numbering starts again, LibreOffice lays out a blank page that it does not print.
    end = '<w:sectPr><w:pgNumType w:start="1"/></w:sectPr>'
    body = paragraph("One", look=end) + paragraph("Two", look=end) + paragraph("Three")
    result = convert(docx(body, settings="<w:evenAndOddHeaders/>"), {"format": "txt", "pages": 2})
    assert (lines_of(result), result.source_info.pages) == (["Two"], 3)


def test_an_older_format_is_read_through_docx_with_its_saved_results(convert):
    file = (
        rb"{\rtf1{\fonttbl{\f0 No Such Font;}}{\pard\outlinelevel0 Letter\par}"
        rb"\pard\f0 Of {\field{\*\fldinst DATE}{\fldrslt 1999}}\par}"
    )
    result = convert(file, "md")
    assert (lines_of(result), codes(result)) == (["# Letter", "Of 1999"], [])


@pytest.mark.parametrize(
    ("body", "output", "code"),
    [
        (paragraph("Cut") + "<w:p>", "md", "corrupt_input"),
        (paragraph("Cut") + " " * 2 * PIECE_BYTES + "<w:p>", "md", "corrupt_input"),
        (table(*[row("a") + " " * PIECE_BYTES] * 4, "<w:tr>"), "md", "corrupt_input"),
        ("<w:tbl><w:tr><w:tc>" * 400 + "</w:tc></w:tr></w:tbl>" * 400, "md", "limit_exceeded"),
        (paragraph("One"), {"format": "html", "pages": 1}, "unsupported_conversion"),
    ],
    ids=["damaged", "long and damaged", "damaged in a long table", "nested", "pages"],
)
def test_refusals(convert, body, output, code):
    with pytest.raises(RequestError) as refusal:
        convert(docx(body), output)
    assert refusal.value.code == code


def test_notes_are_numbered_as_their_section_says(convert):
    def section(ids, **counting):
        cited = paragraph("A", *(NOTE.replace("2", str(id)) for id in ids))
        return cited + paragraph(
            look=f"<w:sectPr><w:footnotePr>{setting(**counting)}</w:footnotePr></w:sectPr>"
        )

    body = section([2, 3], numStart=7) + section([4], numFmt="upperLetter", numRestart="eachSect")
    body += section([5], numFmt="lowerLetter", numRestart="eachSect")
    notes = "".join(f'<w:footnote w:id="{id}">{paragraph(f"Note {id}")}</w:footnote>' for id in range(2, 6))
    found = lines_of(convert(docx(body, footnotes=NOTE_LINES + notes), "md"))
    assert found[:3] == ["A[^7][^8]", "A[^A]", "A[^a-2]"]
    assert found[3:] == ["[^7]: Note 2", "[^8]: Note 3", "[^A]: Note 4", "[^a-2]: Note 5"]


def test_a_picture_is_not_described_by_its_path_or_by_a_disclaimer(convert):
    described = [
        "Disk:Users:jo:up.png",
        r"C:\Users\jo\logo",
        "Ein Hund&#10;&#10;Automatisch generierte Beschreibung",
    ]
    drawn = (image("a.png").replace("<wp:docPr ", f'<wp:docPr descr="{each}" ') for each in described)
    file = docx(paragraph("Text", *drawn), {"a.png": ("image", picture())})
    assert lines_of(convert(file, "md")) == ["Text![Ein Hund]()"]
