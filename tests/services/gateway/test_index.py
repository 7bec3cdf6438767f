"""The index by customer and batch, on a bucket in memory that counts what is asked of it."""

from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace

import pytest

from recast.ledger import record_names
from recast.ledger.listing import SAMPLE, Selector, select, stray_rejections
from recast.ledger.records import Accepted, Execution, IndexState, Outcome
from recast.messages.result import Result, Status
from recast_gateway.core import indexing
from recast_gateway.core.ledger import WritableLedger

PAGE = 1000


class Bucket:
    def __init__(self):
        self.blobs, self.calls, self.listed, self._generations = {}, [], [], count(1)

    def write(self, uri, content, *, metadata, replacing):
        old = self.blobs.get(uri.name)
        if replacing not in (None, old.generation if old else 0):
            return None
        blob = self.blobs[uri.name] = SimpleNamespace(
            name=uri.name,
            content=content,
            metadata=metadata or None,
            generation=next(self._generations),
            time_created=datetime.now(UTC),
        )
        return blob.generation

    def read(self, uri):
        self.calls.append("read")
        blob = self.blobs.get(uri.name)
        return blob and (blob.content, blob.generation)

    def under(self, prefix, start=None, end=None, *, limit=None):
        names = sorted(name for name in self.blobs if name.startswith(prefix.name) and name >= (start or ""))
        self.listed += names[:limit]
        self.calls += ["list"] * max(1, -(-len(names[:limit]) // PAGE))
        yield from map(self.blobs.get, names[:limit])


class Tenant:
    """Stands for the gateway."""

    def __init__(self):
        self.bucket, self.tasks = Bucket(), []
        self.ledger = WritableLedger(self.bucket, "ledger")
        self.queues = SimpleNamespace(step_later=lambda path, step, delay=None: self.tasks.append(step))
        self.deploy("first")

    def deploy(self, revision):
        self.settings = SimpleNamespace(revision=revision)
        indexing.note_revision(self)

    def accept(self, id, after=None, **names):
        request = {"id": id, "source": "gs://files/a", "outputs": [{"format": "pdf"}], **names}
        flags = {"delete_source": False, "has_password": False}
        accepted = Accepted(
            request=request, run=1, source=None, message_id="1", published_at=1, accepted_at=1, **flags
        )
        return self.ledger.accept(accepted, replacing=after and after.ref)

    def convert(self, id, **names):
        run = self.accept(id, **names)
        self.ledger.add_execution(run.ref, Execution(number=1, id=id, started_at=1, earlier_deaths=0))
        self.ledger.settle(run.ref, outcome_of(run, settled_at=2))

    def forget_the_index_since(self, generation):
        """Leaves the records as a release without an index writes them."""
        for name, blob in list(self.bucket.blobs.items()):
            if name.startswith("index/") and blob.generation > generation:
                del self.bucket.blobs[name]
            elif blob.metadata and blob.generation > generation:
                blob.metadata.pop("published_at", None)

    def cost(self, **selector):
        """The ids that were found, the calls and the listed objects."""
        self.bucket.calls, self.bucket.listed = [], []
        ids = sorted(str(found.id) for found in select(self.ledger, Selector(**selector)))
        return ids, len(self.bucket.calls), len(self.bucket.listed)


def outcome_of(run, settled_at):
    result = run.accepted.result("acme", Status.SUCCEEDED)
    times = {"published_at": 1, "accepted_at": 1, "settled_at": settled_at}
    return Outcome(result=result, settled_by="", password_of=None, source_to_delete=None, **times)


@pytest.fixture
def tenant():
    return Tenant()


def test_selecting_costs_in_proportion_to_the_matches_and_never_more_than_a_whole_listing(tenant):
    few = ["a", "b", "c"]
    for id in few:
        tenant.convert(id, customer="small", batch="few")
    costs = []
    for numbers in (range(200), range(200, 700)):
        for number in numbers:
            tenant.convert(f"other-{number}", customer="large", batch="many")
        costs.append([tenant.cost(customer="small"), tenant.cost(batch="few")])

    assert costs[0] == costs[1] == [(few, 2 + 3, SAMPLE + 4 * 3), (few, 3 + 3, SAMPLE + 4 * 3)]
    everything, calls, listed = tenant.cost()
    for selector in ({"customer": "large"}, {"batch": "many"}):
        ids, their_calls, their_listed = tenant.cost(**selector)
        assert ids == everything[3:]
        assert their_calls <= calls + 2 and their_listed <= listed + 1
    assert tenant.cost(customer="few")[0] == tenant.cost(customer="small", batch="many")[0] == []


def test_an_entry_comes_before_each_record_that_it_must_outlast(tenant):
    def generations(prefix):
        return [blob.generation for name, blob in tenant.bucket.blobs.items() if name.startswith(prefix)]

    tenant.convert("plain", labels={"a": "b"})
    assert generations("index/") == []
    first = tenant.accept("a", customer="42")
    assert generations("index/") == [first.ref.generation - 1]
    replay = tenant.accept("a", after=first, customer="42")
    assert generations("index/")[1:] == [replay.ref.generation - 1]
    for settled_at, entries in ((60, 2), (86400, 3)):
        indexing.index_late_outcome(tenant, replay, outcome_of(replay, settled_at))
        assert len(generations("index/")) == entries


def test_a_batch_that_was_stored_during_a_rollback_is_found_before_and_after_it_is_indexed(tenant):
    for number in range(500):
        tenant.convert(f"other-{number}")
    tenant.convert("before", batch="night")
    rolled_back_at = max(blob.generation for blob in tenant.bucket.blobs.values())
    tenant.convert("during", batch="night")
    for id, message_id in (("refused", "7"), (None, "8"), ("other-1", "9")):
        tenant.ledger.reject(Result(id=id, status="rejected", batch="night"), message_id, 1, keep_id=True)
    tenant.forget_the_index_since(rolled_back_at)
    night = {"batch": "night", "statuses": [Status.SUCCEEDED, Status.REJECTED]}

    tenant.deploy("overtaken")
    tenant.deploy("third")
    tenant.deploy("third")  # another instance
    assert len(tenant.tasks) == 2
    while tenant.tasks:
        ids, _, listed = tenant.cost(**night)
        assert ids == ["None", "before", "during", "refused"] and listed > 1500
        indexing.check(tenant, tenant.tasks.pop(0))

    assert tenant.ledger.index_state()[0] == IndexState(revision="third", complete=True)
    assert tenant.cost(**night)[0] == ids and tenant.cost(**night)[2] < SAMPLE + 20
    strays = set(stray_rejections(tenant.ledger, Selector(batch="night")))
    assert strays == {record_names.rejection("other-1", "9"), record_names.rejection(None, "8")}
