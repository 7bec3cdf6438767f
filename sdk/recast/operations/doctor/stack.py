"""Checks of a pipeline: real requests go down each route, and are erased afterwards."""

import tempfile
import time
import uuid
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from google.api_core.exceptions import Forbidden, NotFound
from google.cloud.tasks_v2 import Queue

from recast.client.client import Client
from recast.client.results import ClientResult
from recast.client.submission import Submission
from recast.errors import ErrorCode, RecastError, RequestError
from recast.gcp.cloud import PLATFORM_ERRORS, RETRY
from recast.ledger.object_names import key_of
from recast.ledger.records import Outcome, Run
from recast.messages.queue_names import JOB_QUEUE
from recast.messages.result import Result, Status
from recast.operations.doctor import Finding
from recast.operations.doctor.events import check_events, own_subscription
from recast.operations.doctor.samples import DAMAGED, IMAGE, SAMPLES, Sample

# Some tenants require an origin. Antarctica is the least likely to have a policy of its own.
ORIGIN = "AQ"
FOLLOW_UP_SECONDS = 60  # for an event or an erase, neither of which waits for a converter
CALLBACK_SECONDS = 10  # from the job's last upload to the outcome; longer, and no callback woke the workflow
REFRESH = "Run `pulumi up --refresh`"


@dataclass(frozen=True)
class Probe:
    check: str
    sample: Sample
    route: str = "service"
    error: ErrorCode | None = None  # what it should end with


PROBES = (
    *(Probe(f"service: {sample.engine}", sample) for sample in SAMPLES),
    Probe("job", IMAGE, route="job"),
    Probe("failure", DAMAGED, error=ErrorCode.CORRUPT_INPUT),
)


