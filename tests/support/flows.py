"""The ways that a request can go. Each calls `arm` when the part under test begins, and checks its end."""

import io
import re
import time
from collections import defaultdict

import requests
from PIL import Image

from recast.client import intercepting
from recast.ledger.listing import Selector
from recast.ledger.object_names import key_of
from recast.ledger.record_names import JOB
from recast.ledger.records import Waiter
from recast.messages.storage_uri import StorageUri
from recast.messages.work import Ref
from recast_gateway.settling.folder_deletion import LINES_IN_A_STEP
from tests.support import folders
from tests.support.inboxes import drop
from tests.support.pipeline import PATIENCE, new_id, pdf_pages, until
from tests.support.slices import tiff_of_lines

PASSWORD = "correct-horse-battery"
LABEL = "private-label"
LINES = ["The library will stay open", "and the garden will be closed"]


def publish_request(rig, photo, bucket=None, **fields):
    request = {
        "id": new_id(),
        "source": rig.app.upload(photo, bucket=bucket),
        "outputs": [{"format": "jpg"}, {"format": "webp"}],
        "labels": {"note": LABEL},
        "password": PASSWORD,
        **fields,
    }
    rig.app.publish(request)
    return request


def publish_bundle(rig, photo, buckets=(None, None), **fields):
    """The first source is listed twice."""
    first, second = (rig.owner.upload(photo, bucket=bucket) for bucket in buckets)
    request = {
        "id": new_id(),
        "name": "private-name",
        "sources": [first, {"uri": second, "title": "private-name", "pages": "1"}, first],
        "outputs": [{"format": "pdf"}],
        **fields,
    }
    rig.app.publish(request)
    return request, [first, second]


def publish_for(rig, photo, customer, **fields):
    """One that is taken in before the next, and is for the bulk queue unless `fields` say otherwise."""
    fields = {"priority": "bulk", "outputs": [{"format": "jpg"}], "password": None, **fields}
    request = publish_request(rig, photo, customer=customer, **fields)
    rig.taken_in()
    return request


def line_records(rig, customer):
    found = "SELECT name FROM objects WHERE name LIKE 'lines/%' AND instr(name, ?)"
    return [name for (name,) in rig.query(found, key_of(customer))]


def await_running(rig, gate, request):
    """Intake and dispatch make their last calls while the execution runs. Those belong before `arm`."""
    gate.await_calls()
    rig.taken_in()
    until(lambda: rig.app.client.status(request["id"]).status == "running", "the execution's record")


def outcomes(rig, id):
    """One event for each run, after checking all that must hold however the request went."""
    rig.at_rest()
    runs = defaultdict(list)
    for event in rig.app.events(id=id):
        assert event["status"] != "rejected", event
        runs[event["run"]].append(event)
    for events in runs.values():
        assert all(event == events[0] for event in events), "the events of one run differ"
    assert rig.stored(id)["passwords"] == {}
    return {run: events[0] for run, events in runs.items()}


def statuses(rig, id):
    return {run: event["status"] for run, event in outcomes(rig, id).items()}


def check_success(rig, request, route, run=1):
    event = outcomes(rig, request["id"])[run]
    assert (event["status"], event["route"]) == ("succeeded", route), event
    assert rig.app.client.status(request["id"]).execution_id == event["execution_id"]
    files = [file for output in event["outputs"] for file in output["files"]]
    assert len(files) == len(request["outputs"])
    for file in files:
        content = rig.app.content(file["uri"])
        assert len(content) == file["bytes"]
        assert Image.open(io.BytesIO(content)).convert("RGB").getpixel((63, 47))[0] > 240
    assert not rig.app.exists(request["source"]), "the tenant has deleteSource"


def check_erased(rig, request):
    stored = rig.stored(request["id"])
    assert stored["files"] == {}
    assert not rig.app.exists(request["source"])
    for content in stored["ledger"].values():
        assert not any(secret.encode() in content for secret in (request["id"], LABEL, "private-name"))
    assert rig.app.client.status(request["id"]).status == "erased"


def service(rig, photo, arm):
    arm()
    check_success(rig, publish_request(rig, photo), "service")


