"""Markdown, alone or in a zip with its pictures. It may hold HTML, so it is read as the page that it makes."""

from recast_engines.shared import decoding, markdown, pages
from recast_engines.shared.page_zip import PageZip
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 5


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
