"""Tables that show only in how their text is aligned."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter

from recast_engines.families.pdf.reading import cells, lines
from recast_engines.families.pdf.reading.cells import Place
from recast_engines.families.pdf.reading.shapes import LEADER, Box, Piece, Row
from recast_engines.shared.structure.blocks import CODE

CURRENCY = re.compile("[$€£¥]")
PATIENCE = 4  # rows that are tried in turn as the start of a table; the labels of a map would take long
LEFT, RIGHT = itemgetter(0), itemgetter(1)
Column = tuple[float, float]


def with_tables(rows: list[Row], borders: list[Box], leftwards: bool, level: bool) -> Iterator[Piece]:
    """Each row as one line, but for those that make a table."""
    parts = [_cells(row) for row in rows]
    at = misses = 0
    while at < len(rows):
        start = at + (at + 1 < len(rows) and _tops(parts[at], parts[at + 1]))
        end = _end(parts, start) if len(parts[start]) > 1 else at
        if end - at > 1 and (columns := _columns(parts[at:end])) and _is_table(parts[at:end], columns):
            yield _table(parts[at:end], columns, borders, leftwards, level)
            at, misses = end, 0
        else:
            misses = misses + 1 if end > at else 0
            step = max((end - at) // 2, 1) if misses > PATIENCE else 1
            yield from map(lines.joined, rows[at : at + step])
            at += step


def hide_columns(filled: dict[Place, list[Piece]]) -> bool:
    """Whether most of a grid's text stands in columns that have no rules between them."""
    split = 0
    for pieces in filled.values():
        if len(pieces) > 1:
            rows = [row for row in map(_cells, lines.rows(pieces)) if len(row) > 1]
            split += sum(len(row) for row in rows if any(cells.is_number(piece.text) for piece in row[1:]))
    return split * 2 > sum(map(len, filled.values()))


def _cells(row: Row) -> Row:
    """A bullet belongs to its text, and a currency to its amount."""
    found = row[:1]
    for piece in row[1:]:
        last = found[-1]
        label = len(last.words) <= 3 and lines.LABEL.fullmatch(last.text)
        listed = (
            label
            and piece.left - last.right < piece.size * 3
            and (len(row) == 2 or (label["bullet"] and last.text not in "-\u2013\u2014*"))
        )
        if (
            listed
            or piece.left < last.right
            or (len(last.words) == 1 and CURRENCY.fullmatch(last.text) and cells.is_number(piece.text))
        ):
            found[-1] = lines.joined([last, piece])
        else:
            found.append(piece)
    return found


def _tops(row: Row, below: Row) -> bool:
    """Whether it is the first line of one title in a table's head."""
    [piece, *others] = row
    over = len(below) > 2 and piece.left > below[0].right and below[0].top - piece.bottom < piece.size * 0.6
    return over and not others and not piece.table and piece.size <= below[0].size * 1.05


def _end(rows: list[Row], start: int) -> int:
    """Of the rows from here on that leave the same strips free."""
    end, fullest = start + 1, rows[start]
    for at in range(start + 1, len(rows)):
        row, last = rows[at], rows[at - 1]
        size, gap = row[0].size, row[0].top - max([piece.bottom for piece in last])
        if row[0].table or gap > size * 3 or at - end > 6 or size > fullest[0].size * 1.25:
            break
        if len(row) > 1:
            resumes = at > end or (at - start > 2 and gap > size * 1.2)
            if resumes and end - start > 1 and not _keeps_to(row, rows[start:end]):
                break
            end, fullest = at + 1, max(row, fullest, key=len)
            continue
        covered = sum([row[0].left < other.right and other.left < row[0].right for other in fullest])
        if covered > 1 and (covered > 2 or len(fullest) < 4 or gap > size):
            break
        if (
            end == at
            and gap < size * 0.45
            and covered == 1
            and (row[0].left > fullest[0].right or row[0].text[0].islower())
        ):
            end = at + 1  # the rest of a cell
    return end


def _keeps_to(row: Row, above: list[Row]) -> bool:
    """Whether it is aligned like these rows, and so no start of another table."""
    others = [piece for each in above[-12:] for piece in each]

    def aligned(a: Piece, b: Piece) -> bool:
        left, right = a.left - b.left, a.right - b.right
        return min(abs(left), abs(right), abs(left + right) / 2) < a.size * 0.3

    return sum(any(aligned(piece, other) for other in others) for piece in row) >= len(row) * 0.66


