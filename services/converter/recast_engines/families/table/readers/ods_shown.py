"""The cells of an ods as they show, with their links, comments and drawings."""

import re
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from recast_engines.families.table import cells
from recast_engines.families.table.cells import MIDNIGHT, Cell
from recast_engines.families.table.readers.ods_formats import STYLE, Formats
from recast_engines.families.table.remarks import Remarks, Showing
from recast_engines.shared import display, xlsx_xml
from recast_engines.shared.hidden.odp import is_transparent
from recast_engines.shared.hidden.workbooks import Hiding
from recast_engines.shared.number_formats import SHORT_DATE, Calendar
from recast_engines.shared.structure.blocks import BOLD, PICTURE, Paragraph, Span

DRAW, OFFICE, TABLE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("drawing", "office", "table", "text")
)
ADDRESS = "{http://www.w3.org/1999/xlink}href"
SEPARATORS = re.compile(r"[.,'’\s]")
DAY = timedelta(1)


class Shown:
    def __init__(self, archive: zipfile.ZipFile, showing: Showing, text: Callable[[Element], str]) -> None:
        """`text` gives that of a paragraph."""
        self._archive, self._showing, self._text = archive, showing, text
        self._formats = Formats()
        self._code = cache(self._formats.code)
        self._unfilled: set[str | None] = set()  # styles of text
        for element in self._part("styles.xml").iter():
            self._formats.learn(element)
        self.begin(Remarks())

    def begin(self, remarks: Remarks) -> None:
        """A sheet."""
        self._remarks = remarks
        self._column_ends: list[int] = [0]
        self._column_styles: list[str] = [""]

    def learn(self, element: Element) -> None:
        """From anything that is no row."""
        if element.tag == f"{TABLE}table-column":
            self._column_ends.append(
                self._column_ends[-1] + int(element.get(f"{TABLE}number-columns-repeated", 1))
            )
            self._column_styles.insert(-1, element.get(f"{TABLE}default-cell-style-name", ""))
        elif element.tag == f"{TABLE}shapes":
            self._remarks.drawn += self._drawn(element)
        else:
            self._formats.learn(element)
            if any(map(is_transparent, element)):
                self._unfilled.add(element.get(f"{STYLE}name", ""))

    def value(self, cell: Element, column: int, value: Cell, saved: str) -> str:
        """The text that the cell saved, unless that is cut short or depends on who reads it."""
        usable = bool(saved.strip("# "))
        if isinstance(value, bool):
            return saved if usable else str(value).upper()
        if isinstance(value, str) or (isinstance(value, bytes) and usable and not self._showing.locale):
            return saved if usable else cells.text(value)
        style = (
            cell.get(f"{TABLE}style-name") or self._column_styles[bisect_right(self._column_ends, column) - 1]
        )
        code = self._code(style)
        if usable and (code is None or not (self._showing.locale or SHORT_DATE in code)):
            return saved
        if not code and not isinstance(value, bytes):
            return saved if usable else cells.text(value)
        show = display.of_numbers(code or "", self._showing.locale, Calendar.LIBREOFFICE)
        shown = show(_serial(cell, value))
        # A style can say more than its code does, so only a number's separators may change.
        altered = (
            usable and isinstance(value, bytes) and SEPARATORS.sub("", shown) != SEPARATORS.sub("", saved)
        )
        return saved if altered else shown

    def gather(self, cell: Element, row: int, column: int, sheet: Hiding) -> None:
        for child in cell:
            if child.tag == f"{TEXT}p":
                for link in child.iter(f"{TEXT}a") if len(child) else ():
                    if not (address := link.get(ADDRESS, "#")).startswith("#"):
                        self._remarks.links[row].setdefault(column, address)
            elif child.tag == f"{OFFICE}annotation":
                if self._showing.hidden:
                    self._remarks.comments[row][column] = "\n".join(map(self._text, child.iter(f"{TEXT}p")))
            elif self._showing.hidden or not (row in sheet.rows or column in sheet.columns):
                self._remarks.drawn += self._drawn(child)
            else:
                sheet.shapes = True

    def _drawn(self, shape: Element) -> Iterator[Paragraph]:
        hidden = any(
            name.endswith("}display") and value in ("none", "printer") for name, value in shape.items()
        )
        if hidden and not self._showing.hidden:
            return
        if shape.tag in (f"{TEXT}p", f"{TEXT}h"):
            for piece in list(shape.iter()):
                if piece.get(f"{TEXT}style-name") in self._unfilled and (piece.text or len(piece)):
                    self._remarks.unfilled |= piece is not shape or bool(piece.text)
                    if not self._showing.hidden:
                        piece.text, piece[:] = "", list(piece) if piece is shape else []
            yield Paragraph(self._text(shape))
        elif shape.tag == f"{DRAW}object":
            chart = self._part(shape.get(ADDRESS, "").removeprefix("./").rstrip("/") + "/content.xml")
            lines = chart.iterfind(".//{*}chart/{*}title/{*}p")
            yield Paragraph([Span(" ".join(map(self._text, lines)), BOLD)])
        else:
            if shape.find(f"{DRAW}image") is not None and shape.find(f"{DRAW}object") is None:
                yield Paragraph([Span(shape.findtext("{*}desc") or shape.findtext("{*}title", ""), PICTURE)])
            for inner in shape:
                yield from self._drawn(inner)

    def _part(self, name: str) -> Element:
        if name not in self._archive.NameToInfo:
            return Element("missing")
        xlsx_xml.check_piece(self._archive.getinfo(name).file_size)
        return ElementTree.fromstring(self._archive.read(name))


def _serial(cell: Element, value: Cell) -> float:
    match value:
        case datetime():
            return (value - MIDNIGHT) / DAY
        case date():
            return (value - MIDNIGHT.date()).days
        case time():
            return (datetime.combine(MIDNIGHT, value) - MIDNIGHT) / DAY
        case timedelta():
            return value / DAY
    return float(cell.get(f"{OFFICE}value", 0))
