"""Running headers and footers, which are given once, and page numbers, which are left out."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from recast_engines.families.pdf.reading import lines
from recast_engines.families.pdf.reading.shapes import Box, Piece, Row, Sheet, usual_size
from recast_engines.shared.structure.blocks import BOLD, ITALIC

NEARBY = 3  # pages before and after
MARGIN = 0.15  # of the page's height
PLAIN_MARGIN = 0.09  # further in, a line that looks like the body and has no page number belongs to it
MOST_ROWS = 3
PAGE = r"(?:page|pg\.?|p\.|seite|s\.|p[áa]g(?:ina|\.)?|strona|sida|side|стр\.?|страница|第)"
OF = r"(?:\s*(?:/|of|von|de|sur|di|van|av|af|z|из)\s*\d+)?"
BARE = re.compile(
    rf"[-\u2013\u2014\[(\s]*({PAGE})?\s*(\d{{1,4}}|[ivxl]{{1,7}}){OF}[-\u2013\u2014\])\s页頁]*", re.IGNORECASE
)
WITHIN = re.compile(
    rf"(?:\b{PAGE}\s*|[|•·\u2013\u2014]\s+)(\d{{1,4}}){OF}\b|^(\d{{1,4}})\s+[|•·]", re.IGNORECASE
)
AMOUNT = re.compile(r"[$€£¥₹]\s?\d|\d\s?[$€£¥₹]|(?<![\d.])\d+[.,]\d\d(?![.,/]?\d)")
LABELLED = re.compile(r"\w ?[:\uff1a](?!//|\d)")
ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


class Mark(NamedTuple):
    """What a piece in the margin has in common with its like on other pages."""

    text: str  # without its page number
    offset: int | None  # of that number from the page's place
    height: int


class Page(NamedTuple):
    sheet: Sheet
    pieces: list[Piece]
    edges: tuple[list[Row], list[Row]]  # from the top, and from the bottom
    marks: dict[Piece, Mark]


class Parted(NamedTuple):
    sheet: Sheet
    head: list[Row]
    body: list[Piece]
    foot: list[Row]


def parted(pages: Iterable[tuple[Sheet, list[Piece]]]) -> Iterator[Parted]:
    before: deque[Page] = deque(maxlen=NEARBY)
    ahead: deque[Page] = deque()

    def part_next() -> Parted:
        result = _part(page := ahead.popleft(), before, ahead)
        before.append(page)
        return result

    for sheet, pieces in pages:
        ahead.append(_page(sheet, pieces))
        if len(ahead) > NEARBY:
            yield part_next()
    while ahead:
        yield part_next()


def _page(sheet: Sheet, pieces: list[Piece]) -> Page:
    rows, box, size = lines.rows(pieces), sheet.box, usual_size(pieces)
    depth = (box.bottom - box.top) * MARGIN
    top = _set_apart(rows, [row[0].bottom < box.top + depth for row in rows[:MOST_ROWS]], size)
    rest = rows[max(len(top) - 1, 0) :][::-1]
    bottom = _set_apart(rest, [row[0].top > box.bottom - depth for row in rest[:MOST_ROWS]], size)
    marks = {piece: _mark(piece, sheet) for row in top + bottom for piece in row}

    def could_run(row: Row) -> bool:
        if any(marks[piece].offset is not None for piece in row):
            return True
        if all(piece.size < size * 0.97 or piece.words[-1].style & ITALIC for piece in row):
            return True
        outer = abs(marks[row[0]].height) < (box.bottom - box.top) * PLAIN_MARGIN
        return outer and not any(_is_content(piece, size, box) for piece in row)

    return Page(sheet, pieces, (list(takewhile(could_run, top)), list(takewhile(could_run, bottom))), marks)


def _is_content(piece: Piece, size: float, page: Box) -> bool:
    """A total, a customer or a slide's title may be the same on the next page, and belongs to each."""
    bold, large = bool(piece.words[0].style & BOLD), piece.size > size * 1.05
    wide = page.right - page.left > page.bottom - page.top
    return bold + large + wide > 1 or bool(AMOUNT.search(piece.text) or LABELLED.search(piece.text))


