"""A tenant's queues. A task stays open while its request runs, so concurrency caps work in flight."""

import pulumi_gcp as gcp

from recast.messages.queue_names import JOB_QUEUES, WATCH_QUEUE
from recast_infra.tenant.scope import Scope

JOB_STARTS_A_SECOND = 2  # a region allows 180 runs of jobs a minute


def create_queues(scope: Scope) -> dict[str, gcp.cloudtasks.Queue]:
    starting = scope.stack.queue_limits(scope.tenant)
    job_tasks = scope.tenant.max_in_flight.job
    return {
        **{name: _queue(scope, name, *limits) for name, limits in starting.items()},
        **{name: _queue(scope, name, job_tasks, JOB_STARTS_A_SECOND) for name in JOB_QUEUES},
        WATCH_QUEUE: _queue(scope, WATCH_QUEUE, 1000 + job_tasks, 50),
    }


def _queue(scope: Scope, part: str, max_in_flight: int, per_second: float) -> gcp.cloudtasks.Queue:
    # Pulumi adds a random suffix to this name: a deleted queue's name is blocked for days.
    return gcp.cloudtasks.Queue(
        scope.names.of(part),
        project=scope.project.id,
        location=scope.tenant.region,
        rate_limits={"max_concurrent_dispatches": max_in_flight, "max_dispatches_per_second": per_second},
        # A task that runs out of attempts is deleted without a trace.
        retry_config={"max_attempts": -1, "min_backoff": "1s", "max_backoff": "60s", "max_doublings": 6},
        opts=scope.options(holds_data=True),
    )
