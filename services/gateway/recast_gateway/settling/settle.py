"""Settle stores a run's one outcome. Finish does what must follow it."""

import time

import structlog

from recast.errors import ErrorCode
from recast.ledger.object_names import password_uri
from recast.ledger.records import Outcome, Run, Tombstone
from recast.messages.result import Failure, Result, Status
from recast.messages.work import EXIT_UNAVAILABLE, CallError, Ending, History, Ref, Report
from recast_gateway.capacity import shares
from recast_gateway.core.context import Gateway
from recast_gateway.core.indexing import index_late_outcome
from recast_gateway.core.push import Message
from recast_gateway.settling.deletion import delete_sources, doomed_sources, with_kept_sources
from recast_gateway.settling.folder_deletion import DeletionStep, report_to_delete_by
from recast_gateway.settling.versions import is_superseded

log = structlog.get_logger()


def settle_execution(gateway: Gateway, ending: Ending) -> Outcome | Tombstone:
    ref, execution_id = ending.work.ref, ending.work.execution_id
    run = gateway.ledger.run(ref)
    if run is None:  # replayed or erased since, so it was settled before
        return gateway.ledger.outcome(ref) or Tombstone()
    used_job = ending.job_began is not None
    route = "remote" if run.accepted.request.via else "job" if used_job else "service"
    report = ending.report or (used_job and _job_report(gateway, ref)) or Report(error=_why_no_report(ending))
    status = Status.FAILED if report.error else Status.SUCCEEDED
    if report.error and is_superseded(gateway, run.accepted):  # nothing is left to mend or to replay
        status, report = Status.CANCELLED, Report(phases=report.phases)
    result = run.accepted.result(
        gateway.settings.tenant,
        status,
        execution_id=execution_id,
        route=route,
        learnt=report.source_info,
        outputs=report.outputs,
        warnings=report.warnings,
        counts=report.counts,
        report=report.report,
        error=report.error,
    )
    history = History.model_validate(ending.model_dump())
    return _settle(gateway, run, result, by=execution_id, history=history, report=report)


def settle_as_cancelled(gateway: Gateway, run: Run, *, by: Message) -> Outcome | Tombstone:
    execution = gateway.ledger.latest_execution(run.ref)
    execution_id = execution.id if execution else None
    result = run.accepted.result(gateway.settings.tenant, Status.CANCELLED, execution_id=execution_id)
    outcome = _settle(gateway, run, result, by=by, history=History(), report=Report())
    shares.withdraw(gateway, run, execution)
    return outcome


def settle_as_failed(
    gateway: Gateway, run: Run, error: Failure, execution_id: str | None
) -> Outcome | Tombstone:
    result = run.accepted.result(
        gateway.settings.tenant, Status.FAILED, execution_id=execution_id, error=error
    )
    return _settle(gateway, run, result, by="dispatch", history=History(), report=Report())


def finish(gateway: Gateway, ref: Ref, outcome: Outcome, *, publish: bool = True) -> None:
    if publish:
        gateway.publish(outcome.result)
    if outcome.password_of:
        gateway.objects.delete(password_uri(gateway.settings.password_bucket, ref.key, outcome.password_of))
    if outcome.delete_by_report:
        gateway.queues.step_later("/delete", DeletionStep(ref=ref))
    if not delete_sources(gateway, ref, outcome):
        # A hold or a retention policy. Retrying would publish the outcome again every minute for a month.
        log.error("source not deleted", execution_id=outcome.result.execution_id)


def _settle(
    gateway: Gateway, run: Run, result: Result, *, by: Message | str, history: History, report: Report
) -> Outcome | Tombstone:
    accepted = run.accepted
    doomed: list[str | None] = []
    if accepted.delete_source and not result.folder and result.status is Status.SUCCEEDED:
        result = with_kept_sources(result, accepted, report.incomplete_sources)
        doomed = doomed_sources(result, accepted)
    outcome = Outcome(
        result=result,
        settled_by=by.id if isinstance(by, Message) else by,
        password_of=accepted.message_id if accepted.has_password else None,
        source_to_delete=doomed[0] if doomed and accepted.request.source else None,
        sources_to_delete=doomed if accepted.request.sources else [],
        delete_by_report=report_to_delete_by(gateway, run, result),
        published_at=accepted.published_at,
        accepted_at=accepted.accepted_at,
        settled_at=time.time(),
        cancelled_at=by.published_at if isinstance(by, Message) else None,
        history=history,
        phases=report.phases,
        job_tries=report.job_tries,
        remote=report.remote,
    )
    index_late_outcome(gateway, run, outcome)
    stored = gateway.ledger.settle(run.ref, outcome)
    gateway.wakeups.wake(run.ref)
    if stored == outcome:
        log.info(
            "settled",
            execution_id=result.execution_id,
            status=result.status,
            route=result.route,
            priority=result.priority,
            code=result.error_code,
            failed_calls=len(history.failures),
            seconds=round(outcome.settled_at - accepted.due_at, 3),
        )
    return stored


def _job_report(gateway: Gateway, ref: Ref) -> Report | None:
    """Believed over the job's own status, which Cloud Run may get wrong."""
    found = gateway.objects.read(gateway.object_names.job_report(ref))
    return Report.model_validate_json(found[0]) if found else None


def _why_no_report(ending: Ending) -> Failure:
    if ending.job_error:
        return _unreachable("job", ending.job_error)
    if ending.job_exit_code == EXIT_UNAVAILABLE:
        return Failure.of(
            ErrorCode.UNAVAILABLE,
            "Every try of the job failed, the last because Storage was unavailable, the disk was full or "
            "Cloud Run stopped it. The job's logs say which. Replay the request later.",
        )
    if ending.job_began is not None:
        advice = (
            "Its logs have the error."
            if ending.job_exit_code == 1
            else "It was killed or could not start, most often because the file needs more memory "
            "than it has: check the job's logs, raise recast:converter.memoryGib, and replay."
        )
        return Failure.of(ErrorCode.CONVERSION_FAILED, f"The job crashed on every try. {advice}")
    if ending.failures:
        return _unreachable("converter", ending.failures[-1])
    return Failure.of(ErrorCode.CONVERSION_FAILED, "The workflow settled the request without converting it.")


def _unreachable(what: str, error: CallError) -> Failure:
    if error.status in (401, 403, 404) or "AuthError" in error.tags:
        return Failure.of(
            ErrorCode.FORBIDDEN,
            f"The workflow was not allowed to call the {what} ({error}). "
            "Run `pulumi up --refresh` to restore its access, then replay the request.",
        )
    return Failure.of(
        ErrorCode.UNAVAILABLE,
        f"The {what} stayed unavailable ({error}). Its logs say why, such as an outage or a full disk. "
        "Replay the request later.",
    )
