"""Paths, pictures in cells, the widths of columns, and locales."""

import io
import re
import struct
from datetime import datetime

import pikepdf
import pytest
from openpyxl.styles import Alignment, Font
from pydantic import ValidationError

from recast.messages.output import Output
from tests.engines.hidden.workbooks import LINK, record, relationships, wide, xlsb_parts, xlsb_sheet
from tests.engines.samples import (
    codes,
    has_colour,
    look,
    page_texts,
    picture,
    saved,
    unzipped,
    workbook,
    zipped,
)
from tests.engines.spreadsheets import lines, ods, ods_cell, ods_table, replaced, written, xls, xls_record

LONG = "Northern Orchard Cooperative"
MARCH_4 = 45355


def xls_number(row, style, number):
    return xls_record(0x203, struct.pack("<3Hd", row, 0, style, number))


def with_a_footer(format):
    code = "&LR&&Z &Z&F"
    if format == "xlsx":
        return written(lambda _, sheet: (sheet.write(0, 0, 1), sheet.set_footer(code)))
    if format == "xls":  # whose number is so wide that it is laid out as an xlsx
        footer = xls_record(0x15, struct.pack("<Hx", len(code)) + code.encode())
        return xls(footer + xls_number(0, 1, 1e9), formats=(0, 4))
    if format == "xlsb":
        footer = record(479, bytes(2) + wide("") + wide(code) + wide("") * 4) + record(480)
        return zipped(xlsb_parts(("One", 0, xlsb_sheet([["a"]], end=footer))))
    page = (
        '<office:automatic-styles><style:page-layout style:name="p"><style:footer-style>'
        '<style:header-footer-properties fo:min-height="1cm"/></style:footer-style></style:page-layout>'
        "</office:automatic-styles>"
        '<office:master-styles><style:master-page style:name="Default" style:page-layout-name="p">'
        '<style:footer><text:p>R&amp;Z <text:file-name text:display="full">x</text:file-name></text:p>'
        "</style:footer></style:master-page></office:master-styles>"
    )
    return ods(ods_table(ods_cell("a")), styles=page)


@pytest.mark.parametrize("format", ["xlsx", "xls", "xlsb", "ods"])
def test_a_footer_has_the_name_without_the_folder(convert, format):
    assert f"R&Z 2024.{format}" in lines(convert(with_a_footer(format), "pdf", name=f"2024.{format}"))


def with_pictures(*, floating):
    def fill(_, sheet):
        sheet.write(0, 0, "desk")
        sheet.set_row(0, 50)
        sheet.embed_image(0, 1, "a.png", {"image_data": io.BytesIO(picture(colour="red"))})
        if floating:
            sheet.insert_image(3, 0, "b.png", {"image_data": io.BytesIO(picture(colour="blue"))})

    return written(fill, marked=True)


@pytest.mark.parametrize("floating", [False, True])
def test_a_picture_in_a_cell(convert, floating):
    result = convert(with_pictures(floating=floating), "pdf", "ods")
    [[pdf], [editable]] = result.files
    assert (lines(result), codes(result)) == (["desk"], [])
    assert has_colour(pdf, (255, 0, 0)) and has_colour(pdf, (0, 0, 255)) == floating
    assert sum(name.startswith("Pictures/") for name in unzipped(editable.read_bytes())) == 1 + floating


def test_a_picture_that_cannot_be_drawn_is_blank(convert):
    result = convert(replaced(with_pictures(floating=False), "xl/media/image1.png", b"PNG", b"???"), "pdf")
    assert (lines(result), codes(result)) == (["desk"], ["content_dropped"])


def test_a_picture_in_a_cell_of_wps_office(convert):
    parts = unzipped(
        written(lambda _, sheet: sheet.write_formula(0, 0, '=_xlfn.DISPIMG("ID_7",1)', None, "x"))
    )
    link = (
        b'<Relationship Id="w" Type="http://www.wps.cn/officeDocument/2020/cellImage" Target="cells.xml"/></R'
    )
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace(b"</R", link)
    parts["xl/cells.xml"] = (
        '<cellImages xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">'
        '<pic><cNvPr name="ID_7"/><blip r:embed="rId0"/></pic></cellImages>'
    )
    parts |= {"xl/_rels/cells.xml.rels": relationships(("image", "a.png")), "xl/a.png": picture(colour="red")}
    result = convert(zipped(parts), "pdf")
    assert lines(result) == [] and has_colour(result.files[0][0], (255, 0, 0))


