"""A worker's processes and threads, as /proc lists them. Any of them may end while it is read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial


def family(pid: int, every_thread: bool) -> Iterator[int]:
    yield pid
    for thread in threads(pid) if every_thread else [str(pid)]:
        with suppress(OSError):
            for child in read(f"/proc/{pid}/task/{thread}/children").split():
                yield from family(int(child), every_thread)


def threads(pid: int) -> list[str]:
    with suppress(OSError):
        return os.listdir(f"/proc/{pid}/task")  # noqa: PTH208
    return []


def read(path: str) -> bytes:
    """This runs before every conversion, and a file object would take most of its time."""
    file = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(partial(os.read, file, 4096), b""))
    finally:
        os.close(file)
