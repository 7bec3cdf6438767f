"""Workbooks, CSV and records as md and txt."""

from datetime import datetime
from itertools import pairwise

import pytest

from recast.errors import RequestError
from tests.engines.spreadsheets import written


def lines(convert, source, name=None, **options):
    text = convert(source, {"format": "md", **options}, name=name).files[0][0].read_text()
    return [line for line in text.splitlines() if line and not line.startswith("| ---")]


def report(book, sheet):
    def look(code):
        return book.add_format({"num_format": code})

    sheet.merge_range("A1:D1", "Orchard *report*")
    sheet.write_row("A3", ["Region", "Paid", "Amount", "Share"])
    sheet.merge_range("A4:A5", "North")
    sheet.write_datetime("B4", datetime.fromisoformat("2024-03-04"), look(14))
    sheet.write("C4", 1234567.5, look("#,##0.00"))
    sheet.write("D4", 0.1 + 0.2)
    sheet.write("D5", 0.125, look("0.0%"))
    sheet.write("A7", "Abroad")
    sheet.write_url("A8", "https://example.com/a?b=1&c=2", string="South")
    sheet.write("C8", -5, look("0;(0)"))
    sheet.write_boolean("D8", True)
    sheet.write_comment("C8", "Refund")
    sheet.write("A10", "By year")
    sheet.write_row("A11", ["Fruit", 2023, 2024])
    sheet.write("A12", "Pear", look('@" tree"'))
    sheet.write_formula("B12", "=1/0", None, "#DIV/0!")
    sheet.write("C12", 7, look("000"))
    sheet.write("A13", "Source: the ledger")
    sheet.write("HZ9000", "stray")
    sheet.insert_textbox("F3", "Boxed words")
    chart = book.add_chart({"type": "bar"})
    chart.add_series({"values": "=Sheet1!$C$4:$C$5"})
    chart.set_title({"name": "Takings"})
    book.add_chartsheet("Picture").set_chart(chart)


REPORT = [
    "<!-- sheet Sheet1 -->",
    "# Sheet1",
    r"Orchard \*report\*",
    "| Region | Paid | Amount | Share |",
    "| North | 2024-03-04 | 1,234,567.50 | 0.3 |",
    "| North |  |  | 12.5% |",
    "| Abroad |  |  |  |",
    "| [South](https://example.com/a?b=1&c=2) |  | (5) | TRUE |",
    "By year",
    "| Fruit | 2023 | 2024 |",
    "| Pear tree | #DIV/0! | 007 |",
    "Source: the ledger",
    "stray",
    "Boxed words",
    "<!-- sheet Picture -->",
    "# Picture",
    "**Takings**",
]


@pytest.mark.parametrize("format", ["xlsx", "ods"])
def test_a_workbook_is_read_as_it_shows(convert, format):
    source = written(report) if format == "xlsx" else convert(written(report), format).files[0][0]
    # LibreOffice spells the short date out in the ods.
    iso, german = ("2024-03-04", "04.03.2024") if format == "xlsx" else ("3/4/2024", "3/4/2024")
    assert lines(convert, source) == [line.replace("2024-03-04", iso) for line in REPORT]
    asked = lines(convert, source, locale="de-DE", hidden=True, sheet=1)
    assert f"| North | {german} | 1.234.567,50 | 0,3 |" in asked
    assert "(5)[^1] |" in asked[7]
    assert asked[-1] == "[^1]: Refund"


def test_txt_has_tabs_between_cells_and_a_form_feed_between_sheets(convert):
    first, second = convert(written(report), "txt").files[0][0].read_text().split("\f")
    assert "\nNorth\t\t\t12.5%\n" in first
    assert second.split() == ["Picture", "Takings"]


def test_a_formula_that_was_never_calculated_is_calculated(convert):
    def fill(book, sheet):
        sheet.write_formula("A1", '=HYPERLINK("https://example.com/","Home")', None, "Home")
        sheet.write_formula("B1", "=1+1.5", book.add_format({"num_format": "0.00"}))
        sheet.write("C1", 45355, book.add_format({"num_format": 14}))
        sheet.write("D1", "Dugong", book.add_format({"num_format": ";;;"}))
        sheet.write_comment("A1", "Tapir")
        sheet.write("A2", "Axolotl")
        sheet.set_row(1, options={"hidden": True})
        book.add_worksheet().very_hidden()

    result = convert(written(fill, marked=True), "md", {"format": "txt", "locale": "de-DE"})
    assert "| [Home](https://example.com/) | 2.50 | 2024-03-04 |" in result.files[0][0].read_text()
    assert result.files[1][0].read_text() == "Sheet1\n\nHome\t2,50\t04.03.2024\n"
    assert {warning.code for warning in result.warnings} == {"hidden_content"}


def test_delimited_text_stays_as_typed(convert):
    source = "Prices\ncode;sum;note\n007;=A1+1;\n\n1.50;;café|bar\n".encode("cp1252")
    options = {"name": "a.csv", "delimiter": ";", "encoding": "cp1252"}
    rows = ["| code | sum | note |", "| 007 | =A1+1 |  |", r"| 1.50 |  | café\|bar |"]
    assert lines(convert, source, **options) == ["Prices", *rows]
    assert lines(convert, source, header=0, **options) == ["|  |  |  |", "| Prices |  |  |", *rows]
    assert lines(convert, source, header=3, **options)[-2:] == rows[1:]
    with pytest.raises(RequestError, match="Row 4 is empty"):
        lines(convert, source, header=4, **options)
    assert lines(convert, b"name\nAnn\n\nBo\n", "a.csv") == ["| name |", "| Ann |", "| Bo |"]


def test_records(convert):
    source = b'[{"a": 1.10, "b": {"c": true}}, {"d": "x"}]'
    assert lines(convert, source, "a.json") == ["| a | b | d |", '| 1.10 | {"c":true} |  |', "|  |  | x |"]


def headers(convert, *rows):
    def fill(_, sheet):
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)

    found = convert(written(fill), "md").files[0][0].read_text().splitlines()
    return [line for line, below in pairwise(found) if below.startswith("| ---")]


def test_a_record_of_words_after_a_blank_row_is_no_header(convert):
    top, below = [["Fruit", "Price"], ["Fig", "Ask"], ["Pear", 2], []], ["Lime", 4]
    for rest in (
        [["Plum", "Ask"], below],
        [["Plum", "free"], below],
        [["Plum", "TBC"], below],
        [["Plum", "Sold"]],
    ):
        assert headers(convert, *top, *rest) == ["| Fruit | Price |"]
    assert headers(convert, *top, ["Town", "Sales"], below) == ["| Fruit | Price |", "| Town | Sales |"]


def test_tables_side_by_side_are_parted_but_not_one_with_an_empty_column(convert):
    rows = [["Fruit", "Price", None, "Town", "Sales"], ["Fig", 1, None, "Ely", 7]]
    assert headers(convert, *rows, [None, None, None, "Rye", 8]) == ["| Fruit | Price |", "| Town | Sales |"]
    for last in ["Total", 1], [None, None, None, 9, 8]:
        assert headers(convert, *rows, last) == ["| Fruit | Price |  | Town | Sales |"]
