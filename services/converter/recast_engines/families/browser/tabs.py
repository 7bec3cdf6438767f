"""A new tab takes longer to open and warm up than a short page takes to print, so one is kept ready."""

from contextlib import suppress
from functools import cached_property

from recast.errors import RequestError
from recast_engines.families.browser import chromium
from recast_engines.families.browser.devtools import Connection, Refused
from recast_engines.families.browser.page import Page

# A tab is slow to free what its pages took, so it is closed once they add up to this.
MOST_CHARACTERS_IN_A_TAB = 1_000_000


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
        if page and draws and not page.draws:
            page.close()
            page = None
        return page or Page(self._browser, draws=draws)

    def give_back(self, page: Page, *, finished: bool) -> None:
        """A page that ran no script and loaded no other file leaves nothing that the next could find."""
        is_clean = finished and not page.draws and not page.gate.served_assets
        if is_clean and not self._next and page.characters < MOST_CHARACTERS_IN_A_TAB:
            with suppress(RequestError, Refused):
                page.clear()
                self._next = page
                return
        page.close()
        self.open_ahead(draws=False)
