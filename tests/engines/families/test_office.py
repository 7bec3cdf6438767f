import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pptx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from recast.messages.limits import Limits
from recast_engines import Engines
from tests.engines import samples
from tests.engines.samples import codes, corpus, document, look, names, page_texts, refused, saved


def test_word(convert):
    result = convert(document("One", "Two"), "pdf", name="Report.v2.docx")
    assert (names(result), codes(result), result.source_info.format) == ([["Report.v2.pdf"]], [], "docx")
    assert page_texts(result.files[0][0]) == ["One", "Two"]


def test_excel(convert):
    book = openpyxl.Workbook()
    book.active.append(["Total", "=6*7"])
    book.create_sheet().append(["Second"])
    assert page_texts(convert(saved(book), "pdf").files[0][0]) == ["Total 42", "Second"]


def test_powerpoint(convert):
    deck = pptx.Presentation()
    for title in "First", "Last":
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    assert page_texts(convert(saved(deck), {"format": "pdf", "pages": "2-"}).files[0][0]) == ["Last"]


def test_hidden_slides_are_neither_shown_nor_counted(convert):
    deck = pptx.Presentation()
    for title in "Hidden", "First", "Second":
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    deck.slides[0].element.set("show", "0")
    result = convert(saved(deck), "pdf", {"format": "pdf", "pages": 1})
    assert [page_texts(path) for [path] in result.files] == [["First", "Second"], ["First"]]


def test_rtf_and_odt(convert):
    for source in rb"{\rtf1 Hello}", samples.odt("<text:p>Hello</text:p>"):
        assert convert(source, "txt").files[0][0].read_text() == "Hello\n"


@pytest.mark.parametrize(
    "name",
    ["office/word97.doc", "office/cjk.ppt", "office/slides.odp", "table/empty-first-sheet-1904.xls",
     "table/spaces-newlines.ods"],
)  # fmt: skip
def test_old_and_odf_formats_are_known_by_content(convert, name):
    result = convert(corpus(name), "pdf", name="blob")
    assert result.source_info.format == name.rpartition(".")[2]
    assert any(page_texts(result.files[0][0]))


def test_a_pdf_and_previews(convert):
    outputs = (
        "pdf",
        {"format": "png", "pages": 1, "width": 256},
        {"format": "png", "pages": "2-", "width": 64},
    )
    result = convert(document("A", "B", "C"), *outputs, name="invoice.docx")
    assert names(result) == [["invoice.pdf"], ["invoice-1.png"], ["invoice.2-2.png", "invoice.2-3.png"]]
    assert [look(files[0]).width for files in result.files[1:]] == [256, 64]
    assert look(result.files[1][0]).convert("L").getextrema()[0] < 200


def test_later_pages_keep_their_numbers(convert):
    result = convert(
        document("A", "B", "C", "D"),
        {"format": "txt", "pages": "2,4"},
        {"format": "jpg", "pages": "3"},
        name="a",
    )
    assert names(result) == [["a.txt"], ["a-3.jpg"]]
    assert result.files[0][0].read_text().split() == ["B", "D"]


def test_pages_past_the_end(convert):
    assert page_texts(convert(document("A", "B"), {"format": "pdf", "pages": "2-9"}).files[0][0]) == ["B"]
    for format in "pdf", "png":
        with refused("unsupported_conversion", "ends before"):
            convert(document("A"), {"format": format, "pages": "3"})


def test_passwords(convert):
    OOXMLFile(io.BytesIO(document("Hidden"))).encrypt("pässword", locked := io.BytesIO())
    with refused("password_required"):
        convert(locked.getvalue(), "pdf")
    with refused("wrong_password"):
        convert(locked.getvalue(), "pdf", password="other")
    assert page_texts(convert(locked.getvalue(), "pdf", password="pässword").files[0][0]) == ["Hidden"]
    assert page_texts(convert(document("Open"), "pdf", password="needless").files[0][0]) == ["Open"]


