"""ods. Its XML is parsed only if a search of the bytes finds a sign of something hidden."""

import re
import zipfile
from pathlib import Path
from typing import IO
from xml.parsers import expat

from recast_engines.shared.hidden.workbooks.sheet import Hiding, Merge

OFFICE, STYLE, TABLE, TEXT = (
    f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0 " for name in ("office", "style", "table", "text")
)
# A word, which is found fast, and what follows it. A zero byte means UTF-16.
SIGNS = [
    (word, re.compile(word + rest))
    for word, rest in (
        (b"display", rb"""\s*=\s*["'](?:false|none|printer)"""),
        (b"visibility", rb"""\s*=\s*["'][cf]"""),
        (b"row-height", rb"""\s*=\s*["'][0.]+[a-z]"""),
        (b"column-width", rb"""\s*=\s*["'][0.]+[a-z]"""),
        (b"annotation", b""),
        (b":p/>", b""),  # this and the next are how a paragraph that shows nothing ends
        (b":p>", rb"(?:\s|<\w+:s\b[^>]*>)*+</\w+:p>"),
        (b"s-spanned", rb"""\s*=\s*["'](?!1["'])"""),
        (b"\0", b""),
    )
]
NO_SIZE = re.compile(r"[0.]+[a-z]+")
BLOCK_BYTES, OVERLAP_BYTES = 1 << 18, 100
ROW, COLUMN, ROW_GROUP, COLUMN_GROUP = (
    f"{TABLE}table-{name}" for name in ("row", "column", "row-group", "column-group")
)
PARAGRAPH = f"{TEXT}p"
CELLS = (f"{TABLE}table-cell", f"{TABLE}covered-table-cell")
SHEET, STYLE_NAME, DISPLAY = f"{TABLE}table", f"{TABLE}style-name", f"{TABLE}display"
ROW_COPIES, COLUMN_COPIES = f"{TABLE}number-rows-repeated", f"{TABLE}number-columns-repeated"
ROW_SPAN, COLUMN_SPAN = f"{TABLE}number-rows-spanned", f"{TABLE}number-columns-spanned"
MOST_COLUMNS = 1 << 14
MOST_MERGES = 1 << 20  # past which a repeated row counts once


def find(path: Path) -> list[Hiding]:
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as part:
        if not _has_a_sign(part):
            return []
        part.seek(0)
        content, parser = Content(), expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = content.start, content.end
        parser.CharacterDataHandler = content.text
        parser.ParseFile(part)
    return content.sheets


def _has_a_sign(part: IO[bytes]) -> bool:
    block = b""
    while more := part.read(BLOCK_BYTES):
        block = block[-OVERLAP_BYTES:] + more
        if any(word in block and sign.search(block) for word, sign in SIGNS):
            return True
    return False


class Content:
    def __init__(self) -> None:
        self.sheets: list[Hiding] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        self._hiding_styles: set[tuple[str, str]] = set()  # by the tag that they are for
        self._tables = 0  # a shape or a link may hold a table of its own
        self._in_sheet = False
        self._rows, self._columns, self._cell = range(0), range(0), 0
        self._has_a_paragraph = self._has_ink = False  # of the open cell

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == SHEET:
            self._tables += 1
            self._in_sheet = self._open[-1][0] == f"{OFFICE}spreadsheet"
            if self._in_sheet:
                hidden = (tag, attributes.get(STYLE_NAME)) in self._hiding_styles
                self.sheets.append(
                    Hiding(len(self.sheets), attributes.get(f"{TABLE}name", ""), hidden=hidden)
                )
                self._rows = self._columns = range(0)
        elif self._in_sheet:
            self._in_grid(tag, attributes)
        elif tag.startswith(STYLE) and self._open[-1][0] == f"{STYLE}style":
            self._note_style(self._open[-1][1].get(f"{STYLE}name", ""), attributes)
        self._open.append((tag, attributes))

    def end(self, tag: str) -> None:
        _, attributes = self._open.pop()
        if tag in CELLS and self._in_sheet:
            if self._has_a_paragraph and not self._has_ink:
                self._note_blanked(attributes)
        elif tag == SHEET:
            self._tables -= 1
            self._in_sheet = self._tables == 1

    def text(self, text: str) -> None:
        if not self._has_ink and not text.isspace():
            self._has_ink = self._open[-1][0].startswith(TEXT) and not self._in_an_aside()

    def _in_an_aside(self) -> bool:
        """A comment or a shape, and not the cell's own text."""
        return next(tag for tag, _ in reversed(self._open) if not tag.startswith(TEXT)) not in CELLS

    def _note_blanked(self, cell: dict[str, str]) -> None:
        """A cell saves its value and what it shows. A program that formats nothing saves no paragraph."""
        if any(
            cell.get(f"{OFFICE}{kind}value", "").strip()
            for kind in ("", "string-", "date-", "time-", "boolean-")
        ):
            for column in range(self._cell - int(cell.get(COLUMN_COPIES, 1)), min(self._cell, MOST_COLUMNS)):
                self.sheets[-1].blanked.add(self._rows.start, column, rows=len(self._rows))

    def _note_style(self, name: str, properties: dict[str, str]) -> None:
        if properties.get(DISPLAY) == "false":
            self._hiding_styles.add((SHEET, name))
        for tag, size in (ROW, "row-height"), (COLUMN, "column-width"):
            fitted = properties.get(f"{STYLE}use-optimal-{size}") == "true"
            if NO_SIZE.fullmatch(properties.get(STYLE + size, "")) and not fitted:
                self._hiding_styles.add((tag, name))

    def _in_grid(self, tag: str, attributes: dict[str, str]) -> None:
        sheet = self.sheets[-1]
        if tag == PARAGRAPH:
            self._has_a_paragraph |= self._open[-1][0] in CELLS
        elif tag in CELLS:
            self._has_a_paragraph = self._has_ink = False
            if ROW_SPAN in attributes or COLUMN_SPAN in attributes:
                down, across = int(attributes.get(ROW_SPAN, 1)) - 1, int(attributes.get(COLUMN_SPAN, 1)) - 1
                rows = self._rows[: 1 if down or len(sheet.merged) > MOST_MERGES else MOST_MERGES]
                if down or across:
                    sheet.merged += (Merge(row, row + down, self._cell, self._cell + across) for row in rows)
            self._cell += int(attributes.get(COLUMN_COPIES, 1))
        elif tag == ROW:
            self._rows, self._cell = _next(self._rows, attributes.get(ROW_COPIES)), 0
            if self._hides(tag, attributes, ROW_GROUP):
                sheet.rows.add(self._rows.start, self._rows.stop - 1)
        elif tag == COLUMN:
            self._columns = _next(self._columns, attributes.get(COLUMN_COPIES))
            if self._hides(tag, attributes, COLUMN_GROUP):
                sheet.columns.add(self._columns.start, self._columns.stop - 1)
        elif tag == f"{OFFICE}annotation":
            sheet.comments = True
        elif attributes and any(
            name.endswith(" display") and value in ("none", "printer") for name, value in attributes.items()
        ):
            sheet.shapes = True

    def _hides(self, tag: str, attributes: dict[str, str], group: str) -> bool:
        return (
            attributes.get(f"{TABLE}visibility", "visible") != "visible"
            or (tag, attributes.get(STYLE_NAME)) in self._hiding_styles
            or any(parent == group and its.get(DISPLAY) == "false" for parent, its in self._open)
        )


def _next(before: range, copies: str | None) -> range:
    return range(before.stop, before.stop + int(copies or 1))
