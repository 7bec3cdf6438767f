"""Keeping an instance within its memory. On Cloud Run the disk is memory too, and running out is fatal."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recast.errors import ErrorCode, RecastError, RequestError
from recast_engines.interruptions import TooHeavy
from recast_engines.isolation.processes import family, read
from recast_engines.task import MEGA

# For the kernel, programs' code, and what is taken between two looks.
RESERVE_SHARE, MOST_RESERVE_MEGABYTES = 0.1, 500
SHARE_OF_TIME_FOR_LOOKING = 0.1  # thousands of files take a while to measure
BUFFERS = re.compile(rb"\nRssShmem:\s+(\d+) kB")


class Usage(NamedTuple):
    """In megabytes."""

    resident: float = 0
    private: float = 0  # without mapped files, which either can be dropped or count as files


def usage(pid: int, *, children: bool = True, every_thread: bool = False) -> Usage:
    """A browser's processes all map the same program and buffers, so only the largest set of each counts.

    Only a stack's own command is likely to start processes from `every_thread`, and looking takes longer.
    """
    own = most_mapped = most_buffers = 0
    for each in family(pid, every_thread) if children else [pid]:
        with suppress(OSError):
            statm = read(f"/proc/{each}/statm").split()
            resident, mapped = (int(pages) * os.sysconf("SC_PAGE_SIZE") for pages in statm[1:3])
            own, most_mapped = own + resident - mapped, max(most_mapped, mapped)
            # A worker itself maps only files, which look like buffers on a disk that is memory.
            if each != pid and (buffers := BUFFERS.search(read(f"/proc/{each}/status"))):
                most_buffers = max(most_buffers, int(buffers[1]) * 1024)
    return Usage((own + most_mapped) / MEGA, (own + most_buffers) / MEGA)


def sum_of(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages, strict=True)))


def usable(megabytes: float) -> float:
    """Of an instance's memory."""
    return megabytes - min(megabytes * RESERVE_SHARE, MOST_RESERVE_MEGABYTES)


class MemoryGuard:
    """Counts all that an instance holds during one conversion: this process, every worker and every file."""

    def __init__(
        self,
        megabytes: float,
        *,
        refuse_heavy: bool,
        sources: list[Path],
        request_folder: Path,
        worker_megabytes: Callable[[], float],
        stop_idle_workers: Callable[[], None],
    ) -> None:
        self._room = usable(megabytes)
        self._refuse_heavy = refuse_heavy
        self._sources, self._request_folder = sources, request_folder
        self._worker_megabytes, self._stop_idle_workers = worker_megabytes, stop_idle_workers
        self._next_look = self._next_count = 0.0
        self._spare = 0.0  # at the latest count, which a bundle's many quick tasks share
        self.ran_out = False

    def spare_for_a_task(self, coming_bytes: int = 0) -> float:
        """In megabytes, once `coming_bytes` are written. Raises if nothing would be left."""
        if (began := time.monotonic()) >= self._next_count or self._spare <= coming_bytes / MEGA:
            self._spare = self._room - self._held(self._request_folder)
            self._next_count = began + (time.monotonic() - began) / SHARE_OF_TIME_FOR_LOOKING
        self._spare = spare = self._spare - coming_bytes / MEGA
        if spare <= 0:
            raise self.exhausted()
        return spare

    def check(self) -> None:
        """Raises if the instance is full even without its idle workers."""
        if (began := time.monotonic()) < self._next_look:
            return
        if self._is_full():
            self._stop_idle_workers()
            if self._is_full():
                raise self.exhausted()
        else:
            self._next_look = began + (time.monotonic() - began) / SHARE_OF_TIME_FOR_LOOKING

    def exhausted(self) -> RecastError:
        self.ran_out = True
        problem = (
            f"The conversion needs more than the {self._room:,.0f} MB of memory that there is for "
            "the engines, the source, the outputs and scratch files together"
        )
        if self._refuse_heavy:
            return TooHeavy(f"{problem}.")
        advice = "ask for fewer pages or outputs, or raise recast:converter.memoryGib"
        return RequestError(ErrorCode.LIMIT_EXCEEDED, f"{problem}; {advice}.")

    def _is_full(self) -> bool:
        return self._held(self._request_folder.parent) + self._worker_megabytes() > self._room

    def _held(self, folder: Path) -> float:
        # By inode, since a file has a link in each folder that it passes through.
        files = {
            (file.st_dev, file.st_ino): file.st_blocks
            for file in (*map(Path.stat, self._sources), *_files(folder))
        }
        return usage(os.getpid(), children=False).private + sum(files.values()) * 512 / MEGA


def _files(folder: Path) -> Iterator[os.stat_result]:
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a scratch file that has just gone
                yield os.lstat(f"{parent}/{name}")
