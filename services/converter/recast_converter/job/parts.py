"""The contract for big work, which is split, done in parts on the job's tasks, and joined.

Each task has its own `BigWork`, made from its `Attempt`, and calls one method of it at a time. Any call may
be cut short, and may be repeated by another task, later or at the same moment. A `RequestError` that is not
retryable fails the whole run. Any other exception fails the task's try.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from recast.messages.storage_uri import StorageUri
from recast.messages.work import Report


@dataclass(frozen=True)
class Made:
    """A part's result, to be stored. The first one stored counts."""

    content: str | Path
    facts: Mapping[str, int] = field(default_factory=dict)  # a few, which the join gets without a download


@dataclass(frozen=True)
class Part:
    """At most about a minute of work, since a wave ends only between parts."""

    description: str  # all that `do` needs to know, in at most about 1 MB
    units: int  # how much it adds to the progress
    seconds: float | None = None  # a forecast, which brings further tasks sooner than measuring does
    made: Made | None = None  # its result, if the split could tell that there is nothing to do


@dataclass(frozen=True)
class Try:
    """One try at a part."""

    number: int  # the part's, from 0
    deaths: int  # earlier tries that began this very part and did not end it
    notes: StorageUri  # a prefix, the same for each try, under which one may create objects for the next
    until: float = math.inf  # when the wave ends


@dataclass(frozen=True)
class Stored:
    """A part's result, as a listing shows it."""

    uri: StorageUri
    bytes: int
    units: int
    facts: Mapping[str, int]


class BigWork(Protocol):
    @property
    def unit(self) -> str:
        """What the progress counts, such as "files"."""

    def split(self, after: str | None) -> Iterator[Part]:
        """The parts that follow the one with the description `after`, or all of them.

        A split that was cut short goes on from the last part that was stored, so the parts never overlap,
        even if the source has changed meanwhile. It is cut short only at a part, so a long search that finds
        nothing should yield a part of no units now and then.
        """

    def do(self, description: str, this_try: Try) -> Made:
        """A file that this returns is deleted once it is stored.

        A part that outlasts its wave may raise `OutOfTime`, and go on from its notes in the next. Each note
        that is not empty counts as progress.
        """

    def head_start(self, results: Callable[[], Iterable[Stored]]) -> AbstractContextManager[None] | None:
        """What a task can do for the join while it does parts, if anything. That task then joins."""

    def join(self, results: Callable[[], Iterable[Stored]]) -> Report:
        """Each call of `results` lists them anew, in the parts' order. There may be none."""
