"""A request's status, as its records give it."""

import re
from contextlib import suppress
from dataclasses import dataclass

from google.api_core.exceptions import Forbidden

from recast.errors import ErrorCode, RequestError
from recast.gcp.executions import Executions
from recast.ledger.object_names import key_of
from recast.ledger.progress import Progresses
from recast.ledger.records import Execution, Outcome, Run, Tombstone
from recast.ledger.store import Ledger
from recast.messages.result import Result, Status
from recast.messages.work import Ref

_EXECUTION_ID = re.compile(r"[0-9a-fA-F-]{32,36}")


@dataclass(frozen=True)
class Statuses:
    ledger: Ledger
    executions: Executions | None  # None if the environment does not name the workflow
    tenant: str
    progresses: Progresses

    def of_id(self, id: str) -> Result:
        """By a request's id, or else by an execution's, which gives the run that it worked on."""
        found = self.find(id)
        if found is None and (ref := self.run_of_execution(id)):
            found = self._outcome(ref, None) or self.ledger.run(ref)
        if found is None:
            raise unknown(id)
        return self.of_run(found) if isinstance(found, Run) else found

    def find(self, id: str) -> Run | Result | None:
        """The id's current run, or else its erasure, or else its latest rejection."""
        current = self.ledger.current(key_of(id))
        if isinstance(current, Tombstone):
            return current.result(id, self.tenant)
        return current or self.ledger.latest_rejection(id)

    def of_run(self, run: Run) -> Result:
        if result := self.outcome_of(run):
            return result
        execution = self.ledger.latest_execution(run.ref)
        result = self.unfinished(run, execution)
        if execution:
            return result.model_copy(update={"progress": self.progresses.of_run(run, execution)})
        return result

    def unfinished(self, run: Run, latest: Execution | None) -> Result:
        status = Status.RUNNING if latest and not latest.left_to_wait else Status.QUEUED
        return run.accepted.result(self.tenant, status, execution_id=latest.id if latest else None)

    def outcome_of(self, run: Run) -> Result | None:
        return self._outcome(run.ref, run.accepted.request.id)

    def run_of_execution(self, id: str) -> Ref | None:
        if not _EXECUTION_ID.fullmatch(id):
            return None
        with suppress(Forbidden):  # members hold no Workflows role
            return self.ledger.settled_by(id) or (self.executions.ref(id) if self.executions else None)
        return None

    def _outcome(self, ref: Ref, id: str | None) -> Result | None:
        outcome = self.ledger.outcome(ref)
        if isinstance(outcome, Outcome):
            return outcome.result
        return outcome.result(id, self.tenant) if outcome else None


def unknown(id: str) -> RequestError:
    message = f"Nothing is known of {id!r}: it has not arrived yet, or is past its retention."
    if _EXECUTION_ID.fullmatch(id):
        message += " Finding an execution that has stored no outcome takes an operator."
    return RequestError(ErrorCode.NOT_FOUND, message)
