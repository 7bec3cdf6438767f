"""Takes a run through a remote, one call at a time.

Outputs go one after another, so a run is never more than one of the vendor's jobs. If the progress is lost,
the same idempotency keys let the remote hand back its earlier work.
"""

import asyncio
import hashlib
import json
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import structlog

from recast.errors import ErrorCode, RequestError
from recast.files import naming
from recast.gcp.cloud import PLATFORM_ERRORS
from recast.ledger import record_names
from recast.ledger.progress import outputs_staged
from recast.ledger.records import RemoteFailures
from recast.messages.remotes import Remote
from recast.messages.result import Failure, File, OutputFiles
from recast.messages.work import CallError, FailedCall, Pending, Progress, RemoteCalls, Report
from recast_converter.attempt import Attempt
from recast_converter.destination.storing import Made
from recast_converter.remote.protocol import Call, NotYet
from recast_converter.remote.tokens import bearer_token
from recast_converter.upload import stored_already
from recast_engines import Stopped

log = structlog.get_logger()

LONGEST_WAIT_SECONDS = 60  # unless Retry-After asks for more
LAST_CALL_SECONDS = 30  # a call that begins at the deadline still gets its answer
FAILURES_KEPT = 10


def relay_until_done(attempt: Attempt) -> Report:
    """For the job, which does its own waiting."""
    step = advance(attempt, None)
    while isinstance(step, Pending):
        attempt.stop.wait(min(step.wait, attempt.deadline - time.time()))
        attempt.check()
        step = advance(attempt, step.progress)
    return step


def advance(attempt: Attempt, progress: Progress | None) -> Report | Pending:
    attempt.phases.clear()
    relay = _Relay(attempt, progress or _recovered(attempt))
    try:
        # So that the vendor is not paid again.
        if progress is None and (stored := stored_already(attempt.converter, attempt.run)):
            return Report(outputs=stored.outputs, remote=relay.progress.calls)
        return relay.advance()
    except RequestError as error:
        log.warning("not converted", code=error.code, remote=relay.name)
        return Report(error=Failure.from_error(error), remote=relay.progress.calls)


def _recovered(attempt: Attempt) -> Progress:
    """A restart keeps the run's deadline, and the outputs that are made already."""
    converter, run = attempt.converter, attempt.run
    first = converter.ledger.execution(run.ref, 1)
    made = outputs_staged(
        converter.objects, converter.object_names, run.ref, len(run.accepted.request.outputs)
    )
    return Progress(calls=RemoteCalls(began=first.started_at if first else time.time()), output=made)


