"""What the gateway lets a folder request do, and what it deletes for one."""

import json
from types import SimpleNamespace

import pytest

from recast.errors import RecastError
from recast.gcp import lines
from recast.ledger.object_names import OWNER, key_of
from recast.ledger.records import Accepted
from recast.messages.request import Request
from recast.messages.storage_uri import StorageUri
from recast_gateway.actions import outputs_left
from recast_gateway.settling.folder_deletion import LINES_IN_A_STEP
from tests.support.folders import ending_with, folder_request, line, run_deletions, stored
from tests.support.pipeline import PATIENCE, new_id

FILES_FAILED = {"code": "files_failed", "message": "Some failed.", "retryable": False}


def test_a_folder_that_may_not_be_converted_is_refused(rig):
    ours = f"gs://{rig.app.resources['bucket']}"
    for fields, said in [
        ({"folder": "gs://globex-uploads/in/"}, "folder: the bucket globex-uploads"),
        ({"destination": "gs://globex-uploads/out/"}, "tenant's own buckets"),
        ({"destination": f"{ours}/out/"}, "Use acme-uploads."),
        ({"folder": ours}, "other requests"),
        ({"folder": f"{ours}/requests"}, "other requests"),
        ({"folder": f"{ours}/requests/{key_of('another')}/source/"}, "other requests"),
        ({"delete_sources": False}, "Set `delete_sources`"),
    ]:
        rig.app.publish(request := folder_request(**fields))
        result = rig.app.client.wait(request["id"], PATIENCE)
        assert (result.status, result.error.code) == ("rejected", "forbidden")
        assert said in result.error.message


def test_only_whole_conversions_inside_the_folder_are_deleted_a_stretch_at_a_time(rig):
    request = folder_request()
    folder = request["folder"]
    names = ["first", "last", "same", "failed", "partial", "optional", "bare", "newer", "unpinned"]
    file = {name: stored(rig, folder + name) for name in names}
    stored(rig, folder + "newer")
    outside = [
        stored(rig, folder.removesuffix("/") + "-2/a"),
        stored(rig, folder.replace("acme-uploads", rig.app.resources["bucket"]) + "a"),
    ]
    report = [
        line(file["first"]),
        line(file["failed"], "failed", error=FILES_FAILED),
        line(file["partial"], incomplete=True),
        line(file["optional"], outputs=[{"format": "mp3", "error": FILES_FAILED}]),
        line(file["bare"], outputs=[]),
        line(file["newer"]),
        line(folder + "unpinned"),
        *map(line, outside),
        line("no uri"),
        "no json",
        *[line(file["same"], "up_to_date")] * LINES_IN_A_STEP,
        line(file["last"]),
    ]
    with ending_with(rig, request, report, FILES_FAILED):
        pass

    assert run_deletions(rig) == 2
    assert [name for name in names if not rig.owner.exists(folder + name)] == ["first", "last"]
    assert all(map(rig.owner.exists, outside))
    rig.app.publish(request)
    rig.at_rest()
    assert run_deletions(rig) == 1, "a resend does not go through the report again"


def test_a_report_that_is_written_over_deletes_nothing(rig):
    request = folder_request()
    source = stored(rig, request["folder"] + "a")
    with ending_with(rig, request, [line(source, "up_to_date")]) as report:
        rig.app.objects.write(report, line(source), replacing=None)

    assert run_deletions(rig) == 1
    assert rig.owner.exists(source)


def test_an_erase_takes_the_report_and_leaves_the_sources(rig, monkeypatch):
    request = folder_request(folder=f"gs://{rig.app.resources['bucket']}/{new_id()}/private-name/")
    id, destination = request["id"], request["destination"]
    source = stored(rig, request["folder"] + "a")
    for name, owner in [("a.jpg", id), ("b.jpg", "another"), ("x/c.jpg", id)]:
        stored(rig, destination + name, **{OWNER: f"{key_of(owner)}/0"})
    with ending_with(rig, request, [line(source)] * 3):
        result = rig.app.client.status(id)
        monkeypatch.setattr(lines, "RANGE_BYTES", 100)  # less than a line
        assert [each.source for each in result.report_lines()] == [source] * 3
    erasure = rig.app.client.erase(id).wait(PATIENCE).erasure
    run_deletions(rig)

    assert rig.owner.exists(source)
    assert erasure.outputs_left.uris == [destination + "a.jpg", destination + "x/c.jpg"]
    assert rig.stored(id)["files"] == {}
    records = rig.query("SELECT fields FROM objects WHERE instr(name, ?)", key_of(id))
    assert "private-name" not in str([*map(tuple, records), rig.stored(id)])
    with pytest.raises(RecastError, match="erased"):
        next(result.report_lines())

    monkeypatch.setattr(outputs_left, "MAX_SEARCHED_OBJECTS", 2)
    gateway = SimpleNamespace(objects=rig.owner.objects, settings=SimpleNamespace(files_bucket="ours"))
    accepted = SimpleNamespace(request=Request(**request), pinned=[])
    left = outputs_left.outputs_left(gateway, key_of(id), accepted, StorageUri.parse(destination), False)
    assert (left.count, left.at_least, left.prefixes) == (1, True, [destination])


def test_a_queued_folder_is_resent_cancelled_and_read_after_a_rollback(rig):
    fields = folder_request(include=["*.png"])
    where = fields["folder"], fields["destination"]
    options = {"id": fields["id"], "delete_sources": True, "include": "*.png", "labels": {"a": "b"}}
    client = rig.app.client
    with rig.app.paused(rig.app.resources["queues"]["bulk"]):
        first, again, other = (client.sync(*where, to, **options).accepted() for to in ("jpg", "jpg", "webp"))
        assert (first.status, first.priority, first.folder, again) == ("queued", "bulk", where[0], first)
        assert other.error.code == "id_conflict"
        assert client.cancel(fields["id"]).wait(PATIENCE).status == "cancelled"

    record = json.loads(rig.app.accepted(fields["id"]).accepted.model_dump_json())
    record["request"]["outputs"][0]["sparkle"] = True
    older = Accepted.model_validate(record)
    assert older.not_understood
    assert (older.request.folder, older.request.destination, older.pinned) == (*where, [])
