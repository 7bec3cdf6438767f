"""The order in which the parts of a page are read."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from recast_engines.families.pdf.reading import lines
from recast_engines.families.pdf.reading.shapes import Piece, Row, usual_size

NARROWEST_GUTTER = 0.7  # of the text's size, like the next
NARROWEST_COLUMN = 9
MOST_TRIED = 12  # gutters in a part of a page
MOST_FOLLOWED = 60  # at a time
DEEPEST = 12
FAR = 1e9
TOP, BOTTOM = attrgetter("top"), attrgetter("bottom")


class Gutter(NamedTuple):
    left: float
    right: float
    first: int  # row
    end: int


def regions(
    pieces: list[Piece], leftwards: bool, scanned: bool, depth: int = 0, alone: bool = True
) -> Iterator[tuple[list[Row], bool]]:
    """Each has one column of text, or tables. It comes with whether it has the page's width to itself."""
    rows, size = lines.rows(pieces), usual_size(pieces)
    refused: list[Gutter] = []
    for gutter in _gutters(rows, size * NARROWEST_GUTTER)[:MOST_TRIED] if depth < DEEPEST else ():
        first, end = _extent(rows, gutter, size)
        inside = [piece for row in rows[first:end] for piece in row]
        sides = [[piece for piece in inside if (piece.left < gutter.left) is left] for left in (True, False)]
        if any(_is_part(gutter, other) for other in refused) and _are_figures(sides[1]):
            continue  # a few rows of a table, taken alone, can look like two columns
        if (
            all(sides)
            and not _is_river(rows, gutter, size)
            and _are_columns(sides[0], sides[1], size, scanned)
        ):
            above, below = ([piece for row in part for piece in row] for part in (rows[:first], rows[end:]))
            for part in filter(None, [above, *(sides[::-1] if leftwards else sides), below]):
                yield from regions(
                    part, leftwards, scanned, depth + 1, alone and (part is above or part is below)
                )
            return
        refused.append(gutter)
    if rows:
        yield rows, alone


def _gutters(rows: list[Row], narrowest: float) -> list[Gutter]:
    """Strips of white that run down between text, the longest first."""
    if all(len(row) == 1 for row in rows) and not any(_beside(a[0], b[0]) for a, b in pairwise(rows)):
        return []
    found: list[Gutter] = []
    running: dict[tuple[float, float], int] = {}
    for number, row in enumerate([*rows, []]):
        gaps, right = [], -FAR
        for piece in row:
            if piece.left - right >= narrowest:
                gaps.append((right, piece.left))
            if piece.right > right:
                right = piece.right
        gaps += [(right, FAR)] if row else []
        following: dict[tuple[float, float], int] = {}
        for (left, right), first in running.items():
            goes_on = False
            for a, b in gaps:
                if a <= right - narrowest and b >= left + narrowest:
                    following.setdefault((a if a > left else left, b if b < right else right), first)
                    goes_on = True
            if not goes_on and left > -FAR and right < FAR and number - first > 1:
                found.append(Gutter(left, right, first, number))
        for gap in gaps:
            following.setdefault(gap, number)
        running = (
            dict(islice(following.items(), MOST_FOLLOWED)) if len(following) > MOST_FOLLOWED else following
        )
    longest = {(gutter.end, round(gutter.right)): gutter for gutter in reversed(found)}
    return sorted(
        longest.values(), key=lambda gutter: (gutter.first - gutter.end, gutter.left - gutter.right)
    )


def _is_part(gutter: Gutter, whole: Gutter) -> bool:
    within = whole.first <= gutter.first and gutter.end <= whole.end
    return within and gutter.left < whole.right and whole.left < gutter.right


def _are_figures(pieces: list[Piece]) -> bool:
    return sum(not any(map(str.isalpha, piece.text)) for piece in pieces) * 2 > len(pieces)


def _is_river(rows: list[Row], gutter: Gutter, size: float) -> bool:
    """Whether it is only spaces that happen to line up within a paragraph."""
    if gutter.end - gutter.first > 4 or gutter.right - gutter.left > size * 2.5:
        return False
    ends = [(rows[at - 1][0], rows[at][0]) for at in (gutter.first, gutter.end) if 0 < at < len(rows)]
    return any(a.size == b.size and b.base - a.base < size * 1.5 for a, b in ends)


def _beside(one: Piece, other: Piece) -> bool:
    return one.bottom + one.size > other.top and (one.right < other.left or other.right < one.left)


