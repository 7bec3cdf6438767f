"""What a workbook hides, in the outputs of the table engine."""

import openpyxl
import pytest
from openpyxl.worksheet.pagebreak import Break

from tests.engines import samples
from tests.engines.hidden.workbooks import SOURCES
from tests.engines.tables import codes, records, rows


@pytest.fixture(scope="module", params=SOURCES)
def book(request, tmp_path_factory):
    return SOURCES[request.param](tmp_path_factory.mktemp("book"), None)[0]


def said(result):
    return " ".join(warning.message for warning in result.warnings if warning.code == "hidden_content")


def test_hidden_sheets_are_left_out_and_hidden_rows_kept(convert, book):
    result = convert(book, "csv", "json", "parquet")
    assert [len(files) for files in result.files] == [1, 1, 1]
    assert rows(result)[:3] == [
        ["Flower", "Keeper", "Bed"],
        ["Marigold", "Okapi", "north"],
        ["Axolotl", "", "east"],
    ]
    assert records(result, 1) == records(result, 2) and len(records(result, 1)) == 5
    for kind in "hidden sheets", "hidden rows", "hidden columns", "comments", "hidden shapes":
        assert kind in said(result)


def test_hidden_false_leaves_out_rows_and_columns(convert, book):
    wanted = [{"format": "csv"}, {"format": "json"}, {"format": "xlsx", "sheet": 1}]
    result = convert(book, *({**output, "hidden": False} for output in wanted))
    shown = [["Flower", "Bed"], ["Marigold", "north"], ["Tulip", None], ["Aster", "middle"]]
    for output in range(3):
        assert [[cell or None for cell in row] for row in rows(result, output)] == shown


def test_numbers_count_the_sheets_that_show(convert, book):
    def second_row(**options):
        return rows(convert(book, {"format": "csv", **options}))[1][0]

    assert second_row(sheet=1) == second_row(pages="1") == second_row(sheet=2, hidden=True) == "Marigold"
    assert second_row(sheet="vault") == second_row(pages="3", hidden=True) == "Narwhal"
    with samples.refused("unsupported_conversion", "are 'Garden' and hidden ones"):
        second_row(sheet=2)
    assert said(convert(book, {"format": "csv", "sheet": "Draft"})) == ""


def test_an_xlsx_hides_the_same(convert, book):
    result = convert(book, {"format": "xlsx", "header": 1}, {"format": "xlsx", "sheet": "Draft"})
    made = openpyxl.load_workbook(result.files[0][0])
    very = "veryHidden" if book.suffix in (".xlsx", ".xlsb") else "hidden"
    assert [sheet.sheet_state for sheet in made] == ["hidden", "visible", very]
    garden = made["Garden"]
    assert [garden.cell(n, 1).value for n, row in garden.row_dimensions.items() if row.hidden] == [
        "Axolotl",
        "Pangolin",
    ]
    assert [letter for letter, column in garden.column_dimensions.items() if column.hidden] == ["B"]
    assert openpyxl.load_workbook(result.files[1][0])["Draft"].sheet_state == "visible"
    assert said(result) == ""


def test_what_is_hidden_moves_with_its_cells(convert):
    book = samples.workbook([], [None, None, "a", "b"], [], [None, None, 1, 2], [None, None, 3, 4])
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["D"].hidden = True
    result = convert(
        samples.saved(book), "xlsx", {"format": "json", "header": 2, "hidden": False}, name="a.xlsx"
    )
    sheet = openpyxl.load_workbook(result.files[0][0]).active
    assert sheet.row_dimensions[3].hidden and sheet.column_dimensions["B"].hidden and sheet["B3"].value == 2
    assert records(result, 1) == [{"a": 3}]


def test_hidden_rows_and_columns_with_no_values_need_no_warning(convert):
    book = samples.workbook(["a"], [1])
    book.active.row_dimensions[9].hidden = book.active.column_dimensions["D"].hidden = True
    assert codes(convert(samples.saved(book), "csv", name="a.xlsx")) == []


def test_an_empty_front_sheet_does_not_bring_a_hidden_one_to_light(convert):
    book = samples.workbook()
    book.create_sheet("Secret").append(["Quokka"])
    book["Secret"].sheet_state = "hidden"
    result = convert(samples.saved(book), "csv", "xlsx", name="a.xlsx")
    assert (rows(result), codes(result)) == ([], ["hidden_content"])
    assert [sheet.sheet_state for sheet in openpyxl.load_workbook(result.files[1][0])] == [
        "visible",
        "hidden",
    ]


def test_a_comment_is_no_part_of_a_cell(convert, tmp_path):
    parts = samples.unzipped(
        convert(samples.saved(samples.workbook(["Rose"])), "ods", name="a.xlsx").files[0][0].read_bytes()
    )
    comment = b"Ro<office:annotation><text:p>Tapir</text:p></office:annotation>se"
    parts["content.xml"] = parts["content.xml"].replace(b"Rose", comment)
    result = convert(samples.zipped(parts), "csv", name="a.ods")
    assert (rows(result), codes(result)) == ([["Rose"]], ["hidden_content"])
    page = b"<table><tr><td><comment>Tapir</comment>Rose<td>Iris<a class=msocomanch>[1]</a></table>"
    assert rows(convert(page, "csv", name="a.html")) == [["Rose", "Iris"]]


