"""Workbooks with a marker in every hiding place. The sheet that shows is the second of three."""

import io
import struct

import xlsxwriter

from recast_engines.shared.hidden.rule import Hidden
from tests.engines import samples

VISIBLE = "Marigold"
MARKERS = {
    "Quokka": Hidden.SHEETS,
    "Narwhal": Hidden.SHEETS,  # very hidden
    "Axolotl": Hidden.ROWS,
    "Pangolin": Hidden.ROWS,  # collapsed, or of no height
    "Okapi": Hidden.COLUMNS,
    "Dugong": Hidden.CELLS,
    "Tapir": Hidden.COMMENTS,
    "Wombat": Hidden.OBJECTS,
}
GRID = [
    ["Flower", "Keeper", "Bed"],
    [VISIBLE, "Okapi", "north"],
    ["Axolotl", None, "east"],
    ["Tulip", None, "Dugong"],
    ["Pangolin", None, "west"],
    ["Aster", None, "middle"],
]
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def xlsx_parts():
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        first, shown, last = map(book.add_worksheet, ("Draft", "Garden", "Vault"))
        shown.activate()
        first.write_column(0, 0, ["Animal", "Quokka"])
        first.hide()
        last.write_column(0, 0, ["Animal", "Narwhal"])
        last.very_hidden()
        for number, row in enumerate(GRID):
            shown.write_row(number, 0, row)
        shown.write(3, 2, "Dugong", book.add_format({"num_format": ";;;"}))
        shown.set_row(2, options={"hidden": True})
        shown.set_row(4, options={"hidden": True, "level": 1})
        shown.set_row(5, options={"collapsed": True})
        shown.set_column(1, 1, options={"hidden": True})
        shown.write_comment(1, 0, "Tapir")
        shown.insert_textbox(7, 0, "Wombat")
    parts = samples.unzipped(data.getvalue())
    drawing = parts["xl/drawings/drawing1.xml"]
    parts["xl/drawings/drawing1.xml"] = drawing.replace(b"<xdr:cNvPr ", b'<xdr:cNvPr hidden="1" ')
    return parts


def record(kind, data=b""):
    """Of an xlsb."""

    def varying(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varying(number >> 7)

    return varying(kind) + varying(len(data)) + data


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb_sheet(grid, *, columns=b"", heights=None, end=b""):
    """`heights` has a row's height and flags."""
    data = record(129) + record(148, struct.pack("<4I", 0, len(grid) - 1, 0, len(grid[0]) - 1))
    data += columns + record(145)
    for number, row in enumerate(grid):
        height, flags = (heights or {}).get(number, (300, 0))
        data += record(0, struct.pack("<2IHxBxI", number, 0, height, flags, 0))
        data += b"".join(
            record(6, struct.pack("<2I", at, text == "Dugong") + wide(text))
            for at, text in enumerate(row)
            if text
        )
    return data + record(146) + end + record(130)


def relationships(*links):
    each = [
        f'<Relationship Id="rId{n}" Type="{LINK}/{kind}" Target="{to}"/>'
        for n, (kind, to) in enumerate(links)
    ]
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(each)}</Relationships>'


def xlsb_parts(*sheets):
    """No free tool writes the format. A sheet is its name, its state and its records."""
    listed = b"".join(
        record(156, struct.pack("<2I", state, number + 1) + wide(f"rId{number}") + wide(name))
        for number, (name, state, _) in enumerate(sheets)
    )
    active = next(number for number, (_, state, _) in enumerate(sheets) if not state)
    view = (
        record(135) + record(158, struct.pack("<7IB", 0, 0, 9000, 9000, 600, 0, active, 0x78)) + record(136)
    )
    return {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/>'
        "</Types>",
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.bin")),
        "xl/workbook.bin": record(131)
        + view
        + record(143)
        + listed
        + record(144)
        + record(157, bytes(26))
        + record(132),
        "xl/_rels/workbook.bin.rels": relationships(
            *(("worksheet", f"worksheets/sheet{number}.bin") for number in range(len(sheets)))
        ),
        **{f"xl/worksheets/sheet{number}.bin": data for number, (_, _, data) in enumerate(sheets)},
    }


def xlsb(folder, engines):
    garden = xlsb_sheet(
        GRID,
        columns=record(390) + record(60, struct.pack("<4IH", 1, 1, 2000, 0, 1)) + record(391),
        heights={2: (300, 0x10), 4: (300, 0x11), 5: (300, 0x08)},
        end=record(550, wide("rId0")),
    )
    parts = xlsb_parts(
        ("Draft", 1, xlsb_sheet([["Animal"], ["Quokka"]])),
        ("Garden", 0, garden),
        ("Vault", 2, xlsb_sheet([["Animal"], ["Narwhal"]])),
    )

    def styles(begin, *formats):
        each = (record(47, struct.pack("<2H12x", 0xFFFF * (begin == 626), code)) for code in formats)
        return record(begin, struct.pack("<I", len(formats))) + b"".join(each) + record(begin + 1)

    blank = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + wide(";;;")) + record(616)
    parts["xl/styles.bin"] = record(278) + blank + styles(626, 0) + styles(617, 0, 164) + record(279)
    links = "xl/_rels/workbook.bin.rels"
    link = f'<Relationship Id="styles" Type="{LINK}/styles" Target="styles.bin"/>'
    parts[links] = parts[links].replace("</R", f"{link}</R")
    authors = record(630) + record(632, wide("Gardener")) + record(631)
    comment = (
        record(635, struct.pack("<5I16x", 0, 1, 1, 0, 0)) + record(637, b"\0" + wide("Tapir")) + record(636)
    )
    parts["xl/comments1.bin"] = record(628) + authors + record(633) + comment + record(634) + record(629)
    parts["xl/drawings/drawing1.xml"] = xlsx_parts()["xl/drawings/drawing1.xml"]
    parts["xl/worksheets/_rels/sheet1.bin.rels"] = relationships(
        ("drawing", "../drawings/drawing1.xml"), ("comments", "../comments1.bin")
    )
    (path := folder / "hiding.xlsb").write_bytes(samples.zipped(parts))
    return path, VISIBLE, MARKERS


def xlsx(folder, engines):
    (path := folder / "hiding.xlsx").write_bytes(samples.zipped(xlsx_parts()))
    return path, VISIBLE, MARKERS


def saved_again(format):
    def build(folder, engines):
        samples.written_by_libreoffice({f"xlsx:{format}": samples.zipped(xlsx_parts())}, folder)
        return folder / f"file.{format}", VISIBLE, MARKERS

    return build


SOURCES = {"xlsx": xlsx, "xlsb": xlsb, "xls": saved_again("xls"), "ods": saved_again("ods")}