def job(rig, photo, arm):
    # Up to the diversion, this is the service route.
    with rig.faulty("converter=timeout"):
        with rig.holding() as gate:
            request = publish_request(rig, photo, outputs=[{"format": "jpg"}])
            await_running(rig, gate, request)
            arm()
        check_success(rig, request, "job")
    assert rig.ledger.slots(JOB) == []


def job_queues(rig, photo, arm):
    """Others are first in line for every slot, so a file and a folder wait for the job."""
    others = [Ref(key=key_of(new_id()), generation=1) for _ in range(4)]
    for ref in others:
        rig.ledger.note_waiter(Waiter(ref=ref, folder=False, since=0, noted_at=time.time()))
    arm()
    rig.app.publish(folder := folders.folder_request())
    ids = [folder["id"], publish_request(rig, photo, labels={"recast-route": "job"})["id"]]
    until(lambda: {waiter.ref.key for waiter in rig.ledger.waiters()} >= set(map(key_of, ids)), "the wait")
    for id in ids:
        assert rig.app.client.status(id).status == "queued"
        rig.app.publish({"id": id, "action": "cancel"})
    assert [statuses(rig, id) for id in ids] == [{1: "cancelled"}] * 2
    for waiter in rig.ledger.waiters():
        rig.ledger.drop_waiter(waiter.ref)
    assert rig.ledger.slots(JOB) == []


def remote(rig, photo, arm):
    def answer(call):
        if call.fields.get("format") == "jpg":  # the first output is polled for, and the second is not
            return 202, {"Location": "/jobs/1"}, b""
        return 200, {}, photo.read_bytes()

    rig.vendor.script(otherwise=answer)
    arm()
    check_success(rig, publish_request(rig, photo, via="cad"), "remote")
    assert len({call.key for call in rig.vendor.calls}) == 2, "the vendor is paid once for each output"
    assert rig.owner.client.pipeline.ledger.slots("cad") == []


def cancel(rig, photo, arm):
    with rig.holding() as gate:
        request = publish_request(rig, photo)
        await_running(rig, gate, request)
        arm()
        rig.app.publish({"id": request["id"], "action": "cancel"})
        rig.taken_in()
        gate.release()
    assert statuses(rig, request["id"]) == {1: "cancelled"}
    assert rig.app.exists(request["source"])


def replay(rig, photo, arm):
    with rig.faulty("converter=403"):
        request = publish_request(rig, photo)
        rig.at_rest()
    arm()
    rig.app.publish({"id": request["id"], "action": "replay", "password": PASSWORD})
    assert statuses(rig, request["id"]) == {1: "failed", 2: "succeeded"}
    check_success(rig, request, "service", run=2)


def erase(rig, photo, arm):
    request = publish_request(rig, photo)
    rig.at_rest()
    arm()
    rig.app.publish({"id": request["id"], "action": "erase"})
    assert statuses(rig, request["id"]) == {1: "succeeded", None: "erased"}
    check_erased(rig, request)


def erase_running(rig, photo, arm):
    with rig.holding() as gate:
        request = publish_request(rig, photo)
        await_running(rig, gate, request)
        arm()
        rig.app.publish({"id": request["id"], "action": "erase"})
        rig.taken_in()
    assert statuses(rig, request["id"]) == {1: "cancelled", None: "erased"}
    check_erased(rig, request)


def late_file(rig, photo, arm):
    """An upload that was under way lands after the erase."""
    request = publish_request(rig, photo)
    rig.at_rest()
    output = rig.app.client.status(request["id"]).files[0].uri
    rig.app.publish({"id": request["id"], "action": "erase"})
    rig.at_rest()
    rig.app.upload(photo, StorageUri.parse(output).name)
    arm()
    rig.run_next_task_of(request["id"])
    rig.at_rest()
    check_erased(rig, request)


