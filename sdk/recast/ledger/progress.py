"""How far a run has come, at a cost that does not grow with the work."""

import time
from contextlib import suppress

from google.api_core.exceptions import Forbidden

from recast.errors import RecastError
from recast.gcp.objects import Objects
from recast.ledger.object_names import ObjectNames
from recast.ledger.records import Execution, Run
from recast.ledger.store import Ledger
from recast.ledger.tally import count
from recast.messages.result import QUICK_SECONDS, Progress
from recast.messages.waves import Tally
from recast.messages.work import Ref


class Progresses:
    """The ledger has a tally from the start of each wave, so only what came after it is counted."""

    def __init__(self, ledger: Ledger, objects: Objects, names: ObjectNames) -> None:
        self._ledger, self._objects, self._names = ledger, objects, names
        self._latest: dict[Ref, Tally] = {}  # of one run, for a wait that asks again and again

    def of_run(self, run: Run, execution: Execution) -> Progress | None:
        ref, request = run.ref, run.accepted.request
        if request.folder:
            return self._of_parts(ref)
        quick = not execution.left_to_wait and 0 <= time.time() - execution.started_at < QUICK_SECONDS
        if quick and execution.number == 1:
            return None
        if request.via:
            return None if execution.left_to_wait else self._of_remote(ref, len(request.outputs))
        in_the_job = ref in self._latest or self._ledger.wave(ref, 1)  # which spares the others a listing
        if in_the_job and (sliced := self._of_parts(ref)):
            return sliced if sliced.done < sliced.total else _joining(sliced, self._noted(ref))
        if quick or execution.left_to_wait:
            return None
        # There is no note while an instance starts, or between two attempts.
        return self._noted(ref) or Progress(done=0, total=1, unit="steps")

    def _noted(self, ref: Ref) -> Progress | None:
        """No status depends on what the converter has noted."""
        with suppress(ValueError, LookupError, TypeError, RecastError):
            return self._ledger.noted_progress(ref)
        return None

    def _of_remote(self, ref: Ref, outputs: int) -> Progress:
        """A remote says nothing of its work, but it makes one output after another."""
        made = 0
        with suppress(Forbidden):  # an operator may read only the ledger
            made = outputs_staged(self._objects, self._names, ref, outputs)
        return Progress(done=made, total=outputs, unit="steps")

    def _of_parts(self, ref: Ref) -> Progress | None:
        """The total grows until the split has ended."""
        tally = self._latest.get(ref)
        if tally is None:
            if (start := self._ledger.latest_wave(ref)) is None:
                return None
            tally = start.wave.tally
        with suppress(Forbidden):  # an operator may read only the ledger
            tally = count(self._objects, self._names.parts(ref), tally).tally
            self._latest = {ref: tally}
        total = max(tally.units, tally.foreseen_units)
        return Progress(done=tally.done.units, total=total, unit=tally.unit) if tally.unit else None


def outputs_staged(objects: Objects, names: ObjectNames, ref: Ref, outputs: int) -> int:
    """How many a remote has made. The last is never staged, since it ends the run."""
    made = 0
    while made < outputs - 1 and objects.describe(names.staged(ref, made)):
        made += 1
    return made


def _joining(sliced: Progress, noted: Progress | None) -> Progress:
    """The join is an attempt that notes its own progress, which follows that of the slices."""
    if noted is None:
        return sliced.model_copy(update={"done": max(sliced.total - 1, 0)})
    if noted.unit != sliced.unit:
        return noted
    return Progress(done=sliced.total + noted.done, total=sliced.total + noted.total, unit=noted.unit)
