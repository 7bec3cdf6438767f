"""The xlsx reader matches patterns and has no parser, so it is compared with calamine, which has one.

Seeded tables are written by several programs. Their XML is then respelt in ways that keep its meaning.
"""

import io
import json
import random
import re
from datetime import date, datetime, time, timedelta
from types import SimpleNamespace
from xml.sax.saxutils import unescape

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from python_calamine import CalamineWorkbook

from recast.errors import RequestError
from recast_engines.families.table.readers import xlsx, xlsx_rows
from recast_engines.shared import xlsx_xml
from tests.engines import samples
from tests.engines.tables import rows

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
WORDS = ["plain", "a & b", "<row>", "</t></is></c></row>", "</si><si>", "<x:c>", "<!-- -->", "<?a?>", "]]>"]
WORDS += ["&amp;", "&#49;", '"it\'s"', "é漢😀", " ", "two\nlines", "\t", "007", "1.5", 'r="A1"']
DAY, MOMENT = date(2020, 1, 1), datetime.fromisoformat("2020-01-01T00:00:01")
FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
FORMATTED_ONLY = object()
VALUES = [
    lambda chance: "-" + "".join(chance.choices(WORDS, k=2)),
    lambda chance: ("rich ", *chance.choices(WORDS, k=2)),  # the runs of one text
    lambda chance: chance.randrange(-999, 10 ** chance.randrange(1, 14)),
    lambda chance: round(chance.uniform(-9, 9), 6) * 10.0 ** chance.randrange(-12, 20),
    lambda chance: chance.random() < 0.5,
    lambda chance: DAY + timedelta(chance.randrange(-9999, 9999)),
    lambda chance: MOMENT + timedelta(minutes=chance.randrange(10**6)),
    lambda chance: time(chance.randrange(1, 24), chance.randrange(60)),
    lambda chance: timedelta(minutes=chance.randrange(1, 9999)),
    lambda chance: FORMATTED_ONLY,
    lambda chance: None,
]


def table(seed):
    """Most rows are alike, as the reader's fast way needs, and some are blank, short or of other types."""
    chance = random.Random(seed)
    columns = chance.sample(VALUES, len(VALUES))
    if seed % 2:
        columns.remove(VALUES[1])  # rich text keeps a row of inline strings off the fast way
    for _ in range(60):
        odd = chance.random() < 0.2
        makers = chance.choices(VALUES, k=chance.choice([0, 0, 3, 30])) if odd else columns
        yield [make(chance) if chance.random() < 0.95 else None for make in makers]


def cells(seed):
    return ((y, x, value) for y, row in enumerate(table(seed)) for x, value in enumerate(row))


def by_openpyxl(seed):
    book = openpyxl.Workbook()
    for y, x, value in cells(seed):
        if value is FORMATTED_ONLY:
            book.active.cell(y + 1, x + 1).number_format = "0.0"
        elif isinstance(value, tuple):
            # It does not mark a run of white space as one to preserve.
            runs = [TextBlock(InlineFont(b=True), f"({run})") for run in value]
            book.active.cell(y + 1, x + 1, CellRichText(runs))
        elif value is not None:
            book.active.cell(y + 1, x + 1, value)
    return samples.saved(book)


