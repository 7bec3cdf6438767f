"""Looking at a tenant's queues, and pausing them. This takes an operator."""

from datetime import UTC, datetime
from typing import Any

from google.cloud.tasks_v2 import Queue

from recast.client.pipeline import Pipeline
from recast.errors import RecastError
from recast.gcp.cloud import RETRY
from recast.messages.models import Record, suggestion
from recast.messages.queue_names import WATCH_QUEUE
from recast.operations import lines


class QueueState(Record):
    name: str
    paused: bool
    depth: int  # runs that are due and not running, as tasks or in their customers' lines
    scheduled: int  # tasks that are not due yet: `not_before`, or a backoff
    running: int
    max_in_flight: int
    oldest_seconds: float | None  # how long the first in line has waited
    attempts: int  # the most that any one task has had
    in_lines: int  # the part of `depth` that waits in lines
    all_counted: bool  # or else the lines are longer than these numbers say
    customers: list[lines.Customer]  # the busiest


def choose(pipeline: Pipeline, names: list[str] | None, *, with_watch: bool) -> list[str]:
    known = pipeline.resources.queues
    for name in names or ():
        if name not in known:
            raise RecastError(
                f"There is no queue {name!r}{suggestion(name, known)}. Queues: {', '.join(known)}."
            )
    # Work that has started carries on while the pipeline is paused.
    return names or [name for name in known if with_watch or name != WATCH_QUEUE]


def state_of(pipeline: Pipeline, name: str) -> QueueState:
    """Cloud Tasks' v2 API keeps no counts, so this lists the tasks, a thousand to a call."""
    tasks, path, now = pipeline.cloud.tasks, pipeline.resources.queues[name], datetime.now(UTC)
    queue = tasks.get_queue(name=path, retry=RETRY)
    depth = scheduled = running = attempts = 0
    oldest = now
    task: Any  # its times are datetimes, whatever the client's annotations say
    for task in tasks.list_tasks({"parent": path, "page_size": 1000}, retry=RETRY):
        attempts = max(attempts, task.dispatch_count)
        last = task.last_attempt
        # An attempt that got no answer has no response either, but then the task was scheduled anew.
        if last.dispatch_time and not last.response_time and last.schedule_time >= task.schedule_time:
            running += 1
        elif task.schedule_time > now:
            scheduled += 1
        else:
            depth += 1
            oldest = min(oldest, task.create_time if task.dispatch_count else task.schedule_time)
    lined_up = lines.count(pipeline.ledger, name)
    depth += lined_up.waiting.total()
    if lined_up.since:
        oldest = min(oldest, datetime.fromtimestamp(lined_up.since, UTC))
    return QueueState(
        name=name,
        paused=queue.state == Queue.State.PAUSED,
        depth=depth,
        scheduled=scheduled,
        running=running,
        max_in_flight=queue.rate_limits.max_concurrent_dispatches,
        oldest_seconds=round((now - oldest).total_seconds(), 3) if depth else None,
        attempts=attempts,
        in_lines=lined_up.waiting.total(),
        all_counted=lined_up.complete,
        customers=lines.busiest(pipeline.ledger, lined_up),
    )


def set_paused(pipeline: Pipeline, name: str, paused: bool) -> None:
    tasks = pipeline.cloud.tasks
    (tasks.pause_queue if paused else tasks.resume_queue)(name=pipeline.resources.queues[name], retry=RETRY)