def _extent(rows: list[Row], gutter: Gutter, size: float) -> tuple[int, int]:
    """Without the rows at its ends that only happen to leave it free, such as a short heading below."""
    first, end = gutter.first, gutter.end
    right = [at for at in range(first, end) if rows[at][-1].left > gutter.left]
    left = [at for at in range(first, end) if rows[at][0].left < gutter.left]
    if not (left and right):
        return first, end
    orders = [piece.order for at in right for piece in rows[at] if piece.left > gutter.left]
    latest = max(orders)
    lowest = max([piece.bottom for at in right for piece in rows[at]])
    left_first = rows[left[0]][0].order < min(orders)
    for at in range(right[-1] + 1, end):
        order, gap = rows[at][0].order, rows[at][0].top - max(lowest, rows[at - 1][0].bottom)
        if gap > size * 0.6 and ((left_first and order > latest) or order < rows[left[0]][0].order):
            end = at
            break
    for at in range(right[0], left[0], -1) if left_first else ():  # above the right column's start
        if rows[at][0].top - max(map(BOTTOM, rows[at - 1])) > size * 0.7:
            return at, end
    for at in range(left[0], first, -1):  # above the left column's start
        if rows[at - 1][0].order < rows[left[0]][0].order and rows[at][0].top - rows[at - 1][0].bottom > size:
            return at, end
    return first, end


def _are_columns(left: list[Piece], right: list[Piece], size: float, scanned: bool) -> bool:
    """And not the two halves of a table, or labels and what they label."""
    if min(max(map(BOTTOM, left)), max(map(BOTTOM, right))) <= max(min(map(TOP, left)), min(map(TOP, right))):
        return False
    drawn = sorted([(piece.order, 0) for piece in left] + [(piece.order, 1) for piece in right])
    changes = sum([a[1] != b[1] for a, b in pairwise(drawn)])
    if changes > 12 and not all(_has_long_lines(side, size) for side in (left, right)):
        return False
    sides = lines.rows(left), lines.rows(right)
    fewest = min(map(len, sides))
    prose = _is_prose(sides[0], size, at=-1), _is_prose(sides[1], size, at=0)
    level = _count_level(*sides, 1.5) / fewest
    labels = all(lines.LABEL.fullmatch(p.text) or lines.SECTION.fullmatch(p.text) for p in left)
    if labels or (fewest == 1 and level):
        return False
    if fewest > 2 and not any(piece.table for piece in left + right):
        # OCR reads a table column by column, and some programs draw one so, whatever cells are empty.
        loose = scanned and _count_level(*sides, size * 0.7) >= fewest * 0.9 and not any(prose)
        if loose or (level > 0.9 and _are_figures(right) and (scanned or not any(prose))):
            return False
    if changes <= 2 or changes * 6 <= fewest:  # one side was drawn, and then the other
        if any(piece.table for piece in left + right) or (any(prose) and fewest > 2):
            return True
        tabular = level > 0.9 and fewest > 2 and (max(map(len, sides)) <= fewest + 1)
        return not (tabular and (_has_numbers(left + right) or len(left) + len(right) > fewest * 2.5))
    return all(prose) and (changes >= fewest * 1.5 or level < 0.5 or fewest > changes * 3)


def _count_level(left: list[Row], right: list[Row], slack: float) -> int:
    """How many rows on the left have one beside them on the right."""
    bases, own = sorted([row[0].base for row in right]), [row[0].base for row in left]
    return sum([bisect(bases, base - slack) < bisect_left(bases, base + slack) for base in own])


def _has_long_lines(pieces: list[Piece], size: float) -> bool:
    return sum([piece.right - piece.left > size * NARROWEST_COLUMN for piece in pieces]) > 1


def _has_numbers(pieces: list[Piece]) -> bool:
    return sum(not any(map(str.isalpha, piece.text)) for piece in pieces) * 4 > len(pieces)


def _nearest(row: Row, at: int) -> Piece:
    """The piece at this end, or the whole line if it is only loosely justified."""
    loose = len(row) > 1 and all(
        b.left - a.right < b.size * 2.5 and b.text[0].isalpha() for a, b in pairwise(row)
    )
    if loose and sum(piece.text[0].islower() for piece in row) * 2 > len(row):
        return replace(row[0], right=row[-1].right)
    return row[at]


def _is_prose(rows: list[Row], size: float, at: int) -> bool:
    """Whether the lines next to the gutter are long, about equally so, and run on from one to the next."""
    near = [_nearest(row, at) for row in rows if row[at].words]
    if len(near) < 2:
        return False
    width = sorted(piece.right - piece.left for piece in near)[len(near) * 3 // 4]
    full = [
        (a, b)
        for a, b in pairwise(near)
        if a.right - a.left > width * 0.75 and b.base - a.base < a.size * 2.2
    ]
    running = sum(not (b.words[0].text[0].isupper() or b.words[0].text[0].isdigit()) for _, b in full)
    return width > size * NARROWEST_COLUMN and len(full) * 2 >= len(near) - 1 and running * 2 >= len(full) > 0
