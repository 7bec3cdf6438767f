"""What a workbook hides stays out of its pages, and stays hidden in an editable copy."""

import io
import struct

import openpyxl
import pytest

from recast_engines.shared.hidden import workbooks
from recast_engines.shared.hidden.rule import Hidden
from tests.engines.hidden.workbooks import MARKERS, SOURCES, VISIBLE
from tests.engines.samples import codes, unzipped
from tests.engines.spreadsheets import lines, ods, ods_cell, ods_table, replaced, written, xls, xls_record

SHEET = "xl/worksheets/sheet1.xml"
EDITABLE = [("xlsx", "ods"), ("xls", "ods"), ("xls", "xlsx"), ("ods", "xlsx")]


@pytest.fixture(scope="module")
def sources(tmp_path_factory, engines):
    folder = tmp_path_factory.mktemp("hiding")
    return {format: build(folder, engines)[0] for format, build in SOURCES.items()}


def words(result, output=0):
    return set(" ".join(lines(result, output)).split())


@pytest.mark.parametrize("format", SOURCES)
def test_print_leaves_it_out_unless_asked(convert, sources, format):
    usual = convert(sources[format], "pdf", {"format": "pdf", "hidden": True})
    assert (words(usual) & {VISIBLE, *MARKERS}, codes(usual)) == ({VISIBLE}, [])
    assert words(usual, 1) >= {VISIBLE, *MARKERS}
    assert codes(convert(sources[format], "txt")) == ["hidden_content"] * len(set(MARKERS.values()))


@pytest.mark.parametrize(("format", "target"), EDITABLE)
def test_an_editable_copy_keeps_it_hidden(convert, sources, format, target):
    result = convert(sources[format], target, {"format": target, "hidden": False})
    [[usual], [emptied]] = result.files
    assert set(workbooks.kinds(workbooks.find(usual, target))) == set(MARKERS.values())
    for path, kinds in (usual, ()), (emptied, (Hidden.ROWS, Hidden.COLUMNS, Hidden.CELLS)):
        content = b"".join(unzipped(path.read_bytes()).values()).decode("latin-1")
        assert {word for word in MARKERS if word not in content} == {
            w for w in MARKERS if MARKERS[w] in kinds
        }
    assert "option_ignored" not in codes(result)


def test_a_very_hidden_sheet_stays_so(convert):
    source = xls(b"")
    source = source.replace(b"\0\0\3\0One", b"\2\0\3\0One")
    [[path]] = convert(source, "xlsx", name="a.xls").files
    assert openpyxl.load_workbook(io.BytesIO(path.read_bytes()))["One"].sheet_state == "veryHidden"


def test_a_hidden_sheet_that_is_active_or_has_a_print_area(convert):
    def fill(book, sheet):
        for each, word in (sheet, "Active"), (book.add_worksheet(), "Area"), (book.add_worksheet(), "Shown"):
            each.write(0, 0, word)
            each.print_area(0, 0, 1, 1)

    source = replaced(written(fill), "xl/workbook.xml", b'(sheetId="[12]")', rb'\1 state="hidden"')
    result = convert(source, "pdf", "ods")
    assert lines(result) == lines(convert(result.files[1][0], "pdf")) == ["Shown"]


def test_comments_that_are_set_to_print_and_shapes_that_do_not_show(convert):
    def fill(book, sheet):
        sheet.write_column(0, 0, ["Shown", "Filtered", "Last"])
        sheet.set_row(1, 60, options={"hidden": True})
        sheet.write_comment(0, 0, "Open", {"visible": True})
        sheet.insert_textbox(1, 0, "Collapsed", {"height": 20, "width": 120, "object_position": 4})
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Sheet1!$Z$1:$Z$2"})
        chart.set_title({"name": "Plot"})
        sheet.insert_chart(5, 0, chart)
        sheet.insert_textbox(25, 0, "Button")
        sheet.set_paper(9)

    source = replaced(written(fill), SHEET, b"<pageSetup ", b'<pageSetup cellComments="asDisplayed" ')
    source = replaced(source, "xl/drawings/drawing1.xml", b'name="Chart', b'hidden="1" name="Chart')
    source = replaced(
        source, "xl/drawings/drawing1.xml", b"(Button.*?clientData)", rb'\1 fPrintsWithSheet="0"'
    )
    result = convert(source, "pdf", {"format": "pdf", "hidden": True}, "ods")
    assert lines(result) == ["Shown", "Last"]
    assert words(result, 1) >= {"Filtered", "Open", "Collapsed", "Plot"}
    assert not words(convert(result.files[2][0], "pdf")) & {"Filtered", "Open", "Plot"}


def of_no_size(format):
    if format == "xlsx":
        source = written(lambda _, sheet: (sheet.write_column(0, 0, [11, 22, 33]), sheet.write(0, 1, 44)))
        source = replaced(source, SHEET, b'<row r="2"', b'<row r="2" ht="0" customHeight="1"')
        return replaced(
            source, SHEET, b"<sheetData", b'<cols><col min="2" max="2" width="0"/></cols><sheetData'
        )
    if format == "xls":
        cells = (0, 0, 11), (1, 0, 22), (2, 0, 33), (0, 1, 44)
        sizes = xls_record(0x7D, struct.pack("<2H8x", 1, 1)) + xls_record(
            0x208, struct.pack("<H10xI", 1, 0x140)
        )
        return xls(sizes + b"".join(xls_record(0x203, struct.pack("<2H2xd", *cell)) for cell in cells))
    styles = "".join(
        f'<style:style style:name="{kind}" style:family="table-{kind}">'
        f'<style:table-{kind}-properties style:{kind}-{size}="0cm"/></style:style>'
        for kind, size in (("row", "height"), ("column", "width"))
    )
    table = ods_table(ods_cell(11) + ods_cell(44), ods_cell(22), ods_cell(33))
    table = table.replace("column/>", 'column/><table:table-column table:style-name="column"/>')
    return ods(table.replace(f"row>{ods_cell(22)}", f'row table:style-name="row">{ods_cell(22)}'), styles)


@pytest.mark.parametrize("format", ["xlsx", "xls", "ods"])
def test_rows_and_columns_of_no_size(convert, format):
    editable = "ods" if format == "xlsx" else "xlsx"
    result = convert(
        of_no_size(format), "pdf", {"format": "pdf", "hidden": True}, editable, name=f"a.{format}"
    )
    every = {"11", "22", "33", "44"}
    assert words(result) & every == words(convert(result.files[2][0], "pdf")) & every == {"11", "33"}
    assert words(result, 1) >= every


def test_a_sheet_that_is_set_not_to_print_beside_one_that_is_widened(convert):
    wide = ods_table(ods_cell("Northern Orchard Cooperative") + ods_cell("Shown"))
    found = words(
        convert(ods(wide + ods_table(ods_cell("Unprinted"), name="Two", own='table:print="false"')), "pdf")
    )
    assert {"Cooperative", "Shown"} <= found and "Unprinted" not in found
