"""The tables of a web page, which is also what many web applications export under the name .xls."""

import json
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from typing import TextIO

from lxml import etree

from recast.errors import ErrorCode, RequestError
from recast_engines.families.table.counting import PASSES_TO_PARSE_A_PAGE
from recast_engines.families.table.table import Sheet
from recast_engines.shared.decoding import open_text
from recast_engines.shared.delimited import without_equals
from recast_engines.shared.hidden import html as hiding
from recast_engines.shared.hidden.workbooks import Hiding, Merge
from recast_engines.task import MEGA, Task

BLOCK_CHARACTERS = 1 << 18
SECONDS_PER_MEGABYTE = 1
TREE_MEMORY_PER_MEGABYTE = 30
MOST_COLUMNS, MOST_COLUMN_SPAN, MOST_ROW_SPAN = 1 << 14, 1000, 65_534
# Excel keeps its settings in `xml`, and LibreOffice a cell's comment in `comment`.
UNSEEN = ("script", "style", "title", "template", "xml", "comment")
COMMENT_MARK = ("class", "msocomanch")  # Excel's [1] after the cell's text
BREAKS = ("br", "p", "div", "li")
UNDISPLAYED = "data-recast-undisplayed"
NO_END_TAG = ("area", "base", "br", "col", "colgroup", "embed", "hr", "img", "input", "link", "meta",
              "param", "source", "track", "wbr", "head")  # fmt: skip
ENDED_BY_THE_NEXT = ("p", "li", "dt", "dd", "option")
ROW_HOLDERS = ("table", "template")
LEVELS = {"table": 0, "caption": 1, "thead": 1, "tbody": 1, "tfoot": 1, "tr": 2, "td": 3, "th": 3}
SPACES = re.compile(r"[ \t\r\n\f]+")


def sheets(task: Task, encoding: str | None, *, hidden: bool) -> Iterator[Sheet]:
    """`hidden` includes what the page does not display."""
    task.expect(seconds=task.source.stat().st_size / MEGA * SECONDS_PER_MEGABYTE)
    page = Page(task)
    with open_text(task, encoding) as file:
        for block in _blocks(file) if hidden else _as_shown(file, task):
            page.feed(block)
    page.close()
    grids = [grid for grid in page.grids if grid.has_text]
    # An export may have a script too, and is far too long for a browser. It has its rows already.
    if (
        page.has_scripts
        and task.inputs[0].may_run_scripts
        and (not grids or any(grid.is_stub for grid in page.grids))
    ):
        task.need("shown", [target for target in task.targets if target.options.scripts is not False])
    if not grids:
        message = "The page has no table, so it cannot become one; convert it to txt or pdf."
        if page.hides_a_table:
            message = (
                "The page shows no table, so it cannot become one; set `hidden` to get those that it hides."
            )
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if page.has_other_text:
        task.warn("content_dropped", "Only the page's tables were converted, not the text around them.")
    if page.has_pictures:
        task.warn("content_dropped", "The pictures in the page's tables were left out.")
    for number, grid in enumerate(grids, 1):
        name, texts = _tidy(grid.caption) or f"Table {number}", set[int]()
        rows = without_equals(grid.rows(), texts)
        yield Sheet(
            rows=rows, name=name, filler="", hiding=Hiding(merged=list(grid.all_merged())), text_columns=texts
        )


def _blocks(file: TextIO) -> Iterator[str]:
    """Each ends at the end of a line, so that none divides a word."""
    return (block + file.readline() for block in iter(partial(file.read, BLOCK_CHARACTERS), ""))


def _as_shown(file: TextIO, task: Task) -> Iterator[str]:
    """With a mark on what is not displayed, and without invisible text. Most pages pass unchanged."""
    start = file.tell()
    may_hide = any(map(hiding.may_hide, _blocks(file)))
    file.seek(start)
    if not may_hide:
        return _blocks(file)
    size = task.source.stat().st_size / MEGA
    task.expect(seconds=size * SECONDS_PER_MEGABYTE, megabytes=size * TREE_MEMORY_PER_MEGABYTE)
    found = hiding.find(root := hiding.parse(markup := file.read()))
    if not (found.undisplayed or found.invisible):
        return iter([markup])
    for element in found.undisplayed:
        if element.tag not in NO_END_TAG:
            element.set(UNDISPLAYED, "1")
    for element in found.invisible:
        element.text = None
        for child in element:
            child.tail = None
    return iter([etree.tostring(root, method="html", encoding=str)])


