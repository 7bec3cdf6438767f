"""The contract for an engine whose step can be done in slices, by many of the job's tasks at once.

1. Its `convert` makes its checks, and calls `task.offer(unit, seconds, cut)` just before `task.expect`.
   Nearly always that returns at once. If slicing pays, it calls `cut` and ends the task.
2. `def do_slice(task: Task) -> None` is called for each slice, on any machine and perhaps twice. The task
   has the same input, targets and password. It does `task.slice` and writes one file, `task.slice_file`.
   Nothing else that it says is kept, so warnings and facts go into that file. It calls `task.expect`.
3. `convert` is called again, with the whole input, and with `task.slices`: each slice's `what` and its file,
   in order. It uses them in place of the long work, and writes, checks and says all that it would have.
   `task.offer` then does nothing. Files take memory, so it calls `task.release` on each large one as soon as
   it has read it, and the slices and the outputs together take no more than the outputs alone.

A slice that fails on a part of its input is done again on all of it. So one that would read a byte which is
`absent` from its `InputFile` only has to raise. Otherwise a `RequestError` from a slice fails the request. If
it may be about one output, as a limit may, the step is done whole instead.
Only engines read a `what` or a slice's file.
Only the steps of a lone file are sliced, never those of a bundle or a folder.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recast.errors import RecastError

LONGEST_SECONDS = 45  # a wave ends only between slices, and a task that is killed repeats one
SLICES_PER_TASK = 5  # so that the tasks end at about the same time

Ranges = Sequence[tuple[int, int]]  # of bytes, each from a start up to an end


class Slice(NamedTuple):
    what: str  # in the engine's own words, such as JSON; at most about 100 KB
    units: int  # how much it adds to the progress
    seconds: float  # a forecast, as for `task.expect`
    # The bytes of the input that it needs; none means all of them.
    # The file then has its true size, and any other byte may read as zero.
    ranges: Ranges = ()
    # Further bytes that every slice of the step needs, so only one has to name them. They may be scattered
    # all over the input, since they are stored together.
    common: Ranges = ()


class Slicing(NamedTuple):
    """The caller's terms."""

    least_seconds: float  # of work that could be shared, for slicing to pay
    tasks: int  # how many may share it
    size: float = 1  # each has this many times the cores of this machine
    megabytes: float = math.inf  # that the one which joins has for outputs

    def seconds_each(self, seconds: float) -> float:
        even = seconds / (self.tasks * SLICES_PER_TASK)
        return min(LONGEST_SECONDS, max(even, self.least_seconds / 10))


class Offered(RecastError):
    """An engine has cut its step into slices, and done none of them."""

    def __init__(self, unit: str, slices: Sequence[Slice]) -> None:
        super().__init__(unit)
        self.unit = unit
        self.slices = slices


def united(ranges: Iterable[tuple[int, int]], gap: int = 1) -> Ranges:
    """In order, and as one wherever they are less than `gap` apart."""
    runs: list[tuple[int, int]] = []
    for start, end in sorted(each for each in ranges if each[0] < each[1]):
        if runs and start - runs[-1][1] < gap:
            start, earlier_end = runs.pop()
            end = max(end, earlier_end)
        runs.append((start, end))
    return runs


def all_but(ranges: Iterable[tuple[int, int]], size: int) -> Ranges:
    """The rest of a file of that size."""
    edges = [0, *(min(max(edge, 0), size) for each in united(ranges) for edge in each), size]
    return united(zip(edges[::2], edges[1::2], strict=True))
