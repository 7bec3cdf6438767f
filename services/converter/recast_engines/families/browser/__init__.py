"""HTML, Markdown and books to PDF, with headless Chromium.

sources, site        the page and its files; zipped_site has those of a zip
chromium, devtools   the browser's process, and the protocol that drives it
tabs, page, gate     the next tab, one tab, and the answers to its requests
scripts, settling    whether the page's scripts run, and when they have finished
layout               what the paper looks like; long_pages keeps the memory for it down
snapshot             what a screen shows, for the extra step "shown"
book                 a book's chapters; book_site has one, and binding makes one PDF of them
"""

from contextlib import suppress

from recast.errors import RequestError
from recast_engines.families.browser import layout, settling, snapshot, sources
from recast_engines.families.browser.scripts import Scripts
from recast_engines.families.browser.site import Site
from recast_engines.families.browser.tabs import Tabs
from recast_engines.task import MEGA, Target, Task

# Measured on long tables, which cost the most. Embedded pictures cost next to nothing.
SECONDS_PER_TAG = 0.0001
MEGABYTES_PER_TAG = 0.0055  # and as much again for those that the PDF may get tags for
MEGABYTES_PER_WORD = 0.0005
SECONDS_PER_MEGABYTE = 0.2
SHARE_OF_TIME_FOR_SETTLING = 1 / 3  # of a tiny file's budget

_tabs = Tabs()


def warm() -> None:
    with suppress(RequestError):  # the first task reports it
        _tabs.open_ahead(draws=True)


def convert(task: Task) -> None:
    for target in task.targets:
        if task.format == "epub":
            from recast_engines.families.browser import book

            book.write_pdf(target, task, _show)
        else:
            _show(sources.open_site(task, target), target, task)


def _show(site: Site, target: Target, task: Task) -> None:
    tags = site.text.count("<") - site.text.count("</")
    seconds = tags * SECONDS_PER_TAG + len(site.text) / MEGA * SECONDS_PER_MEGABYTE
    megabytes = (tags + min(tags, layout.MOST_TAGGED)) * MEGABYTES_PER_TAG
    task.expect(seconds=seconds, megabytes=megabytes + site.text.count(" ") * MEGABYTES_PER_WORD)
    scripts = Scripts(site.text, target, task)
    page, finished = _tabs.take(draws=scripts.run), False
    if scripts.run:
        task.spend_worker()
        settling.prepare(page)
    else:
        task.afterwards.callback(lambda: _tabs.give_back(page, finished=finished))
    view = snapshot if task.extra else layout
    view.prepare(page, site, target, task)
    page.load(site, scripts=scripts.run)
    settled = settling.settle(page, task.limits.base_seconds * SHARE_OF_TIME_FOR_SETTLING + seconds)
    view.write(page, site, target, task)
    scripts.warn(page, settled)
    finished = True
    # Text needs no pictures or fonts, but a zip may hold other documents.
    if not task.extra or page.gate.may_lack_text or task.format == "html-zip":
        site.warn_of_losses(task)
        page.gate.warn(task)
