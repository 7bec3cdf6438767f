"""The job's slots, and big work in waves of many tasks."""

import asyncio
import io
import itertools
import json
import os
import re
import time
from collections import Counter

import psutil
import pytest
from PIL import Image

from recast.ledger.listing import Selector, select
from recast.ledger.record_names import JOB
from recast.ledger.records import Waiter, WaveEnd, WaveStart
from recast.messages.waves import Tally, Wave
from recast.messages.work import Ref
from recast.operations.queues import state_of
from recast.tracing.waterfall import rows
from recast_gateway.capacity.job_slots import _offer
from recast_gateway.running.waves import WAVES_AN_EXECUTION
from recast_local.errors import ApiError
from recast_local.stack.graph import evaluate
from tests.engines.families.test_ocr import WHOLE_PAGE, scanned, stored
from tests.engines.pdfs import packed
from tests.engines.samples import blank_pdf
from tests.support.flows import PASSWORD, line_records, publish_request, slices, statuses
from tests.support.folders import publish_folder
from tests.support.pipeline import OPERATOR, PATIENCE, App, new_id, tenant, until, write_stack
from tests.support.rig import Rig

IN_THE_JOB = {"recast-route": "job"}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waves")
    acme = tenant("acme", buckets=["acme-uploads"], maxInFlight={"interactive": 1, "job": 3})
    stack = write_stack(folder, {"acme": acme}, timeouts={"watch": 2, "wave": 100, "split": 0.001})
    with Rig(evaluate(stack), folder, speed=100) as rig:
        yield rig


def holders(rig):
    return Counter(slot.holder for slot in rig.ledger.slots(JOB))


def tasks_in(rig, queue):
    return len(rig.query("SELECT 1 FROM tasks WHERE queue = ?", rig.app.resources["queues"][queue]))


def result_of(rig, id):
    rig.taken_in()
    return until(lambda: (result := rig.app.client.status(id)).status.final and result, "the outcome")


def job_process(rig, ref, task):
    for process in psutil.Process().children(recursive=True):
        if process.name().startswith("python") and process.cmdline()[1:] == ["-m", "recast_converter.job"]:
            variables = process.environ()
            if variables["CLOUD_RUN_TASK_INDEX"] == str(task) and ref.key in variables["RECAST_ORDER"]:
                return process
    raise AssertionError("the task is not running")


def test_a_folder_shares_the_job_and_outlives_a_task_and_its_execution(rig, photo):
    def stores_a_later_part(call):
        is_result = call.method == "storage.objects.create" and "/parts/results/" in call.resource
        return is_result and int(call.resource.rpartition("/")[2]) >= 2

    with rig.holding(stores_a_later_part) as gate:
        id, files = publish_folder(rig, photo, parts=4)
        gate.await_calls(2)
        ref = rig.app.accepted(id).ref
        assert holders(rig) == {ref: 2}
        progress = rig.app.client.status(id).progress
        assert (progress.done, progress.total, progress.unit) == (files / 2, files, "files")
        assert App(rig, account=OPERATOR).client.status(id).progress.total == files
        assert "wave 2" in [row.label for row in rows(App(rig, account=OPERATOR).client.trace(id))]
        assert rig.app.client.submit(photo, "jpg", labels=IN_THE_JOB).wait(PATIENCE).status == "succeeded"

        rig.owner.client.pipeline.executions.cancel(rig.ledger.execution(ref, 1).id)
        until(lambda: rig.ledger.execution(ref, 2), "the next execution")
        job_process(rig, ref, task=1).kill()
        gate.await_calls(3)
    result = result_of(rig, id)

    assert (result.status, result.counts.converted) == ("succeeded", files)
    sources = [json.loads(line)["source"] for line in rig.app.content(result.report).splitlines()]
    assert len(sources) == len(set(sources)) == files
    lines = [json.loads(line) for line in rig.logs().splitlines() if "part begun" in line and ref.key in line]
    assert sorted(Counter(line["part"] for line in lines).values()) == [1, 1, 1, 2]
    drawn = {row.label: row.note for row in rows(rig.app.client.trace(id))}
    assert (drawn["wave 1"], drawn["wave 2"]) == ("1 task, 0 files", f"2 tasks, {files} files")
    assert "attempt 2" in drawn["task 1"]
    assert "wave 3" not in drawn
    until(lambda: not holders(rig), "free slots")


