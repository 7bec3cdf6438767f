"""Saving the looks that a PDF leaves to its viewer."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import pikepdf
from pikepdf import Name

from recast_engines.families.pdf import appearances
from recast_engines.families.pdf.source import Source, scratch_file
from recast_engines.shared.pdf_objects import Node, at, has_keys, members

NEED_NO_LOOK = (Name.Link, Name.Popup)
PIXELS = 16


@contextmanager
def with_looks(source: Source) -> Iterator[pikepdf.Pdf]:
    """The source's objects. PDFium makes the looks that are missing or outdated when it draws a page."""
    with source.objects() as pdf:
        outdated = at(pdf.Root, "/AcroForm", "/NeedAppearances") is True
        numbers = {n for n, each in needing_looks(pdf) if outdated or not has_keys(at(each, "/AP", "/N"))}
        if not numbers:
            yield pdf
            return
        appearances.supply(pdf, sorted(numbers))
        drawn = source.copy(pdf)
    for number in numbers:
        with closing(drawn.document[number - 1]) as page:
            page.render(scale=PIXELS / max(*page.get_size(), 1)).close()
    drawn.document.save(path := scratch_file())
    with pikepdf.open(path) as pdf:
        yield pdf


def needing_looks(pdf: pikepdf.Pdf) -> Iterator[tuple[int, Node]]:
    """Those that need a look, with their pages' numbers."""
    for number, page in enumerate(pdf.pages, 1):
        for each in members(page.obj.get("/Annots")):
            if has_keys(each) and each.get("/Subtype") not in NEED_NO_LOOK:
                yield number, each
