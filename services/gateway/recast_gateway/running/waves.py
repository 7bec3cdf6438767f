"""What the workflow does next with a run in the job. It follows from the ledger, so it may ask twice."""

import time

import structlog

from recast.errors import ErrorCode
from recast.gcp.parallel import side_by_side
from recast.ledger.record_names import JOB
from recast.ledger.records import Outcome, Run, Tombstone, WaveEnd, WaveStart
from recast.ledger.tally import count, foreseen, shifts
from recast.messages.result import Failure
from recast.messages.storage_uri import StorageUri
from recast.messages.waves import LEAST_SHARE, Tally, Wave, WaveAnswer, WaveQuestion
from recast.messages.work import Ref, Report
from recast_gateway.capacity.job_slots import take_job_slots
from recast_gateway.capacity.slots import free_slots
from recast_gateway.core.context import Gateway

log = structlog.get_logger()

MAX_IDLE_WAVES = 3
WAVES_AN_EXECUTION = 200  # at about 200 steps each, well within an execution's 100,000
USUAL_WAVE_SECONDS = 600  # a longer wave takes more steps, since the workflow looks at it every minute


def next_move(gateway: Gateway, question: WaveQuestion) -> WaveAnswer:
    ledger, ref = gateway.ledger, question.work.ref
    run, latest = ledger.run(ref), ledger.latest_wave(ref)
    settle = WaveAnswer(next="settle", job_began=latest.job_began if latest else time.time())
    if run is None or ledger.outcome(ref):
        return settle
    if latest is None:
        lone_file = run.accepted.request.source and not run.accepted.request.via
        ahead = foreseen(gateway.objects, gateway.object_names.parts(ref)) if lone_file else Tally()
        return _begin(gateway, run, question.work.execution_id, None, ahead)
    if gateway.objects.describe(gateway.object_names.job_report(ref)):
        _end(gateway, ref, latest.wave, after_tasks=1)  # for the trace of big work
        return settle
    # A wave has ended if Cloud Run says so, or each of its tasks does.
    awaited = 0 if question.ended == latest.wave.number else latest.wave.tasks
    end = ledger.wave_end(ref, latest.wave.number) or _end(gateway, ref, latest.wave, after_tasks=awaited)
    if end is None:
        return _run(gateway, ref, latest)
    if end.tally.unit is None:  # it was not split, so its one task has had all its tries
        return settle
    if _idle_waves(latest, end.tally) >= MAX_IDLE_WAVES:
        report = Report(error=_stuck(end.tally))
        gateway.objects.write(gateway.object_names.job_report(ref), report.model_dump_json())
        return settle
    return _begin(gateway, run, question.work.execution_id, latest, end.tally)


def leave_job(
    gateway: Gateway, ref: Ref, outcome: Outcome | Tombstone | None, *, started: bool, moved: bool
) -> None:
    """Free what an ended run may hold in the job. One that the service converted is spared the calls.

    A run whose task has `moved` to another queue may have taken a slot that no execution used.
    """
    result = outcome.result if isinstance(outcome, Outcome) else None
    may_have_run = started and not (result and result.route == "service")
    if may_have_run or moved:
        free_slots(gateway, ref, JOB)
    if may_have_run and result and not result.folder and result.route != "remote":
        _delete_slices(gateway, ref)


def _delete_slices(gateway: Gateway, ref: Ref) -> None:
    """They hold what a heavy file does, and must not outlast a source or outputs that their owner deletes."""
    objects, names = gateway.objects, gateway.object_names.parts(ref)
    if objects.describe(names.cuts):
        blobs = [*objects.under(names.inputs), *objects.under(names.results)]
        side_by_side(objects.delete, [StorageUri(blob.bucket.name, blob.name) for blob in blobs])
        objects.delete(names.cuts)


def _end(gateway: Gateway, ref: Ref, wave: Wave, *, after_tasks: int) -> WaveEnd | None:
    """Record the wave's end, if that many of its tasks have signed off."""
    names = gateway.object_names.parts(ref)
    worked = list(shifts(gateway.objects, names, wave.number))
    if len(worked) < after_tasks:
        return None
    tally = count(gateway.objects, names, wave.tally).tally
    if tally.parts_left:
        notes = sum(bool(blob.size) for blob in gateway.objects.under(names.all_notes))
        tally = tally.model_copy(update={"notes": notes})
    end = WaveEnd(ended_at=time.time(), shifts=worked, tally=tally)
    gateway.ledger.end_wave(ref, wave.number, end)
    return end


def _begin(gateway: Gateway, run: Run, execution_id: str, last: WaveStart | None, tally: Tally) -> WaveAnswer:
    ref, seconds, now = run.ref, gateway.settings.wave_seconds, time.time()
    least = seconds * LEAST_SHARE if run.accepted.request.folder else gateway.settings.split_seconds / 2
    wanted = tally.tasks_worth_starting(least)
    if last is None:  # none of the parts has been stored yet
        tally = Tally(unit=tally.unit, foreseen_units=tally.units)
    # An execution that has had a wave gives way to those who wait. A new one was started for its slot.
    had_a_turn = last is not None and last.execution_id == execution_id
    tasks = most = 0
    waves_an_execution = int(WAVES_AN_EXECUTION * min(USUAL_WAVE_SECONDS / seconds, 1))
    if not (last and had_a_turn and last.wave.number % waves_an_execution == 0):
        tasks, most, _ = take_job_slots(gateway, run, wanted, anew=had_a_turn)
    if not tasks:
        free_slots(gateway, ref, JOB)
        return WaveAnswer(next="queue")
    number = last.wave.number + 1 if last else 1
    ours = WaveStart(
        wave=Wave(
            number=number,
            tasks=tasks,
            seconds=seconds,
            least_seconds=least,
            could_grow=most > tasks,
            tally=tally,
        ),
        execution_id=execution_id,
        started_at=now,
        job_began=last.job_began if last else now,
        idle_before=_idle_waves(last, tally) if last else 0,
    )
    winner = gateway.ledger.add_wave(ref, ours)
    if winner != ours:
        free_slots(gateway, ref, JOB, keep=winner.wave.tasks)
    gateway.wakeups.wake(ref)
    log.info("wave", number=number, tasks=winner.wave.tasks)
    return _run(gateway, ref, winner)


def _run(gateway: Gateway, ref: Ref, start: WaveStart) -> WaveAnswer:
    job = gateway.ledger.job(ref, start.wave.number)
    started = job.model_dump(include={"name", "began"}) if job else {}
    return WaveAnswer(next="run", job_began=start.job_began, wave=start.wave, **started)


def _idle_waves(last: WaveStart, tally: Tally) -> int:
    """In a row, now that `last` has ended."""
    return 0 if tally.milestones > last.wave.tally.milestones else last.idle_before + 1


def _stuck(tally: Tally) -> Failure:
    return Failure.of(
        ErrorCode.CONVERSION_FAILED,
        f"The job made no progress in {MAX_IDLE_WAVES} waves in a row, and stopped at {tally.done.units:,} "
        f"of {tally.units:,} {tally.unit}. Its logs say why: an outage, or too little of "
        "recast:converter.memoryGib or recast:timeouts.job. Mend that, then replay the request.",
    )