def test_a_heavy_file_is_shared_out_though_each_of_its_own_calls_breaks(rig, photo):
    get, create, delete = (f"storage.objects.{verb}" for verb in ("get", "create", "delete"))
    unbroken = {
        *(("converter", create, name) for name in ("inputs", "cuts")),
        *(("job", get, name) for name in ("cuts", "inputs", "results")),
        *(("gateway", delete, name) for name in ("inputs", "results", "cuts")),
        ("gateway", get, "cuts"),
    }

    async def breaks_once(call, effect):
        name = re.search(r"/parts/(\w+)", call.resource)
        if (kind := (call.role, call.method, name and name[1])) not in unbroken:
            return await effect()
        unbroken.remove(kind)
        await effect()
        raise ApiError(501, "Broken by the test.")

    with rig.intercepting(breaks_once):
        id = slices(rig, photo, lambda: None)["id"]
    assert not unbroken
    drawn = {row.label: row.note for row in rows(rig.app.client.trace(id))}
    assert drawn["wave 1"] == "2 tasks, 2 pages"
    assert "wave 2" not in drawn
    kept = rig.logs() + str([tuple(row) for row in rig.query("SELECT execution FROM job_executions")])
    assert [secret for secret in (id, "private-name", PASSWORD, "library") if secret in kept] == []


def test_the_first_task_waits_to_join_and_another_fetches_all_only_if_its_ranges_will_not_do(rig, tmp_path):
    """The cut does not see through the name of the last picture, which is in the second task's slice."""
    noise = {name: Image.frombytes("L", (600, 600), os.urandom(360_000)) for name in "ABCD"}
    pages = [WHOLE_PAGE.replace("/S", f"/{name}") for name in ("A", "B", "C", "#44")]
    source = tmp_path / "noise.pdf"
    source.write_bytes(packed(scanned(pages, **{name: stored(each) for name, each in noise.items()})))

    def storing(part):
        return rig.holding(lambda call: call.resource.endswith(f"/results/{part:08}"))

    starts = itertools.count()
    with storing(1) as last:
        with storing(0) as first:
            with rig.holding(lambda call: call.target == "job" and next(starts) == 1):
                id = rig.app.client.submit(source, {"format": "png", "dpi": 144}).id
                first.await_calls()
            last.await_calls()
        ref = rig.app.accepted(id).ref
        claim = rig.app.client.pipeline.object_names.parts(ref).claim(2, 0)
        until(lambda: rig.owner.objects.describe(claim), "the claim on the join")
    drawn = [Image.open(io.BytesIO(rig.app.content(file.uri))) for file in result_of(rig, id).files]

    assert [each.convert("L").tobytes() for each in drawn] == [each.tobytes() for each in noise.values()]
    lines = [json.loads(line) for line in rig.logs().splitlines() if ref.key in line and "fetched" in line]
    size = source.stat().st_size
    assert max(line["bytes"] for line in lines if "ranges" in line["message"]) < size * 0.6
    assert sorted(line["ahead"] for line in lines if line["bytes"] == size) == [False, True]
    assert rig.ledger.latest_wave(ref).wave.number == 1