def test_columns_that_no_one_sized_show_whole_values(convert):
    book = workbook(
        [LONG, datetime.fromisoformat("2024-02-29 13:05"), -1234567.5, 123456789012, "WWWWWWWW", "end"]
    )
    book.active["C1"].number_format = '"EUR" #,##0.00;("EUR" #,##0.00)'
    book.active["B1"].font = Font(name="Arial", size=16, bold=True)
    whole = [f"{LONG} 2024-02-29 13:05:00 (EUR 1,234,567.50) 123456789012 WWWWWWWW end"]
    result = convert(saved(book), "pdf", "ods")
    assert lines(result) == lines(convert(result.files[1][0], "pdf")) == whole
    assert lines(convert(xls(xls_number(0, 1, 1e9), formats=(0, 4)), "pdf", name="a.xls")) == [
        "1,000,000,000.00"
    ]


def test_very_long_text_wraps(convert):
    words = [f"word{number}" for number in range(90)]
    printed = " ".join(lines(convert(saved(workbook([" ".join(words), "end"])), "pdf")))
    assert set(printed.split()) == {*words, "end"}


def test_a_row_is_as_high_as_its_wrapped_text(convert):
    text = " ".join(f"word{number}" for number in range(30)) + "\nend"
    source = written(
        lambda book, sheet: sheet.write_column(0, 0, [text] * 2, book.add_format({"text_wrap": 1}))
    )
    assert " ".join(lines(convert(source, "pdf"))).split() == text.split() * 2


def test_text_that_runs_past_the_last_cell_stays_on_the_page(convert):
    note = " ".join(f"word{number}" for number in range(22))
    assert lines(convert(saved(workbook([note])), "pdf")) == [note]


def test_a_sized_column_a_title_and_wrapped_text_change_no_width(convert):
    book = workbook([LONG], ["a", 1e9, LONG, "b"])
    book.active["B2"].number_format = "#,##0"
    book.active["C2"].alignment = Alignment(wrap_text=True)
    book.active.column_dimensions["B"].width = 5
    result = convert(saved(book), "pdf")
    assert "###" in " ".join(lines(result))
    assert look(result.files[0][0]).convert("L").point(lambda light: light < 200).getbbox()[2] < 220


def with_a_short_date(format):
    if format == "xlsx":

        def fill(book, sheet):
            sheet.set_column(0, 0, 8)  # too narrow for any of these but the American one
            sheet.write(0, 0, MARCH_4, book.add_format({"num_format": 14}))
            sheet.write(1, 0, 1234.5)

        return written(fill)
    if format == "xls":
        return xls(xls_number(0, 1, MARCH_4) + xls_number(1, 0, 1234.5), formats=(0, 14))
    if format == "xlsb":
        cells = (record(5, struct.pack("<2Id", 0, *cell)) for cell in ((1, MARCH_4), (0, 1234.5)))
        rows = b"".join(record(0, struct.pack("<2IH7x", n, 0, 300)) + cell for n, cell in enumerate(cells))
        parts = xlsb_parts(("One", 0, record(129) + record(145) + rows + record(146) + record(130)))
        styles = b"".join(record(47, struct.pack("<2H10xH", 0, id, 1)) for id in (0, 14))
        parts["xl/styles.bin"] = record(278) + record(617, b"\2\0\0\0") + styles + record(618) + record(279)
        links = ("worksheet", "worksheets/sheet0.bin"), ("styles", "styles.bin")
        return zipped(parts | {"xl/_rels/workbook.bin.rels": relationships(*links)})
    slash = "<number:text>/</number:text>"
    styles = (
        f'<number:date-style style:name="n" number:automatic-order="true"><number:month/>{slash}<number:day/>'
        f'{slash}<number:year/></number:date-style><style:style style:name="d" style:family="table-cell" '
        'style:data-style-name="n"/>'
    )
    date = ods_cell("x", 'table:style-name="d" office:value-type="date" office:date-value="2024-03-04"')
    return ods(ods_table(date, ods_cell("x", 'office:value-type="float" office:value="1234.5"')), styles)


