"""After a rollback, this release meets the records and events of a newer one."""

import json
import threading

import pytest

from recast.ledger.object_names import key_of
from recast_local.apis.storage.objects import _hashes
from tests.support.flows import LABEL, check_erased, outcomes, publish_bundle, publish_request, statuses
from tests.support.pipeline import PATIENCE, new_id, run_cli

NEWER = {
    "sparkle": lambda request: request["outputs"][0].update(sparkle=True),
    "holo": lambda request: request["outputs"][0].update(format="holo"),
    "mood": lambda request: request.update(mood="calm", priority="urgent"),
    "album": lambda request: request.update(album=[request.pop("source")]),
}


def rewrite(rig, name, change, **metadata):
    """In place, since a record's generation names its run."""
    [(blob, fields)] = rig.query("SELECT blob, fields FROM objects WHERE name = ?", name)
    path = rig.cloud.data / "blobs" / blob
    change(record := json.loads(path.read_text()))
    size = path.write_text(json.dumps(record))
    fields = json.loads(fields) | _hashes(path) | {"size": str(size)}
    fields["metadata"] |= metadata
    rig.query("UPDATE objects SET fields = ? WHERE name = ?", json.dumps(fields), name)


def make_newer(rig, request, word):
    rewrite(rig, f"requests/{key_of(request['id'])}/request", lambda record: NEWER[word](record["request"]))


def check_failed_cleanly(rig, request, word):
    event = outcomes(rig, request["id"])[1]
    assert (event["status"], event["labels"]) == ("failed", {"note": LABEL})
    assert "newer Recast" in event["error"]["message"]
    assert word in event["error"]["message"]
    assert rig.app.exists(request["source"])


@pytest.mark.parametrize("word", NEWER)
def test_a_queued_request_fails_cleanly(rig, photo, word):
    with rig.app.paused(rig.app.resources["queues"]["interactive"]):
        request = publish_request(rig, photo)
        rig.taken_in()
        make_newer(rig, request, word)

    check_failed_cleanly(rig, request, word)
    assert "Upgrade" in rig.app.client.replay(request["id"]).wait(PATIENCE).error.message


@pytest.mark.parametrize(("route", "labels"), [("converter", {}), ("job", {"recast-route": "job"})])
def test_a_running_request_is_not_converted_without_its_option(rig, photo, route, labels):
    with rig.holding(lambda call: call.target == route) as gate:
        request = publish_request(rig, photo, labels=labels)
        gate.await_calls()
        make_newer(rig, request, "sparkle")

    assert "sparkle" in outcomes(rig, request["id"])[1]["error"]["message"]


def test_such_a_request_can_be_cancelled_and_erased(rig, photo):
    with rig.app.paused(rig.app.resources["queues"]["interactive"]):
        request = publish_request(rig, photo)
        rig.taken_in()
        make_newer(rig, request, "sparkle")
        assert rig.app.client.status(request["id"]).status == "queued"
        assert rig.app.client.cancel(request["id"]).wait(PATIENCE).status == "cancelled"
        assert rig.app.client.erase(request["id"]).wait(PATIENCE).status == "erased"

    check_erased(rig, request)


def test_a_newer_bundle_fails_cleanly_and_an_erase_reaches_its_sources(rig, photo):
    with rig.app.paused(rig.app.resources["queues"]["interactive"]):
        request, sources = publish_bundle(rig, photo)
        rig.taken_in()
        stored = json.loads(rig.stored(request["id"])["ledger"][f"requests/{key_of(request['id'])}/request"])
        make_newer(rig, request, "sparkle")

    assert stored["source"] is None and "source" not in stored["request"], "an older reader would convert it"
    assert "newer Recast" in outcomes(rig, request["id"])[1]["error"]["message"]
    assert rig.app.client.erase(request["id"]).wait(PATIENCE).status == "erased"
    assert not any(map(rig.app.exists, sources))


NEWER_RESULT = {
    "status": "partly_done",
    "route": "farm",
    "priority": "urgent",
    "counts": {"failed": 1},
    "outputs": [{"format": "holo", "depth": {}}],
    "error": {"code": "out_of_glitter", "message": "None is left.", "retryable": True},
}


def test_a_newer_outcome_can_be_read_traced_and_erased(rig, photo):
    id = publish_request(rig, photo, batch=(batch := new_id()))["id"]
    assert statuses(rig, id) == {1: "succeeded"}
    name = f"requests/{key_of(id)}/{rig.app.accepted(id).ref.generation}/outcome"
    rewrite(
        rig, name, lambda record: record["result"].update(NEWER_RESULT), status="partly_done", route="farm"
    )

    assert "partly_done (out_of_glitter)" in run_cli(None, "status", id, "--env", rig.env_file).stdout
    assert rig.app.client.trace(id).error.code == "out_of_glitter"
    assert run_cli(None, "erase", "--batch", batch, "--yes", "--env", rig.env_file).returncode == 0
    assert rig.app.client.status(id).status == "erased"


def test_a_consumer_takes_a_newer_event(rig):
    rig.app.events()
    rig.owner.cloud.publish(
        rig.app.resources["result_topic"], json.dumps({"id": (id := new_id()), **NEWER_RESULT}), {}
    )
    taken, stop = [], threading.Event()
    rig.app.client.consume(lambda result: (taken.append(result), stop.set()), stop=stop)

    [result] = taken
    assert (result.id, result.error.code, result.error.retryable) == (id, "out_of_glitter", True)
    assert json.loads(result.model_dump_json())["status"] == "partly_done"
