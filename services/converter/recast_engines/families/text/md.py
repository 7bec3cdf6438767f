"""Markdown, alone or in a zip. It may hold HTML, so it is read as the page that it makes."""

from recast_engines.families.text import html
from recast_engines.families.text.html import showing
from recast_engines.families.text.html.flow import Reading
from recast_engines.shared import decoding, markdown, pages
from recast_engines.shared.hidden import html as hiding
from recast_engines.shared.page_zip import PageZip
from recast_engines.shared.structure.blocks import Block
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 5


def read(task: Task, target: Target) -> list[Block]:
    zip = PageZip(task) if task.format == "md-zip" else None
    root = hiding.parse(markdown.to_body(_text(zip.page if zip else task, target), task))
    showing.prune(root, hiding.no_files, everything=bool(target.options.hidden), scripts=False)
    reading = Reading(root, task, is_markdown=True)
    blocks = reading.blocks()
    if zip:
        zip.warn_of_unused()
    if not reading.has_text:
        html.explain_no_text(reading, target, task, can_print=False)
    return blocks


def rewrite(task: Task, target: Target) -> None:
    """As a web page."""
    pages.select(target.options.pages, 1)
    zip = PageZip(task) if task.format == "md-zip" else None
    page = markdown.to_safe_page(_text(zip.page if zip else task, target), task, zip.embedded if zip else str)
    target.new_file().write_text(page, encoding="utf-8")
    if zip:
        zip.warn_of_losses()


def _text(task: Task, target: Target) -> str:
    text = decoding.read_text(task, target.options.encoding)
    task.expect(seconds=len(text) / MEGA * SECONDS_PER_MEGABYTE)
    return text