@pytest.mark.exhaustive
@pytest.mark.parametrize("erased", [False, True])
def test_the_job_cuts_up_a_locked_file_that_the_service_never_saw(rig, tmp_path, erased):
    (source := tmp_path / "private-name.pdf").write_bytes(packed(blank_pdf(*[(72, 72)] * 3), PASSWORD))
    with rig.holding(lambda call: call.role == "job" and call.resource.endswith("/results/00000002")) as gate:
        request = publish_request(rig, source, outputs=[{"format": "png"}], labels=IN_THE_JOB)
        gate.await_calls()
        until(lambda: str(rig.app.client.status(request["id"]).progress) == "2 of 3 pages", "the progress")
        assert holders(rig) == {rig.app.accepted(request["id"]).ref: 2}
        if erased:
            rig.app.publish({"id": request["id"], "action": "cancel"})
            rig.taken_in()
    if erased:
        assert statuses(rig, request["id"]) == {1: "cancelled"}
        rig.app.publish({"id": request["id"], "action": "erase"})
        rig.at_rest()
        assert rig.stored(request["id"])["files"] == {}
    else:
        files = result_of(rig, request["id"]).files
        assert [Image.open(io.BytesIO(rig.app.content(file.uri))).size for file in files] == [(150, 150)] * 3


def test_one_customers_jobs_leave_another_a_place_in_the_wait_for_a_slot(rig, photo):
    source, client, flooder = rig.app.upload(photo), rig.app.client, new_id()

    def submit(customer):
        return client.submit(source, "jpg", labels=IN_THE_JOB, customer=customer).id

    def standing():
        return [
            (each.waiting, each.admitted) for each in state_of(rig.owner.client.pipeline, "job").customers
        ]

    with rig.faulty("job=crash"), rig.holding(lambda call: call.target == "job") as gate:
        ids = [submit(flooder) for _ in range(7)]
        gate.await_calls(3)
        until(lambda: standing() == [(2, 2)], "the flood's line")
        ids.append(other := submit(new_id()))
        until(lambda: rig.app.accepted(other).ref in [each.ref for each in rig.ledger.waiters()], "its turn")
        for id in reversed(ids[:-1]):
            client.cancel(id).wait()
        until(lambda: rig.app.accepted(other).ref in holders(rig), "its slot")
        client.cancel(other).wait()
    until(lambda: not holders(rig) and not line_records(rig, flooder), "free slots and an empty line")
    rig.at_rest()


def test_long_jobs_keep_to_their_cap_and_block_no_preview(rig, photo):
    source, client = rig.app.upload(photo), rig.app.client
    with rig.faulty("job=crash"), rig.holding(lambda call: call.target == "job") as gate:
        ids = [client.submit(source, "jpg", labels=IN_THE_JOB).id for _ in range(4)]
        gate.await_calls(3)
        until(lambda: tasks_in(rig, "job") and not tasks_in(rig, "interactive"), "a free place")
        assert client.submit(source, "jpg").wait(PATIENCE).status == "succeeded"

        moves = rig.logs().count("watch moved to a new task")
        until(lambda: rig.logs().count("watch moved to a new task") >= moves + 3, "the watches to move on")
        assert len(gate.held) == len(holders(rig)) == 3
        assert len(rig.query("SELECT 1 FROM workflow_executions WHERE state = 'ACTIVE'")) == 3

        refs = {rig.app.accepted(id).ref: id for id in ids}
        [waiting] = refs.keys() - holders(rig).keys()
        assert client.status(refs[waiting]).status == "queued"
        client.cancel(refs[next(iter(holders(rig)))])
        gate.await_calls(4)
        assert waiting in holders(rig)
    rig.at_rest()

    assert not holders(rig)
    assert rig.ledger.waiters() == []
    assert rig.app.step(refs[waiting], "restart").error.endswith("no slot in the job was free")


def test_the_slots_of_a_run_that_is_gone_are_taken_over(rig, photo):
    for number in range(3):
        until(lambda number=number: rig.ledger.take_slot(JOB, number, Ref(key="0" * 40, generation=1)))
    with rig.faulty("job=crash"):
        result = rig.app.client.submit(photo, "jpg", labels=IN_THE_JOB).wait(PATIENCE)

    assert "crashed on every try" in result.error.message
    until(lambda: not holders(rig), "free slots")


