"""The contract between the caller's side and an engine.

An engine is a module or package in `families/`, named by its recipes in `recast.formats`. It runs in a
sandboxed worker of its own, which is the only process that imports it, and it defines:

    def convert(task: Task) -> None     write and check the files of every target, or raise RequestError
    def warm() -> None                  optional: work that makes the first request fast
    def unpack(task: Task) -> None      for a recipe that `unpacks`: write each part to `task.new_part(...)`
    def survey(task: Task) -> None      for the `surveyor` of a recipe: fill `task.sound_pages`
    def do_slice(task: Task) -> None    for an engine that calls `task.offer`: see `slices`

A container's parts are detected and converted like sources, and never run scripts. If an ordinary recipe
reads the container too, as for a mail, what it makes is the container's own page. That task comes after
the parts have been converted, and `task.inputs[0].contents` has their fates, in the order of `new_part`.
The page must list those that are left out. Other containers get such a list from the caller's side.

A task's file is, or was made from, a part of a bundle if `task.inputs[0].in_bundle`. A step on a joined
file learns from `task.source_of_page` which part a page came from.

An engine that can tell how far it has come calls `task.progress.begin(...)` once, and then `add` or `each`.

After any other exception the task is tried once more in a new worker, and then is `conversion_failed`.
An engine may start child processes: they share its sandbox, memory limit and time budget, and die with it.
Its worker's environment, if it needs a special one, is in `families.ENVIRONMENTS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from recast.errors import ErrorCode, RequestError
from recast_engines.counting import Count
from recast_engines.interruptions import StepNeeded, TooHeavy
from recast_engines.slices import Offered, Ranges, Slice, Slicing

if TYPE_CHECKING:
    from recast.messages.limits import Limits
    from recast.messages.output import Output

MEGA = 1_000_000
BY_NAME = "by_name"  # detection's `extra` for an extension that only a stack's own converter reads


class Learnt(TypedDict, total=False):
    """About a file, for the result: see `recast.messages.result.Facts`."""

    pages: int
    width: int
    height: int
    seconds: float


class Content(NamedTuple):
    """What became of one part of a container."""

    name: str
    left_out: str  # the reason, as a sentence; empty if it is in the bundle


class Origin(NamedTuple):
    """One part of a bundle, in a file that a join reads or made."""

    label: str  # for messages: its name as the request has it, with its path through any containers
    public_name: str  # for outputs: the same, without the folders that its source is in
    pages: int  # how many; 0 if the file has none, or nobody has counted them yet
    # The headings that it is under, and then its own. Each has a number, since two may have one title.
    trail: tuple[tuple[int, str], ...]

    def shared_levels(self, other: Origin | None) -> int:
        return len({*self.trail} & {*other.trail}) if other else 0


class NewPart(NamedTuple):
    file: str | None  # its name in the worker's folder, or None if `problem` says why there is none
    name: str
    title: str | None
    folders: Sequence[str]
    cover: bool
    problem: tuple[str, str] | None = None


class InputFile(NamedTuple):
    """A file that a task reads: a source, or what an earlier step made."""

    path: Path
    format: str
    stem: str
    converted: bool = False  # from another format, by an engine that has dealt with its hidden content
    may_run_scripts: bool = False  # only a source that was sent as what it is, never a part of another file
    extras: Sequence[str] = ()  # the extra steps that it has been through
    in_bundle: bool = False  # it will be, or has been, joined with others
    sound_pages: int = 0  # how many it has, if a survey found that a join can take it as it is
    contents: Sequence[Content] = ()  # of a container, when its own page is made
    origins: Sequence[Origin] = ()  # of a join's input, and of all that comes of the join
    absent: Ranges = ()  # of a slice's input: the bytes that were not fetched, in order


@dataclass(kw_only=True)
class Target:
    """One output to make."""

    options: Output  # the fields only: workers do not import pydantic
    prefix: Path
    held_pages: str | None = None  # those of the document's pages that the input holds, if not all
    interim: bool = False  # it only leads to other formats, so what it loses as a file is no news
    files: list[tuple[Path, int | str | None, Learnt]] = field(default_factory=list)
    ocr_pages: list[int] = field(default_factory=list)  # counted in the input
    hidden: dict[str, bool] = field(default_factory=dict)  # see `shared.hidden.rule.found`

    @property
    def format(self) -> str:
        return self.options.format

    def new_file(self, part: int | str | None = None, **facts: Unpack[Learnt]) -> Path:
        """Where to write the next file. `part`, a page number or a sheet's name, goes into its final name."""
        path = self.prefix.with_name(f"{self.prefix.name}-{len(self.files)}.{self.format}")
        self.files.append((path, part, facts))
        return path

    def describe(self, **facts: Unpack[Learnt]) -> None:
        """Say more about the latest file."""
        self.files[-1][2].update(facts)


