"""What goes on over the end of a page: a table, which gets its header again, and a hyphenated word."""

import re
from collections.abc import Sequence

from recast_engines.families.pdf.reading import cells, prose
from recast_engines.families.pdf.reading.footnotes import without_indent
from recast_engines.families.pdf.reading.shapes import Draft, Grid, Passage
from recast_engines.shared.structure.blocks import Cell, Note, Table

MOST_BETWEEN = 2  # paragraphs on each page, such as "carried forward"
HALF_WORD = re.compile(r"[^\W\d_]{2}[-\u2010\xad]$")


def word(before: list[Draft], after: list[Draft]) -> None:
    """Its second half moves to the page on which it begins."""
    if not (after and isinstance(first := after[0], Passage) and first.spans[0].text[0].islower()):
        return
    for last in reversed(before[-6:]):
        if isinstance(last, Passage) and last.size == first.size:
            if HALF_WORD.search(last.text) and not first.label:
                head, *others = first.spans
                half, _, rest = head.text.partition(" ")
                last.spans = prose.run_on(last.spans, [head._replace(text=half)])
                first.spans = without_indent([head._replace(text=rest), *others])
                if not first.spans:
                    del after[0]
            return


def table(before: list[Draft], above: Grid, after: list[Draft], below: Grid) -> None:
    """`above` is the last table of one page, and `below` the first of the next."""
    ending = [draft for draft in before if not isinstance(draft, Note)][-MOST_BETWEEN - 1 :]
    if not (_among(above, ending) and _among(below, after[: MOST_BETWEEN + 1])):
        return
    header, places = above.rows[0], _places(below, above)
    if not places or below.bold_head or any(isinstance(cell, Cell) and cell.down > 1 for cell in header):
        return
    rows = below.rows
    if len(places) < len(above.columns):  # a column is empty on this page
        if any(len(row) != len(places) for row in rows):
            return
        by_place = [dict(zip(places, row, strict=True)) for row in rows]
        rows = [[row.get(place, "") for place in range(len(above.columns))] for row in by_place]
    if rows[0] != header and (above.bold_head or _goes_on_in_numbers(header, above.rows[-1], rows[0])):
        below.rows[:] = [header, *rows]
        below.columns, below.bold_head = above.columns, above.bold_head


def _among(grid: Grid, drafts: Sequence[Draft]) -> bool:
    return any(isinstance(draft, Table) and draft.rows is grid.rows for draft in drafts)


def _places(below: Grid, above: Grid) -> list[int]:
    """For each column, the one that it stands under. There are none unless each has one to itself."""
    met = [
        [at for at, (a, b) in enumerate(above.columns) if min(b, right) - max(a, left) > 2]
        for left, right in below.columns
    ]
    places = [each[0] for each in met if len(each) == 1]
    return places if len(set(places)) == len(met) and len(met) * 2 > len(above.columns) else []


def _goes_on_in_numbers(*rows: list[str | Cell]) -> bool:
    """Whether a header of words has numbers under it on both pages. Two columns may be labels and values."""
    header, last, first = ([isinstance(cell, str) and cells.is_number(cell) for cell in row] for row in rows)
    return len(header) > 2 and not any(header) and any(a and b for a, b in zip(last, first, strict=False))