def _set_apart(rows: list[Row], outer: list[bool], size: float) -> list[Row]:
    """The first of these rows, up to a gap that parts them from the body."""
    count = 0
    for at, (row, following, in_margin) in enumerate(zip(rows, rows[1:], outer, strict=False)):
        if not in_margin or row[0].table or max(piece.size for piece in row) > size * 1.25:
            break
        gap = max(following[0].top - row[0].bottom, row[0].top - following[0].bottom)
        heads_columns = len(row) > 2 and len(following) >= len(row) and gap < size * 2
        heads_columns |= gap < size * 3 and _in_columns(row, following)
        if gap > size * 0.9 and not heads_columns:
            count = at + 1
    return rows[:count]


def _in_columns(row: Row, other: Row) -> bool:
    """Whether both are rows of one table. Columns of prose are wider."""
    short = [piece for piece in other if piece.right - piece.left < piece.size * 15]
    return len(row) > 1 and all(
        any(min(abs(a.left - b.left), abs(a.right - b.right)) < 1 for b in short) for a in row
    )


def _mark(piece: Piece, sheet: Sheet) -> Mark:
    down, up = piece.base - sheet.box.top, sheet.box.bottom - piece.base
    text, height = piece.text, round(down if down < up else -up)
    if bare := BARE.fullmatch(text):
        return Mark("", _value(bare[2].lower()) - sheet.number, height)
    if within := WITHIN.search(text):
        return Mark(
            text[: within.start()] + "#" + text[within.end() :],
            int(within[1] or within[2]) - sheet.number,
            height,
        )
    return Mark(text, None, height)


def _value(number: str) -> int:
    if number.isdigit():
        return int(number)
    values = [ROMAN.get(letter, 1) for letter in number]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


def _part(page: Page, before: deque[Page], after: deque[Page]) -> Parted:
    def among(piece: Piece, pages: Iterable[Page]) -> bool:
        own = page.marks[piece]
        return any(
            (other.text == piece.text or mark[:2] == own[:2])
            and abs(mark.height - own.height) <= piece.size / 2
            for each in pages
            for other, mark in each.marks.items()
        )

    def replaced(piece: Piece) -> bool:
        """Whether the last page had something else there, and not as left and right pages take turns."""
        last, height = before[-1], page.marks[piece].height
        rivals = {mark.text for mark in last.marks.values() if abs(mark.height - height) <= piece.size / 2}
        same_side = [*list(before)[-3:-2], *list(after)[:1]]
        usual = {mark.text for each in same_side for mark in each.marks.values()}
        return not among(piece, [last]) and bool(rivals - usual - {""})

    def numbers_the_page(piece: Piece, alone: bool) -> bool:
        own = page.marks[piece]
        counted = any(mark[:2] == own[:2] for each in (*before, *after) for mark in each.marks.values())
        return not own.text and (counted or (alone and own.offset == 0))

    # The next of several letters or invoices in one file.
    begins = any(mark.offset == 1 - page.sheet.number for mark in page.marks.values())
    gone: set[Piece] = set()
    given: tuple[list[Row], list[Row]] = [], []
    for edge, kept in zip(page.edges, given, strict=True):
        for row in edge:
            rest = [piece for piece in row if not numbers_the_page(piece, len(row) == 1 and row is edge[0])]
            running = all(among(piece, (*before, *after)) for piece in rest)
            if not running and len(rest) == len(row):
                break
            gone.update(row)
            numbered = any(page.marks[piece].offset is not None for piece in row)
            new = not all(among(piece, before) and (numbered or not replaced(piece)) for piece in rest)
            if rest and (new or begins):
                kept.append(rest)
    return Parted(page.sheet, given[0], [piece for piece in page.pieces if piece not in gone], given[1][::-1])