@dataclass(kw_only=True)
class Task:
    """One step of the plan: everything that one engine makes of one file, or of several that it joins."""

    source: Path  # read-only; scratch files go in the temporary folder, which is emptied after each task
    stem: str  # of the user's file name, for a document that prints it
    format: str  # by content; detection itself gets the extension's claim here
    inputs: list[InputFile]  # in order; the three fields above describe the first, which is usually all
    extra: str  # the name of the recipe, if it is an extra step
    targets: list[Target]
    limits: Limits  # the fields only
    password: str | None = field(repr=False)
    spare_seconds: float  # infinite unless the caller refuses heavy files
    spare_megabytes: float
    extend_budget: Callable[[float], None]
    sandbox: list[str]  # the layers that confine this worker
    spend_worker: Callable[[], None]  # call before a file's own code runs: the worker then serves no other
    warnings: dict[tuple[str, str], None] = field(default_factory=dict)  # a set that keeps its order
    progress: Count = field(default_factory=Count)
    left_out_a_file: bool = False  # one that is inside the input, which must then outlive the request
    facts: Learnt = field(default_factory=Learnt)
    parts: list[NewPart] = field(default_factory=list)
    parts_folder: Path = Path()
    unpacked: Sequence[int] = (0, 0)  # the files and bytes that the request's other containers have given
    sound_pages: list[int] = field(default_factory=list)  # of each input, as a survey or a join counted them
    slicing: Slicing | None = None  # if the caller could have this step done in slices
    slice: str = ""  # the `what` of the one to do
    slices: Sequence[tuple[str, Path]] = ()  # all of them, done: each one's `what`, and its read-only file
    release: Callable[[Path], None] = lambda _: None  # empties one of those files, to free its memory
    afterwards: ExitStack = field(default_factory=ExitStack)  # closed once the answer has gone

    def warn(self, code: str, message: str) -> None:
        """Say what was dropped or guessed. `code` is a value of `recast.messages.warnings.WarningCode`."""
        self.warnings[code, message] = None

    def leave_out_files(self, message: str) -> None:
        """Warn that files inside the input are not in what is made of it."""
        self.warn("content_dropped", message)
        self.left_out_a_file = True

    def describe(self, **facts: Unpack[Learnt]) -> None:
        """Say what is known of the input."""
        self.facts.update(facts)

    def need(self, extra: str, targets: Iterable[Target]) -> None:
        """Have an extra step taken first for these targets. The task ends, and comes again after it."""
        wanted = set(map(id, targets))
        if wanted and extra not in self.inputs[0].extras:
            raise StepNeeded(extra, [n for n, target in enumerate(self.targets) if id(target) in wanted])

    def new_part(
        self, name: str, *, title: str | None = None, folders: Sequence[str] = (), cover: bool = False
    ) -> Path:
        """Where to write a container's next part. `name` has its extension, and `title` is for its bookmark.

        A container that has no page of its own fails if nothing but a `cover` can be converted.
        """
        self.expect_parts(len(self.parts) + 1, 0)
        self.parts.append(NewPart(file := f"part-{len(self.parts)}", name, title, folders, cover))
        return self.parts_folder / file

    def give_up_part(self, reason: RequestError) -> None:
        """The latest part cannot be got out of its container, and is left out."""
        self.parts[-1] = self.parts[-1]._replace(file=None, problem=(reason.code, reason.message))

    def expect_parts(self, count: int, size: int) -> None:
        """Refuse a container before unpacking it, if so many parts or bytes are too much for the request."""
        self.check_limit("contained_files", self.unpacked[0] + count)
        self.check_limit("unpacked_megabytes", (self.unpacked[1] + size) / MEGA)

    def source_of_page(self, number: int) -> str | None:
        """The name of the part that a page of a bundle came from, or None outside a bundle.

        `number` counts the whole bundle: see `Target.held_pages` and `shared.pages.original`.
        """
        for origin in self.inputs[0].origins:
            if (number := number - origin.pages) <= 0:
                return origin.label
        return None

    def check_limit(self, name: str, value: float) -> None:
        """Refuse the file if `value` is past the field `name` of the limits."""
        if value > (limit := getattr(self.limits, name)):
            raise limit_exceeded(name, value, limit)

    def expect(self, *, seconds: float, megabytes: float = 0) -> None:
        """Report a probe's forecast before the work: it widens the time budget, or ends the task as heavy."""
        if seconds > self.spare_seconds or megabytes > self.spare_megabytes:
            raise TooHeavy(f"The file may need {seconds:,.0f} s and {megabytes:,.0f} MB of memory.")
        self.extend_budget(seconds)

    def offer(
        self, unit: str, seconds: float, cut: Callable[[float], Sequence[Slice]], megabytes: float = 0
    ) -> None:
        """Say that `seconds` of the forecast could be done in slices, which count "pages" or "seconds".

        `cut` is told about how long each should take. If it gives fewer than two, the task goes on.
        `megabytes` is the size of the outputs, as far as it is known.
        """
        if self.slicing and seconds > self.slicing.least_seconds:
            if megabytes > self.slicing.megabytes:
                raise no_room(self.slicing.megabytes)
            slices = cut(self.slicing.seconds_each(seconds))
            if len(slices) > 1:
                raise Offered(unit, slices)

    @property
    def slice_file(self) -> Path:
        return self.parts_folder / "slice"

    def locked(self) -> RequestError:
        """The error for an encrypted source that would not open."""
        if self.password:
            return RequestError(ErrorCode.WRONG_PASSWORD, "The password does not open this file.")
        return RequestError(ErrorCode.PASSWORD_REQUIRED, "The file is encrypted; give its password.")


class InputRefused(RequestError):
    """A join's verdict on one of its inputs, which the bundle may be able to do without."""

    def __init__(self, code: ErrorCode, message: str, position: int) -> None:
        super().__init__(code, message)
        self.position = position


def corrupt(format: str) -> RequestError:
    what = f"{format} file" if format else "file"
    return RequestError(
        ErrorCode.CORRUPT_INPUT, f"The {what} is damaged or incomplete; save or upload it again."
    )


def no_room(megabytes: float) -> RequestError:
    return RequestError(
        ErrorCode.LIMIT_EXCEEDED,
        f"The outputs need more than the {max(megabytes, 0):,.0f} MB of memory that are left beside the "
        "source; ask for fewer or smaller outputs, or raise recast:converter.memoryGib.",
    )


def limit_exceeded(name: str, value: float, limit: float) -> RequestError:
    return RequestError(
        ErrorCode.LIMIT_EXCEEDED,
        f"The file is past the limit on {name.replace('_', ' ')}: {-(-value // 1):,.0f}, where {limit:,} "
        "is allowed; make it smaller or raise the limit.",
    )
