"""Waiting for one request, and showing how it ended. Commands import this when they run."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from recast.cli.printing import print_result, printable
from recast.cli.progress import Lines, draw_row, new_bar
from recast.errors import RequestError
from recast.gcp.cloud import PLATFORM_ERRORS
from recast.messages.storage_uri import StorageUri

if TYPE_CHECKING:
    from recast.client.results import ClientResult
    from recast.client.submission import Submission
    from recast.messages.result import Result

FAILURES_SHOWN = 10
LINES_SEARCHED = 100_000  # for them; a report may have millions


def how_to_follow(id: str) -> str:
    word = shlex.quote(id)
    return printable(f"Follow it with `recast status {word} --wait`, or stop it with `recast cancel {word}`.")


@contextmanager
def carrying_on(id: str) -> Iterator[None]:
    """Whatever ends the wait, the work goes on."""
    try:
        yield
    except (KeyboardInterrupt, OSError, *PLATFORM_ERRORS):
        print(f"recast: The request carries on. {how_to_follow(id)}", file=sys.stderr)
        raise


def follow(submission: Submission) -> ClientResult:
    with carrying_on(submission.id), _as_a_bar() if sys.stderr.isatty() else _as_lines() as draw:
        for status in submission.follow():
            if not status.status.final:
                draw(status)
    return status


def conclude(result: ClientResult, report: Path | None, as_json: bool) -> None:
    print_result(result, as_json)
    if result.report and result.counts and result.counts.failed and not as_json:
        _print_failures(result, result.counts.failed)
    if report and (result.report or result.status == "succeeded"):
        result.save_report(report)
    elif report:
        print("recast: The request has no report, so none was saved.", file=sys.stderr)


def _print_failures(result: ClientResult, count: int) -> None:
    lines = islice(result.report_lines(), LINES_SEARCHED)
    failures = ((line.source, line.error) for line in lines if line.error)
    shown = 0
    try:
        for source, error in islice(failures, min(count, FAILURES_SHOWN)):
            name = StorageUri.parse(source)._replace(generation=None)
            print(printable(f"  failed {name} ({error.code}): {error.message}"))
            shown += 1
    except RequestError as gone:
        print(printable(f"  {gone}"))
        return
    if shown < count:
        print(f"  {count - shown:,} more failed; the report, which --report FILE saves, has them all")


@contextmanager
def _as_a_bar() -> Iterator[Callable[[Result], None]]:
    from rich.console import Console

    spinner, bar, row = Console(stderr=True).status("waiting"), new_bar(), None

    def draw(status: Result) -> None:
        nonlocal row
        if not (progress := status.progress):
            spinner.update(status.status.value)
            return
        if row is None:
            spinner.stop()
            shown.enter_context(bar)
        row = draw_row(bar, row, progress)

    with spinner, ExitStack() as shown:
        yield draw


@contextmanager
def _as_lines() -> Iterator[Callable[[Result], None]]:
    lines = Lines()
    yield lambda status: lines.say(str(status.id), status.status, status.progress)
