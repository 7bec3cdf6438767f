"""Dispatch: start a run's execution and hold the task open until it has ended.

Holding makes the queue's concurrency the cap on work in flight, and keeps a watcher outside the workflow,
which cannot report its own death.
"""

import asyncio
import time
from asyncio import to_thread
from contextlib import suppress
from typing import Literal

import structlog

from recast.errors import ErrorCode, RequestError
from recast.gcp.executions import State
from recast.ledger.records import Execution, Outcome, Run, Tombstone
from recast.messages.result import Failure
from recast.messages.work import Ref
from recast_gateway.capacity import shares
from recast_gateway.capacity.job_slots import JobWait, take_job_slots
from recast_gateway.capacity.slots import free_slots, take_slot
from recast_gateway.core.context import Gateway
from recast_gateway.running.rules import check_remote
from recast_gateway.running.waves import leave_job
from recast_gateway.settling.settle import finish, settle_as_failed

log = structlog.get_logger()

MAX_DEATHS = 3
LEDGER_POLL_SECONDS = (0.5, 5.0)
# A region allows 100 reads of executions a second, for all tenants together.
EXECUTION_POLL_SECONDS = (1.0, 20.0)
SLOT_POLL_SECONDS = (0.25, 30.0)
# Once it has settled, an execution has only its publish left. After these waits the watcher does that.
REPORT_WAITS = (0.04, 0.15, 0.5, 2.0, 8.0)
# A run that is younger is seldom in the job, and is spared the look unless this instance sent it there.
JOB_LOOK_SECONDS = 5
# A watch lasts at most half an hour, so one of them begins this close to the end of the retention.
LAST_HOUR_SECONDS = 3600

# Where a task is that holds no place in the run's own queue: in one of the job's queues, or in `watch`.
Move = Literal["job", "watch"]


class Busy(Exception):
    """No converter or slot was free, so the task should be tried again later."""


async def dispatch(gateway: Gateway, ref: Ref, moved_to: Move | None = None) -> None:
    """Returning gives up the task's place: the run has ended, or a task in another queue stands for it."""
    with gateway.wakeups.listening(ref) as woken:
        job_wait = JobWait(gateway, ref)
        try:
            await _Watch(gateway, ref, moved_to, woken, job_wait).until_run_ends()
        except _WatchElsewhere:
            await to_thread(gateway.queues.watch_in_new_task, ref)
            log.info("watch moved to a new task")
        except _WaitForJob as wait:
            await to_thread(shares.await_job, gateway, wait.run, again=moved_to == "job")
            log.info("waiting for the job")
        finally:
            await job_wait.end()


class _WatchElsewhere(Exception):
    """The task's deadline is near, or the run is in the job and needs the task's place no longer."""


