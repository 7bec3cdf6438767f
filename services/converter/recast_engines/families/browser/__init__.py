"""HTML and Markdown to PDF, with headless Chromium.

sources, site        the page and its files; zipped_site has those of a zip
chromium, devtools   the browser's process, and the protocol that drives it
page, gate           one tab, and the answers to its requests
scripts, settling    whether the page's scripts run, and when they have finished
layout               what the paper looks like
"""

from contextlib import suppress
from functools import cache

from recast.errors import RequestError
from recast_engines.families.browser import chromium, layout, settling, sources
from recast_engines.families.browser.page import Page
from recast_engines.families.browser.scripts import Scripts
from recast_engines.task import MEGA, Target, Task

# Measured on long tables, which cost the most. Embedded pictures cost next to nothing.
SECONDS_PER_TAG = 0.0001
MEGABYTES_PER_TAG = 0.005
SECONDS_PER_MEGABYTE = 0.2
SHARE_OF_TIME_FOR_SETTLING = 1 / 3  # of a tiny file's budget

_browser = cache(chromium.start)


@cache
def _next_page() -> Page:
    """Opening a tab takes as long as printing a short page, so it is done ahead."""
    return Page(_browser())


def warm() -> None:
    with suppress(RequestError):  # the first task reports it
        _next_page()


def convert(task: Task) -> None:
    for target in task.targets:
        _print(target, task)


def _print(target: Target, task: Task) -> None:
    site = sources.open_site(task, target)
    tags = site.text.count("<") // 2
    seconds = tags * SECONDS_PER_TAG + len(site.text) / MEGA * SECONDS_PER_MEGABYTE
    task.expect(seconds=seconds, megabytes=tags * MEGABYTES_PER_TAG)
    scripts, page = Scripts(site.text, target, task), _next_page()
    _next_page.cache_clear()
    if scripts.run:
        task.spend_worker()
        settling.prepare(page)
    else:
        task.afterwards.callback(_next_page)
        task.afterwards.callback(page.close)
    layout.prepare(page, site, target, task)
    page.load(site, scripts=scripts.run)
    settled = settling.settle(page, task.limits.base_seconds * SHARE_OF_TIME_FOR_SETTLING + seconds)
    layout.write_pdf(page, site, target, task)
    scripts.warn(page, settled)
    site.warn_of_losses(task)
    page.gate.warn(task)
