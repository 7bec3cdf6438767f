"""Running many calls side by side, in bounded memory."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

THREADS = 8
A = TypeVar("A")
B = TypeVar("B")


def in_parallel(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, reading only a few items ahead."""
    pool, started = ThreadPoolExecutor(THREADS), deque[Future[B]]()
    try:
        for item in items:
            started.append(pool.submit(function, item))
            if len(started) > 2 * THREADS:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side(function: Callable[[A], B], items: Collection[A]) -> list[B]:
    """Every answer, in order. A single item takes no thread."""
    return list(in_parallel(function, items) if len(items) > 1 else map(function, items))
