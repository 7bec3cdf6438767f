"""A PDF's text."""

from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from recast_engines.families.pdf import annotation_text, page_text
from recast_engines.families.pdf.source import Source
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.pdf import HiddenText
from recast_engines.task import Target, Task


def write(source: Source, numbers: list[int], target: Target, task: Task) -> None:
    """Pages are separated by form feeds."""
    scanned = garbled = False
    sift = not (task.inputs[0].converted or rule.keeps(rule.Hidden.TEXT, target))
    pages: dict[int, list[str]] = {}
    stamps: list[tuple[int, int]] = []
    for number in numbers:
        with closing(source.document[number - 1]) as page:
            pages[number] = parts = [_read(page, source, target, sift=sift)]
            scanned |= not parts[0].strip() and raw.FPDFPage_CountObjects(page) > 0
            garbled |= page_text.UNKNOWN in parts[0]
            stamps += [(number, index) for index in annotation_text.only_drawn(source.document, page)]
            for text, why_hidden in annotation_text.read(source.document, page):
                if why_hidden:
                    rule.found(why_hidden, target)
                if not why_hidden or rule.keeps(why_hidden, target):
                    parts += text.splitlines()
    if stamps:
        from recast_engines.families.pdf import looks

        drawn = looks.as_pages(source, stamps)
        for index, (number, _) in enumerate(stamps):
            with closing(drawn.document[index]) as page:
                pages[number] += _read(page, drawn, target, sift=sift).splitlines()
    with target.new_file(pages=len(numbers)).open("w", encoding="utf-8", errors="replace") as file:
        for number, parts in pages.items():
            file.write(("" if number == numbers[0] else "\f") + "\n".join(parts) + "\n")
    if garbled and not task.inputs[0].converted:
        message = (
            "The PDF's fonts do not say what some characters mean, so the text has gaps or wrong letters."
        )
        task.warn("content_dropped", message)
    if scanned:
        task.warn("no_text_layer", "Some pages hold only pictures, such as scans, so they gave no text.")


def _read(page: pypdfium2.PdfPage, source: Source, target: Target, *, sift: bool) -> str:
    hidden = HiddenText(page, layered=source.layered) if sift else None
    text = page_text.read(page, hidden)
    for kind in hidden.kinds if hidden else ():
        rule.found(kind, target)
    return text
