"""What a supervisor is asked to have done, and what it gives back."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from recast.errors import RequestError
from recast.messages.output import Output
from recast.messages.result import Facts
from recast.messages.warnings import ConversionWarning
from recast_engines.isolation.memory import MemoryGuard
from recast_engines.meter import Meter
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.slices import Slicing
from recast_engines.task import InputFile


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """What the caller asks of every task in one conversion."""

    password: str | None = field(repr=False)
    deadline: float  # on the monotonic clock
    refuse_heavy: bool
    stop: threading.Event | None
    memory: MemoryGuard | None  # where files take memory
    abandoned: threading.Event = field(default_factory=threading.Event)  # another part has failed
    meter: Meter = field(default_factory=Meter)


class Order(NamedTuple):
    """What becomes a task's `Target`."""

    output: Output
    held_pages: str | None
    interim: bool


class Assignment(NamedTuple):
    """What is particular to one task."""

    inputs: Sequence[InputFile]
    orders: Sequence[Order] = ()
    extra: str = ""
    unpacked: tuple[int, int] | None = None  # if the task is to unpack: the files and bytes unpacked so far
    survey: bool = False
    slicing: Slicing | None = None  # these three are as in a `Task`
    slice: str | None = None
    slices: Sequence[tuple[str, Path]] = ()
    presumed: bool = False  # the input's format is only its name's claim, which the worker must confirm


class MadeFile(NamedTuple):
    path: Path
    part: int | str | None
    facts: Facts


class Made(NamedTuple):
    """What became of one order."""

    files: list[MadeFile]
    hidden: dict[Hidden, bool]  # what the source hides, and whether it was kept
    ocr_pages: list[int]


class Packed(NamedTuple):
    """One part of a container."""

    path: Path | None
    name: str
    title: str | None
    folders: tuple[str, ...]
    cover: bool
    problem: RequestError | None  # why it has no path


class Answer(NamedTuple):
    made: list[Made]
    format: str
    facts: Facts  # of the input
    warnings: list[ConversionWarning]
    parts: list[Packed]
    forecast_seconds: float
    sound_pages: list[int]
    left_out_a_file: bool = False
    slice_file: Path | None = None