def by_xlsxwriter(seed, **options):
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        styles = {kind: book.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        for y, x, value in cells(seed):
            if value is FORMATTED_ONLY:
                sheet.write_blank(y, x, None, bold)
            elif isinstance(value, tuple):
                sheet.write_rich_string(y, x, value[0], bold, *value[1:])
            elif type(value) is int and value % 3 == 0:
                sheet.write_formula(y, x, f'=IF(1<2,{value},"&")', None, value)
            else:
                sheet.write(y, x, value, styles.get(type(value)))
    return file.getvalue()


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    resaved = samples.written_by_libreoffice({"xlsx:xlsx": by_xlsxwriter(7)}, tmp_path_factory.mktemp("lo"))
    return {
        **{f"openpyxl {seed}": by_openpyxl(seed) for seed in (1, 2)},
        **{f"xlsxwriter {seed}": by_xlsxwriter(seed, date_1904=seed == 4) for seed in (3, 4)},
        **{f"constant memory {seed}": by_xlsxwriter(seed, constant_memory=True) for seed in (5, 6)},
        "LibreOffice": resaved["xlsx"],
    }


def sometimes(pattern, change):
    """A respelling of some of the matches, so that it meets the usual spelling within a row."""

    def respell(xml, chance):
        share = chance.choice([0.05, 0.5, 1])
        return re.sub(pattern, lambda m: change(m, chance) if chance.random() < share else m[0], xml)

    return respell


def prefixed(xml, prefix):
    return re.sub(r"<(/?)(?=\w+[\s/>])", rf"<\1{prefix}:", xml).replace("xmlns=", f"xmlns:{prefix}=")


def attributes(tag, chance):
    pairs = re.findall(r'([\w:]+)="([^"]*)"', tag[2])
    chance.shuffle(pairs)
    forms = " {}='{}'", ' {}="{}"', '\n\t{} = "{}"'
    return f"<{tag[1]}{''.join(chance.choice(forms).format(*pair) for pair in pairs)} {tag[3]}>"


def as_cdata(text, chance):
    plain = unescape(text[0].replace("&#10;", "\n").replace("&#9;", "\t"), {"&quot;": '"', "&apos;": "'"})
    return text[0] if "&#" in text[0] else f"<![CDATA[{plain.replace(']]>', ']]]]><![CDATA[>')}]]>"


def as_references(text, chance):
    def reference(match):
        return match[0] if len(match[0]) > 1 else chance.choice(["&#{};", "&#x{:X};"]).format(ord(match[0]))

    return re.sub(r"&[^;]*;|.", reference, text[0])


def without_references(xml, chance):
    """A row or a cell need not say where it is, if it follows the one before."""
    last = {"row": 0, "c": 0}

    def drop(tag):
        place = int(tag[3]) if tag[1] == "row" else openpyxl.utils.column_index_from_string(tag[2])
        follows = place == last[tag[1]] + 1
        last.update({"c": 0} | {tag[1]: place})
        return f"<{tag[1]}" if follows and chance.random() < 0.7 else tag[0]

    return re.sub(r'<(row|c) r="([A-Z]*)(\d+)"', drop, xml)


def encoded(name, declared):
    def respell(xml, chance):
        body = re.sub(r"^<\?xml[^>]*>", "", xml)
        mark = "\ufeff" if name.startswith("utf") else ""
        return f'{mark}<?xml version="1.0" encoding="{declared}"?>{body}'.encode(name, "xmlcharrefreplace")

    return respell


TEXT = r"(?<=<[tv]>)[^<]+|(?<=preserve\">)[^<]+"
BETWEEN_TAGS = r"(?<=>)(?=<(?!/[tvf]>))"
ASIDES = ['<!-- <row r="1"><c><v>9</v></c></row> <si><t>no</t></si> <![CDATA[ -->', "<?note <row><c> <si>?>"]
RESPELLINGS = {
    "as written": lambda xml, chance: xml,
    "prefix": lambda xml, chance: prefixed(xml, chance.choice(["x", "ns0", "s-m.l"])),
    "local prefixes": sometimes(
        r"(?s)<(c|si)\b([^>/]*>.*?</\1>)",
        lambda m, chance: prefixed(f'<{m[1]} xmlns="{MAIN}"{m[2]}', f"n{chance.randrange(9)}"),
    ),
    "strict": lambda xml, chance: xml.replace(MAIN, "http://purl.oclc.org/ooxml/spreadsheetml/main"),
    "attributes": sometimes(r"<(c|row|t|v|f|is|si)\b([^>]*?)(/?)>", attributes),
    "indented": sometimes(BETWEEN_TAGS, lambda m, chance: chance.choice(["\n  ", "\r\n\t"])),
    "spaced end tags": sometimes(r"</(\w+)>", lambda m, _: f"</{m[1]}\n>"),
    "spaced numbers": sometimes(r"<v>([-\d.]+)</v>", lambda m, _: f"<v>\n{m[1]}\n</v>"),
    "long empty tags": sometimes(r"<(\w+)([^<>]*)/>", lambda m, _: f"<{m[1]}{m[2]}></{m[1]}>"),
    "comments": sometimes(BETWEEN_TAGS, lambda m, chance: chance.choice(ASIDES)),
    "character references": sometimes(TEXT, as_references),
    "CDATA": sometimes(TEXT, as_cdata),
    "prefix and CDATA": lambda xml, chance: prefixed(xml, "x").replace("&lt;x:c&gt;", "<![CDATA[<x:c>]]>"),
    "pronunciation": sometimes(r"</(si|is)>", lambda m, _: f'<rPh sb="0" eb="1"><t>no</t></rPh>{m[0]}'),
    "no references": without_references,
    "no row numbers": sometimes(r'<row r="\d+"(?=[^>]*><c [^>]*[^/]>)', lambda m, _: "<row"),
    "UTF-8 with a mark": encoded("utf-8", "UTF-8"),
    "UTF-16 LE": encoded("utf-16-le", "UTF-16"),
    "UTF-16 BE": encoded("utf-16-be", "UTF-16"),
    "Latin-1": encoded("latin-1", "ISO-8859-1"),
}


def respelt(workbook, respell, chance=None, parts=r"sheet\d+\.xml$|sharedStrings"):
    changed = samples.unzipped(workbook)
    for name in filter(re.compile(parts).search, changed):
        changed[name] = respell(changed[name].decode(), chance)
    return samples.zipped(changed)


def number(literal):
    assert literal == literal.strip()
    return float(json.loads(literal))


def filled(grid):
    """A number must be a literal that JSON can hold as it is."""
    return {
        (y, x): (isinstance(value, bool), number(value) if isinstance(value, bytes) else value)
        for y, row in enumerate(grid)
        for x, value in enumerate(row)
        if value not in (None, "")
    }


def read_by_recast(workbook):
    task = SimpleNamespace(
        source=io.BytesIO(workbook), format="xlsx", expect=lambda **_: None, warn=lambda *_: None
    )
    [found] = [filled(sheet.rows) for sheet in xlsx.sheets(task, None)]
    return found


def read_by_calamine(workbook):
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_index(
        0, load_merged_cells=False
    )
    return filled(sheet.to_python(skip_empty_area=False))


@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_every_cell_is_what_calamine_reads(workbooks, respelling, monkeypatch):
    """calamine reads the file as it was written, since it cannot read every respelling."""
    for writer, workbook in workbooks.items():
        expected, chance = read_by_calamine(workbook), random.Random(writer + respelling)
        assert len(expected) > 300
        source = respelt(workbook, RESPELLINGS[respelling], chance)
        # With small blocks, these short sheets have many seams and take the way of a long sheet.
        for block_bytes, for_a_pattern in (1 << 18, 1 << 18), (5001, 0), (chance.randrange(50, 500), 0):
            monkeypatch.setattr(xlsx_xml, "BLOCK_BYTES", block_bytes)
            monkeypatch.setattr(xlsx_rows, "FEWEST_BYTES_FOR_A_PATTERN", for_a_pattern)
            assert read_by_recast(source) == expected, (writer, block_bytes)


def test_a_workbook_wholly_in_utf_16_is_converted(convert):
    source = respelt(samples.saved(samples.workbook(["é漢😀", 1])), RESPELLINGS["UTF-16 LE"], parts="")
    assert rows(convert(source, "csv", name="a.xlsx")) == [["é漢😀", "1"]]


def test_entities_of_a_workbooks_own_are_refused():
    """The format forbids them, and the cell would otherwise read "&e;"."""

    def declare(xml, chance):
        return re.sub(r"<(worksheet|sst)", r'<!DOCTYPE \1 [<!ENTITY e "x">]><\1', xml).replace("word", "&e;")

    source = respelt(samples.saved(samples.workbook(["word"])), declare, parts="sheet1.xml$")
    with pytest.raises(RequestError, match="damaged"):
        read_by_recast(source)
