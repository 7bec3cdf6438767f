"""Lets a watcher hear at once of an outcome or a wave that this instance stored. It polls for the others."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from recast.messages.work import Ref


class Wakeups:
    def __init__(self) -> None:
        self._listeners: dict[Ref, list[Callable[[], object]]] = {}

    @contextmanager
    def listening(self, ref: Ref) -> Iterator[asyncio.Event]:
        event, loop = asyncio.Event(), asyncio.get_running_loop()

        def listener() -> None:
            loop.call_soon_threadsafe(event.set)

        self._listeners.setdefault(ref, []).append(listener)
        try:
            yield event
        finally:
            self._listeners[ref].remove(listener)
            if not self._listeners[ref]:
                del self._listeners[ref]

    def wake(self, ref: Ref) -> None:
        """Safe from any thread."""
        for listener in list(self._listeners.get(ref, ())):
            listener()
