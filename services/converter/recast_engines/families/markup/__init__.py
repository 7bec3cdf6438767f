"""Markdown to a web page, and plain text to UTF-8."""

from recast_engines.shared import decoding, pages
from recast_engines.task import MEGA, Task

SECONDS_PER_MEGABYTE = 5


def convert(task: Task) -> None:
    for target in task.targets:
        text = decoding.read_text(task, target.options.encoding)
        if task.format == "txt":
            parts = text.split("\f")
            wanted = (parts[number - 1] for number in pages.select(target.options.pages, len(parts)))
            target.new_file().write_text("\f".join(wanted), encoding="utf-8", newline="")
        else:
            from recast_engines.families.markup import markdown  # slow to import, and text does not need it

            pages.select(target.options.pages, 1)
            task.expect(seconds=len(text) / MEGA * SECONDS_PER_MEGABYTE)
            target.new_file().write_text(markdown.to_safe_page(text, task), encoding="utf-8")
