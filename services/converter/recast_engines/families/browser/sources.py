"""A task's source, as a site."""

from recast_engines.families.browser.site import Site
from recast_engines.shared import decoding
from recast_engines.task import Target, Task


def open_site(task: Task, target: Target) -> Site:
    text = decoding.read_text(task, target.options.encoding)
    if task.format == "md":
        from recast_engines.families.markup import markdown

        text = markdown.to_page(text, task)
    return Site(text)