@pytest.mark.parametrize(
    ("row", "end", "last"),
    [
        (b' hidden="1"', b"", {"a": 1, "b": 2}),
        (b"", b'<mergeCells><mergeCell ref="B102:B103"/></mergeCells><rowBreaks/>', {"a": 3, "b": 2}),
    ],
)  # fmt: skip
def test_a_long_sheet_that_looks_plain_until_its_end(convert, row, end, last):
    parts, sheet = samples.unzipped(samples.saved(samples.workbook(["a", "b"]))), "xl/worksheets/sheet1.xml"
    plain = b"<row><c><v>1</v></c><c><v>2</v></c></row>" + b" " * 50_000
    rest = plain * 101 + b"<row%s><c><v>3</v></c></row></sheetData>%s" % (row, end)
    parts[sheet] = parts[sheet].replace(b"</sheetData>", rest)
    assert (
        records(convert(samples.zipped(parts), {"format": "json", "hidden": False}, name="a.xlsx"))[-1]
        == last
    )


def test_a_page_break_costs_no_merges_or_links(convert):
    sheet = (book := samples.workbook(["a", "b"], ["m", "x"], [None, "y"])).active
    sheet.merge_cells("A2:A3")
    sheet["B2"].hyperlink = "https://example.com/"
    sheet.row_breaks.append(Break(id=2))
    result = convert(samples.saved(book), "json", "md", name="a.xlsx")
    assert records(result)[-1] == {"a": "m", "b": "y"}
    assert "[x](https://example.com/)" in result.files[1][0].read_text()


def test_what_a_page_does_not_display(convert):
    page = b"""<div hidden><div></div><table><tr><td>Quokka</table></div>
    <table><tr><td>a<td style="color:red; DISPLAY: none">Okapi<td>b
    <tr style='display:none'><td>Axolotl<td><table><tr><td>Tapir</table>
    <tr><td><span style="display:none"><span>00</span>17</span>1<input hidden><td>2<p hidden>Wombat
    <template><tr><td>Narwhal</template><tr><td>3<td>4</table>"""
    result = convert(page, "csv", name="a.html")
    assert (len(result.files[0]), rows(result)) == (1, [["a", "b"], ["1", "2"], ["3", "4"]])


def test_values_that_a_format_hides_and_early_dates(convert, tmp_path):
    values = [7, -7, 0, "t"]
    shown = {
        ";;;": ",,,",
        ";;;@": ",,,t",
        "0;-0;;@": "7,-7,,t",
        '0;;0;""': "7,,0,",
        '[Red]"";" ";_);@': ",,,t",
        '[>5]"";0': ",-7,0,t",
        '0";;;"': "7,-7,0,t",
        '0;0;"-"': "7,-7,0,t",
    }
    book = samples.workbook(*(["row", *values] for _ in shown), [1, 2, 59, 60, 61])
    for row, code in zip(book.active, [*shown, "yyyy-mm-dd"], strict=True):
        for cell in row[code in shown :]:
            cell.number_format = code
    xlsx = samples.saved(book)
    by_calc = samples.written_by_libreoffice({"xlsx:xls": xlsx}, tmp_path)
    by_calc["ods"] = convert(xlsx, "ods", name="a.xlsx").files[0][0].read_bytes()
    by_calc["xlsx"] = convert(by_calc["ods"], "xlsx", name="a.ods").files[0][0].read_bytes()
    excel = ["1900-01-01", "1900-01-02", "1900-02-28", "1900-02-29", "1900-03-01"]
    calc = ["1899-12-31", "1900-01-01", "1900-02-27", "1900-02-28", "1900-03-01"]
    sources = [("xlsx", xlsx, excel), ("xls", by_calc["xls"].replace(b"Calc ", b"Anne "), excel)]
    for format, source, dates in sources + [(*each, calc) for each in by_calc.items()]:
        without = {"format": "csv", "hidden": False}
        result = convert(source, "csv", without, {"format": "xlsx", "sheet": 1}, name=f"a.{format}")
        assert rows(result) == [["row", "7", "-7", "0", "t"]] * len(shown) + [dates], format
        assert "number format hides, which are in the csv" in said(result)
        for left in rows(result, 1), rows(convert(result.files[2][0], without)):
            assert [",".join(row[1:]) for row in left[:-1]] == list(shown.values()), format


def test_what_a_pages_style_sheet_hides(convert):
    page = b"""<link rel=stylesheet href=site.css><style><!--
    body, .gone, #secret, del, tr.old > td, a:nonsense, .on::after { display: none }
    .gone.back { display: table-cell } .veiled { visibility: hidden } .strong { display: none !important }
    @media print { .web { display: none } } @media screen { .paper { display: none } }
    @media (max-width: 40em) { .wide { display: none } }
    --></style><style media=print>td { display: none }</style>
    <table><tr><td class=on>a<td class=gone>Okapi<td class="gone back">b<td class=web>c
    <tr id=secret><td>Quokka<tr class=old><td>Tapir<tr class=veiled><td>Numbat<tr class=paper><td>Bilby
    <tr><td class=wide>1<del>Wombat</del><td style="visibility: hidden"><div>Quoll<td>3
    <tr><td class=gone style="display: block">4<td class=strong style="display: block">Dunnart
    <td class=veiled>Smew<b style="visibility: visible">5</b>Scaup<td class="d-none d-md-table-cell">6
    <tr class=d-none><td>Eider</table></body></html><table><tr><td>caf&eacute; &lt;b></table>"""
    result = convert(page, "csv", {"format": "csv", "hidden": True}, name="a.html")
    assert rows(result) == [["a", "b", "c"], ["1", "", "3"], ["4", "5", "6"]]
    assert rows(result, file=1) == [["café <b>"]]
    assert all(word in result.files[1][0].read_text() for word in ("Okapi", "Numbat", "Quoll", "Eider"))
    with samples.refused("unsupported_conversion", "set `hidden`"):
        convert(b"<style>div{display:none}</style><div><table><tr><td>a</table></div>", "csv", name="a.html")
