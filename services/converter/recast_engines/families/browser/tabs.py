"""Opening a tab takes as long as printing a short page, so one is kept open ahead."""

from functools import cached_property

from recast_engines.families.browser import chromium
from recast_engines.families.browser.devtools import Connection
from recast_engines.families.browser.page import Page


class Tabs:
    def __init__(self) -> None:
        self._next: Page | None = None

    @cached_property
    def _browser(self) -> Connection:
        return chromium.start()

    def open_ahead(self, *, draws: bool) -> None:
        self._next = self._next or Page(self._browser, draws=draws)

    def take(self, *, draws: bool) -> Page:
        page, self._next = self._next, None
        return page if page and (page.draws or not draws) else Page(self._browser, draws=draws)
