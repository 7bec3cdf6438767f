"""The tasks that the gateway leaves for itself."""

import hashlib
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from google.api_core.exceptions import Conflict, NotFound

from recast.gcp.cloud import CALL_SECONDS, RETRY, Cloud
from recast.ledger.lines import Line, Ticket
from recast.ledger.records import Run
from recast.messages.models import Record
from recast.messages.queue_names import FOLDER_QUEUE, JOB_QUEUE, JOB_QUEUES, WATCH_QUEUE, queue_of
from recast.messages.request import Request
from recast.messages.work import Ref

DISPATCH_DEADLINE = timedelta(minutes=30)
TEND_SECONDS = 120
TICKET_HEADER = "X-Recast-Ticket"  # not in the URL, which is logged, since it has the hash of a customer
_IN_JOB_QUEUE = "/dispatch?moved_to=job"


class Tending(Record):
    line: Line


def job_queue_for(run: Run) -> str:
    return FOLDER_QUEUE if run.accepted.request.folder else JOB_QUEUE


class Queues:
    def __init__(self, cloud: Cloud, paths: dict[str, str], *, url: str, caller: str) -> None:
        self._tasks = cloud.tasks
        self._paths = paths
        self._url = url
        self._caller = caller
        self._tend_once = lru_cache(maxsize=1024)(self._tend)  # spares the calls that the name would refuse

    def name_for(self, request: Request) -> str:
        # If the remote has left the stack since, the run still needs its turn, to fail.
        remote = queue_of(request.via) if request.via else None
        return remote if remote and remote in self._paths else request.priority

    def enqueue(self, run: Run) -> None:
        request = run.accepted.request
        self._add(self.name_for(request), "/dispatch", run.ref, request.not_before)

    def admit(self, ticket: Ticket) -> None:
        queue, name = self._queue_of(ticket), ticket.admission
        path = _IN_JOB_QUEUE if queue in JOB_QUEUES else "/dispatch"
        self._add(queue, path, ticket.ref, None, once_for=name, headers={TICKET_HEADER: name})

    def has_task(self, ticket: Ticket) -> bool:
        name = self._task_name(self._queue_of(ticket), ticket.admission)
        try:
            self._tasks.get_task(name=name, retry=RETRY, timeout=CALL_SECONDS)
        except NotFound:
            return False
        return True

    def is_paused(self, queue: str) -> bool:
        found = self._tasks.get_queue(name=self._paths[queue], retry=RETRY, timeout=CALL_SECONDS)
        return bool(found.state.name == "PAUSED")

    def line_up_at(self, ref: Ref, when: datetime) -> None:
        """Not on the run's own queue, which many that come due together would fill.

        A release that has no lines reads this as a plain dispatch.
        """
        self._add(WATCH_QUEUE, "/dispatch?due=true", ref, when)

    def tend_later(self, line: Line) -> None:
        self._tend_once(line, int(time.time() // TEND_SECONDS))

    def _tend(self, line: Line, period: int) -> None:
        # Well inside the next period, so that a slow clock does not give its successor the same name.
        when = datetime.fromtimestamp((period + 1.5) * TEND_SECONDS, UTC)
        self._add(WATCH_QUEUE, "/tend", Tending(line=line), when, once_for=f"{line.folder}{period}")

    def watch_in_new_task(self, ref: Ref) -> None:
        """On a queue of its own, or the watch would wait behind work that has not started."""
        self._add(WATCH_QUEUE, "/dispatch?moved_to=watch", ref, None)

    def await_job_in_new_task(self, run: Run) -> None:
        self._add(job_queue_for(run), _IN_JOB_QUEUE, run.ref, None)

    def step_later(self, path: str, step: Record, delay: timedelta = timedelta()) -> None:
        """For work that is too long for one call."""
        self._add(WATCH_QUEUE, path, step, datetime.now(UTC) + delay)

    def _queue_of(self, ticket: Ticket) -> str:
        """The line of a remote that has left the stack still needs its turns, to fail."""
        return ticket.line.queue if ticket.line.queue in self._paths else "bulk"

    def _task_name(self, queue: str, purpose: str) -> str:
        return f"{self._paths[queue]}/tasks/{hashlib.sha256(purpose.encode()).hexdigest()}"

    def _add(
        self,
        queue: str,
        path: str,
        body: Record,
        when: datetime | None,
        *,
        once_for: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        # Most are unnamed: a name silently swallows a later task, whereas a double is harmless.
        task = {
            "name": once_for and self._task_name(queue, once_for),
            "http_request": {
                "url": self._url + path,
                "headers": {"Content-Type": "application/json", **(headers or {})},
                "body": body.model_dump_json().encode(),
                "oidc_token": {"service_account_email": self._caller, "audience": self._url},
            },
            "dispatch_deadline": DISPATCH_DEADLINE,
            "schedule_time": when if when and when > datetime.now(UTC) else None,
        }
        try:
            self._tasks.create_task(
                {"parent": self._paths[queue], "task": task}, retry=RETRY, timeout=CALL_SECONDS
            )
        except Conflict as error:
            if "ALREADY_EXISTS" not in error.response.text:  # ABORTED is a 409 too, and made no task
                raise
