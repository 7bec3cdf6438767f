"""What LibreOffice would print differently from the program that saved a workbook."""

import struct

from recast_engines.shared.hidden.rule import Hidden
from tests.engines.hidden.test_every_target import warned
from tests.engines.hidden.workbooks import record, wide, xlsb_parts, xlsb_sheet
from tests.engines.samples import codes, has_colour, zipped
from tests.engines.spreadsheets import lines, ods, ods_cell, ods_table, written, xls, xls_formula

ACCENT, GREY = (79, 129, 189), (89, 89, 89)


def test_a_table_has_its_style_or_stays_readable_with_a_warning(convert):
    def fill(book, sheet):
        header = {"header": "White", "header_format": book.add_format({"font_color": "white"})}
        sheet.add_table("A1:A3", {"data": [[1], [2]], "columns": [header]})

    result = convert(written(fill), "pdf")
    [[pdf]] = result.files
    if has_colour(pdf, ACCENT):
        assert codes(result) == []
    else:
        assert has_colour(pdf, GREY)
        assert codes(result) == ["content_dropped"]
    editable = convert(written(fill), "ods")
    assert codes(editable) == ["content_dropped"]
    assert has_colour(convert(editable.files[0][0], "pdf").files[0][0], GREY)


def test_a_truth_that_an_ods_saved_as_a_number(convert):
    own = 'table:formula="of:=1={0}" office:value-type="float" office:value="{0}"'
    cells = ods_cell("TRUE", own.format(1)), ods_cell("FALSE", own.format(0)), ods_cell("1", own.format(1))
    assert lines(convert(ods(ods_table(*cells)), "pdf"))[-3:] == ["TRUE", "FALSE", "1"]


def test_a_link_whose_text_is_the_day_shows_its_saved_result(convert):
    today, link = b"\x41\xdd\0", b"\x42\x02\x67\x01"
    source = xls(
        xls_formula(0, b"\x19\x01\0\0\x17\x01\0a" + today + link, 40_000) + xls_formula(1, today, 40_001)
    )
    assert {"40000", "40001"} <= set(lines(convert(source, "pdf")))

    code = b"\x19\x01\0\0\x17\x01\0a\0" + today + link
    formula = record(9, struct.pack("<2IdHI", 0, 0, 40_000, 0, len(code)) + code + bytes(4))
    sheet = xlsb_sheet([["a"]]).replace(record(6, bytes(8) + wide("a")), formula)
    assert "40000" in lines(convert(zipped(xlsb_parts(("One", 0, sheet))), "pdf"))


def test_hidden_rows_and_columns_that_are_empty_give_no_warning(convert):
    def fill(book, sheet):
        sheet.write_column(0, 0, ["Shown", "Secret"])
        sheet.write_blank(0, 2, None, book.add_format({"bold": True}))
        sheet.set_column("B:XFD", None, None, {"hidden": True})
        sheet.set_row(1, options={"hidden": True})

    assert warned(convert(written(fill), "txt")) == {Hidden.ROWS}
    unused = (
        '<table:table-row table:visibility="collapse"><table:table-cell/></table:table-row></table:table>'
    )
    assert codes(convert(ods(ods_table(ods_cell("Shown")).replace("</table:table>", unused)), "txt")) == []
