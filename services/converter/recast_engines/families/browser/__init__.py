"""HTML and Markdown to PDF, with headless Chromium.

sources, site        the page and its files; zipped_site has those of a zip
chromium, devtools   the browser's process, and the protocol that drives it
page                 one tab: it loads the site, and prints
layout               what the paper looks like
"""

from functools import cache

from recast_engines.families.browser import chromium, layout, sources
from recast_engines.families.browser.page import Page
from recast_engines.shared import fonts
from recast_engines.task import Task

fonts.configure(colour=True)

_browser = cache(chromium.start)


def convert(task: Task) -> None:
    for target in task.targets:
        site = sources.open_site(task, target)
        page = Page(_browser())
        task.afterwards.callback(page.close)
        layout.prepare(page, site, target)
        page.load(site)
        layout.write_pdf(page, site, target, task)
        site.warn_of_losses(task)
        if page.blocked:
            task.warn("link_blocked", "The page links to files outside it, which were not loaded.")
