"""What a larger file would take on many tasks, from the run on two and from a real cut of that file.

The file is fetched and cut, the tasks start, and each fetches a slice's ranges and does it, until none is
left. The first task also fetches the whole file meanwhile. It then joins, and stores the result.
"""

import heapq
import math
import os
import time
from pathlib import Path
from typing import NamedTuple

from recast.messages.limits import Limits
from recast.messages.waves import Tally
from recast_converter.cuts import pieces
from recast_converter.heavy.fetching import GAP_BYTES
from recast_engines import Engines
from recast_engines.sliced_steps import Sliced
from recast_engines.slices import Slicing
from recast_infra.settings import ConverterSize, Timeouts

MODEL_TASKS, START_SECONDS, MEGABITS_A_SECOND = 20, 15, 600
SERVICE, SPLIT_SECONDS = ConverterSize(), Timeouts().split


class Figures(NamedTuple):
    seconds: float
    cpu: float
    file: Path
    tasks: int
    shared: float  # the seconds of all the parts together
    cut: float  # those until the job began
    join: float
    join_engine: float  # the part of that which is neither fetching nor storing
    ranged_slices: int  # how many fetched only their ranges
    awaited_bytes: int  # of the largest file that a task had to wait for before a slice
    results_bytes: int

    @property
    def serial(self):
        return self.seconds - self.shared / self.tasks


def report(title, source, larger, output, one, two, sounds):
    size = larger.stat().st_size
    scale, transfer = size / source.stat().st_size, _moving(size)
    # A file that is too large for the service is cut in a wave of its own.
    starts = 1 if size <= SERVICE.largest_source_bytes else 2
    memory = SERVICE.memory_gib * starts * 2**30 / 1e6
    with Engines(Limits(), instance_megabytes=memory) as engines:
        cold, warm = (_cut(engines, source, output, 1, least_seconds=0)[0] for _ in range(2))
        cuts = {cores: _cut(engines, larger, output, cores, SPLIT_SECONDS) for cores in (1, 4)}
    growth = min(seconds for seconds, _ in cuts.values()) - warm
    # Two tasks have paid for their engines' start in `shared`, but each of many waits for its own.
    join_growth = two.join_engine * (scale - 1)
    serial = two.serial + growth + (cold - warm) + join_growth
    # The join may have fetched some slices ahead, which this leaves out.
    moving = 2 * transfer + _moving((two.awaited_bytes + two.results_bytes) * scale)
    print(f"    {two.ranged_slices} slices fetched only their ranges,", end=" ")
    print(f"and a task waited for {two.awaited_bytes / source.stat().st_size:.1%} of the file besides")
    print(f"    modelled, {title} ({size / 1e6:,.0f} MB), cut by the {'service' if starts == 1 else 'job'}:")
    print(f"      {starts * START_SECONDS} s to start, {moving:.1f} s to move files,", end=" ")
    print(f"{serial:.1f} s of serial work, and the slices")
    print(f"      at that size the cut takes {growth:.1f} s more, and the join {join_growth:.1f} s more")
    fixed, whole = starts * START_SECONDS + moving + serial, min(one.seconds, two.shared + two.join)
    for kind, sound in sounds.items():
        for cores, (_, cut) in cuts.items():
            alone = START_SECONDS + 2 * transfer + (whole * scale + sound) / cores
            slices = _slices(cut, size, two.shared * scale, cores) + ([(sound, size)] if sound else [])
            many = fixed + _wave(slices, size, MODEL_TASKS)
            print(f"      {cores} vCPU to a task{kind}: {many:,.0f} s on {MODEL_TASKS} tasks,", end=" ")
            print(f"{alone:,.0f} s on one, {alone / many:.1f} times as fast")
            forecast = sum(each.seconds for each in cut.slices) / _size(cores)
            usual = Tally(parts=len(slices), forecast=forecast).tasks_worth_starting(SPLIT_SECONDS / 2)
            if usual < MODEL_TASKS:
                print(f"        that takes a timeouts.split of {2 * forecast // MODEL_TASKS:.0f};", end=" ")
                print(f"the default starts {usual} tasks, for {fixed + _wave(slices, size, usual):,.0f} s")


def _moving(size):
    return size * 8 / (MEGABITS_A_SECOND * 1e6)


def _size(cores):
    return cores / len(os.sched_getaffinity(0))


def _cut(engines, source, output, cores, least_seconds):
    """The seconds that it takes, and the cut."""
    slicing, began = Slicing(least_seconds * _size(cores), MODEL_TASKS, _size(cores)), time.perf_counter()
    try:
        into = source.with_name("cut")
        engines.convert(source, [output], into, name=source.name, refuse_heavy=True, slicing=slicing)
    except Sliced as sliced:
        [cut] = sliced.cuts
        return time.perf_counter() - began, cut
    raise AssertionError("the file was not cut")


def _slices(cut, size, core_seconds, cores):
    """Each one's seconds and bytes. One core reads a page, while all of them share in encoding a video."""
    slices = [each for each in cut.slices if each.units]
    per_unit = core_seconds / sum(each.units for each in slices)
    return [
        (
            per_unit * (math.ceil(each.units / cores) if cut.unit == "pages" else each.units / cores),
            sum(end - start for start, end in pieces(each.ranges, size, GAP_BYTES)) or size,
        )
        for each in slices
    ]


def _wave(slices, size, tasks):
    """A task that is free takes the next slice, and sound comes first. It fetches a whole file only once."""
    free, first_fetches = [(0.0, task, False) for task in range(tasks)], _moving(size)
    for seconds, needed in sorted(slices, key=lambda each: each[1] < size):
        at, task, holds_all = heapq.heappop(free)
        fetching = 0 if holds_all else _moving(needed)
        if task == 0 and needed < size:  # it shares its line with the fetch for the join
            fetching = 2 * fetching if at < first_fetches else 0
            first_fetches += fetching / 2
        heapq.heappush(free, (at + fetching + seconds, task, holds_all or needed == size))
    return max(first_fetches, max(free)[0])
