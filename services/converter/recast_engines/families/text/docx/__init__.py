"""A Word document as structure: its headers, its body, its footers and then its notes.

body        the main part in pieces        story      paragraphs and what is in them
styles      what a paragraph or a run is   numbering  the labels of items
grouping    lists, quotations and code     tables, fields, controls, notes, margins, drawings, pictures
"""

from collections.abc import Iterable, Iterator

from recast_engines.families.text.docx import body, margins
from recast_engines.families.text.docx.story import Reading, Story
from recast_engines.shared import ooxml, wordml
from recast_engines.shared.hidden.docx import Hiding
from recast_engines.shared.structure.blocks import Block, Note, Paragraph, Rule
from recast_engines.shared.wordml import W
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 0.3  # unpacked
LONGEST_CAPTION = 100  # characters. With no more than that to each large picture, a document is a scan


def read(task: Task, target: Target) -> Iterator[Block]:
    with ooxml.opened(task.source, task) as archive:
        task.expect(seconds=sum(part.file_size for part in archive.filelist) / MEGA * SECONDS_PER_MEGABYTE)
        document = wordml.Document(archive, {})
        _merge_embedded_text(document, task)
        hiding = Hiding(document, [target], task, comments_in_line=False)
        for part in *document.stories[1:], *(document.parts("comments") if target.options.hidden else ()):
            hiding.treat(part)
        reading, shown = Reading(document, task, target), margins.shown(document)
        if headers := _once(shown["header"], reading):
            yield from (*headers, Rule())
        yield from Story(reading, document.main).blocks(body.nodes(document, hiding, task))
        if footers := _once(shown["footer"], reading):
            yield from (Rule(), *footers)
        for label, part, note in reading.notes.cited():
            author = [Paragraph(f"{name}:")] if (name := note.get(f"{W}author")) else []
            yield Note(label, [*author, *Story(reading, part).blocks(note)])
    scanned = reading.characters < max(bool(reading.pictures), reading.large_pictures * LONGEST_CAPTION)
    if scanned and not reading.as_page:
        if target.options.ocr is not False:
            task.need("ocr", [target])
        task.warn("no_text_layer", "The document has pictures and little or no text; `ocr` would read them.")


def _merge_embedded_text(document: wordml.Document, task: Task) -> None:
    """A web page, an RTF file or the like that Word puts in place when it opens the document."""
    for part in document.stories:
        for relationship in document.archive.relationships(part).values():
            if relationship.kind.lower() in ("afchunk", "subdocument") and relationship.external:
                task.warn("link_blocked", "The document links to content outside it, which was not loaded.")
            elif relationship.kind.lower() == "afchunk":
                task.need("chunks", task.targets)


def _once(parts: Iterable[str], reading: Reading) -> list[Block]:
    stories = ((Story(reading, part, margin=True), reading.document.tree(part)) for part in parts)
    found = {repr(block): block for story, root in stories for block in story.blocks(root)}
    return [block for block in found.values() if not _is_blank(block)]


def _is_blank(block: Block) -> bool:
    """As a logo with no description is."""
    if not isinstance(block, Paragraph) or isinstance(block.text, str):
        return False
    return not any(span.text.strip() or span.source for span in block.text)
