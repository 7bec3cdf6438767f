"""A page's drafts, in the order in which they are read."""

from collections.abc import Iterable, Iterator

from recast_engines.families.pdf.reading import (
    aligned,
    columns,
    continued,
    footnotes,
    lines,
    margins,
    prose,
    recognised,
    ruled,
    scripts,
)
from recast_engines.families.pdf.reading.shapes import (
    Box,
    Draft,
    Passage,
    Piece,
    Row,
    Sheet,
    Turn,
    Word,
)
from recast_engines.shared.structure.blocks import CODE, Paragraph


def pages(sheets: Iterable[Sheet]) -> Iterator[tuple[Sheet, list[Draft]]]:
    labels: set[str] = set()
    last: margins.Parted | None = None
    before: list[Draft] = []
    for page in margins.parted((sheet, _pieces(sheet)) for sheet in sheets):
        sheet = page.sheet
        drafts = footnotes.gather(_drafts(sheet, page.body), sheet.number, labels)
        if last:
            if last.sheet.number + 1 == sheet.number:
                continued.word(before, drafts)
                if last.sheet.grids and sheet.grids:
                    continued.table(before, last.sheet.grids[-1], drafts, sheet.grids[0])
            yield _whole(last, before)
        last, before = page, drafts
    if last:
        yield _whole(last, before)


def plain(sheet: Sheet) -> str:
    """Its lines, as for the look of a field."""
    parts = [sheet.words, *(words for _, words in sheet.asides)]
    rows = [row for words in parts for row in lines.rows(lines.pieces(words))]
    return "\n".join("".join(span.text for span in prose.cell(row, level=True)) for row in rows)


def _whole(page: margins.Parted, body: list[Draft]) -> tuple[Sheet, list[Draft]]:
    sheet = page.sheet
    asides = [block for turn, words in sheet.asides for block in _aside(sheet, turn, words)]
    return sheet, [*_running(page.head), *body, *asides, *_running(page.foot), *map(Paragraph, sheet.remarks)]


def _aside(sheet: Sheet, turn: Turn, words: list[Word]) -> list[Draft]:
    """Text in another direction has no headings: what is large there is a watermark."""
    box = turn.box(*sheet.turn.point(*sheet.box[:2]), *sheet.turn.point(*sheet.box[2:]))
    drafts = _drafts(Sheet(sheet.number, box, turn, words), lines.pieces(words))
    return [Paragraph(draft.spans) if isinstance(draft, Passage) else draft for draft in drafts]


def _running(rows: list[Row]) -> list[Paragraph]:
    return [Paragraph(prose.cell(row, level=True)) for row in rows]


def _pieces(sheet: Sheet) -> list[Piece]:
    if all(word.style & CODE or word.added or not word.text.isascii() for word in sheet.words):
        for word in sheet.words:  # on a typewritten page, a fixed width marks no code
            word.style &= ~CODE
    across, down = ruled.straight(sheet.rules)
    sheet.leftwards = scripts.runs_leftwards("".join([word.text for word in sheet.words]))
    tables = ruled.take(sheet, across, down, sheet.leftwards)
    sheet.rules = [Box(rule.start, rule.at, rule.end, rule.at) for rule in across]
    return (recognised.pieces if sheet.scanned else lines.pieces)(sheet.words) + tables


def _drafts(sheet: Sheet, pieces: list[Piece]) -> list[Draft]:
    if not pieces:
        return []
    box, leftwards = sheet.box, sheet.leftwards
    if leftwards:
        far = max(piece.right for piece in pieces) - box.right - box.left
    else:
        far = box.right + box.left - min(piece.left for piece in pieces)
    edges = ruled.straight([Box(s.left, y, s.right, y) for s in sheet.shades for y in (s.top, s.bottom)])[0]
    borders = sheet.rules + [Box(edge.start, edge.at, edge.end, edge.at) for edge in edges]
    found: list[Draft] = []
    for rows, alone in columns.regions(pieces, leftwards, sheet.scanned):
        setting = prose.Setting(far if alone else -columns.FAR, leftwards, sheet.scanned)
        parts = list(aligned.with_tables(rows, borders, leftwards, sheet.scanned))
        sheet.grids += [part.table for part in parts if part.table]
        first, *rest = prose.drafts(parts, setting)
        if isinstance(first, Passage) and (last := _unfinished(found, first)):
            last.spans, last.full = prose.run_on(last.spans, first.spans), first.full
            last.lines += first.lines
        else:
            found.append(first)
        found += rest
    return found


def _unfinished(before: list[Draft], first: Passage) -> Passage | None:
    """The passage that the head of a column goes on with. Footnotes or a sidebar may come between."""
    begun = first.spans[0].text[0]
    if first.label or first.bold or begun.isupper():
        return None
    passages = [draft for draft in before[-6 if begun.islower() else -1 :] if isinstance(draft, Passage)]
    alike = [last for last in passages if last.full and last.lines > 1 and last.size == first.size]
    return next((last for last in reversed(alike) if not prose.ENDS_SENTENCE.search(last.text)), None)
