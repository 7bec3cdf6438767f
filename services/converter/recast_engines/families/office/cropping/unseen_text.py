"""Quick signs that a PDF holds text which no one can see."""

from contextlib import closing
from pathlib import Path

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_FORM, FPDF_PAGEOBJ_TEXT

from recast_engines.families.office.destinations import holds

# LibreOffice draws text that has no fill as a group of this opacity.
FAINTEST = 0.02
FAINT = r"/ca 0(?:\.0[012]?)?(?![.\d])"


def may_be_transparent(pdf: Path) -> bool:
    return holds(pdf, FAINT)


def overflowing_pages(pdf: Path) -> set[int]:
    """Those, from 0, with text that reaches over the edge."""
    found = set()
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        for index, page in enumerate(document):
            width, height = page.get_size()
            for each in page.get_objects((FPDF_PAGEOBJ_TEXT, FPDF_PAGEOBJ_FORM), max_depth=1):
                left, bottom, right, top = each.get_bounds()
                if min(left, bottom, width - right, height - top) < 0:
                    found.add(index)
            page.close()
    return found