def test_damaged_files_are_refused_and_the_next_converts(convert):
    whole = document("Fine")
    parts = samples.unzipped(whole)
    broken_body = samples.zipped(parts | {"word/document.xml": parts["word/document.xml"][:-40]})
    for damaged in whole[: len(whole) // 2], broken_body, b"", b"\x00\x01garbage":
        with refused("corrupt_input"):
            convert(damaged, "pdf", name="a.docx")
    assert page_texts(convert(whole, "pdf").files[0][0]) == ["Fine"]


def test_a_zip_bomb_is_refused_before_it_is_opened(convert):
    padded = samples.zipped(samples.unzipped(document("A")) | {"word/padding.xml": b" " * 20_000_000})
    with (
        Engines(Limits(unpackedMegabytes=10)) as engines,
        refused("limit_exceeded", "unpacked megabytes: 21"),
    ):
        convert(padded, "pdf", using=engines)


def test_a_damaged_sheet_or_slide_is_not_printed_in_part(convert):
    book, deck = openpyxl.Workbook(), pptx.Presentation()
    book.active.append(["Kept", "Lost"])
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Lost"
    for file, part in (book, "xl/worksheets/sheet1.xml"), (deck, "ppt/slides/slide1.xml"):
        parts = samples.unzipped(saved(file))
        with refused("corrupt_input"):
            convert(samples.zipped(parts | {part: parts[part][:-150]}), "pdf")


@pytest.mark.parametrize("format", ["doc", "xls", "ppt", "rtf", "odt", "xlsx", "pptx"])
def test_a_cut_off_file(convert, old_files, format):
    whole = (
        old_files.get(format)
        or {
            "rtf": rb"{\rtf1 " + b"Hello " * 50 + b"}",
            "odt": samples.odt("<text:p>Hello</text:p>"),
            "xlsx": saved(samples.workbook(["Hello"])),
            "pptx": saved(samples.slides("Hello")),
        }[format]
    )
    with refused("corrupt_input"):
        convert(whole[: len(whole) * 3 // 4], "pdf", name=f"a.{format}")


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.doc", b"<html><body><p>Hello</p></body></html>", "html"),
        ("a.doc", rb"{\rtf1 Hello}", "rtf"),
        ("a.xls", b"<table><tr><td>Hello</td></tr></table>", "html"),
        ("a.xls", b"Hello\tb\r\n1\t2\r\n", "tsv"),
    ],
)
def test_an_export_that_only_has_the_name_of_an_office_file(convert, name, content, format):
    result = convert(content, "pdf", name=name)
    assert (result.source_info.format, codes(result)) == (format, ["extension_mismatch"])
    assert page_texts(result.files[0][0])[0].startswith("Hello")


def test_an_export_that_cannot_be_read_is_not_called_damaged(convert):
    with refused("unsupported_conversion", "MHTML"):
        convert(b"MIME-Version: 1.0\r\nContent-Type: multipart/related\r\n\r\n", "pdf", name="a.xls")
    with refused("unsupported_conversion", "2003 XML"):
        convert(b'<?xml version="1.0"?><Workbook/>', "pdf", name="a.xls")


def test_pdfa_also_for_a_choice_of_slides(convert):
    deck = samples.slides("Hidden", "First", "Second")
    deck.slides[0].element.set("show", "0")
    [[plain], [archival]] = convert(saved(deck), "pdf", {"format": "pdf", "pdfa": True, "pages": 2}).files
    assert b"<pdfaid:part>2<" in archival.read_bytes() and b"pdfaid" not in plain.read_bytes()
    assert page_texts(archival) == ["Second"]


def test_office_to_office_keeps_formulas_and_warns_of_macros(convert):
    plain = saved(samples.workbook([6, "=A1*7"]))
    result = convert(plain, "ods")
    assert codes(result) == []
    assert (
        openpyxl.load_workbook(convert(result.files[0][0], "xlsx").files[0][0]).active["B1"].value == "=A1*7"
    )
    with_macros = samples.zipped(samples.unzipped(plain) | {"xl/vbaProject.bin": b"code"})
    assert codes(convert(with_macros, "ods")) == ["content_dropped"]
    assert codes(convert(with_macros, "pdf")) == []


def test_pages_of_an_editable_file_cannot_be_chosen(convert):
    with refused("unsupported_conversion", "ask for pdf"):
        convert(document("A", "B"), {"format": "odt", "pages": 1})


def test_documents_at_the_same_time_keep_their_own_text(convert, engines):
    with Engines(Limits()) as others, ThreadPoolExecutor(4) as pool:
        results = pool.map(
            lambda n: convert(document(f"Text {n}"), "pdf", using=(engines, others)[n % 2]), range(4)
        )
        assert [page_texts(result.files[0][0]) for result in results] == [[f"Text {n}"] for n in range(4)]


def test_a_footer_prints_the_users_file_name(convert):
    book = openpyxl.Workbook()
    book.active.append(["Cell"])
    book.active.oddFooter.center.text = "&F"
    assert (
        "Büdget 2024.xlsx" in page_texts(convert(saved(book), "pdf", name="Büdget 2024.xlsx").files[0][0])[0]
    )


@pytest.mark.parametrize(
    "kind", ["locked.odt", "locked.doc", "locked.xls", samples.encrypted_odt, samples.wholly_encrypted_odt]
)
def test_passwords_of_odf_and_old_files(convert, kind):
    """LibreOffice 7.4 wrote the three files, the odt with Blowfish."""
    locked = (
        kind("<text:p>Hidden</text:p>", "sésame")
        if callable(kind)
        else Path(__file__).parents[1] / "files" / kind
    )
    with refused("password_required"):
        convert(locked, "pdf")
    with refused("wrong_password"):
        convert(locked, "pdf", password="other")
    assert "Hidden" in page_texts(convert(locked, "pdf", password="sésame").files[0][0])[0]