class Grid:
    """One table. Its rows wait in a scratch file, because another table may begin inside any cell."""

    def __init__(self, task: Task) -> None:
        self.caption: list[str] = []
        self.text: list[str] | None = None  # of the open cell or caption
        self.has_text = False
        self.merged: list[Merge] = []
        self.in_row = False
        self.body = self  # or the table whose footer this is
        self._footers: list[Grid] = []
        self._settled = 0  # how many of those lie in sections that have ended
        self._task, self._cells = task, 0
        self._file = task.afterwards.enter_context(tempfile.SpooledTemporaryFile(MEGA))  # noqa: SIM115
        self._row: list[list[str]] = []
        self._number = 0
        self._covered: dict[int, int] = {}  # the last row that a merged cell takes up, by column

    @property
    def is_stub(self) -> bool:
        """It has a header at most."""
        return self._number <= 1

    def open_cell(self, across: int, down: int) -> None:
        """A merged cell has its value in its first place, as in a workbook."""
        while self._covered.get(len(self._row), -1) >= self._number:
            self._row.append([])
        start, self.text = len(self._row), []
        self._row += [self.text, *[[]] * (across - 1)]
        if across > 1 or down > 1:
            self.merged.append(Merge(self._number, self._number + down - 1, start, start + across - 1))
        if down > 1:
            self._covered |= dict.fromkeys(range(start, start + across), self._number + down - 1)
        if len(self._row) > MOST_COLUMNS:
            message = f"A row of the table is past the limit of {MOST_COLUMNS:,} columns."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)

    def end_row(self) -> None:
        if self._row or (self.in_row and self._covered):  # merged cells may take up a whole row
            self._cells += len(self._row)
            self._task.check_limit("cells", self._cells)
            fields = list(map(_tidy, self._row))
            self.body.has_text |= any(fields)
            self._file.write(json.dumps(fields).encode() + b"\n")
            self._number += 1
            self._task.progress.add(PASSES_TO_PARSE_A_PAGE)
        self._row, self.text, self.in_row = [], None, False

    def end_section(self) -> None:
        self.end_row()
        self._covered.clear()
        self.merged[self._settled :] = [
            area._replace(bottom=min(area.bottom, self._number - 1)) for area in self.merged[self._settled :]
        ]
        self._settled = len(self.merged)

    def rows(self) -> Iterator[list[str]]:
        for part in self, *self._footers:
            part._file.seek(0)
            yield from map(json.loads, part._file)

    def new_footer(self) -> "Grid":
        self._footers.append(footer := Grid(self._task))
        footer.body = self
        return footer

    def all_merged(self) -> Iterator[Merge]:
        above = 0
        for part in self, *self._footers:
            yield from (
                area._replace(top=area.top + above, bottom=area.bottom + above) for area in part.merged
            )
            above += part._number


class Unseen:
    """An element that is not displayed. Its end tag may be missing, and then the table around it ends it."""

    def __init__(self, tag: str, *, in_table: bool) -> None:
        self.depth = 1
        self._tag, self._holders = tag, int(tag in ROW_HOLDERS)
        self._level = LEVELS.get(tag, 4) if in_table else -1

    def holds_start(self, tag: str) -> bool:
        is_next = tag == self._tag and tag in ENDED_BY_THE_NEXT
        if tag in ROW_HOLDERS:
            self._holders += 1
        elif not self._holders and (is_next or LEVELS.get(tag, 5) <= self._level):
            return False
        self.depth += self._is_own(tag)
        return True

    def holds_end(self, tag: str) -> bool:
        if not self._holders and LEVELS.get(tag, 5) < self._level:
            return False
        self.depth -= self._is_own(tag)
        self._holders -= tag in ROW_HOLDERS and self._holders > 0
        return True

    def _is_own(self, tag: str) -> bool:
        return tag == self._tag and (tag in ROW_HOLDERS or not self._holders)


class Page(HTMLParser):
    """End tags are optional in a table, so a start tag also ends what came before it."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.grids: list[Grid] = []
        self.has_other_text = self.has_pictures = self.hides_a_table = self.has_scripts = False
        self._task = task
        self._open: list[Grid] = []
        self._unseen: Unseen | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.has_scripts |= tag == "script"
        self.hides_a_table |= tag == "table" and bool(self._unseen or (UNDISPLAYED, "1") in attrs)
        if self._unseen and self._unseen.holds_start(tag):
            return
        self._unseen = None
        if tag in UNSEEN or (attrs and (COMMENT_MARK in attrs or (UNDISPLAYED, "1") in attrs)):
            if self._open and tag in LEVELS:
                self._divide(tag)
            self._unseen = Unseen(tag, in_table=bool(self._open))
        elif tag == "table":
            self._open.append(Grid(self._task))
            self.grids.append(self._open[-1])
        elif self._open and tag in ("td", "th"):
            spans = dict(attrs)
            across, down = _span(spans.get("colspan")) or 1, _span(spans.get("rowspan")) or MOST_ROW_SPAN
            self._open[-1].open_cell(min(across, MOST_COLUMN_SPAN), min(down, MOST_ROW_SPAN))
        elif self._open and tag == "caption":
            self._open[-1].text = self._open[-1].caption
        elif self._open:
            self._divide(tag)
            if tag == "tfoot":  # it may come first in the page, and is shown last
                self._open[-1] = self._open[-1].new_footer()
            self._open[-1].in_row |= tag == "tr"
            self.has_pictures |= tag == "img" and self._open[-1].text is not None

    def handle_endtag(self, tag: str) -> None:
        if self._unseen and self._unseen.holds_end(tag):
            self._unseen = self._unseen if self._unseen.depth else None
            return
        self._unseen = None
        if self._open and tag == "table":
            self._open.pop().end_section()
        elif self._open and tag != "br":
            self._divide(tag)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if self._open and (text := self._open[-1].text) is not None:
            text.append(SPACES.sub(" ", data))
        elif data.strip():
            self.has_other_text = True

    def close(self) -> None:
        super().close()
        for grid in self._open:
            grid.end_section()

    def _divide(self, tag: str) -> None:
        grid = self._open[-1]
        if tag in ("td", "th", "caption"):
            grid.text = None
        elif tag == "tr":
            grid.end_row()
        elif tag in ("thead", "tbody", "tfoot"):
            grid.end_section()
            self._open[-1] = grid.body
        elif tag in BREAKS and grid.text is not None:
            grid.text.append("\n")


def _span(value: str | None) -> int:
    return int(digits[0]) if (digits := re.search("[0-9]{1,6}", value or "")) else 1


def _tidy(pieces: list[str]) -> str:
    """As a browser shows it. A cell that holds only a no-break space is empty."""
    lines = (SPACES.sub(" ", line).strip() for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines))
