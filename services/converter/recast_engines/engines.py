"""Run one request: detect its sources, take each planned step in a worker, and name the files."""

import math
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from recast import formats
from recast.errors import RequestError
from recast.files import naming
from recast.messages.converters import Installed, recipes_with
from recast.messages.limits import Limits
from recast.messages.option_scopes import Scopes
from recast.messages.output import Output
from recast.messages.result import Facts, OutputFiles, SourceInfo
from recast.messages.warnings import ConversionWarning, bounded
from recast_engines import head_start, notices, optional, presumption
from recast_engines.bundle import Bundle
from recast_engines.chains import given_options
from recast_engines.delivery import deliver
from recast_engines.families import ENVIRONMENTS, STARTED_AHEAD
from recast_engines.isolation.assignments import Constraints
from recast_engines.isolation.commands import Command
from recast_engines.isolation.disk import lack_of_space_explained
from recast_engines.isolation.folders import Folders
from recast_engines.isolation.memory import MemoryGuard
from recast_engines.isolation.supervisor import Supervisor
from recast_engines.isolation.workers import Workers
from recast_engines.meter import Meter
from recast_engines.parts import DETECTION, Finder, Part, as_named
from recast_engines.pieces import Workshop
from recast_engines.sliced_steps import NONE_DONE, Done, Sliced, SlicedStep, admitted
from recast_engines.slices import Ranges, Slicing
from recast_engines.steps import Finished, Run, Steps
from recast_engines.task import MEGA, limit_exceeded
from recast_engines.whole_container import WholeContainer

ENGINES_PACKAGE = "recast_engines.families"
BUNDLE = "bundle"  # the format of a list of sources


class Source(NamedTuple):
    """One of several files to join."""

    path: Path
    name: str  # as its user knows it
    title: str | None = None  # for its bookmark, in place of its name
    pages: str | None = None  # those of its pages that are wanted, spelt as the option is


@dataclass(frozen=True, kw_only=True)
class Conversion:
    source_info: SourceInfo
    outputs: list[OutputFiles]
    warnings: list[ConversionWarning]
    incomplete_sources: list[int]  # the places of those that hold a file which an output lacks

    @property
    def files(self) -> list[list[Path]]:
        return [[Path(str(file.path)) for file in output.files] for output in self.outputs]


class _Made(NamedTuple):
    outcomes: list[Finished | RequestError]
    warnings: list[ConversionWarning]  # those that no outcome has
    source_facts: Facts


class Refused(RequestError):
    """A verdict on a file, with what was learnt of the file before."""

    def __init__(self, verdict: RequestError, source_info: SourceInfo) -> None:
        super().__init__(verdict.code, verdict.message)
        self.source_info = source_info