@pytest.mark.parametrize("format", ["xlsx", "xls", "xlsb", "ods"])
def test_the_locale_decides_what_the_file_leaves_open(convert, format):
    expected = {
        "de": ["04.03.2024", "1234,5"],
        None: ["2024-03-04", "1234.5"],
        "en-US": ["3/4/2024", "1234.5"],
    }
    outputs = [{"format": "pdf", "locale": locale} for locale in expected]
    result = convert(with_a_short_date(format), *outputs, name=f"a.{format}")
    for output, wanted in enumerate(expected.values()):
        assert [line for line in lines(result, output) if line[0].isdigit()] == wanted


def test_system_formats_follow_the_locale_and_spelt_out_ones_do_not(convert):
    def fill(book, sheet):
        sheet.set_column(0, 0, 40)
        for row, code in enumerate(("[$-x-sysdate]dddd", "[$-F400]h:mm:ss AM/PM", "[$-409]d mmmm yyyy")):
            sheet.write(row, 0, MARCH_4 + 0.75, book.add_format({"num_format": code}))

    result = convert(written(fill), {"format": "pdf", "locale": "de-DE"})
    assert lines(result) == ["Montag, 4. März 2024", "18:00:00", "4 March 2024"]


@pytest.mark.parametrize(("locale", "choice"), [("en", "en-GB"), ("de-JP", "de-AT"), ("xx-YY", "ja-JP")])
def test_a_locale_that_cannot_be_honoured_is_refused(locale, choice):
    with pytest.raises(ValidationError, match=f"choose one of.*{choice}"):
        Output(format="pdf", locale=locale)


def test_a_number_stays_whole_in_a_wider_font_than_its_own(convert):
    def fill(book, sheet):
        sheet.set_column(0, 0, 9.14)
        sheet.write(
            0, 0, 123456.78, book.add_format({"num_format": "#,##0.00", "font_name": "Absent Narrow"})
        )

    assert lines(convert(written(fill), "pdf")) == ["123,456.78"]


def test_the_date_in_a_header_is_a_short_date(convert):
    result = convert(written(lambda _, sheet: (sheet.write(0, 0, 1), sheet.set_header("&C&12&D"))), "pdf")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", lines(result)[0])


def test_what_cannot_be_drawn_is_a_warning(convert):
    def fill(_, sheet):
        sheet.write_row(0, 0, [1, 2])
        sheet.add_sparkline("C1", {"range": "A1:B1"})
        sheet.set_header("&L&G", {"image_left": "a.png", "image_data_left": io.BytesIO(picture())})

    messages = " ".join(
        w.message for w in convert(written(fill), "pdf").warnings if w.code == "content_dropped"
    )
    assert "headers" in messages and "Sparklines" in messages


@pytest.mark.parametrize(("mark", "total"), [("", "Apple 444"), ('refreshOnLoad="1"', "Apple 3")])
def test_a_pivot_table_prints_as_it_was_saved(convert, mark, total):
    def fill(_, sheet):
        for row, values in (
            (0, ["Fruit", "Sold"]),
            (1, ["Apple", 3]),
            (4, ["Fruit", "Sum"]),
            (5, ["Apple", 444]),
        ):
            sheet.write_row(row, 0, values)

    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    caches = b'<pivotCaches><pivotCache cacheId="1" r:id="c"/></pivotCaches></workbook>'
    link = f'<Relationship Id="c" Type="{LINK}/pivotCacheDefinition" Target="cache.xml"/></R'.encode()
    source = replaced(written(fill), "xl/workbook.xml", b"</workbook>", caches)
    parts = unzipped(replaced(source, "xl/_rels/workbook.xml.rels", b"</R", link)) | {
        "xl/worksheets/_rels/sheet1.xml.rels": relationships(("pivotTable", "../pivot.xml")),
        "xl/_rels/pivot.xml.rels": relationships(("pivotCacheDefinition", "cache.xml")),
        "xl/pivot.xml": f'<pivotTableDefinition {space} name="P" cacheId="1"><location ref="A5:B7" '
        'firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/><pivotFields><pivotField axis="axisRow"/>'
        '<pivotField dataField="1"/></pivotFields><rowFields><field x="0"/></rowFields>'
        '<dataFields><dataField fld="1"/></dataFields></pivotTableDefinition>',
        "xl/cache.xml": f'<pivotCacheDefinition {space} {mark}><cacheSource type="worksheet">'
        '<worksheetSource ref="A1:B2" sheet="Sheet1"/></cacheSource><cacheFields><cacheField name="Fruit"/>'
        '<cacheField name="Sold"/></cacheFields></pivotCacheDefinition>',
    }
    assert lines(convert(zipped(parts), "pdf"))[3] == total