def overtaken(rig, photo, arm):
    """A cancel is taken in before the request that was published first."""
    with rig.holding(lambda call: call.role == "pubsub" and not gate.held) as gate:
        request = publish_request(rig, photo)
        gate.await_calls()
        arm()
        rig.app.publish({"id": request["id"], "action": "cancel"})
        rig.taken_in(but=1)
    rig.at_rest()
    assert {event["status"] for event in rig.app.events(id=request["id"])} == {"rejected", "cancelled"}
    assert rig.app.client.status(request["id"]).status == "cancelled"
    assert rig.stored(request["id"])["passwords"] == {}


def intercepted(rig, photo, arm):
    """An erase by label is taken in before the request that was published first."""
    with rig.holding(lambda call: call.role == "pubsub" and not gate.held) as gate:
        request = publish_request(rig, photo, labels={"note": LABEL, "customer": (customer := new_id())})
        gate.await_calls()
        arm()
        intercepting.intercept(
            rig.app.client.pipeline, "erase", Selector(labels={"customer": customer}), PATIENCE
        )
        rig.taken_in(but=1)
    rig.at_rest()
    check_erased(rig, request)


def erase_customer(rig, photo, arm):
    customer = f"{LABEL}-{new_id()}"
    request = publish_request(rig, photo, customer=customer, outputs=[{"format": "jpg"}])
    rig.at_rest()
    arm()
    rig.run_steps_of(rig.app.publish({"action": "erase", "customer": customer}))
    assert statuses(rig, request["id"]) == {1: "succeeded", None: "erased"}
    check_erased(rig, request)
    last, *repeats = rig.app.events(id=None, customer=customer)
    assert (last["status"], last["erasure"]["requests"]) == ("erased", 1)
    assert all(event == last for event in repeats)
    assert not any(name.startswith("index/") for name in rig.stored(request["id"])["ledger"])


def resent(rig, photo, arm):
    """The app uploads and publishes again, after the request has succeeded."""
    request = publish_request(rig, photo)
    rig.at_rest()
    rig.app.upload(photo, StorageUri.parse(request["source"]).name)
    arm()
    rig.app.publish(request)
    check_success(rig, request, "service")


def bundle(rig, photo, arm, buckets=(None, None)):
    arm()
    request, sources = publish_bundle(rig, photo, buckets)
    event = outcomes(rig, request["id"])[1]
    assert event["status"] == "succeeded", event
    assert len(pdf_pages(rig.app.content(event["outputs"][0]["files"][0]["uri"]))) == 3
    assert not any(map(rig.owner.exists, sources)), "the tenant has deleteSource"


def folder(rig, photo, arm):
    request = folders.folder_request(password=PASSWORD, labels={"note": LABEL})
    source = StorageUri.parse(request["folder"]) / photo.name
    rig.owner.upload(photo, source.name, source.bucket)
    arm()
    rig.app.publish(request)
    event = outcomes(rig, request["id"])[1]
    assert event["counts"] == {"converted": 1, "up_to_date": 0, "failed": 0}, event
    [line] = rig.app.client.status(request["id"]).report_lines()
    [output] = rig.owner.objects.under(StorageUri.parse(request["destination"]))
    assert line.outputs[0].files[0].uri == f"gs://{source.bucket}/{output.name}"
    assert Image.open(io.BytesIO(output.download_as_bytes())).getpixel((63, 47))[0] > 240
    folders.run_deletions(rig)
    assert not rig.owner.exists(str(source)), "the tenant has deleteSource"


def waves(rig, photo, arm):
    """With short waves and no fault, the first wave only splits, and the second has two tasks."""
    arm()
    id, files = folders.publish_folder(rig, photo, parts=2, delete_sources=True)
    event = outcomes(rig, id)[1]
    assert event["counts"] == {"converted": files, "up_to_date": 0, "failed": 0}, event
    assert len({line.source for line in rig.app.client.status(id).report_lines()}) == files
    assert rig.ledger.slots(JOB) == []


def slices(rig, photo, arm):
    """With a low `timeouts.split`, the service cuts the scan up, and one wave of two tasks reads it."""
    scan = tiff_of_lines(photo.with_name("private-name.tiff"), LINES)
    arm()
    request = publish_request(rig, scan, outputs=[{"format": "txt"}])
    event = outcomes(rig, request["id"])[1]
    assert (event["status"], event["route"], event["source_info"]["pages"]) == ("succeeded", "job", 2), event
    assert rig.app.content(event["outputs"][0]["files"][0]["uri"]).decode().split() == " ".join(LINES).split()
    assert not [
        name for name in rig.stored(request["id"])["files"] if re.search("/(cuts|inputs|results)", name)
    ]
    assert rig.ledger.slots(JOB) == []
    return request


