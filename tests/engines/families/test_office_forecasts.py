"""Small office files that cost much are known for what they are before the work begins."""

import re

import pytest

from recast_engines import TooHeavy
from tests.engines import samples
from tests.engines.spreadsheets import written

ROWS, COLUMNS = 20_000, 10
TABLES = 'xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"'


def docx(tables):
    rows = f"<w:tr>{'<w:tc><w:p/></w:tc>' * COLUMNS}</w:tr>" * (ROWS // tables)
    parts = samples.unzipped(samples.document())
    body = f"<w:body>{f'<w:tbl>{rows}</w:tbl><w:p/>' * tables}".encode()
    return samples.zipped({name: part.replace(b"<w:body>", body) for name, part in parts.items()})


def rtf(tables):
    rows = (rb"\trowd\cellx900\pard\intbl a\par " + rb"\cell" * COLUMNS + rb"\row") * (ROWS // tables)
    return rb"{\rtf1" + (rows + rb"\pard\par") * tables + b"}"


def forecast(convert, source):
    with pytest.raises(TooHeavy) as refusal:
        convert(source, "pdf", seconds=19, refuse_heavy=True)
    return [int(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*", str(refusal.value))]


@pytest.mark.parametrize("make", [docx, rtf])
def test_one_long_table_costs_far_more_than_its_rows_in_many(convert, make):
    (seconds, megabytes), (divided_seconds, divided_megabytes) = (
        forecast(convert, make(n)) for n in (1, 200)
    )
    assert seconds > 10 * divided_seconds
    assert megabytes == divided_megabytes >= 1000


def test_an_odts_long_table(convert):
    rows = f"<table:table-row>{'<table:table-cell/>' * COLUMNS}</table:table-row>" * ROWS
    assert forecast(convert, samples.odt(f"<table:table {TABLES}>{rows}</table:table>"))[0] > 60


def test_each_sheet_takes_memory(convert):
    sheets = "".join(f'<table:table {TABLES} table:name="s{number}"/>' for number in range(2000))
    parts = samples.unzipped(samples.odt(sheets))
    ods = {
        name: re.sub(rb"(opendocument\.|office:)text", rb"\1spreadsheet", part)
        for name, part in parts.items()
    }
    assert forecast(convert, samples.zipped(ods))[1] > 4000


@pytest.mark.exhaustive
def test_sheets_that_are_read_in_groups_take_far_less(convert):
    xlsx = written(lambda book, _: [book.add_worksheet() for _ in range(1400)])
    assert forecast(convert, xlsx)[1] < 500


@pytest.mark.exhaustive
def test_a_docs_paragraphs_cost_as_one_table_does(convert, tmp_path):
    samples.written_by_libreoffice({"odt:doc": samples.odt("<text:p>word</text:p>" * 30_000)}, tmp_path)
    assert forecast(convert, tmp_path / "file.doc")[0] > 30