def test_a_header_spells_the_name_of_the_file_as_it_is(convert):
    def fill(_, sheet):
        sheet.write("A1", "cell")
        sheet.set_header("&F")

    assert lines(convert(written(fill), "pdf", name="R&D.xlsx")) == ["R&D.xlsx", "cell"]


def test_days_of_early_1900_are_those_that_excel_shows(convert):
    cells = [
        (1, "yyyy-mm-dd"),
        (59, "d/m/yy"),
        (61, "d/m/yy"),
        (2.5, 'd "days" h:mm'),
        (1, "mmm"),
        (1, "dddd"),
    ]

    def fill(book, sheet):
        sheet.set_column(0, 0, 30)
        for row, (value, code) in enumerate(cells):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))

    shown = ["1900-01-01", "28/2/00", "1/3/00", "2 days 12:00", "Jan", "Sunday"]
    source = written(fill)
    assert lines(convert(source, "pdf")) == shown
    by_calc = replaced(source, "xl/workbook.xml", b'appName="xl"', b'appName="Calc"')
    assert lines(convert(by_calc, "pdf"))[0] == "1899-12-31"
    assert lines(convert(xls(xls_number(0, 1, 1), formats=(0, 14)), "pdf")) == ["1900-01-01"]


def test_many_sheets_are_read_in_groups_and_print_as_one_workbook(convert):
    def fill(book, first):
        book.define_name("Last", "=S52!$A$2")
        first.write_column(0, 0, ["=S51!A2+1000", "=Last+2000", "=SUM(Far[Column1])+3000"])
        first.write_url(3, 0, "internal:S52!A1", string="On")
        for number in range(1, 53):
            sheet = book.add_worksheet(f"S{number}")
            sheet.write_column(0, 0, [number, f"=S{number}!A1*2"])
            sheet.set_footer("&A is &P of &N")
        sheet.add_table("C1:C2", {"name": "Far", "data": [[7]]})
        by_name, with_area, filtered = book.worksheets()[1:4]
        by_name.write("A2", "=ดอกเบี้ย-102")
        with_area.write("A3", "unprinted")
        with_area.print_area("A1:A2")
        filtered.write_column("A2", [100, "=SUBTOTAL(9,A1:A2)*2"])
        filtered.autofilter("A1:A2")
        filtered.filter_column(0, "x < 50")
        filtered.set_row(1, options={"hidden": True})
        book.define_name("Thai", "=S52!$A$2")

    source = replaced(written(fill), "xl/workbook.xml", b"Thai", "ดอกเบี้ย".encode())
    [[pdf]] = convert(source, "pdf", name="a.xlsx").files
    texts = [text.split() for text in page_texts(pdf)]
    assert texts[0] == ["1102", "2104", "3007", "On"]
    assert texts[1:52] == [f"S{n} is {n + 1} of 53 {n} {n * 2}".split() for n in range(1, 52)]
    with pikepdf.open(pdf) as opened:
        assert opened.pages[0].Annots[0].Dest[0].objgen == opened.pages[52].objgen


@pytest.mark.exhaustive
def test_many_sheets_with_defined_names_print_within_their_budget(convert):
    def fill(book, _):
        for number in range(600):
            sheet = book.add_worksheet(f"S{number}")
            sheet.write(0, 0, number)
            sheet.print_area("A1:B2")
            sheet.repeat_rows(0)
            book.define_name(f"Name_{number}", f"=S{number}!$A$1")

    [[pdf]] = convert(written(fill), "pdf").files
    assert page_texts(pdf)[-1].strip() == "599"
