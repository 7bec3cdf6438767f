"""Run one request: detect its sources, take each planned step in a worker, and name the files."""

import math
import os
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from recast import formats
from recast.files import naming
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast.messages.warnings import ConversionWarning, bounded
from recast_engines import notices
from recast_engines.families import ENVIRONMENTS, STARTED_AHEAD
from recast_engines.isolation.assignments import Assignment, Constraints, Made
from recast_engines.isolation.disk import lack_of_space_explained
from recast_engines.isolation.folders import Folders
from recast_engines.isolation.memory import MemoryGuard
from recast_engines.isolation.supervisor import Supervisor
from recast_engines.plan import Input, Product, Step, plan
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.task import MEGA, InputFile, limit_exceeded

DETECTION = "recast_engines.detection"
ENGINES_PACKAGE = "recast_engines.families"
IDLE_MEGABYTES = 800  # of all the workers together: engines leak, and keep what a large file took


class Source(NamedTuple):
    """One of several files to join."""

    path: Path
    name: str  # as its user knows it


@dataclass(frozen=True, kw_only=True)
class Conversion:
    files: list[list[Path]]  # one list an output, in page or sheet order
    warnings: list[ConversionWarning]
    source_format: str  # of the first source


class Engines:
    """A set of warm workers, each started when first needed. It runs one conversion at a time."""

    def __init__(
        self,
        limits: Limits,
        *,
        instance_megabytes: float | None = None,
        log_output: bool = False,
        recipes: Sequence[formats.Recipe] = formats.RECIPES,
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
        self.check_size(sum(each.path.stat().st_size for each in sources))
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
            found = [self._detect(claim, constraints, warnings) for claim in claims]
            found_formats = [file.format for file in found]
            steps, answers = plan(found_formats, outputs, self._recipes)
            made, hidden = self._run_steps(steps, found, stem, constraints, warnings)
            for output, answer in zip(outputs, answers, strict=True):
                warnings += notices.of_hidden_content(output, answer, hidden)
                warnings += notices.of_ignored_options(found_formats, output, self._recipes)
            with lack_of_space_explained(into):
                files = _deliver(stem, answers, made, into)
        return Conversion(files=files, warnings=bounded(warnings), source_format=found[0].format)

    def _detect(
        self, claim: InputFile, constraints: Constraints, warnings: list[ConversionWarning]
    ) -> InputFile:
        memory = constraints.memory
        staged = self._folders.admit(claim.path, lambda size: memory and memory.spare_for_a_task(size))
        found = self._detection.run(Assignment([claim._replace(path=staged)]), constraints)
        warnings += [*found.warnings, *notices.of_extension(claim.format, found.format)]
        decrypted = found.files[0][0].path if found.files else None
        as_named = claim.format == found.format
        return InputFile(decrypted or staged, found.format, claim.stem, may_run_scripts=as_named)

    def _run_steps(
        self,
        steps: list[Step],
        sources: list[InputFile],
        joined_stem: str,
        constraints: Constraints,
        warnings: list[ConversionWarning],
    ) -> tuple[dict[Product, list[Made]], dict[Product, dict[Hidden, bool]]]:
        hidden: dict[Product, dict[Hidden, bool]] = defaultdict(dict)
        made: dict[Product, list[Made]] = defaultdict(list)
        files: dict[Input, list[InputFile]] = defaultdict(list, {n: [file] for n, file in enumerate(sources)})
        for step in steps:
            inputs = [file for each in step.inputs for file in files[each]]
            wanted = [product.output for product in step.products]
            # An earlier step may have made several files, and only a join reads more than one at a time.
            for group in [inputs] if step.joins else [[file] for file in inputs]:
                answer = self._engines[step.engine].run(Assignment(group, wanted, step.extra), constraints)
                warnings += answer.warnings
                stem = joined_stem if step.joins else group[0].stem
                for product, new, hides in zip(step.products, answer.files, answer.hidden, strict=True):
                    hidden[product] |= hides
                    made[product] += new
                    format = product.output.format
                    converted = all(file.converted or file.format != format for file in group)
                    files[product] += [InputFile(path, format, stem, converted) for path, _ in new]
        return made, hidden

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


def _deliver(
    stem: str, answers: list[Product], made: dict[Product, list[Made]], into: Path
) -> list[list[Path]]:
    parts = [
        (
            product.output.format,
            [part + product.skipped_pages if isinstance(part, int) else part for _, part in made[product]],
        )
        for product in answers
    ]
    into.mkdir(parents=True, exist_ok=True)
    files = [[into / name for name in output] for output in naming.output_names(stem, parts)]
    for product, paths in zip(answers, files, strict=True):
        for file, path in zip(made[product], paths, strict=True):
            try:
                os.link(file.path, path)
            except FileExistsError:
                raise
            except OSError:  # another file system
                with file.path.open("rb") as original, path.open("xb") as copy:
                    shutil.copyfileobj(original, copy)
    return files
