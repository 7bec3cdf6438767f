"""Erasing a customer, in steps that each take a page of the index.

An interception covers what has not arrived. For the rest, one record holds the next step and the totals so
far. A task does that step, and then swaps the record for the next. Because a step is written down before it
is done, repeating it after a crash publishes the same events and counts each request once.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from os.path import commonprefix

from cryptography.fernet import Fernet
from google.cloud.storage import Blob

from recast.errors import RequestError
from recast.gcp.parallel import side_by_side
from recast.ledger import index, record_names
from recast.ledger.object_names import key_of
from recast.ledger.records import CustomerErasure, ErasureStep, Interception, Outcome, Run, Tombstone
from recast.ledger.store import refuses_a_request
from recast.messages.action import Action
from recast.messages.intercept import marks_of
from recast.messages.models import Record
from recast.messages.result import Erasure, OutputsLeft
from recast_gateway.actions.erase import SWEEPS, beyond_reach, erase
from recast_gateway.actions.outputs_left import MAX_LISTED_OUTPUTS
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message

PATH = "/erase-customer"
ENTRIES_IN_A_STEP = 100
# The loser of a swap may be all that is left of a task that ran twice, so it looks again, but not at once.
AFTER_LOSING = timedelta(minutes=1)


class Order(Record):
    message_id: str
    sealed_customer: str
    last: bool = False  # an hour after the end, to forget the outputs that were left


def begin(gateway: Gateway, message: Message, customer: str) -> None:
    ledger, marks = gateway.ledger, sorted(marks_of({}, None, customer))
    # Before the index is read: intake writes to the index, and then looks for interceptions.
    ledger.add_interception(
        Interception(action="erase", marks=marks, published_at=message.published_at), message.id
    )
    while (state := ledger.customer_erasure(message.id)[0]) is None:
        nothing = Erasure(
            requests=0, deleted_files=0, deleted_records=0, beyond_reach=beyond_reach(gateway, set(), False)
        )
        first = CustomerErasure(
            published_at=message.published_at,
            key=Fernet.generate_key().decode(),
            step=_Eraser(gateway, message, customer).plan(None),
            totals=Tombstone.of(customer, nothing),
        )
        ledger.set_customer_erasure(message.id, first, replacing=0)
    sealed = Fernet(state.key).encrypt(customer.encode()).decode()
    gateway.queues.step_later(PATH, Order(message_id=message.id, sealed_customer=sealed))


def carry_on(gateway: Gateway, order: Order) -> None:
    ledger, later = gateway.ledger, partial(gateway.queues.step_later, PATH)
    state, generation = ledger.customer_erasure(order.message_id)
    if state is None:  # past the retention, like all that it was to erase
        return
    if order.last:
        bare = state.model_copy(update={"totals": Tombstone(erasure=state.totals.erasure)})
        ledger.set_customer_erasure(order.message_id, bare, replacing=generation)
        return
    customer = Fernet(state.key).decrypt(order.sealed_customer).decode()
    if state.step:
        message = Message(
            messageId=order.message_id, publishTime=datetime.fromtimestamp(state.published_at, UTC)
        )
        state = _Eraser(gateway, message, customer).advance(state, state.step)
        is_ours = ledger.set_customer_erasure(order.message_id, state, replacing=generation)
        if state.step or not is_ours:
            later(order, timedelta() if is_ours else AFTER_LOSING)
            return
    if state.totals.sealed_outputs:
        later(order.model_copy(update={"last": True}), SWEEPS[-1])
    gateway.publish(state.result(customer, gateway.settings.tenant))


class _Eraser:
    def __init__(self, gateway: Gateway, message: Message, customer: str) -> None:
        self._gateway, self._ledger = gateway, gateway.ledger
        self._message, self._customer = message, customer

    def plan(self, start: str | None) -> ErasureStep:
        [mark] = marks_of({}, None, self._customer)
        page = list(self._ledger.listing(record_names.index(mark), start=start, limit=ENTRIES_IN_A_STEP + 1))
        # A later message's entry stays, even if it points at nothing: its record may be about to be written.
        entries = [
            entry
            for entry in page[:ENTRIES_IN_A_STEP]
            if float(entry.metadata[index.PUBLISHED_AT]) <= self._message.published_at
        ]
        found = side_by_side(self._plan_place, [place for place, _ in index.by_place(entries)])
        return ErasureStep(
            ids=[id for each in found for id in each.ids],
            traces=[name for each in found for name in each.traces],
            entries=[entry.name for entry in entries],
            resume_at=page[-1].name if len(page) > ENTRIES_IN_A_STEP else None,
        )

    def advance(self, state: CustomerErasure, step: ErasureStep) -> CustomerErasure:
        erasures = list(filter(None, side_by_side(self._erase, step.ids)))
        side_by_side(self._strip, step.traces)
        self._ledger.drop_entries(step.entries)
        before = state.result(self._customer, self._gateway.settings.tenant).erasure
        totals = Tombstone.of(self._customer, _total([before, *erasures] if before else erasures))
        following = self.plan(step.resume_at) if step.resume_at else None
        return state.model_copy(update={"step": following, "totals": totals})

    def _plan_place(self, place: str) -> ErasureStep:
        """If another request or a later message shares the id, the covered records are only stripped."""
        records = index.records_at(self._ledger, place)
        request = next((blob for blob in records if blob.name.endswith("/request")), None)
        if request and self._covers_record(request):
            return ErasureStep(ids=[request.metadata["id"]])
        rejections = [blob for blob in records if "rejections/" in blob.name]
        covered = list(filter(self._covers_record, rejections))
        ids = [blob.metadata.get("id") for blob in covered if refuses_a_request(blob)]
        traces = [blob.name for blob in covered]
        for name in (blob.name for blob in records if blob.name.endswith("/outcome")):
            outcome = self._ledger.outcome_named(name)  # it may have outlived its request's record
            if isinstance(outcome, Outcome) and self._covers(outcome.result.customer, outcome.published_at):
                ids.append(outcome.result.id)
                traces.append(name)
        is_shared = request or any(
            "customer" in blob.metadata or blob.time_created > self._message.publish_time
            for blob in rejections
            if refuses_a_request(blob) and blob.name not in traces
        )
        return ErasureStep(ids=[] if is_shared else list(filter(None, ids))[:1], traces=traces)

    def _erase(self, id: str) -> Erasure | None:
        current = self._ledger.current(key_of(id))
        if isinstance(current, Run) and not self._covers(
            current.accepted.request.customer, current.accepted.requested_at
        ):
            return None  # a later request has taken the id of one that was rejected
        with suppress(RequestError):  # it left nothing but what is stripped
            return erase(self._gateway, self._message, Action(id=id, action="erase")).erasure
        return None

    def _strip(self, name: str) -> None:
        if name.endswith("/outcome"):
            self._ledger.erase_outcome(name)
        else:
            self._ledger.unlabel_rejection(name)

    def _covers_record(self, record: Blob) -> bool:
        metadata = record.metadata or {}
        return self._covers(metadata.get("customer"), float(metadata.get(index.PUBLISHED_AT, 0)))

    def _covers(self, customer: str | None, published_at: float) -> bool:
        return customer == self._customer and published_at <= self._message.published_at


def _total(erasures: list[Erasure]) -> Erasure:
    return Erasure(
        requests=sum(1 if each.requests is None else each.requests for each in erasures),
        deleted_files=sum(each.deleted_files for each in erasures),
        deleted_records=sum(each.deleted_records for each in erasures),
        beyond_reach=list(dict.fromkeys(place for each in erasures for place in each.beyond_reach)),
        outputs_left=_all_left([each.outputs_left for each in erasures if each.outputs_left]),
    )


def _all_left(lefts: list[OutputsLeft]) -> OutputsLeft | None:
    """Those that do not fit are named by one prefix for each bucket, so the size stays bounded."""
    if not lefts:
        return None
    uris = list(dict.fromkeys(uri for left in lefts for uri in left.uris))  # requests may share an output
    by_bucket: dict[str, list[str]] = {}
    for name in [*uris[MAX_LISTED_OUTPUTS:], *(prefix for left in lefts for prefix in left.prefixes)]:
        by_bucket.setdefault(name.split("/")[2], []).append(name)
    return OutputsLeft(
        count=len(uris) + sum(left.count - len(left.uris) for left in lefts),
        at_least=any(left.at_least for left in lefts),
        uris=uris[:MAX_LISTED_OUTPUTS],
        prefixes=[commonprefix(names) for names in by_bucket.values()],  # noqa: RUF071 (as Storage does)
    )
