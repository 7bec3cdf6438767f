"""Writing the ledger. Outside the index, a write is create-only or replaces one known version of a record."""

import json
import secrets
from collections.abc import Collection, Iterable

from recast.gcp.parallel import side_by_side
from recast.ledger import record_names
from recast.ledger.index import PUBLISHED_AT, marks_in
from recast.ledger.lines import Ticket
from recast.ledger.object_names import key_of
from recast.ledger.records import (
    Accepted,
    CustomerErasure,
    Entry,
    Execution,
    ExecutionIndex,
    IndexState,
    Interception,
    Job,
    Outcome,
    Rejection,
    Run,
    Slot,
    Tombstone,
    Waiter,
    WaveEnd,
    WaveStart,
)
from recast.ledger.store import HeldSlot, Ledger
from recast.messages.request import Request
from recast.messages.result import Result, Status
from recast.messages.work import Ref


class WritableLedger(Ledger):
    def accept(self, accepted: Accepted, *, replacing: Ref | None = None) -> Run | None:
        """Create the request's record, or swap it for the next run. None if another write came first."""
        request, key = accepted.request, key_of(accepted.request.id)
        selectable = _selectable(request, accepted.requested_at)
        self.index_request(key, marks_in(selectable), accepted.requested_at)
        generation = self._write(
            record_names.request(key),
            accepted,
            replacing=replacing.generation if replacing else 0,
            id=request.id,
            run=str(accepted.run),
            priority=request.priority,
            source_count=str(len(request.sources)) if request.sources else None,
            folder=request.folder,
            **selectable,
        )
        return Run(Ref(key=key, generation=generation), accepted) if generation else None

    def index_request(self, key: str, marks: Collection[str], published_at: float) -> None:
        """Under a new name each time, so that rivals for one id never touch each other's entries."""
        self.index(record_names.folder(key) + secrets.token_hex(8), marks, published_at)

    def index(self, place: str, marks: Collection[str], published_at: float) -> None:
        """Overwrites, since the bucket deletes by age, and an entry must last as long as its record."""

        def add(mark: str) -> None:
            name = record_names.index(mark, place)
            self._write(name, Entry(), replacing=None, **{PUBLISHED_AT: str(published_at)})

        side_by_side(add, marks)

    def index_marks(self, key: str) -> list[str]:
        records = self.listing(record_names.folder(key))
        return sorted({mark for blob in records for mark in marks_in(blob.metadata)})

    def unindex_if_erased(self, key: str, marks: Collection[str]) -> None:
        if marks and isinstance(self.current(key), Tombstone):
            folders = (record_names.index(mark, record_names.folder(key)) for mark in marks)
            self.drop_entries(blob.name for folder in folders for blob in self.listing(folder))

    def drop_entries(self, names: Iterable[str]) -> None:
        side_by_side(self._objects.delete, [self._root / name for name in names])

    def set_index_state(self, state: IndexState, *, replacing: int) -> bool:
        return self._write(record_names.INDEX_STATE, state, replacing=replacing) is not None

    def set_customer_erasure(self, message_id: str, erasure: CustomerErasure, *, replacing: int) -> bool:
        return self._write(record_names.erasure(message_id), erasure, replacing=replacing) is not None

    def note_early_action(self, key: str, action: str, published_at: float) -> None:
        while True:
            noted, generation = self._early_actions(key)
            if getattr(noted, action) >= published_at:
                return
            later = noted.model_copy(update={action: published_at})
            self._write(record_names.early_actions(key), later, replacing=generation)

    def add_interception(self, interception: Interception, message_id: str) -> None:
        moment = interception.published_at
        while (latest := self._latest_interception())[0] < moment:
            self._write(
                record_names.LATEST_INTERCEPTION, Interception(published_at=moment), replacing=latest[1]
            )
        name = record_names.interception(moment, message_id)
        self._write(name, interception, interception=interception.model_dump_json())

    def take_slot(self, pool: str, number: int, ref: Ref) -> bool:
        name, holder = record_names.slot(pool, number), {"key": ref.key, "generation": str(ref.generation)}
        if self._write(name, Slot(ref=ref), replacing=0, **holder):
            return True
        return self._read(name, Slot)[0] == Slot(ref=ref)  # only the answer may have been lost

    def free_slot(self, pool: str, slot: HeldSlot) -> None:
        uri = self._root / record_names.slot(pool, slot.number)
        self._objects.delete(uri._replace(generation=slot.generation))

    def note_waiter(self, waiter: Waiter) -> None:
        note = waiter.model_dump_json()
        uri = self._root / record_names.waiter(waiter.ref)
        self._objects.write(uri, note, metadata={"waiter": note}, replacing=None)

    def drop_waiter(self, ref: Ref) -> None:
        self._objects.delete(self._root / record_names.waiter(ref))

    def add_entry(self, ticket: Ticket) -> bool:
        """A ticket that is stored already is replaced by a new one, which has not been admitted."""
        return self._write(ticket.entry, Entry(), replacing=ticket.generation) is not None

    def remove_entry(self, ticket: Ticket) -> None:
        self._objects.delete((self._root / ticket.entry)._replace(generation=ticket.generation or None))

    def add_admission(self, ticket: Ticket) -> None:
        self._write(ticket.admission, Entry())

    def remove_admission(self, ticket: Ticket) -> None:
        self._objects.delete(self._root / ticket.admission)

    def add_execution(self, ref: Ref, execution: Execution) -> Execution:
        """Returns the winner."""
        if self._write(record_names.execution(ref, execution.number), execution, execution_id=execution.id):
            return execution
        return self.execution(ref, execution.number) or execution

    def note_left_to_wait(self, ref: Ref, execution: Execution) -> None:
        """On the execution's own record, which a status and a listing read anyway."""
        name = record_names.execution(ref, execution.number)
        stored, generation = self._read(name, Execution)
        if isinstance(stored, Execution) and not stored.left_to_wait:
            left = stored.model_copy(update={"left_to_wait": True})
            self._write(name, left, replacing=generation, execution_id=left.id, status=Status.QUEUED)

    def add_wave(self, ref: Ref, start: WaveStart) -> WaveStart:
        """Returns the winner."""
        if self._write(record_names.wave(ref, start.wave.number), start):
            return start
        return self.wave(ref, start.wave.number) or start

    def end_wave(self, ref: Ref, number: int, end: WaveEnd) -> None:
        self._write(record_names.wave_end(ref, number), end)

    def add_job(self, ref: Ref, job: Job, wave: int = 1) -> None:
        self._write(record_names.job(ref, wave), job)

    def settle(self, ref: Ref, outcome: Outcome) -> Outcome | Tombstone:
        """Returns the winner."""
        result = outcome.result
        if result.execution_id:
            # First, so that whoever learns the execution's id from the outcome can look it up.
            self._write(record_names.execution_index(result.execution_id), ExecutionIndex(ref=ref))
        won = self._write(
            record_names.outcome(ref),
            outcome,
            status=result.status,
            execution_id=result.execution_id,
            route=result.route,
            error=result.error_code,
            counts=result.counts.model_dump_json() if result.counts else None,
        )
        return outcome if won else self.outcome(ref) or Tombstone()

    def reject(self, result: Result, message_id: str, published_at: float, *, keep_id: bool) -> Result:
        """Returns the winner. The id of an erased request is not written down again."""
        stored = result if keep_id else result.model_copy(update={"id": None})
        name = record_names.rejection(result.id, message_id)
        self.index(name, marks_in(_selectable(result, published_at)), published_at)
        if self._write_rejection(name, stored, published_at, replacing=0):
            return result
        return self.rejection(result.id, message_id) or result

    def unlabel_rejection(self, name: str) -> None:
        """The record stays, so that its message stays refused."""
        entry, generation = self._read(name, Rejection)
        if not isinstance(entry, Rejection):
            return
        bare = entry.result.model_copy(update={"labels": {}, "batch": None, "customer": None})
        if bare != entry.result:
            self._write_rejection(name, bare, None, replacing=generation)
            marks = marks_in(_selectable(entry.result, None))
            self.drop_entries(record_names.index(mark, name) for mark in marks)

    def outcome_named(self, name: str) -> Outcome | Tombstone | None:
        return self._read(name, Outcome)[0]

    def erase_outcome(self, name: str) -> None:
        entry, generation = self._read(name, Outcome)
        if isinstance(entry, Outcome):
            self._write(name, Tombstone(), replacing=generation, status="erased")

    def erase_history(self, key: str) -> int:
        """Remove every record but the request's own that holds an id, a name or a label. Returns how many."""
        erased = 0
        for blob in self.listing(record_names.folder(key)):
            metadata = blob.metadata or {}
            if "/rejections/" in blob.name and "id" in metadata:
                erased += self._objects.delete(self._root / blob.name)
            elif blob.name.endswith("/outcome") and metadata["status"] != "erased":
                # Replaced and not deleted, so that a late attempt cannot settle the run anew.
                self._write(blob.name, Tombstone(), replacing=blob.generation, status="erased")
                erased += 1
        for blob in self.listing(record_names.progress(key)):  # which names nothing, so it does not count
            self._objects.delete(self._root / blob.name)
        return erased

    def retire(self, key: str, tombstone: Tombstone, *, replacing: Ref | None) -> bool:
        generation = replacing.generation if replacing else 0
        return (
            self._write(record_names.request(key), tombstone, replacing=generation, status="erased")
            is not None
        )

    def drop_sealed_outputs(self, key: str) -> None:
        entry, generation = self._read(record_names.request(key), Accepted)
        if isinstance(entry, Tombstone) and entry.sealed_outputs:
            bare = entry.model_copy(update={"sealed_outputs": None})
            self.retire(key, bare, replacing=Ref(key=key, generation=generation))

    def _write_rejection(
        self, name: str, result: Result, published_at: float | None, *, replacing: int
    ) -> int | None:
        return self._write(
            name,
            Rejection(result=result),
            replacing=replacing,
            id=result.id,
            status=result.status,
            error=result.error_code,
            **_selectable(result, published_at),
        )

    def _write(
        self, name: str, entry: Entry, *, replacing: int | None = 0, **metadata: str | None
    ) -> int | None:
        stated = {key: str(value) for key, value in metadata.items() if value is not None}
        return self._objects.write(
            self._root / name, entry.model_dump_json(), metadata=stated, replacing=replacing
        )


def _selectable(about: Request | Result, published_at: float | None) -> dict[str, str | None]:
    """With the longest id and folder too, these stay within the 8 KiB of an object's metadata."""
    return {
        "customer": about.customer,
        "batch": about.batch,
        "labels": json.dumps(about.labels, ensure_ascii=False),
        PUBLISHED_AT: str(published_at) if published_at and (about.customer or about.batch) else None,
    }
