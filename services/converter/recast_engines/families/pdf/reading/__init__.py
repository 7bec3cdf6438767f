"""A PDF's pages as structure. A PDF says only where each character is drawn, so the rest is inferred.

sheets       what PDFium tells of a page, through `characters`, `words`, `faces` and `drawing`
layout       a page in order, through `lines`, `margins`, `columns`, `prose`, `footnotes` and `scripts`
continued    a table or a word that goes on over the end of a page
recognised   what the lines of a scan need first
ruled        tables with borders; `aligned` finds those without, and `cells` has what both share
headings     like `hyphens`, it needs the whole document; `lists` then nests what is left
shapes       what all of these hand to each other
"""

import pickle
import tempfile
from collections.abc import Iterable, Iterator

import pypdfium2

from recast_engines.families.pdf.reading import layout, lists
from recast_engines.families.pdf.reading.headings import Headings
from recast_engines.families.pdf.reading.hyphens import Dictionary
from recast_engines.families.pdf.reading.shapes import Draft, Passage, Sheet
from recast_engines.shared.structure.blocks import (
    BOLD,
    ITALIC,
    Block,
    Cell,
    Heading,
    Note,
    Paragraph,
    Span,
    Table,
)

HELD_PAGES = 50  # the drafts of the rest wait in a file


def pages(sheets: Iterable[Sheet], document: pypdfium2.PdfDocument) -> Iterator[tuple[int, Iterator[Block]]]:
    """The number and the blocks of each."""
    headings, dictionary, numbers = Headings(document), Dictionary(), []
    held: list[list[Draft]] = []
    with tempfile.TemporaryFile() as file:
        for sheet, drafts in layout.pages(sheets):
            passages = [draft for draft in drafts if isinstance(draft, Passage)]
            for passage in passages:
                headings.learn(passage, sheet.number)
            for grid in sheet.grids:
                headings.learn_table(grid.size)
            dictionary.learn(" ".join([passage.text for passage in passages]))
            if len(held) < HELD_PAGES:
                held.append(drafts)
            else:
                pickle.dump(drafts, file)
            numbers.append(sheet.number)
        headings.settle()
        file.seek(0)
        for number in numbers:
            drafts = [_mended(draft, dictionary) for draft in (held.pop(0) if held else pickle.load(file))]
            yield number, lists.blocks([_ranked(draft, headings, number) for draft in drafts])


def _mended(draft: Draft, dictionary: Dictionary) -> Draft:
    """Changes the lists of spans that it holds."""
    match draft:
        case Passage(spans) | Paragraph(list(spans)):
            spans[:] = dictionary.mended(spans)
        case Note(_, inner):
            for block in inner:
                _mended(block, dictionary)
        case Table(rows):
            for block in [
                block for row in rows for cell in row if isinstance(cell, Cell) for block in cell.blocks
            ]:
                _mended(block, dictionary)
    return draft


def _ranked(draft: Draft, headings: Headings, number: int) -> Draft:
    if isinstance(draft, Passage) and (level := headings.level(draft, number)):
        plain = BOLD | ITALIC * all(span.style & ITALIC for span in draft.spans)
        return Heading(
            level,
            [Span(span.text.replace("\n", " "), span.style & ~plain, span.link) for span in draft.spans],
        )
    return draft
