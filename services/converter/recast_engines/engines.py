"""Run one request: detect its sources, take each planned step in a worker, and name the files."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from recast import formats
from recast.errors import RequestError
from recast.files import naming
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast.messages.result import OutputFiles, SourceInfo
from recast.messages.warnings import ConversionWarning, bounded
from recast_engines import notices
from recast_engines.delivery import deliver
from recast_engines.families import ENVIRONMENTS, STARTED_AHEAD
from recast_engines.isolation.assignments import Assignment, Constraints
from recast_engines.isolation.disk import lack_of_space_explained
from recast_engines.isolation.folders import Folders
from recast_engines.isolation.memory import MemoryGuard
from recast_engines.isolation.supervisor import Supervisor
from recast_engines.steps import Steps
from recast_engines.task import MEGA, InputFile, limit_exceeded

DETECTION = "recast_engines.detection"
ENGINES_PACKAGE = "recast_engines.families"
IDLE_MEGABYTES = 800  # of all the workers together: engines leak, and keep what a large file took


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

    @property
    def files(self) -> list[list[Path]]:
        return [[Path(str(file.path)) for file in output.files] for output in self.outputs]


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
    ) -> None:
        """`instance_megabytes` is the memory of a machine whose disk is memory too, as on Cloud Run.

        `log_output` logs what the engines print. That may quote a file, so it is only for its owner's eyes.
        """
        self._limits = limits
        self._recipes = recipes
        self._instance_megabytes = instance_megabytes
        self._folders = Folders()
        self._turn = threading.Lock()
        self._detection = Supervisor(DETECTION, self._folders, limits, {}, log_output)
        self._engines = {
            engine: Supervisor(
                f"{ENGINES_PACKAGE}.{engine}", self._folders, limits, ENVIRONMENTS.get(engine, {}), log_output
            )
            for engine in dict.fromkeys(recipe.engine for recipe in recipes)
        }
        self._supervisors = self._detection, *self._engines.values()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm(self) -> None:
        """Start the workers that most requests need, without waiting for any."""
        with self._turn:
            for supervisor in self._detection, *(self._engines[engine] for engine in STARTED_AHEAD):
                supervisor.start(warm=True)

    def close(self) -> None:
        """End the workers. A conversion that is running in another thread raises `Stopped`."""
        for supervisor in self._supervisors:
            supervisor.closing = True
        with self._turn:
            for supervisor in self._supervisors:
                supervisor.stop()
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
    ) -> Conversion:
        """Make every output in the folder `into`, or none. `recast.files.naming` says how they are named.

        `name` is the file's name as its user knows it. Several sources are joined under that name.
        Raises `RequestError` for a verdict on the file, `OutOfTime` after `seconds`, `Stopped` once `stop`
        is set and, with `refuse_heavy`, `TooHeavy` for a file that will outrun `seconds` or the memory.
        """
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        sources = [Source(source, name)] if isinstance(source, Path) else source
        self.check_size(size := sum(each.path.stat().st_size for each in sources))
        claims = [_as_named(each) for each in sources]
        stem, _ = naming.split(name)

        with self._turn, lack_of_space_explained(self._folders.parent), self._folders.request() as folder:
            memory = self._memory_guard([each.path for each in sources], folder, refuse_heavy)
            constraints = Constraints(
                password=password, deadline=deadline, refuse_heavy=refuse_heavy, stop=stop, memory=memory
            )
            self._retire_worn_workers()
            self._start_likely_workers(claims, outputs)
            warnings: list[ConversionWarning] = []
            source_info = SourceInfo(bytes=size)
            try:
                found = [self._detect(claim, constraints, warnings) for claim in claims]
                source_info = SourceInfo(format=found[0].format, bytes=size)
                steps = Steps(found, stem, lambda engine, task: self._engines[engine].run(task, constraints))
                answers = steps.take(outputs, self._recipes)
            except RequestError as error:
                raise Refused(error, source_info) from error
            warnings += steps.warnings
            for output, answer in zip(outputs, answers, strict=True):
                warnings += notices.of_hidden_content(output, answer, steps.made)
                warnings += notices.of_ignored_options([file.format for file in found], output, self._recipes)
            with lack_of_space_explained(into):
                delivered = deliver(stem, answers, steps.made, into)
        source_info = source_info.model_copy(update=dict(steps.source_facts))
        return Conversion(source_info=source_info, outputs=delivered, warnings=bounded(warnings))

    def _detect(
        self, claim: InputFile, constraints: Constraints, warnings: list[ConversionWarning]
    ) -> InputFile:
        memory = constraints.memory
        staged = self._folders.admit(claim.path, lambda size: memory and memory.spare_for_a_task(size))
        found = self._detection.run(Assignment([claim._replace(path=staged)]), constraints)
        warnings += [*found.warnings, *notices.of_extension(claim.format, found.format)]
        decrypted = found.made[0].files[0].path if found.made else None
        zipped = found.format in formats.ZIPPED_PAGES.values()
        as_named = claim.format == ("zip" if zipped else found.format)
        return InputFile(decrypted or staged, found.format, claim.stem, may_run_scripts=as_named)

    def _memory_guard(self, sources: list[Path], folder: Path, refuse_heavy: bool) -> MemoryGuard | None:
        if self._instance_megabytes is None:
            return None
        return MemoryGuard(
            self._instance_megabytes,
            refuse_heavy=refuse_heavy,
            sources=sources,
            request_folder=folder,
            worker_megabytes=lambda: sum(each.usage().private for each in self._supervisors),
            stop_idle_workers=self._stop_idle_workers,
        )

    def _stop_idle_workers(self) -> None:
        for supervisor in self._supervisors:
            if supervisor.busy:
                supervisor.stop_successor()
            else:
                supervisor.stop()

    def _retire_worn_workers(self) -> None:
        sizes = {worker: worker.usage().resident for worker in self._supervisors}
        while sum(sizes.values()) > IDLE_MEGABYTES:
            largest = max(sizes, key=sizes.__getitem__)
            del sizes[largest]
            largest.replace()

    def _start_likely_workers(self, claims: list[InputFile], outputs: Sequence[Output]) -> None:
        """The extension is usually right, so cold workers can start side by side."""
        self._detection.start()
        for claim in claims:
            for output in outputs:
                for engine in formats.usual_engines(claim.format, output.format, self._recipes):
                    self._engines[engine].start()


def _as_named(source: Source) -> InputFile:
    """The file, with the format that its extension claims."""
    stem, extension = naming.split(source.name)
    return InputFile(source.path, formats.normalise(extension), stem)
