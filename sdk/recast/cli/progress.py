"""Showing many results as they come. Commands import this when they run."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from threading import Thread
from typing import TYPE_CHECKING

from recast.cli.printing import print_result, printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from recast.cli.underway import Underway
    from recast.messages.result import Progress as SoFar
    from recast.messages.result import Result

GOOD = ("queued", "running", "succeeded")
# How long the gateway may take in nothing before a command gives up. It covers a cold start.
INTAKE_SECONDS = 120
# On a terminal, more lines that only say "fine" would scroll the problems away.
SHOWN_IN_FULL = 10
# A log gets a line for each tenth of the work, and one more when that takes longer than this.
QUIET_SECONDS = 600


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.most_common())


def report(
    results: Iterable[Result],
    count: Callable[[], int],
    good: Collection[str],
    as_json: bool,
    underway: Underway | None = None,
) -> Counter[str]:
    """Print each result, under a progress bar on a terminal. `count` may be slow, and runs beside it."""
    counts, shows_all = Counter[str](), as_json or not sys.stdout.isatty()
    try:
        with _bar(count, underway) as advance:
            for result in results:
                counts[result.status] += 1
                if (
                    shows_all
                    or counts.total() <= SHOWN_IN_FULL
                    or result.status not in good
                    or result.warnings
                    or result.lacks_an_output
                    or (result.erasure and result.erasure.outputs_left)
                ):
                    print_result(result, as_json)
                advance(counts)
    finally:
        if counts and not as_json:
            print(tally(counts), file=sys.stderr)
    return counts


class Lines:
    """One conversion's progress on a stderr that is no terminal."""

    def __init__(self) -> None:
        self._said: object = None
        self._said_at = 0.0

    def say(self, name: str, status: str, so_far: SoFar | None) -> None:
        stage = status, so_far and (so_far.unit, 10 * so_far.done // max(so_far.total, 1))
        if stage != self._said or time.monotonic() - self._said_at > QUIET_SECONDS:
            self._said, self._said_at = stage, time.monotonic()
            # In one write, since another thread may be printing results to the same log.
            sys.stderr.write(printable(f"{name}: {status}{f', {so_far}' if so_far else ''}") + "\n")


def new_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("{task.fields[unit]}{task.fields[rate]:.1f}/s"),
        TimeRemainingColumn(),
        TextColumn("left  {task.description}", markup=False),
        console=Console(stderr=True, soft_wrap=True),
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=600,  # a folder advances by whole parts
        transient=True,
    )


def draw_row(bar: Progress, row: TaskID | None, so_far: SoFar, name: str = "") -> TaskID:
    """A new unit or a retry starts the row anew, or its speed would be nonsense."""
    unit = f"{printable(so_far.unit)}  "
    if row is None:
        return bar.add_task(name, completed=so_far.done, total=so_far.total, rate=0, unit=unit)
    task = next(task for task in bar.tasks if task.id == row)
    if unit != task.fields["unit"] or so_far.done < task.completed:
        bar.reset(row, completed=so_far.done, total=so_far.total, rate=0, unit=unit)
    else:
        bar.update(row, completed=so_far.done, total=so_far.total)
        bar.update(row, rate=task.speed or 0)
    return row


@contextmanager
def _bar(count: Callable[[], int], underway: Underway | None) -> Iterator[Callable[[Counter[str]], None]]:
    if not sys.stderr.isatty():
        with underway.drawn() if underway else nullcontext():
            yield lambda counts: None
        return
    progress = new_bar()
    bar = progress.add_task("", total=None, rate=0, unit="")

    def find_total() -> None:
        with suppress(Exception):  # the work itself meets the same error, and reports it
            progress.update(bar, total=count())

    def advance(counts: Counter[str]) -> None:
        progress.update(bar, advance=1, description=tally(counts), rate=progress.tasks[0].speed or 0)

    Thread(target=find_total, daemon=True).start()
    with progress, underway.drawn(progress) if underway else nullcontext():
        yield advance