class Engines:
    """A set of warm workers, each started when first needed. It runs one conversion at a time."""

    def __init__(
        self,
        limits: Limits,
        *,
        instance_megabytes: float | None = None,
        log_output: bool = False,
        recipes: formats.Recipes = formats.RECIPES,
        converters: Mapping[str, Installed] = {},
    ) -> None:
        """`instance_megabytes` is the memory of a machine whose disk is memory too, as on Cloud Run.

        `log_output` logs what the engines print. That may quote a file, so it is only for its owner's eyes.
        `converters` are the stack's own, by name.
        """
        self._limits = limits
        self.recipes = recipes_with(converters) if converters else recipes
        self._instance_megabytes = instance_megabytes
        self._folders = Folders()
        self._turn = threading.Lock()
        self._another = partial(
            Engines, limits, log_output=log_output, recipes=recipes, converters=converters
        )
        self._lanes: list[Engines] = []

        commands = {name: Command(name, each, self._folders) for name, each in converters.items()}

        def supervisor(engine: str) -> Supervisor:
            family, _, name = engine.partition(":")
            module = f"{'recast_engines' if engine == DETECTION else ENGINES_PACKAGE}.{family}"
            environment = ENVIRONMENTS.get(family, {})
            return Supervisor(module, self._folders, limits, environment, log_output, commands.get(name))

        self._workers = Workers(supervisor, instance_megabytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm(self, engines: Sequence[str] = STARTED_AHEAD) -> None:
        """Start detection's worker, and by default those that most requests need, without waiting for any."""
        with self._turn:
            for engine in DETECTION, *engines:
                self._workers.first(engine).start(warm=True)

    def new_lane(self, megabytes: float) -> "Engines":
        """A further set, for converting side by side within that much memory. It is closed with this one."""
        self._lanes.append(lane := self._another(instance_megabytes=megabytes))
        return lane

    def rest(self) -> None:
        """End the workers to free their memory. Others start when they are needed."""
        with self._turn:
            self._workers.stop_idle()

    def close(self) -> None:
        """End the workers. A conversion that is running in another thread raises `Stopped`."""
        for lane in self._lanes:
            lane.close()
        self._workers.interrupt()
        with self._turn:
            self._workers.stop_idle()
            self._folders.remove()

    def check_size(self, source_bytes: int) -> None:
        """Lets a caller refuse a file before fetching it."""
        if (megabytes := source_bytes / MEGA) > self._limits.source_megabytes:
            raise limit_exceeded("source_megabytes", megabytes, self._limits.source_megabytes)

    def convert(
        self,
        source: Path | Sequence[Source],
        outputs: Sequence[Output],
        into: Path,
        *,
        name: str,
        password: str | None = None,
        seconds: float | None = None,
        refuse_heavy: bool = False,
        stop: threading.Event | None = None,
        slicing: Slicing | None = None,
        done: Done = NONE_DONE,
        meter: Meter | None = None,
    ) -> Conversion:
        """Make every output that is not `optional` in `into`, or none. `recast.files.naming` names them.

        `name` is the file's name as its user knows it. A list, even of one, is a bundle of that name.
        Raises `RequestError` for a verdict on the file, `OutOfTime` after `seconds`, `Stopped` once `stop`
        is set and, with `refuse_heavy`, `TooHeavy` for a file that will outrun `seconds` or the memory.
        Meanwhile another thread can read the progress from `meter`.
        With `slicing` it may raise `Sliced`. Then call `do_slice` for each, and this again with them `done`.
        That deletes the slices' files.
        """
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        sources = [Source(source, name)] if isinstance(source, Path) else source
        self.check_size(size := sum(each.path.stat().st_size for each in sources))
        roots = [_root(each) for each in sources]
        stem, _ = naming.split(name)

        with (
            self._turn,
            lack_of_space_explained(self._folders.parent),
            self._folders.request() as folder,
            ExitStack() as early_work,
        ):
            memory = self._memory_guard([each.path for each in sources], folder, refuse_heavy)
            constraints = Constraints(
                password=password,
                deadline=deadline,
                refuse_heavy=refuse_heavy,
                stop=stop,
                memory=memory,
                meter=meter or Meter(),
            )
            self._workers.retire_worn()
            alone = isinstance(source, Path)
            plain = alone and not (password or done)
            presumed = plain and presumption.is_possible(roots[0].file.format, outputs, self.recipes)
            self._start_likely_workers(roots, outputs, alone=alone, presumed=presumed)
            workshop = self._workshop(constraints)
            finder = Finder(workshop.run, self.recipes, self._limits)
            format = made = None

            def make(run: Run) -> _Made:
                tools = workshop._replace(run=run)
                maker, warnings = self._maker(roots, alone, stem, finder, tools, slicing, done)
                outcomes = optional.outcomes(maker.take, outputs)
                return _Made(outcomes, warnings, maker.source_facts)

            try:
                for root in roots:
                    root.file = root.file._replace(path=self._admit(root.file.path, memory))
                original = roots[0].file.path  # detection may put a decrypted copy in its place
                done = admitted(done, lambda path: self._admit(path, memory))
                run = workshop.run
                if presumed:
                    made = presumption.attempt(roots[0], make, run, finder)
                elif alone:
                    finder.detect(roots[0])
                elif self._workers.lanes > 1 and (
                    join := head_start.likely_join(roots, outputs, self.recipes, size)
                ):
                    early = early_work.enter_context(self._workers.ahead(*join, constraints))
                    run = head_start.run_once(run, *join, early)
                format = roots[0].file.format if alone else BUNDLE
                if isinstance(made, RequestError):
                    raise made
                outcomes, warnings, facts = made or make(run)
            except Sliced as sliced:
                raise sliced.moved(partial(_kept, folder=into), original) from None
            except RequestError as error:
                raise Refused(error, SourceInfo(format=format, bytes=size)) from error
            incomplete = set[int]()
            for output, outcome in zip(outputs, outcomes, strict=True):
                if isinstance(outcome, Finished):
                    incomplete |= outcome.incomplete
                    warnings += outcome.warnings
                    warnings += notices.of_ignored_options(format, output, outcome.hops, self.recipes)
            with lack_of_space_explained(into):
                delivered = deliver(stem, outputs, outcomes, into)
        return Conversion(
            source_info=SourceInfo(format=format, bytes=size, **vars(facts)),
            outputs=delivered,
            warnings=warnings and bounded(warnings),
            incomplete_sources=sorted(incomplete),
        )

    def do_slice(
        self,
        step: SlicedStep,
        what: str,
        input: Path,
        into: Path,
        *,
        absent: Ranges = (),
        password: str | None = None,
        seconds: float = math.inf,
        stop: threading.Event | None = None,
    ) -> None:
        """Write the slice's file at `into`. `input` lacks what is `absent`. It raises as `convert` does."""
        deadline = time.monotonic() + seconds
        with self._turn, lack_of_space_explained(self._folders.parent), self._folders.request() as folder:
            memory = self._memory_guard([input], folder, refuse_heavy=False)
            constraints = Constraints(
                password=password, deadline=deadline, refuse_heavy=False, stop=stop, memory=memory
            )
            self._workers.retire_worn()
            assignment = step.assignment(self._admit(input, memory), what, absent)
            shutil.move(str(self._workers.run(step.engine, assignment, constraints).slice_file), into)

    def _admit(self, path: Path, memory: MemoryGuard | None) -> Path:
        return self._folders.admit(path, lambda size: memory and memory.spare_for_a_task(size))

    def _maker(
        self,
        roots: list[Part],
        alone: bool,
        stem: str,
        finder: Finder,
        workshop: Workshop,
        slicing: Slicing | None,
        done: Done,
    ) -> tuple[Steps | Bundle | WholeContainer, list[ConversionWarning]]:
        """With the warnings that it will not give itself."""
        if not alone:
            finder.explore(roots)
            return Bundle(roots, stem, workshop), []
        [lone] = roots
        steps = partial(Steps, [lone.file], stem, workshop.run, self.recipes, meter=workshop.meter)
        if not finder.is_container(lone):
            return steps(slicing, done), lone.warnings

        def unpacked() -> Bundle:
            finder.explore(roots, detected=True)
            lone.title = ""  # a bookmark or a heading that is above all the others would say nothing
            return Bundle(roots, stem, workshop)

        if targets := formats.whole_targets(lone.file.format, self.recipes):
            return WholeContainer(steps(), targets, unpacked), []
        return unpacked(), []

    def _workshop(self, constraints: Constraints) -> Workshop:
        seconds = constraints.deadline - time.monotonic() if constraints.refuse_heavy else math.inf
        return Workshop(
            run=partial(self._workers.run, constraints=constraints),
            recipes=self.recipes,
            side_by_side=partial(self._workers.side_by_side, constraints=constraints),
            store=self._folders.store,
            meter=constraints.meter,
            worker_seconds=seconds * self._workers.lanes,
        )

    def _memory_guard(self, sources: list[Path], folder: Path, refuse_heavy: bool) -> MemoryGuard | None:
        if self._instance_megabytes is None:
            return None
        return MemoryGuard(
            self._instance_megabytes,
            refuse_heavy=refuse_heavy,
            sources=sources,
            request_folder=folder,
            worker_megabytes=self._workers.private_megabytes,
            stop_idle_workers=self._workers.stop_idle,
        )

    def _start_likely_workers(
        self, roots: list[Part], outputs: Sequence[Output], *, alone: bool, presumed: bool
    ) -> None:
        """The extension is usually right, so cold workers can start side by side."""
        likely = []
        for claimed in dict.fromkeys(root.file.format for root in roots):
            for output in outputs:
                joins = [] if alone else formats.joins_to(output.format, self.recipes)
                target = joins[-1].reads if joins else output.format
                likely += [join.recipe.engine for join in joins]
                if joins and joins[-1].recipe.surveyor and claimed == target == output.format:
                    likely.append(joins[-1].recipe.surveyor)
                else:
                    likely += [] if presumed else [DETECTION]
                    likely += formats.usual_engines(claimed, target, self.recipes)
        for output in outputs:
            likely += _later_engines(output, self.recipes)
        for engine in dict.fromkeys(likely):
            self._workers.first(engine).start()


def _later_engines(output: Output, recipes: formats.Recipes) -> list[str]:
    """Those of the extra steps that its options switch on for a PDF."""
    if output.format != "pdf":
        return []
    given, scopes = given_options(output), Scopes(Output, "pdf", recipes)
    hops = scopes.with_extras(scopes.chain("pdf", "pdf", given), given)
    return [hop.recipe.engine for hop in hops if hop.recipe.extra and not hop.recipe.early]


def _kept(path: Path, folder: Path) -> Path:
    """The request's own folder is about to be emptied."""
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(path, folder / path.name))


def _root(source: Source) -> Part:
    name = source.name.rpartition("/")[2] or source.name
    file = as_named(source.path, name)
    title = source.title or name
    return Part(name=name, label=source.name, public_name=name, title=title, pages=source.pages, file=file)