def _columns(rows: list[Row]) -> list[Column]:
    """The fullest rows set them. What then reaches over two is a merged cell."""
    columns: list[Column] = []
    for row in sorted(rows, key=len, reverse=True):
        for piece in row:
            met = _met(piece, columns)
            if not met:
                columns = sorted([*columns, (piece.left, piece.right)])
            elif len(met) == 1:
                left, right = columns[met[0]]
                if piece.left < left or piece.right > right:
                    columns[met[0]] = min(left, piece.left), max(right, piece.right)
    # A title that is aligned otherwise than its values makes a column that no row shares with theirs.
    if len(columns) < 3 or len(rows[0]) < len(columns) - 2:
        return columns
    titled = {at for piece in rows[0] for at in _met(piece, columns)}
    valued = {at for row in rows[1:] for piece in row for at in _met(piece, columns)}
    for at in range(len(columns) - 1, 1, -1):
        pair = {at - 1, at}
        if len(pair & titled) == len(pair & valued) == 1 and not pair & titled & valued:
            columns[at - 1 : at + 1] = [(columns[at - 1][0], columns[at][1])]
            titled, valued = titled | pair, valued | pair
    return columns


def _met(piece: Piece, columns: list[Column]) -> range:
    return range(bisect(columns, piece.left, key=RIGHT), bisect_left(columns, piece.right, key=LEFT))


def _is_table(rows: list[Row], columns: list[Column]) -> bool:
    """And not loosely justified lines, a formula, numbered headings, contents or code."""
    full = [row for row in rows if len(row) > 1]
    pieces = [piece for row in full for piece in row]
    size = pieces[0].size
    if len(full) < 2 or len(columns) < 2 or len(pieces) * 12 < len(rows) * len(columns):
        return False
    if len(columns) == 2:
        gap = columns[1][0] - columns[0][1]
        if (len(full) == 2 and gap < size * 1.5) or _are_numbered_titles(full):
            return False
    if len(columns) < 4 and all(
        row[-2].words[-1].text == LEADER and row[-1].text.isalnum() for row in full[:2]
    ):
        return False
    gaps = sorted(b.left - a.right for row in full for a, b in pairwise(row))
    small = sum(piece.text[0].islower() for piece in pieces) * 2 > len(pieces)
    if small and len(full) < 5 and gaps[len(gaps) // 2] < size * 1.5:
        return False
    if all(word.style & CODE for piece in pieces for word in piece.words):
        return False
    by_column = defaultdict(list)
    for piece in pieces:
        if len(met := _met(piece, columns)) == 1:
            by_column[met[0]].append(piece)
    last = len(columns) - 1
    lined_up = (_lined_up(held, size * 0.25, inner=(at > 0, at < last)) for at, held in by_column.items())
    inner = [_lined_up(held, size * 0.25, inner=(True, True)) for held in by_column.values()]
    return sum(inner) >= len(pieces) * 0.6 and (len(full) > 3 or sum(lined_up) >= len(pieces) * 0.4)


def _are_numbered_titles(rows: list[Row]) -> bool:
    numbered = all(lines.SECTION.fullmatch(row[0].text) and not cells.is_number(row[1].text) for row in rows)
    return numbered and all(row[1].left - row[0].right < row[0].size * 2.5 for row in rows)


def _lined_up(pieces: list[Piece], slack: float, inner: tuple[bool, bool]) -> int:
    """How many share an edge or a middle with another. Justified lines share their outer edges too."""
    edges = [[(piece.left + piece.right) / 2 for piece in pieces]]
    edges += [[piece.left for piece in pieces]] * inner[0] + [[piece.right for piece in pieces]] * inner[1]
    most = max([sum([b - a <= slack for a, b in pairwise(sorted(places))]) for places in edges])
    return most + bool(most)


def _split(piece: Piece, columns: list[Column]) -> Row:
    """Two cells may stand so close that they were taken for one."""
    if len(piece.words) < 2 or len(_met(piece, columns)) < 2:
        return [piece]
    parts = [[piece.words[0]]]
    for last, word in pairwise(piece.words):
        between = any(
            last.right < b[0] + 1 and word.left > a[1] - 1 and last.left < a[1] and word.right > b[0]
            for a, b in pairwise(columns)
        )
        flush = any(abs(word.left - left) < 0.1 for left, _ in columns)
        wide = word.left - last.right > piece.size * 0.45
        if between and word.spaced and (wide or flush or cells.is_number(piece.text)):
            parts.append([])
        parts[-1].append(word)
    return list(map(Piece.of, parts))


def _table(rows: list[Row], columns: list[Column], borders: list[Box], leftwards: bool, level: bool) -> Piece:
    rows = [[part for piece in row for part in _split(piece, columns)] for row in rows]
    left, right, first = columns[0][0], columns[-1][1], rows[0][0]
    heights = sorted(
        box.top for box in borders if min(box.right, right) - max(box.left, left) > (right - left) * 0.6
    )
    text = [[((_met(piece, columns) or [0])[0], piece) for piece in row] for row in rows]
    places: dict[Place, list[Piece]] = {}
    for number, record in enumerate(cells.records(text, heights)):
        held: list[list[Piece]] = [[] for _ in columns]
        for at, piece in record:
            held[at].append(piece)
        places |= {Place(number, column): pieces for column, pieces in enumerate(held)}
    table = cells.table(places, columns, first.size, leftwards, level)
    return Piece([], left, first.top, right, rows[-1][0].bottom, first.base, first.size, first.order, table)
