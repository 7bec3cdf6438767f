"""A row on the terminal, or lines in a log, for each conversion that takes more than a few seconds."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from recast.cli.printing import printable
from recast.cli.progress import Lines, draw_row, new_bar
from recast.messages.result import QUICK_SECONDS, Progress, Result

if TYPE_CHECKING:
    from rich.progress import Progress as Bar
    from rich.progress import TaskID

    from recast.client.submission import Submission

MOST_ROWS = 4  # only the oldest are asked, so a long queue costs no more than a short one
SECONDS_BETWEEN_LOOKS = 1
LOG_AFTER_SECONDS = 10  # a line stays, unlike a row, so it takes a longer conversion
LONGEST_NAME = 24  # so that a row fits in 80 columns


class _Watched(NamedTuple):
    name: str
    look: Callable[[], Progress | None]
    since: float


class Underway:
    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet, self._on_terminal = quiet, sys.stderr.isatty()
        self._watched: dict[object, _Watched] = {}
        self._rows: dict[object, TaskID] = {}
        self._lines: dict[object, Lines] = {}

    @contextmanager
    def watching(self, name: str, look: Callable[[], Progress | None]) -> Iterator[None]:
        self._watched[key := object()] = _Watched(name, look, time.monotonic())
        try:
            yield
        finally:
            del self._watched[key]

    def sent(self, submissions: Iterable[Submission]) -> Iterator[Submission]:
        """Watches each until its result has passed through `answered`."""
        for each in submissions:
            self._watched[each.id] = _Watched(each.name, each.progress, time.monotonic())
            yield each

    def answered(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            self._watched.pop(result.id, None)
            yield result

    @contextmanager
    def drawn(self, under: Bar | None = None) -> Iterator[None]:
        """With no bar to go `under`, one is made only when there is something to show."""
        ended, drawing = threading.Event(), threading.Lock()

        def draw() -> None:
            bar = under
            while not ended.wait(SECONDS_BETWEEN_LOOKS):
                found = self._look()
                with drawing:
                    if ended.is_set():
                        return
                    if not self._on_terminal:
                        self._log(found)
                    elif found and bar is None:
                        bar = shown.enter_context(new_bar())
                    if bar is not None:
                        self._update(bar, found)

        with ExitStack() as shown:
            if not self._quiet:
                threading.Thread(target=draw, daemon=True).start()
            try:
                yield
            finally:
                with drawing:  # the thread is not joined, since it may be waiting for the network
                    ended.set()

    def _look(self) -> dict[object, tuple[Progress, str]]:
        found, least = {}, QUICK_SECONDS if self._on_terminal else LOG_AFTER_SECONDS
        for key, (name, look, since) in islice(self._watched.copy().items(), MOST_ROWS):
            with suppress(Exception):  # the wait itself meets the same error, and reports it
                if time.monotonic() - since >= least and (progress := look()):
                    found[key] = progress, os.fsencode(name).decode(errors="replace")
        return found

    def _log(self, found: dict[object, tuple[Progress, str]]) -> None:
        self._lines = {key: self._lines.get(key) or Lines() for key in found}
        with suppress(OSError):  # a log that has gone must not disturb the work
            for key, (progress, name) in found.items():
                self._lines[key].say(name, "running", progress)

    def _update(self, bar: Bar, found: dict[object, tuple[Progress, str]]) -> None:
        for key in self._rows.keys() - found.keys():
            bar.remove_task(self._rows.pop(key))
        for key, (progress, name) in found.items():
            self._rows[key] = draw_row(bar, self._rows.get(key), progress, _short(name))


def _short(path: str) -> str:
    name = printable(path.rpartition("/")[2])
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
