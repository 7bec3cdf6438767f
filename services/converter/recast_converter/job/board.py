"""The parts of a run as one task sees them: which there are, who has claimed them, and which are done."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from recast.gcp.objects import Objects
from recast.ledger.object_names import PartNames, part_number
from recast.ledger.tally import NOTE, PlanNote, ResultNote, count, result_note, shifts
from recast.messages.models import Record
from recast.messages.storage_uri import StorageUri
from recast.messages.waves import Shift, Sums, Wave
from recast_converter.job.parts import Made, Part, Stored, Try
from recast_engines import Stopped


class Worker(Record):
    """One try of one task."""

    wave: int
    task: int
    attempt: int


class Planned(Record):
    description: str
    units: int


class _Claim(NamedTuple):
    number: int  # among the claims on its part
    worker: Worker


class Board:
    """What it knows may be out of date, and a write that loses makes it look again."""

    def __init__(self, objects: Objects, names: PartNames, wave: Wave, worker: Worker) -> None:
        self.tally = wave.tally
        self._objects, self._names, self._tasks, self._worker = objects, names, wave.tasks, worker
        self._done: set[int] = set()
        self._claims: dict[int, _Claim] = {}  # the latest on each part
        self.look()

    def recount(self) -> None:
        self.tally, self._done = count(self._objects, self._names, self.tally)

    def look(self) -> None:
        self.recount()
        blobs = self._objects.under(
            self._names.claims, start=self._names.claim(self.tally.leading.parts, 0).name
        )
        self._claims = {
            part_number(blob.name): _Claim(
                int(blob.name.rpartition(".")[2]), Worker.model_validate_json(blob.metadata[NOTE])
            )
            for blob in blobs
        }

    def add(self, number: int, part: Part, unit: str) -> bool:
        """False if another split stored that number first, so that this one must go on from there."""
        note = PlanNote(unit=unit, units=part.units, forecast=0 if part.made else part.seconds or 0)
        content = Planned(description=part.description, units=part.units).model_dump_json()
        return self._write(self._names.plan(number), content, note)

    def end_split(self, number: int, unit: str) -> None:
        self._write(self._names.plan(number), "", PlanNote(unit=unit, last=True))

    def planned(self, number: int) -> Planned:
        found = self._objects.read(self._names.plan(number))
        if found is None:  # erased
            raise Stopped
        return Planned.model_validate_json(found[0])

    def claim_part(self) -> Try | None:
        """Each task has its own parts, so that claims seldom meet. After those it helps the others."""
        while free := [
            each for each in range(self.tally.leading.parts, self.tally.parts) if self._free(each)
        ]:
            own = (each for each in free if each % self._tasks == self._worker.task)
            again = (each for each in free if self._was_claimed_by_this_task(each))
            if this_try := self._claim(next(again, next(own, random.choice(free)))):
                return this_try
        return None

    def claim_join(self, *, early: bool = False) -> bool:
        """The join counts as the part after the last. `early` is as soon as all others have been begun."""
        tally = self.tally
        begun = early and not any(map(self._free, range(tally.leading.parts, tally.parts)))
        ready = tally.split_ended and (begun or not tally.parts_left)
        return ready and self._free(tally.parts) and self._claim(tally.parts) is not None

    def store(self, number: int, made: Made, units: int, seconds: float | None) -> None:
        """`seconds` is None for a result that took no work."""
        sums = Sums(parts=1, units=units, worked_units=0 if seconds is None else units, seconds=seconds or 0)
        self._write(self._names.result(number), made.content, ResultNote(sums=sums, facts=dict(made.facts)))
        self._done.add(number)
        if isinstance(made.content, Path):
            made.content.unlink()

    def results(self) -> Iterator[Stored]:
        for blob in self._objects.under(self._names.results):
            note, uri = result_note(blob), self._names.result(part_number(blob.name))
            yield Stored(uri, int(blob.size), note.sums.units, note.facts)

    def sign_off(self, shift: Shift) -> bool:
        """Whether every task of the wave has."""
        wave = self._worker.wave
        self._write(self._names.shifts(wave) / str(shift.task), "", shift)
        return self._tasks == 1 or len(list(shifts(self._objects, self._names, wave))) >= self._tasks

    def _free(self, number: int) -> bool:
        """A claim lapses with its wave, and when its task is tried again."""
        claim = self._claims.get(number)
        return number not in self._done and (
            claim is None or claim.worker.wave < self._worker.wave or self._was_claimed_by_this_task(number)
        )

    def _was_claimed_by_this_task(self, number: int) -> bool:
        claim, own = self._claims.get(number), self._worker
        return claim is not None and (claim.worker.wave, claim.worker.task) == (own.wave, own.task)

    def _claim(self, number: int) -> Try | None:
        deaths = self._claims[number].number + 1 if number in self._claims else 0
        if not self._write(self._names.claim(number, deaths), "", self._worker):
            self.look()
            if self._claims.get(number) != _Claim(deaths, self._worker):  # or only the answer was lost
                return None
        return Try(number, deaths, self._names.notes(number))

    def _write(self, uri: StorageUri, content: str | Path, note: Record) -> bool:
        metadata = {NOTE: note.model_dump_json(exclude_defaults=True)}
        kind = "application/octet-stream"
        return self._objects.write(uri, content, content_type=kind, metadata=metadata) is not None
