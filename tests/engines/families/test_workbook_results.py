"""Formulas show the result that the file saved."""

import re
import struct

import pytest

from tests.engines.hidden.workbooks import record, wide, xlsb_parts
from tests.engines.samples import codes, saved, unzipped, workbook, zipped
from tests.engines.spreadsheets import (
    lines,
    ods,
    ods_cell,
    ods_table,
    replaced,
    values,
    with_formulas,
    written,
    xls,
    xls_formula,
    xls_record,
)

FOREIGN = [
    ("=_xlfn.FUTURE.LOOKUP(1,B1:B2)", 105),
    ("=IFERROR(OwnMacro(2),0)", 19),
    ("=_xll.Quote(1)", 20),
    ("=[1]Prices!A1", 18),
    ('=CELL("filename")', "C:\\[a.xlsx]One"),
    ('=INFO("release")', "16.0"),
    ('=INDIRECT("Sales[Total]")', 17),
]
ORDINARY = [("=A1*2", 999), ("=TODAY()", 39886), ("=RAND()", 0.25), ('="a"&"b"', "old"), ("=1=1", False)]


def shown(cells):
    return ["FALSE" if result is False else str(result) for _, result in cells]


def cells_of(ods):
    return re.findall(r"<text:p>(.*?)</text:p>", unzipped(ods.read_bytes())["content.xml"].decode())


@pytest.mark.parametrize("spelling", ["usual", "prefixed", "utf-16"])
def test_an_xlsx_prints_its_saved_results(convert, spelling):
    parts = unzipped(with_formulas(*FOREIGN, *ORDINARY))
    sheet = parts[name := "xl/worksheets/sheet1.xml"]
    if spelling == "prefixed":
        parts[name] = re.sub(rb"(</?)(?=\w)", rb"\1x:", sheet).replace(b"xmlns=", b"xmlns:x=")
    elif spelling == "utf-16":
        parts[name] = sheet.decode().replace("UTF-8", "UTF-16").encode("utf-16")
    result = convert(zipped(parts), "pdf")
    assert (lines(result), codes(result)) == (shown(FOREIGN + ORDINARY), [])


def test_a_spill_and_a_new_error(convert):
    def fill(_, sheet):
        sheet.write_dynamic_array_formula("A1:A2", "=_xlfn._xlws.SORT(Z1:Z2)", None, 31)
        sheet.write("A2", 32)
        sheet.write_formula("A3", "=1/0", None, "#DIV/0!")

    source = replaced(written(fill), "xl/worksheets/sheet1.xml", b"#DIV/0!", b"#SPILL!")
    assert lines(convert(source, "pdf")) == ["31", "32", "#SPILL!"]


def test_a_mark_for_update_calculates_what_can_be(convert):
    result = convert(with_formulas(*FOREIGN, ("=A1*2", 999), ('="a"&"b"', 0), marked=True), "pdf")
    assert (lines(result), codes(result)) == ([*shown(FOREIGN), "210", "ab"], [])


def test_formulas_that_were_never_calculated(convert):
    formulas = ["=20+1", "=A1*2", '=MID(CELL("filename",A1),1,99)']
    zeros = [(formula, 0) for formula in formulas]
    for source in saved(workbook(*zip(formulas))), with_formulas(*zeros, marked=True), with_formulas(*zeros):
        result = convert(source, "pdf", name="plan.xlsx")
        assert (lines(result)[:2], codes(result)) == (["21", "42"], [])
        assert lines(result)[2].startswith("[plan.xlsx]Sheet")
    result = convert(saved(workbook(["=OwnMacro(1)"], ["filename"], ["=CELL(A2)"])), "pdf")
    assert (lines(result)[:2], codes(result)) == (["#NAME?", "filename"], ["formula_without_value"])
    assert lines(result)[2] in ("#NAME?", "#ADDIN?")  # by LibreOffice's version


def test_a_shared_formula_stays_for_the_cell_that_has_no_result(convert):
    cells = (
        b'<row r="1"><c r="A1"><f t="shared" ref="A1:A2" si="0">ROW()*11</f><v>11</v></c></row>'
        b'<row r="2"><c r="A2"><f t="shared" si="0"/></c></row>'
    )
    source = replaced(with_formulas(("=1", 1)), "xl/worksheets/sheet1.xml", b"<row.*</row>", cells)
    assert lines(convert(source, "pdf")) == ["11", "22"]


def test_a_link_made_by_a_formula_still_works(convert):
    result = convert(with_formulas(('=HYPERLINK("https://example.org/a","Shop")', "Shop")), "pdf")
    assert lines(result) == ["Shop"] and b"https://example.org/a" in result.files[0][0].read_bytes()


def test_an_editable_copy_keeps_the_formulas_that_work_and_the_results_of_the_rest(convert):
    result = convert(with_formulas(*FOREIGN, ("=A1*2", 210)), "ods")
    assert (cells_of(result.files[0][0]), codes(result)) == ([*shown(FOREIGN), "210"], ["content_dropped"])
    assert re.findall(b'formula="(.*?)"', unzipped(result.files[0][0].read_bytes())["content.xml"]) == [
        b"of:=[.A1]*2"
    ]
    assert codes(convert(with_formulas(("=SUM(1,2)", 3), ("=_xlfn.CONCAT(1,2)", "12")), "ods")) == []


def test_an_ods(convert):
    def cell(formula, number):
        return ods_cell(
            number, f'table:formula="of:={formula}" office:value-type="float" office:value="{number}"'
        )

    cells = cell("COM.EXAMPLE.FUTURE(1)", 105), cell("[.A1]*2", 210), cell("RAND()", 0.25)
    result = convert(
        ods(ods_table(*cells, '<table:table-cell table:formula="of:=SUM(20;2)"/>')), "pdf", "xlsx"
    )
    assert [line for line in lines(result) if line[0].isdigit()] == ["105", "210", "0.25", "22"]
    assert values(result.files[1][0])[:2] == [105, 210]
    assert values(result.files[1][0], formulas=True)[:2] == [105, "=A1*2"]


