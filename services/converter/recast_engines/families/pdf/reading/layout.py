"""A page's drafts, in the order in which they are read."""

from collections.abc import Iterable, Iterator

from recast_engines.families.pdf.reading import (
    aligned,
    columns,
    footnotes,
    lines,
    margins,
    prose,
    ruled,
    scripts,
)
from recast_engines.families.pdf.reading.shapes import (
    ASCENT,
    DESCENT,
    Box,
    Draft,
    Passage,
    Piece,
    Row,
    Sheet,
    usual_size,
    weighted_median,
)
from recast_engines.shared.structure.blocks import CODE, Paragraph

SCANNED_SIZES = 0.65, 1.45  # of the usual size, which recognised lines may have and be no other


def pages(sheets: Iterable[Sheet]) -> Iterator[tuple[Sheet, list[Draft]]]:
    labels: set[str] = set()
    for sheet, head, body, foot in margins.parted((sheet, _pieces(sheet)) for sheet in sheets):
        drafts = footnotes.gather(_drafts(sheet, body), sheet.number, labels)
        asides = [plain(Sheet(0, sheet.box, turn, words)) for turn, words in sheet.asides]
        yield (
            sheet,
            [
                *_running(head),
                *drafts,
                *map(Paragraph, asides),
                *_running(foot),
                *map(Paragraph, sheet.remarks),
            ],
        )


def plain(sheet: Sheet) -> str:
    """Its lines, as for the look of a field."""
    parts = [sheet.words, *(words for _, words in sheet.asides)]
    rows = [row for words in parts for row in lines.rows(lines.pieces(words))]
    return "\n".join("".join(span.text for span in prose.cell(row, level=True)) for row in rows)


def _running(rows: list[Row]) -> list[Paragraph]:
    return [Paragraph(prose.cell(row, level=True)) for row in rows]


def _pieces(sheet: Sheet) -> list[Piece]:
    across, down = ruled.straight(sheet.rules)
    sheet.leftwards = scripts.runs_leftwards("".join([word.text for word in sheet.words]))
    tables = ruled.take(sheet, across, down, sheet.leftwards)
    sheet.rules = [Box(rule.start, rule.at, rule.end, rule.at) for rule in across]
    pieces = lines.pieces(sheet.words)
    if sheet.scanned:
        _even_out(pieces)
    return pieces + tables


def _even_out(pieces: list[Piece]) -> None:
    usual = usual_size(pieces)
    for piece in pieces:
        size = weighted_median([(word.size, len(word.text)) for word in piece.words])
        clear = len(piece.text) > 3 and not SCANNED_SIZES[0] < size / usual < SCANNED_SIZES[1]
        piece.size = size if clear else usual
        piece.base = weighted_median([(word.base, len(word.text)) for word in piece.words])
        piece.top, piece.bottom = piece.base - piece.size * ASCENT, piece.base + piece.size * DESCENT


def _drafts(sheet: Sheet, pieces: list[Piece]) -> list[Draft]:
    if not pieces:
        return []
    box, leftwards = sheet.box, sheet.leftwards
    typewritten = all(word.style & CODE or not word.text.isascii() for word in sheet.words)
    if leftwards:
        far = max(piece.right for piece in pieces) - box.right - box.left
    else:
        far = box.right + box.left - min(piece.left for piece in pieces)
    edges = ruled.straight([Box(s.left, y, s.right, y) for s in sheet.shades for y in (s.top, s.bottom)])[0]
    borders = sheet.rules + [Box(edge.start, edge.at, edge.end, edge.at) for edge in edges]
    found: list[Draft] = []
    for rows, alone in columns.regions(pieces, leftwards):
        setting = prose.Setting(far if alone else -columns.FAR, leftwards, sheet.scanned, typewritten)
        first, *rest = prose.drafts(
            list(aligned.with_tables(rows, borders, leftwards, sheet.scanned)), setting
        )
        if (
            found
            and isinstance(last := found[-1], Passage)
            and isinstance(first, Passage)
            and _runs_on(last, first)
        ):
            last.spans, last.full = prose.run_on(last.spans, first.spans), first.full
            last.lines += first.lines
        else:
            found.append(first)
        found += rest
    return found


def _runs_on(last: Passage, first: Passage) -> bool:
    """From the foot of one column to the head of the next."""
    begun = first.spans[0].text[0]
    unfinished = last.full and last.lines > 1 and not prose.ENDS_SENTENCE.search(last.text)
    return (
        unfinished and last.size == first.size and first.label is None and not (begun.isupper() or first.bold)
    )