class _Relay:
    def __init__(self, attempt: Attempt, progress: Progress) -> None:
        self.progress = progress
        self._attempt = attempt
        self._converter = attempt.converter
        self._request = attempt.run.accepted.request
        self.name = self._request.via or ""

    @property
    def _remote(self) -> Remote:
        if self.name not in self._converter.settings.remotes:
            raise RequestError(ErrorCode.FORBIDDEN, f"The remote {self.name!r} is no longer this tenant's.")
        return self._converter.settings.remotes[self.name]

    @property
    def _deadline(self) -> float:
        return self.progress.calls.began + self._remote.deadline_seconds

    def advance(self) -> Report | Pending:
        ref, index, paths = self._attempt.run.ref, self.progress.output, self._paths()
        began = time.time()
        if not_yet := self._call(paths[index]):
            return self._pending(not_yet, began)
        if index + 1 < len(paths):
            staged = self._converter.object_names.staged(ref, index)
            self._converter.objects.write(staged, paths[index], content_type="application/octet-stream")
            progress = Progress(calls=self.progress.calls, output=index + 1)
            return Pending(wait=min(1 / self._remote.per_second, LONGEST_WAIT_SECONDS), progress=progress)
        for earlier in range(index):
            if not self._converter.objects.download(
                self._converter.object_names.staged(ref, earlier), paths[earlier]
            ):
                raise RequestError(
                    ErrorCode.UNAVAILABLE, "A file that the remote had made was deleted. Replay."
                )
        made = zip(self._request.outputs, paths, strict=True)
        files = [OutputFiles(format=output.format, files=[File.at(path)]) for output, path in made]
        outputs = self._attempt.upload(Made(files)).outputs
        log.info("converted", remote=self.name, failed_calls=self.progress.calls.failed)
        return Report(outputs=outputs, phases=self._attempt.phases, remote=self.progress.calls)

    def _paths(self) -> list[Path]:
        folder = self._attempt.folder / "outputs"
        folder.mkdir(exist_ok=True)
        stem = naming.split(self._request.file_name)[0]
        wanted = [(output.format, [None]) for output in self._request.outputs]
        return [folder / name for (name,) in naming.output_names(stem, wanted)]

    def _call(self, into: Path) -> NotYet | None:
        ref, index, location = self._attempt.run.ref, self.progress.output, self.progress.location
        output, identity = self._request.outputs[index], self._converter.settings.ledger_bucket
        call = Call(
            name=self.name,
            remote=self._remote,
            token=bearer_token(self._converter.cloud, self._remote),
            password=self._attempt.password(),
            idempotency_key=hashlib.sha256(
                f"{identity}/{ref.key}/{ref.generation}/{index}".encode()
            ).hexdigest(),
            format=output.format,
            into=into,
        )
        if location:
            return asyncio.run(self._in_time(call.poll(location)))
        stated = output.model_dump(exclude_none=True, exclude={"optional"}).items()
        fields = {key: value if isinstance(value, str) else json.dumps(value) for key, value in stated}
        [source], name = self._attempt.download(), naming.storable(self._request.file_name)
        return asyncio.run(self._in_time(call.submit(source, name, fields)))

    async def _in_time(self, call: Coroutine[Any, Any, NotYet | None]) -> NotYet | None:
        """Leaving cancels the call."""
        task = asyncio.create_task(call)
        limit = min(self._attempt.deadline, max(self._deadline, time.time() + LAST_CALL_SECONDS))
        while not (await asyncio.wait([task], timeout=0.2))[0]:
            if self._attempt.stop.is_set():
                raise Stopped
            if time.time() >= limit:
                return NotYet(self.progress.location, error=CallError(tags=["TimeoutError"]))
        return task.result()

    def _pending(self, not_yet: NotYet, began: float) -> Pending:
        calls, now = self.progress.calls, time.time()
        elapsed, in_a_row = now - calls.began, 0
        usual = max(1, elapsed / 10)
        if error := not_yet.error:
            log.warning("remote call failed", remote=self.name, error=str(error))
            failures = [*calls.latest_failures, FailedCall(**error.model_dump(), began=began, ended=now)]
            calls = RemoteCalls(
                began=calls.began, failed=calls.failed + 1, latest_failures=failures[-FAILURES_KEPT:]
            )
            in_a_row = self.progress.failed_in_a_row + 1
            usual = 2 ** min(in_a_row, 10)
        self.progress = Progress(
            calls=calls, output=self.progress.output, location=not_yet.location, failed_in_a_row=in_a_row
        )
        wait = min(usual, LONGEST_WAIT_SECONDS, max(self._deadline - now, 0))
        if not_yet.retry_after is not None:
            # The floor grows, since an execution has only so many steps.
            wait = max(not_yet.retry_after, min(0.1 + elapsed / 50, wait))
        if now >= self._deadline or (not_yet.retry_after or 0) > self._deadline - now:
            raise self._too_late(error)
        if error:
            self._note(RemoteFailures(calls=calls, retry_at=now + wait))
        return Pending(wait=wait, progress=self.progress)

    def _note(self, remote_failures: RemoteFailures) -> None:
        """For the trace: the outcome may be a day away, and a cancelled run's lists no calls."""
        try:
            uri = self._converter.ledger.uri(record_names.remote_failures(self._attempt.run.ref))
            self._converter.objects.write(uri, remote_failures.model_dump_json(), replacing=None)
        except PLATFORM_ERRORS as error:
            log.warning("remote failures not noted", error=type(error).__name__)

    def _too_late(self, error: CallError | None) -> RequestError:
        within = f"within its deadline of {self._remote.deadline_seconds:,.0f} s"
        if error and "TimeoutError" not in error.tags:
            message = (
                f"The remote {self.name} was not available {within} ({error}). Replay the request later."
            )
            return RequestError(ErrorCode.UNAVAILABLE, message)
        advice = "Raise its `deadlineSeconds` if it needs longer."
        return RequestError(ErrorCode.TIMEOUT, f"The remote {self.name} did not finish {within}. {advice}")