def test_an_xls(convert):
    name = b"_xlfn.FUTURE"
    future = xls_record(0x18, struct.pack("<HxBH9x", 0xB, len(name), 0) + name)
    call, twice, today = b"\x23\1\0\0\0\x42\1\xff\0", b"\x44\0\0\0\xc0\x1e\2\0\x05", b"\x41\xdd\0"
    cells = [(call, 105), (twice, 210), (today, 39886), (call, "Žluť")]
    source = xls(b"".join(xls_formula(row, *cell) for row, cell in enumerate(cells)), future)
    result = convert(source, "pdf", "xlsx", name="a.xls")
    assert lines(result) == ["105", "210", "39886", "Žluť"]
    assert values(result.files[1][0], formulas=True) == [105, "=A1*2", "=TODAY()", "Žluť"]
    assert lines(convert(xls(xls_formula(0, b"\x1e\x15\0\x1e\2\0\x05", 0)), "pdf", name="a.xls")) == ["42"]


def test_an_xlsb(convert):
    today = struct.pack("<HI", 0, 3) + b"\x41\xdd\0" + bytes(4)
    cells = record(9, struct.pack("<2Id", 0, 0, 39886) + today), record(8, bytes(8) + wide("old") + today)
    rows = b"".join(record(0, struct.pack("<2IH7x", n, 0, 300)) + cell for n, cell in enumerate(cells))
    sheet = record(129) + record(145) + rows + record(146) + record(130)
    assert lines(convert(zipped(xlsb_parts(("One", 0, sheet))), "pdf")) == ["39886", "old"]


def test_an_editable_copy_has_no_error_that_the_source_lacks(convert):
    add_to_date, by_zero, twice = (
        b"\x17\x08\x001 Mrz 20\x1e\1\0\x03",
        b"\x1e\1\0\x1e\0\0\x06",
        b"\x1e\2\0\x1e\2\0\x05",
    )
    cells = [(add_to_date, 43833), (add_to_date, "Friday"), (twice, 4), (by_zero, 1)]
    source = xls(b"".join(xls_formula(row, *cell) for row, cell in enumerate(cells)))
    source = source.replace(struct.pack("<d", 1), b"\2\0\7\0\0\0\xff\xff")  # saved as #DIV/0!
    result = convert(source, "xlsx", name="a.xls")
    assert values(result.files[0][0], formulas=True) == [43833, "Friday", "=2*2", "=1/0"]
    assert codes(result) == ["content_dropped"]


def test_a_name_that_asks_for_the_path(convert):
    def fill(book, sheet):
        book.define_name("Here", '=CELL("filename",Sheet1!$A$1)')
        sheet.write("A1", "=Here")

    assert lines(convert(written(fill, marked=True), "pdf", name="plan.xlsx")) == ["[plan.xlsx]Sheet1"]


def test_a_saved_text_keeps_its_line_breaks(convert):
    def fill(book, sheet):
        sheet.set_column(0, 0, 40)
        for row, text in enumerate(("Ann\nHigh St", "Bob_x000D_\nLow St")):
            sheet.write_formula(row, 0, "=B1&CHAR(10)&C1", book.add_format({"text_wrap": True}), text)
        sheet.write_formula("A3", "=B1", None, "Not \nwrapped")

    assert set(lines(convert(written(fill), "pdf"))) == {"Ann", "High St", "Bob", "Low St", "Not wrapped"}
    own = 'table:formula="of:=[.B1]" office:value-type="string" office:string-value="Ann&#x0a;High St"'
    wraps = (
        '<style:style style:name="W" style:family="table-cell">'
        '<style:table-cell-properties fo:wrap-option="wrap"/></style:style>'
    )
    source = ods(ods_table(ods_cell("Ann</text:p><text:p>High St", f'{own} table:style-name="W"')), wraps)
    assert {"Ann", "High St"} <= set(lines(convert(source, "pdf")))


def test_truth_values_and_calculated_dates_are_no_bare_numbers_on_any_page(convert):
    book = workbook(*[[True, "=1=2", "=DATE(2020,1,2)"]] * 60)
    book.copy_worksheet(book.active)
    result = convert(saved(book), "pdf", {"format": "pdf", "locale": "en-GB"})
    assert " ".join(lines(result)).split() == ["TRUE", "FALSE", "01/02/20"] * 120
    assert " ".join(lines(result, 1)).split() == ["TRUE", "FALSE", "02/01/20"] * 120

    cells = b"".join(xls_record(0x205, struct.pack("<3H2B", row, 0, 0, row, 0)) for row in (0, 1))
    assert lines(convert(xls(cells), "pdf", name="a.xls")) == ["FALSE", "TRUE"]


@pytest.mark.parametrize("format", ["pdf", "md"])
def test_a_circle_of_formulas_and_a_cell_beyond_the_last_row_are_warned_of(convert, format):
    parts = unzipped(with_formulas(("=A2+1", ""), ("=A1+1", ""), ("=1", 1)))
    name = "xl/worksheets/sheet1.xml"
    parts[name] = re.sub(rb'(r="A?)3"', rb'\g<1>1048577"', parts[name])
    warnings = convert(zipped(parts), format).warnings
    assert [each.code for each in warnings] == ["content_dropped", "formula_without_value"]
    assert "last row" in warnings[0].message and "circle" in warnings[1].message