def test_waves_are_handed_over_wait_out_a_pause_and_end_if_they_make_no_progress(rig, photo):
    queues, tries = rig.app.resources["queues"], []

    def leave_a_note():
        wave = rig.ledger.latest_wave(ref).wave.number
        note = rig.app.client.pipeline.object_names.parts(ref).notes(0) / str(wave)
        rig.owner.objects.write(note, "a verdict" if wave == WAVES_AN_EXECUTION + 2 else "")

    async def crash_after_the_split(call, effect):
        if call.target == "job":
            tries.append(call)
            if len(tries) > 1:
                await asyncio.to_thread(leave_a_note)
                raise ApiError(500, "The test failed this try.")
        return await effect()

    def statuses():
        listed = {each.id: each.status for each in select(rig.ledger, Selector())}
        return {listed[id], rig.app.client.status(id).status}

    with rig.intercepting(crash_after_the_split), rig.holding(lambda call: call.target == "job") as gate:
        with rig.app.paused(queues["interactive"]):
            id, files = publish_folder(rig, photo, parts=2)
            rig.taken_in()
            ref, now = rig.app.accepted(id).ref, time.time()
            for number in 1, WAVES_AN_EXECUTION - 1:
                start = {"execution_id": "", "started_at": now, "job_began": now, "idle_before": 0}
                rig.ledger.add_wave(ref, WaveStart(wave=Wave(number=number, seconds=100), **start))
                rig.ledger.end_wave(ref, number, WaveEnd(ended_at=now, shifts=[], tally=Tally(unit="files")))
        gate.await_calls()
        gate.release()
        until(lambda: rig.ledger.job(ref, WAVES_AN_EXECUTION + 1), "the next execution's wave")
        assert (statuses(), len(rig.ledger.executions(ref))) == ({"running"}, 2)
        with rig.app.paused(queues["folders"]):
            gate.open()
            until(lambda: statuses() == {"queued"} and tasks_in(rig, "folders"), "the wait")
            assert not holders(rig)
            assert rig.ledger.latest_wave(ref).wave.number == WAVES_AN_EXECUTION + 1
            assert rig.app.client.status(id).progress.total == files
            assert rig.app.step(id, "restart").error.endswith("no slot in the job was free")
        error = result_of(rig, id).error

    assert f"no progress in 3 waves in a row, and stopped at 0 of {files} files" in error.message
    assert len(rig.ledger.executions(ref)) == 3
    assert rig.ledger.latest_wave(ref).wave.number == WAVES_AN_EXECUTION + 5, "only a verdict is progress"
    until(lambda: not holders(rig), "free slots")


def test_work_in_the_job_ends_before_the_ledger_forgets_it(rig, photo):
    recent = rig.app.accepted(rig.app.convert(photo, "jpg").id).accepted
    request = recent.request.model_copy(update={"id": new_id(), "labels": IN_THE_JOB})
    old = time.time() - tenant("acme")["retentionDays"] * 86400 + 1800
    rig.ledger.accept(recent.model_copy(update={"request": request, "accepted_at": old}))
    with rig.faulty("job=crash"), rig.holding(lambda call: call.target == "job"):
        rig.app.publish(request.model_dump(mode="json", exclude_defaults=True))
        error = result_of(rig, request.id).error

    assert (error.code, "retentionDays" in error.message) == ("timeout", True)


@pytest.mark.parametrize(
    ("cap", "free", "folder", "waiting", "offer"),
    [
        (4, [0, 1, 2, 3], True, [], [1, 2, 3]),
        (4, [1, 2, 3], True, [], [1, 2]),  # a video has slot 0, and one more stays free
        (4, [0], True, [], []),
        (4, [0], False, [True], [0]),  # a folder that waits holds up no video
        (4, [0], False, [False], []),
        (4, [1, 2, 3], True, [False, False], [1]),
        (2, [0, 1], True, [True], []),  # folders take turns
        (1, [0], True, [], [0]),
        (1, [0], True, [False], []),
    ],
)
def test_a_wave_leaves_a_slot_free_and_gives_way_to_those_who_wait(cap, free, folder, waiting, offer):
    ref = Ref(key="0" * 40, generation=1)
    waiters = [Waiter(ref=ref, folder=is_folder, since=0, noted_at=0) for is_folder in waiting]

    assert _offer(free, kept=None, folder=folder, waiters=waiters, cap=cap) == offer
