"""Slices of a step that works page by page. Each is some pages of one target."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recast_engines.slices import LONGEST_SECONDS, Slice
from recast_engines.task import Target, Task

SHORTEST_SHARE = 0.01  # of the least work that is sliced: a shorter slice would be mostly overhead
ROUNDING = 0.999


def cut(
    seconds: Mapping[int, float],
    task: Task,
    target: Target,
    *,
    longest: float = LONGEST_SECONDS,
    side_by_side: int = 1,
    hint: Any = None,
) -> list[Slice]:
    """Each round gives every task a slice, and takes half of what is left. So there are few slices, and yet
    the tasks end together.

    `seconds` is by page, and `hint` is for whoever does them. This machine does pages `side_by_side`.
    """
    assert task.slicing
    least, tasks, size, _ = task.slicing
    waiting, slices = deque(seconds), list[Slice]()
    while waiting:
        share = sum(seconds[number] for number in waiting) / tasks
        length = min(longest, max(share / 2, least * SHORTEST_SHARE)) * ROUNDING
        for _ in range(tasks):
            numbers, taken = list[int](), 0.0
            # It keeps all of a task's cores busy to its end, unless that is more than its share.
            while waiting and (
                taken < length or (len(numbers) % round(side_by_side * size) and taken < share * ROUNDING)
            ):
                numbers.append(waiting.popleft())
                taken += seconds[numbers[-1]]
            if numbers:
                slices.append(Slice(json.dumps([_place(task, target), numbers, hint]), len(numbers), taken))
    return slices


def asked(task: Task, what: str) -> tuple[Target, Sequence[int], Any]:
    """The target, the pages and the hint of a slice."""
    place, numbers, hint = json.loads(what)
    return task.targets[place], numbers, hint


def done(task: Task, target: Target) -> Iterator[tuple[Sequence[int], Path]]:
    """The pages and the file of each of the target's slices, in order."""
    for what, path in task.slices:
        of, numbers, _ = asked(task, what)
        if of is target:
            yield numbers, path


def _place(task: Task, target: Target) -> int:
    return next(place for place, each in enumerate(task.targets) if each is target)
