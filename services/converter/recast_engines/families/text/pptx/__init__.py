"""A deck, slide by slide.

shapes       what a slide holds, and where
order        in which order it is read
templates    what a placeholder inherits from its layout and master
unseen       the text that has sunk below the slide's edge
paragraphs   a shape's text, with its bullets and numbers
"""

import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

from recast.errors import ErrorCode, RequestError
from recast_engines.families.text.pptx.shapes import Shapes
from recast_engines.families.text.pptx.templates import Templates
from recast_engines.shared import pages
from recast_engines.shared.hidden import pptx, rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.slides import Slide
from recast_engines.shared.structure.blocks import Block, Division, Heading, Paragraph
from recast_engines.shared.structure.plain import spelt
from recast_engines.shared.xlsx_xml import BoundedPackage
from recast_engines.task import MEGA, Target, Task, corrupt

DAMAGE = (ValueError, KeyError, EOFError, NotImplementedError, ParseError, zipfile.BadZipFile, zlib.error)
SECONDS_PER_MEGABYTE = 0.2


def read(task: Task, target: Target) -> Iterator[Block]:
    try:
        with BoundedPackage(task.source) as package:
            xml_bytes = sum(part.file_size for part in package.filelist if part.filename.endswith(".xml"))
            task.expect(seconds=xml_bytes / MEGA * SECONDS_PER_MEGABYTE)
            yield from _deck(package, task, target)
    except DAMAGE as error:
        raise corrupt(task.format) from error


def _deck(package: BoundedPackage, task: Task, target: Target) -> Iterator[Block]:
    """`pages` counts the slides that show, as it does in print."""
    wanted, templates, size = pages.spans(target.options.pages), Templates(package), pptx.size(package)
    number, chosen, worded, pictured = 0, False, False, False
    for part, slide in pptx.each_slide(package, size):
        if slide.skipped:
            rule.found(Hidden.SLIDES, target)
            if not rule.keeps(Hidden.SLIDES, target):
                continue
        number += 1
        if any(first <= number <= last for first, last in wanted):
            for kind in slide.kinds:
                rule.found(kind, target)
            shapes = Shapes(task, target, package, part, slide, templates.of(part), size)
            blocks = [*shapes.blocks(), *_remarks(slide, target)]
            chosen, pictured = True, pictured or shapes.pictured
            worded = worded or any(not isinstance(each, Paragraph) or spelt(each.text) for each in blocks)
            yield from (Division("slide", number), *blocks)
    if not number and Hidden.SLIDES in target.hidden:
        message = "Every slide is hidden; set `hidden` to true to include them."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if target.options.pages and not chosen:
        raise pages.no_such_pages()
    if pictured and not worded:
        if target.options.ocr is not False:
            task.need("ocr", [target])
        task.warn("no_text_layer", "The slides have pictures and no text; `ocr` would read them.")
    task.describe(pages=number)


def _remarks(slide: Slide, target: Target) -> Iterator[Block]:
    if slide.notes and rule.keeps(Hidden.NOTES, target):
        yield Heading(2, "Speaker notes")
        yield from map(Paragraph, slide.notes.split("\n"))
    if slide.comments and rule.keeps(Hidden.COMMENTS, target):
        yield Heading(2, "Comments")
        yield from map(Paragraph, slide.comments)
