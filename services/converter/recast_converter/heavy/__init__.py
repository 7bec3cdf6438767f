"""One heavy file as big work in the job. A part is one of the slices that an engine cut its step into.

fetching    the files that a task needs, or only some of their bytes
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import structlog

from recast.errors import RequestError
from recast.gcp.parallel import side_by_side
from recast.ledger.object_names import part_number
from recast.messages.storage_uri import StorageUri
from recast.messages.work import Report
from recast_converter import cuts
from recast_converter.attempt import Attempt
from recast_converter.convert import convert
from recast_converter.heavy.fetching import Fetcher
from recast_converter.job.parts import Made, Part, Stored, Try
from recast_engines import Stopped
from recast_engines.optional import EXCUSED
from recast_engines.sliced_steps import Cut, Done, EarlierStep
from recast_engines.slices import Ranges, Slice
from recast_engines.task import MEGA, no_room

log = structlog.get_logger()

REFUSED = "refused"  # a result's fact
MEMORY_FOR_A_HEAD_START = 0.4  # of a task's; the rest is for its slices


class HeavyFile:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._fetcher, stored = attempt, Fetcher(attempt), cuts.load(attempt)
        self._earlier, self._common, self._password = stored.earlier, stored.common, attempt.password()
        self._slices = [(cut, each) for cut in stored.cuts for each in cut.slices]
        self._input_bytes = attempt.run.accepted.size + stored.bytes
        self._room = cuts.room(attempt) - stored.bytes / MEGA  # for the slices, which become the outputs
        self.unit = stored.cuts[0].unit

    def split(self, after: str | None) -> Iterator[Part]:
        for number, (_, each) in enumerate(self._slices):
            if after is None or number > int(after):
                yield Part(str(number), each.units, each.seconds)

    def do(self, description: str, this_try: Try) -> Made:
        made = self._fetch_and_do(*self._slices[int(description)])
        size = made.content.stat().st_size if isinstance(made.content, Path) else 0
        if size * len(self._slices) / MEGA > self._room:  # or they will fit, if none is larger
            converter = self._attempt.converter
            stored = converter.objects.under(converter.object_names.parts(self._attempt.run.ref).results)
            others = (blob for blob in stored if part_number(blob.name) != this_try.number)
            self._check_room(size + sum(int(blob.size) for blob in others))
        return made

    def _check_room(self, size: int) -> bool:
        """False if only the whole step can tell whether they would fit without an optional output."""
        if size / MEGA <= self._room:
            return True
        if any(output.optional for output in self._attempt.run.accepted.request.outputs):
            return False
        raise no_room(self._room)

    def _fetch_and_do(self, cut: Cut, each: Slice) -> Made:
        try:
            packed = self._common.get(cut.step.key)
            with self._fetcher.part(cut.input, each.ranges, cut.common, packed) as (input, absent):
                try:
                    return self._do(cut, each, input, absent)
                except RequestError as error:
                    if not absent or error.code.retryable or error.code in EXCUSED:
                        raise
            log.warning("slice needs more than its ranges")
            return self._do(cut, each, self._fetcher.whole(cut.input), ())
        except RequestError as error:
            if error.code not in EXCUSED:
                raise
            # That may be true of the slice alone, or of an optional output. The whole step will tell.
            log.warning("slice refused", code=error.code)
            return Made("", {REFUSED: 1})

    def _do(self, cut: Cut, each: Slice, input: Path, absent: Ranges) -> Made:
        attempt = self._attempt
        attempt.converter.engines.do_slice(
            cut.step,
            each.what,
            input,
            file := attempt.folder / "slice",
            absent=absent,
            password=self._password,
            seconds=attempt.deadline - time.time(),
            stop=attempt.stop,
        )
        if attempt.converter.ledger.outcome(attempt.run.ref):  # its slices have been deleted
            raise Stopped
        return Made(file)

    def head_start(self, results: Callable[[], Iterable[Stored]]) -> AbstractContextManager[None] | None:
        """The join needs the whole source, what earlier steps made of it, and the slices."""
        self._attempt.converter.engines.warm(())
        room = self._attempt.converter.settings.memory_megabytes * MEGA * MEMORY_FOR_A_HEAD_START
        room -= self._input_bytes

        def slices() -> list[StorageUri]:
            stored = list(results())
            return [each.uri for each in stored] if sum(each.bytes for each in stored) < room else []

        made = [file.path for step in self._earlier.values() for each in step.made for file in each.files]
        return self._fetcher.ahead([*made, None], slices) if room > 0 else None

    def join(self, results: Callable[[], Iterable[Stored]]) -> Report:
        return convert(self._attempt, refuse_heavy=False, done=self._done(list(results())))

    def _done(self, results: list[Stored]) -> Done:
        if len(results) < len(self._slices):  # the run has ended, and they have been deleted
            raise Stopped
        done: dict[str, EarlierStep | list[tuple[str, Path]]] = {
            key: step.moved(self._fetcher.whole) for key, step in self._earlier.items()
        }
        made = [
            (cut.step.key, each.what, got) for (cut, each), got in zip(self._slices, results, strict=True)
        ]
        refused = {key for key, _, result in made if REFUSED in result.facts}
        made = [each for each in made if each[0] not in refused]
        if not self._check_room(sum(result.bytes for _, _, result in made)):
            log.warning("slices too large to join")
            made = []
        self._fetcher.forgo({result.uri for result in results} - {result.uri for _, _, result in made})
        files = side_by_side(self._fetcher.stored, [result.uri for _, _, result in made])
        log.info("slices fetched", bytes=sum(result.bytes for _, _, result in made))
        slices: dict[str, list[tuple[str, Path]]] = {}
        for (key, what, _), file in zip(made, files, strict=True):
            slices.setdefault(key, []).append((what, file))
        return done | slices
