"""A slice's input, of which some bytes were not fetched.

PDFium draws a page without whatever it cannot read. So each read is watched, and one of an absent byte fails
the slice, whichever bytes the cut thought that it would need.
"""

import io
import os
import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recast_engines.task import Task, corrupt


@contextmanager
def nothing_missed() -> Iterator[None]:
    yield
    if _mark().exists():
        raise corrupt("pdf")


def is_partial(path: Path, task: Task) -> bool:
    return path == task.source and bool(task.inputs[0].absent)


def to_open(path: Path, task: Task) -> Any:
    """What to give to either library."""
    if not is_partial(path, task):
        return path
    task.afterwards.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
    return _Watched(descriptor, task)


class _Watched(io.RawIOBase):
    """It does not give its descriptor away, so nothing can read past it."""

    def __init__(self, descriptor: int, task: Task) -> None:
        self._descriptor, self._position, self._size = descriptor, 0, os.fstat(descriptor).st_size
        self._starts, self._ends = zip(*task.inputs[0].absent, strict=True)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        following = bisect_right(self._ends, self._position)
        self._position += (count := os.preadv(self._descriptor, [buffer], self._position))
        if following < len(self._starts) and self._starts[following] < self._position:
            _mark().touch()
            return 0  # or a library would search through all the zeros
        return count


def _mark() -> Path:
    """A file, since pages are drawn in other processes. The worker removes it after the task."""
    return Path(tempfile.gettempdir(), "missed")
