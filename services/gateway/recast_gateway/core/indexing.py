"""Keeps the index whole where writing an entry before each record is not enough.

A release that has no index may have served the tenant, before an upgrade or during a rollback. It leaves no
sign of that, so each new revision of the gateway distrusts the index until it has gone through the ledger.
"""

import asyncio
from datetime import timedelta

import structlog
from google.cloud.storage import Blob

from recast.gcp.cloud import PLATFORM_ERRORS
from recast.gcp.parallel import side_by_side
from recast.ledger import record_names
from recast.ledger.index import PUBLISHED_AT, marks_in
from recast.ledger.records import IndexState, Outcome, Run
from recast.messages.intercept import marks_of
from recast.messages.models import Record
from recast_gateway.core.context import Gateway

log = structlog.get_logger()

PATH = "/index"
# Until then the revision before may still take messages in: both services roll out, and a push takes 10 min.
HANDOVER = timedelta(minutes=30)
RECORDS_IN_A_STEP = 1000
START_PATIENCE_SECONDS = 3
RETRY_SECONDS = 10
LATE_SECONDS = 3600  # well within the lag of the bucket's own deleting
_FOLDERS = (record_names.REQUESTS, record_names.rejection(None))
_BOTH_FOLDERS = "re"  # how both begin

_background: set[asyncio.Task[None]] = set()


class Check(Record):
    revision: str
    start: str | None = None


async def at_start(gateway: Gateway) -> None:
    """Cloud Run starts an instance as it deploys. Its grants may come later, so this must not stop it."""

    async def persist() -> None:
        while True:
            try:
                return await asyncio.to_thread(note_revision, gateway)
            except PLATFORM_ERRORS as error:
                log.warning("index not checked yet", error=type(error).__name__)
                await asyncio.sleep(RETRY_SECONDS)

    if gateway.settings.service.endswith("-gateway"):  # `bulk` has revisions of its own
        _background.add(task := asyncio.create_task(persist()))
        await asyncio.wait([task], timeout=START_PATIENCE_SECONDS)


def note_revision(gateway: Gateway) -> None:
    ledger, revision = gateway.ledger, gateway.settings.revision
    while True:
        state, generation = ledger.index_state()
        if state and state.revision == revision:
            return
        is_empty = not any(any(ledger.listing(folder, limit=1)) for folder in _FOLDERS)
        if not is_empty:  # first, since no later start looks again
            gateway.queues.step_later(PATH, Check(revision=revision), HANDOVER)
        if ledger.set_index_state(IndexState(revision=revision, complete=is_empty), replacing=generation):
            return


def check(gateway: Gateway, order: Check) -> None:
    ledger = gateway.ledger
    state, generation = ledger.index_state()
    if state != IndexState(revision=order.revision, complete=False):
        return
    records = list(ledger.listing(_BOTH_FOLDERS, start=order.start, limit=RECORDS_IN_A_STEP))

    def add(record: Blob) -> None:
        place = record.name if "rejections/" in record.name else f"{record.name}.{record.generation}"
        ledger.index(place, marks_in(record.metadata), record.time_created.timestamp())

    side_by_side(
        add, [each for each in records if marks_in(each.metadata) and PUBLISHED_AT not in each.metadata]
    )
    if len(records) == RECORDS_IN_A_STEP:
        gateway.queues.step_later(PATH, Check(revision=order.revision, start=records[-1].name))
    else:
        ledger.set_index_state(IndexState(revision=order.revision, complete=True), replacing=generation)


def index_late_outcome(gateway: Gateway, run: Run, outcome: Outcome) -> None:
    """It names the customer, and outlives the request's record and entry by as long as the run took."""
    if outcome.settled_at - outcome.accepted_at > LATE_SECONDS:
        marks = marks_of({}, None, run.accepted.request.customer)
        gateway.ledger.index_request(run.ref.key, marks, run.accepted.requested_at)