def folder_deletion(rig, photo, arm):
    """The report takes two steps, and only the first deletes."""
    request = folders.folder_request()
    source = folders.stored(rig, request["folder"] + "a.png")
    with folders.ending_with(rig, request, [folders.line(source)] * LINES_IN_A_STEP):
        pass
    arm()
    assert folders.run_deletions(rig) >= 2
    assert not rig.owner.exists(source)


def in_line(rig, photo, arm):
    """A customer's run waits for its only place, which a run that was cancelled still has."""
    customer = new_id()
    with rig.app.paused(rig.app.resources["queues"]["bulk"]):
        first = publish_for(rig, photo, customer)
        arm()
        second = publish_for(rig, photo, customer)
        rig.app.publish({"id": first["id"], "action": "cancel"})
        rig.taken_in()
    check_success(rig, second, "service")
    assert line_records(rig, customer) == []


def replacement(rig, photo, arm):
    """An inbox's file comes again, with a page less."""
    name, scan = f"inbox/{new_id()}/scan.png", photo.with_name("scan.tiff")
    for colour, count in ("red", 3), ("blue", 2):
        first, *others = [Image.new("RGB", (8, 8), colour)] * count
        first.save(scan, save_all=True, append_images=others)
        if colour == "blue":
            arm()
        assert statuses(rig, drop(rig, scan, name).id) == {1: "succeeded"}
    stem = StorageUri("acme-uploads", f"converted/{name}")
    assert [blob.name for blob in rig.owner.objects.under(stem)] == [f"{stem.name}-{n}.jpg" for n in (1, 2)]
    for page in 1, 2:
        assert Image.open(io.BytesIO(rig.owner.content(f"{stem}-{page}.jpg"))).getpixel((0, 0))[2] > 240


def inbox(rig, photo, arm):
    arm()
    arrival = drop(rig, photo)
    (event,) = outcomes(rig, arrival.id).values()
    assert event["status"] == "succeeded", event
    assert Image.open(io.BytesIO(rig.owner.content(event["outputs"][0]["files"][0]["uri"]))).size == (64, 48)
    assert not rig.owner.exists(arrival.source), "the inbox has delete_sources"


def send_by(link, file):
    requests.request(link.method, link.url, data=file.read_bytes(), headers=link.headers).raise_for_status()


def links(rig, photo, arm):
    """The link uploads again what `deleteSource` deleted, which leaves it to the erase."""
    link = rig.app.client.upload_url("private-name.png", bytes=photo.stat().st_size)
    send_by(link, photo)
    rig.app.publish(request := {"id": new_id(), "source": link.source, "outputs": [{"format": "jpg"}]})
    check_success(rig, request, "service")
    [file] = rig.app.client.status(request["id"]).files
    assert Image.open(io.BytesIO(requests.get(file.url()).content)).size == (64, 48)
    send_by(link, photo)
    arm()
    rig.app.publish({"id": request["id"], "action": "erase"})
    assert statuses(rig, request["id"]) == {1: "succeeded", None: "erased"}
    check_erased(rig, request)


def rejected(rig, photo, arm):
    arm()
    request = publish_request(rig, photo, via="unknown")
    rig.at_rest()
    first, *repeats = rig.app.events(id=request["id"])
    assert first["status"] == "rejected"
    assert all(event == first for event in repeats)
    assert rig.app.client.status(request["id"]).error.code == first["error"]["code"]
    assert rig.stored(request["id"])["passwords"] == {}


FLOWS = (
    service,
    job,
    job_queues,
    remote,
    cancel,
    replay,
    erase,
    erase_running,
    late_file,
    overtaken,
    intercepted,
    erase_customer,
    resent,
    bundle,
    folder,
    folder_deletion,
    in_line,
    inbox,
    replacement,
    links,
    rejected,
)