class Checkup:
    def __init__(self, client: Client, seconds: float) -> None:
        self._client = client
        self._pipeline = client.pipeline
        self._seconds = seconds
        self._prefix = f"recast-doctor-{uuid.uuid4().hex[:12]}"
        self.ids: list[str] = []
        self._ended: set[str] = set()

    def examine(self) -> Generator[Finding, None, None]:
        """Call `erase` afterwards, however this ends."""
        try:
            paused = self._paused_queues()
            yield _queue_finding(paused)
            if {"interactive", JOB_QUEUE} & set(paused or ()):
                yield Finding("requests", "skipped", "They would wait in the paused queue.")
                return
            with own_subscription(self._pipeline, self._prefix) as subscription:
                yield from self._send_and_judge()
                yield check_events(self._pipeline, subscription, self._ended, FOLLOW_UP_SECONDS)
            yield from self._untried_converters()
        except PLATFORM_ERRORS as error:
            yield self._unreachable("access", error)

    def erase(self) -> Finding:
        if not self.ids:
            return Finding("erase", "skipped", "Nothing was sent.")
        left = set(self.ids)
        deadline = time.monotonic() + FOLLOW_UP_SECONDS
        with suppress(*PLATFORM_ERRORS):
            for erasure in [self._client.erase(id) for id in self.ids]:
                with suppress(TimeoutError):
                    erased = erasure.wait(max(deadline - time.monotonic(), 0)).status is Status.ERASED
                    folder = self._pipeline.object_names.folder(key_of(erasure.id))
                    if erased and not any(self._pipeline.objects.under(folder)):
                        left.remove(erasure.id)
        if not left:
            return Finding("erase", "ok", f"{len(self.ids)} requests and their files are gone")
        mend = f"Mend the rest first, then run `recast erase ID` for each of: {' '.join(sorted(left))}"
        return Finding("erase", "failed", f"{len(left)} of the doctor's requests are not erased yet.", mend)

    def _untried_converters(self) -> Iterator[Finding]:
        for name, converter in self._pipeline.resources.converters.items():
            trial = f"recast submit FILE.{converter.reads[0]} --to {converter.makes} --wait"
            yield Finding(f"converter: {name}", "skipped", f"The doctor has no file for it. Try `{trial}`.")

    def _paused_queues(self) -> list[str] | None:
        if not self._pipeline.resources.queues:
            return None
        tasks = self._pipeline.cloud.tasks
        try:
            return [
                name
                for name, path in self._pipeline.resources.queues.items()
                if tasks.get_queue(name=path, retry=RETRY).state != Queue.State.RUNNING
            ]
        except Forbidden:
            return None

    def _send_and_judge(self) -> Iterator[Finding]:
        with tempfile.TemporaryDirectory() as folder:
            sent = [(probe, self._send(probe, Path(folder))) for probe in PROBES]
            deadline = time.monotonic() + self._seconds
            for probe, submission in sent:
                try:
                    result = submission.wait(max(deadline - time.monotonic(), 0))
                except TimeoutError:
                    yield self._stuck(probe, submission.id)
                    continue
                self._ended.add(submission.id)
                yield self._judge(probe, result, Path(folder, submission.id))

    def _send(self, probe: Probe, folder: Path) -> Submission:
        id = f"{self._prefix}-{len(self.ids) + 1}"
        self.ids.append(id)  # first, so that an interrupted request is erased too
        labels = {"recast-doctor": probe.check} | ({"recast-route": "job"} if probe.route == "job" else {})
        try:
            return self._client.submit(
                probe.sample.save(folder), probe.sample.output, id=id, labels=labels, origin=ORIGIN
            )
        except (Forbidden, NotFound):
            self.ids.remove(id)
            # An account may be able to upload and not to publish.
            with suppress(Forbidden, NotFound):
                for blob in self._pipeline.objects.under(self._pipeline.object_names.folder(key_of(id))):
                    blob.delete()
            raise

    def _judge(self, probe: Probe, result: ClientResult, folder: Path) -> Finding:
        if result.error and result.error.code != probe.error:
            detail = f"{result.error.code}: {result.error.message}"
            return Finding(probe.check, "failed", detail, _mend_for(result))
        if result.route != probe.route:
            mend = (
                'Restore the rule `run.route == "job"` in workflows/convert.yaml, and run `pulumi up`.'
                if probe.route == "job"
                else f"The converter failed or timed out, or a rule chose the job. {_read_logs(result)}"
            )
            return Finding(
                probe.check, "failed", f"It was {result.status} by the route {result.route}.", mend
            )
        if probe.error:
            if result.error:
                return self._judge_history(probe, result, f"a damaged file failed as {probe.error}")
            return Finding(probe.check, "failed", "A damaged file did not fail.", _read_logs(result))
        try:
            right = probe.sample.is_answered_by(result.download(folder))
        except RecastError:
            right = False
        if not right:
            detail = f"{probe.sample} gave a wrong file, or none."
            return Finding(probe.check, "failed", detail, _read_logs(result))
        return self._judge_history(probe, result, str(probe.sample))

    def _judge_history(self, probe: Probe, result: Result, what: str) -> Finding:
        """The answer is right, but retries and fall-backs may be hiding a fault."""
        run = self._pipeline.ledger.current(key_of(str(result.id)))
        outcome = self._pipeline.ledger.outcome(run.ref) if isinstance(run, Run) else None
        if not isinstance(outcome, Outcome):
            return Finding(probe.check, "ok", what)
        # A 429 only means that the doctor's own requests came faster than instances start.
        if failures := {str(call) for call in outcome.history.failures if call.status != 429}:
            detail = f"It was answered after the converter had failed with {', '.join(sorted(failures))}."
            return Finding(probe.check, "warning", detail, _read_logs(result))
        if (outcome.job_tries or 1) > 1:
            detail = f"It succeeded on the job's try {outcome.job_tries}."
            return Finding(probe.check, "warning", detail, _read_logs(result))
        if probe.route == "job" and (lag := outcome.settled_at - outcome.phases[-1].ended) > CALLBACK_SECONDS:
            detail = f"The workflow went on {lag:.0f} s after the job had finished, so its callback was lost."
            return Finding(probe.check, "warning", detail, f"{REFRESH} to restore the converter's roles.")
        return Finding(probe.check, "ok", f"{what} in {outcome.settled_at - outcome.published_at:.1f} s")

    def _stuck(self, probe: Probe, id: str) -> Finding:
        try:
            result = self._client.status(id)
        except RequestError:
            detail = "The gateway has not taken it in"
            mend = f"{REFRESH} to restore the push subscription and its access, and read the gateway's logs."
        else:
            if result.status is Status.QUEUED:
                detail = "It is still queued"
                mend = (
                    "As an operator, run `recast queue show`. Resume a paused queue with `recast queue "
                    "resume`; if tasks have many attempts, the gateway's logs say why no workflow starts."
                )
            else:
                detail = "It is still running"
                mend = f"The {probe.route} is slow to start or is being retried. {_read_logs(result)}"
        return Finding(probe.check, "failed", f"{detail} after {self._seconds:g} s.", mend)

    def _unreachable(self, check: str, error: Exception) -> Finding:
        if isinstance(error, Forbidden):
            mend = f"Add this account to the `members` of {self._pipeline.tenant}, and run `pulumi up`."
        elif isinstance(error, NotFound):
            mend = f"{REFRESH}, and save `pulumi stack output --json` again."
        elif self._pipeline.environment.endpoint:
            mend = "Start `recast serve`, and use the env.json that it writes."
        else:
            mend = "Check the network, and sign in with `gcloud auth application-default login`."
        return Finding(check, "failed", str(error), mend)


def _queue_finding(paused: list[str] | None) -> Finding:
    if paused is None:
        return Finding("queues", "skipped", "It takes an operator, and `queues` in the env file.")
    if paused:
        mend = f"recast queue resume {' '.join(paused)}"
        return Finding("queues", "failed", f"Paused: {', '.join(paused)}.", mend)
    return Finding("queues", "ok", "none is paused")


def _mend_for(result: Result) -> str:
    if result.status is Status.REJECTED:
        return "Save `pulumi stack output --json` again, and use the Recast version that was deployed."
    if result.error_code is ErrorCode.FORBIDDEN:
        return f"{REFRESH}. A new grant can take a few minutes to work."
    return f"Check that the image is built from this version and starts. {_read_logs(result)}"


def _read_logs(result: Result) -> str:
    # Not `recast trace`: the request will have been erased.
    return f"Search the logs for the execution {result.execution_id}."
