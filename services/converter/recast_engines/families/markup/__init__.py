"""Markdown to a web page, and plain text to UTF-8."""

from collections.abc import Callable

from recast_engines.shared import decoding, pages
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 5


def convert(task: Task) -> None:
    for target in task.targets:
        if task.format == "txt":
            parts = decoding.read_text(task, target.options.encoding).split("\f")
            wanted = (parts[number - 1] for number in pages.select(target.options.pages, len(parts)))
            target.new_file().write_text("\f".join(wanted), encoding="utf-8", newline="")
        elif task.format == "md":
            _write_page(task, target)
        else:
            from recast_engines.shared.page_zip import PageZip

            zip = PageZip(task)
            _write_page(zip.page, target, zip.embedded)
            zip.warn_of_losses()


def _write_page(task: Task, target: Target, picture: Callable[[str], str] = str) -> None:
    from recast_engines.families.markup import markdown  # slow to import, and text does not need it

    text = decoding.read_text(task, target.options.encoding)
    pages.select(target.options.pages, 1)
    task.expect(seconds=len(text) / MEGA * SECONDS_PER_MEGABYTE)
    target.new_file().write_text(markdown.to_safe_page(text, task, picture), encoding="utf-8")
