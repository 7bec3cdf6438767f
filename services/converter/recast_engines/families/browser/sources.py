"""A task's source, as a site."""

from recast import formats
from recast_engines.families.browser.site import Site
from recast_engines.shared import decoding
from recast_engines.task import Target, Task


def open_site(task: Task, target: Target) -> Site:
    if task.format not in formats.ZIPPED_PAGES.values():
        return Site(_html(task, target))
    from recast_engines.families.browser.zipped_site import ZippedSite
    from recast_engines.shared.page_zip import PageZip

    zip = PageZip(task)
    return ZippedSite(_html(zip.page, target), zip, target.options.encoding)


def _html(task: Task, target: Target) -> str:
    text = decoding.read_text(task, target.options.encoding)
    if task.format == "md":
        from recast_engines.shared import markdown

        return markdown.to_page(text, task)
    return text
