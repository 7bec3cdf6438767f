"""A PDF's text."""

import unicodedata
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from recast_engines.families.pdf import annotation_text, page_text
from recast_engines.families.pdf.annotation_text import Note
from recast_engines.families.pdf.source import Source
from recast_engines.shared import scans, structure
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.pdf import HiddenText
from recast_engines.shared.pages import original, spans
from recast_engines.shared.structure.blocks import Block, Division, Paragraph
from recast_engines.task import Target, Task


def write(source: Source, numbers: list[int], target: Target, task: Task) -> None:
    """Pages are separated by form feeds."""
    scanned = garbled = False
    sift = not (task.inputs[0].converted or rule.keeps(rule.Hidden.TEXT, target))
    pages: dict[int, list[str]] = {}
    drawn: list[tuple[int, Note, int]] = []  # with its page's number, and its place among that page's parts
    for number in numbers:
        with closing(source.document[number - 1]) as page:
            pages[number] = parts = [_read(page, source, target, sift=sift)]
            scanned |= scans.stays_unread(page, parts[0], target, task)
            garbled |= page_text.UNKNOWN in parts[0]
            for note in annotation_text.read(source.document, page):
                if note.why_hidden:
                    rule.found(note.why_hidden, target)
                if note.drawn:
                    drawn.append((number, note, len(parts)))
                if not note.why_hidden or rule.keeps(note.why_hidden, target):
                    parts.append(note.text)
    if drawn:
        from recast_engines.families.pdf import looks

        shown, captions = looks.as_pages(source, [(number, note.place) for number, note, _ in drawn])
        for index, (number, note, part) in enumerate(drawn):
            with closing(shown.document[index]) as page:
                if not (note.text.strip() and _stands_for(page, note.text)):
                    look = _read(page, shown, target, sift=sift)
                    pages[number][part] = captions.get((number, note.place), look)
    structure.write(_blocks(pages, target), target)
    target.describe(pages=len(numbers))
    if garbled and not task.inputs[0].converted:
        message = (
            "The PDF's fonts do not say what some characters mean, so the text has gaps or wrong letters."
        )
        task.warn("content_dropped", message)
    if scanned:
        task.warn("no_text_layer", "Some pages hold only pictures, such as scans, so they gave no text.")


def _blocks(texts: dict[int, list[str]], target: Target) -> Iterator[Block]:
    for number, parts in texts.items():
        yield Division("page", original(number, spans(target.held_pages)))
        yield Paragraph("\n".join(line for text in parts for line in text.splitlines()))


def _read(page: pypdfium2.PdfPage, source: Source, target: Target, *, sift: bool) -> str:
    hidden = HiddenText(page, layered=source.layered, masks=source.may_have_masks) if sift else None
    text = page_text.read(page, hidden)
    for kind in hidden.kinds if hidden else ():
        rule.found(kind, target)
    return text


def _stands_for(look: pypdfium2.PdfPage, value: str) -> bool:
    """Whether a field's look is blank, cannot be read, or is only its value wrapped or spread over boxes."""
    with closing(look.get_textpage()) as text:
        if any(raw.FPDFText_HasUnicodeMapError(text, index) for index in range(text.count_chars())):
            return True
    return _letters(page_text.read(look, None)) in ([], _letters(value))


def _letters(text: str) -> list[str]:
    return sorted("".join(unicodedata.normalize("NFKC", text).split()))
