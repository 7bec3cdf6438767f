"""A vendor never has more of our work than it can take, and is never paid twice."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from recast.operations import queues
from tests.support.pipeline import PATIENCE, App, running, tenant, until
from tests.support.vendor import DROP, converted, polled


class Workshop:
    """Works on 4 jobs, queues others, and drops one connection in ten, before or after it has acted."""

    def __init__(self, room):
        self._room = room
        self.jobs, self.queue_full, self.dropped, self.most = {}, 0, 0, 0
        self.open = threading.Event()  # no job ends before this, however slowly they arrive
        self._workers, self._lock, self._chance = ThreadPoolExecutor(4), threading.Lock(), random.Random(1)

    def __call__(self, call):
        with self._lock:
            luck = self._chance.random()
            answer = None if luck < 0.05 else self._answer(call)
            self.dropped += luck < 0.1
        return DROP if luck < 0.1 else answer

    def _work(self, call):
        self.open.wait(PATIENCE)
        time.sleep(0.2)
        return call.result()

    def _answer(self, call):
        if call.key not in self.jobs:
            unfinished = sum(not job.done() for job in self.jobs.values())
            if unfinished >= self._room:
                self.queue_full += 1
                return 429, {"Retry-After": 1}, b"queue full"
            self.most = max(self.most, unfinished + 1)
            self.jobs[call.key] = self._workers.submit(self._work, call)
        if call.method == "GET" and self.jobs[call.key].done():
            return self.jobs[call.key].result()
        return 202, {"Location": f"/jobs/{call.key}", "Retry-After": 10}, b""


@pytest.mark.parametrize(
    ("via", "room", "count"), [("narrow", 6, 20), pytest.param("cad", 24, 100, marks=pytest.mark.exhaustive)]
)
def test_a_batch_makes_one_vendor_job_for_each_request(rig, vendor, tmp_path, via, room, count):
    def handovers():
        return rig.logs().count("watch moved to a new task")

    vendor.script(otherwise=(workshop := Workshop(room)))
    submissions, earlier = {}, handovers()
    for number in range(count):
        (file := tmp_path / f"{number}.dwg").write_text(f"drawing {number}")
        submissions[file] = rig.app.client.submit(file, "pdf", via=via, priority="bulk")
    rig.taken_in()
    until(lambda: workshop.most == room, "a full vendor")
    until(lambda: handovers() >= earlier + room, "the queue to let more through than the vendor has room for")
    workshop.open.set()

    for file, submission in submissions.items():
        result = submission.wait(PATIENCE)
        assert result.status == "succeeded", result.error
        assert rig.app.content(result.files[0].uri) == converted(file.read_bytes(), "pdf")
    print(f"most at once {workshop.most}, queue full {workshop.queue_full}, dropped {workshop.dropped}")
    assert len(workshop.jobs) == count
    assert workshop.queue_full <= count / 20
    assert workshop.dropped > count / 10


def test_work_whose_watch_was_handed_over_still_counts(rig, vendor, drawing):
    vendor.script(otherwise=(202, {"Location": "/jobs/1"}, b""))
    first = rig.app.client.submit(drawing, "pdf", via="single")
    until(lambda: vendor.calls)
    second = rig.app.client.submit(drawing, "pdf", via="single")
    # The first has left the queue, and the second has had a whole turn there.
    until(lambda: queues.state_of(rig.owner.client.pipeline, "remote-single").attempts >= 2)
    assert [call.method for call in vendor.calls].count("POST") == 1
    assert rig.app.client.status(second.id).status == "queued"

    vendor.script(otherwise=(200, {}, b"done"))
    assert [each.wait(PATIENCE).status for each in (first, second)] == ["succeeded", "succeeded"]


def test_a_slot_that_was_never_freed_is_taken_over(rig, vendor, drawing):
    vendor.script(otherwise=polled())
    ended = rig.app.accepted(rig.app.convert(drawing, via="single").id)
    ledger = rig.ledger
    until(lambda: ledger.take_slot("single", 0, ended.ref))

    assert rig.app.convert(drawing, via="single").status == "succeeded"


def test_a_holder_whose_task_is_stuck_behind_the_waiters_is_carried_on(rig, vendor, drawing):
    later = datetime.now(UTC) + timedelta(days=1)  # its task never comes, as if it were far back in the queue
    holder = rig.app.client.submit(drawing, "pdf", via="single", not_before=later)
    until(lambda: rig.ledger.take_slot("single", 0, rig.app.accepted(holder.id).ref))

    assert rig.app.convert(drawing, via="single").status == "succeeded"
    assert holder.wait(PATIENCE).status == "succeeded"


def test_a_waiting_request_obeys_a_policy_that_has_changed(tmp_path, vendor, drawing):
    def stack(**settings):
        return running(
            tmp_path,
            {"acme": tenant("acme", policy={"remotes": ["cad"]}, **settings)},
            remotes={"cad": {"url": vendor.url}},
        )

    with stack() as pipeline:
        owner = App(pipeline, account="owner").client
        queues.set_paused(owner.pipeline, "remote-cad", True)
        id = owner.submit(drawing, "pdf", via="cad", origin="DE").accepted().id
    with stack(origins={"DE": {"remotes": []}}) as pipeline:
        owner = App(pipeline, account="owner").client
        queues.set_paused(owner.pipeline, "remote-cad", False)
        result = owner.wait(id, timeout=PATIENCE)

    assert (result.status, result.error.code, vendor.calls) == ("failed", "forbidden", [])