class _WaitForJob(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run


class _Watch:
    def __init__(
        self, gateway: Gateway, ref: Ref, moved_to: Move | None, woken: asyncio.Event, job_wait: JobWait
    ) -> None:
        self._gateway = gateway
        self._ledger = gateway.ledger
        self._ref = ref
        self._moved_to = moved_to
        self._woken = woken
        self._job_wait = job_wait
        self._deadline = time.monotonic() + gateway.settings.watch_seconds
        self._remotes = list(gateway.settings.remotes)  # where the run may hold a slot, until that is known
        self._slot_waits = 0

    async def until_run_ends(self) -> None:
        execution = await to_thread(self._ledger.latest_execution, self._ref)
        state = await self._state(execution) if execution else None
        watched = False
        if self._moved_to and execution:
            await to_thread(self._end_before_it_is_forgotten, execution)
        # The outcome is read after the state, so an execution that has ended without one really died.
        while (outcome := await to_thread(self._ledger.outcome, self._ref)) is None:
            if execution and state is State.LIVE:
                if watched:
                    await self._leave_if_in_job()
                state, watched = await self._wait(execution), True
                continue
            if state is State.BUSY and watched:
                raise Busy
            run = await to_thread(self._ledger.run, self._ref)
            if run is None:  # past its retention, or replayed or erased in this instant
                outcome = await to_thread(self._ledger.outcome, self._ref)
                break
            for_job = state is State.FOR_JOB
            deaths = execution.earlier_deaths + (state is not State.BUSY and not for_job) if execution else 0
            if error := self._why_not_to_start(run, execution, deaths):
                await to_thread(
                    settle_as_failed, self._gateway, run, error, execution.id if execution else None
                )
                continue
            if not await self._take_slot(run):
                continue
            if execution and for_job and not await self._take_job_slot(run, execution):
                # Another task for this run may have started it meanwhile.
                latest = await to_thread(self._ledger.latest_execution, self._ref)
                if latest and latest.number > execution.number:
                    execution, state = latest, State.LIVE
                continue
            number = execution.number + 1 if execution else 1
            execution = await to_thread(self._start, run, number, deaths, for_job)
            state, watched = await self._wait(execution), True
        await self._wind_up(outcome, execution, state)
        for remote in self._remotes:
            await to_thread(free_slots, self._gateway, self._ref, remote)
        await to_thread(
            leave_job, self._gateway, self._ref, outcome, started=bool(execution), moved=bool(self._moved_to)
        )

    def _end_before_it_is_forgotten(self, execution: Execution) -> None:
        run, days = self._ledger.run(self._ref), self._gateway.settings.retention_days
        if run and time.time() > run.accepted.accepted_at + days * 86400 - LAST_HOUR_SECONDS:
            message = (
                f"The request was still not done when its retention of {days} day{'s' * (days > 1)} ran out. "
                "Raise the tenant's retentionDays or maxInFlight.job, and send it again under a new id. "
                "A folder then skips the files that are done."
            )
            settle_as_failed(self._gateway, run, Failure.of(ErrorCode.TIMEOUT, message), execution.id)

    async def _leave_if_in_job(self) -> None:
        if self._moved_to != "watch" and await to_thread(self._ledger.wave, self._ref, 1) is not None:
            raise _WatchElsewhere

    def _why_not_to_start(self, run: Run, execution: Execution | None, deaths: int) -> Failure | None:
        if execution and deaths >= MAX_DEATHS:
            return Failure.of(
                ErrorCode.UNAVAILABLE,
                f"The workflow stopped {deaths} times without an outcome. "
                f"Run `recast trace {execution.id}` as an operator to see why, then replay the request.",
            )
        try:
            run.accepted.require_understood(self._gateway.settings.recipes)
            check_remote(run.accepted.request, self._gateway.settings)  # the policy may have changed since
        except RequestError as error:
            return Failure.from_error(error)
        return None

    async def _take_slot(self, run: Run) -> bool:
        """Whether the run may start. If not, this has waited a moment."""
        via = run.accepted.request.via
        self._remotes = [via] if via else []
        if not self._remotes or await to_thread(take_slot, self._gateway, self._ref, self._remotes[0]):
            return True
        if time.monotonic() >= self._deadline:
            raise Busy
        await self._await_slot()
        return False

    async def _take_job_slot(self, run: Run, left: Execution) -> bool:
        """The same for the job, whose own queues are the only place to wait for it."""
        grant = await to_thread(take_job_slots, self._gateway, run, 1)
        if grant.tasks:
            return True
        if self._moved_to != "job" or grant.paused or time.monotonic() >= self._deadline:
            await to_thread(self._ledger.note_left_to_wait, self._ref, left)
            raise _WaitForJob(run)
        await to_thread(self._job_wait.note, run)
        await self._await_slot()
        return False

    async def _await_slot(self) -> None:
        self._slot_waits += 1
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), _clamp(self._slot_waits / 4, SLOT_POLL_SECONDS))
        self._woken.clear()

    def _start(self, run: Run, number: int, deaths: int, for_job: bool) -> Execution:
        accepted, executions = run.accepted, self._gateway.executions
        request = accepted.request
        argument = {
            "ref": run.ref.model_dump(),
            "tenant": self._gateway.settings.tenant,
            "origin": request.origin,
            "priority": request.priority,
            # A label is private, so only the yes or no of this one is passed on.
            "route": "job" if request.folder or request.labels.get("recast-route") == "job" else None,
            "via": request.via,
            "formats": [output.format for output in request.outputs],
            "size": accepted.size,
        }
        if for_job or (number > 1 and self._ledger.wave(run.ref, 1)):
            argument["job"] = True
        now = time.time()
        id = executions.start(argument, labels={"request": run.ref.key})
        ours = Execution(number=number, id=id, started_at=now, earlier_deaths=deaths, waited_for_job=for_job)
        winner = self._ledger.add_execution(run.ref, ours)
        if winner.id != id:
            executions.cancel(id)
        log.info(
            "started in the job" if for_job else "started",  # only the latter is a delay of its own queue
            execution_id=winner.id,
            number=number,
            priority=request.priority,
            queued_seconds=round(now - accepted.due_at, 3),
        )
        return winner

    async def _wait(self, execution: Execution) -> State:
        """Until there is news or the execution has ended. Older work is looked at less often."""
        if self._moved_to == "job":
            raise _WatchElsewhere
        structlog.contextvars.bind_contextvars(execution_id=execution.id)
        checked = time.monotonic()
        while (left := self._deadline - time.monotonic()) > 0:
            age = time.time() - execution.started_at
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), min(_clamp(age / 4, LEDGER_POLL_SECONDS), left))
            if self._woken.is_set() or await to_thread(self._ledger.outcome, self._ref) is not None:
                self._woken.clear()
                return State.LIVE
            if time.monotonic() - checked >= _clamp(age / 2, EXECUTION_POLL_SECONDS):
                if (state := await self._state(execution)) is not State.LIVE:
                    if state is not State.FOR_JOB:
                        log.warning("execution ended", state=state.name)
                    return state
                if age > JOB_LOOK_SECONDS:
                    await self._leave_if_in_job()
                checked = time.monotonic()
        raise _WatchElsewhere

    async def _wind_up(
        self, outcome: Outcome | Tombstone | None, execution: Execution | None, state: State | None
    ) -> None:
        reported = False
        if execution and isinstance(outcome, Outcome) and outcome.settled_by == execution.id:
            for seconds in REPORT_WAITS:
                if state is State.LIVE:
                    await asyncio.sleep(seconds)
                    state = await self._state(execution)
            reported = state is State.DONE
        if execution and state is State.LIVE:
            await to_thread(self._gateway.executions.cancel, execution.id)
        if isinstance(outcome, Outcome):
            await to_thread(finish, self._gateway, self._ref, outcome, publish=not reported)

    async def _state(self, execution: Execution) -> State:
        structlog.contextvars.bind_contextvars(execution_id=execution.id)
        return await to_thread(self._gateway.executions.state, execution.id)


def _clamp(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
