"""Selecting and erasing by customer, through the whole pipeline."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from recast.ledger import record_names
from recast.ledger.object_names import key_of
from recast.messages.intercept import marks_of
from recast.messages.request import MAX_LABEL_BYTES
from recast.messages.storage_uri import StorageUri
from recast_gateway.actions.customer_erasure import ENTRIES_IN_A_STEP
from tests.support.commands import command
from tests.support.flows import check_erased, publish_request, statuses
from tests.support.pipeline import PATIENCE, new_id, until
from tests.support.rig import Redeliveries

JPG = [{"format": "jpg"}]


def publish(rig, photo, customer, **fields):
    return publish_request(rig, photo, customer=customer, outputs=JPG, **fields)


def entries(rig, *, customer=None, batch=None):
    [mark] = marks_of({}, batch, customer)
    return [blob.name for blob in rig.ledger.listing(record_names.index(mark))]


def listed(rig, *options):
    return {line["id"]: line for line in command(rig, "list", *options).lines}


def first_pushes(count):
    left = iter([True] * count)
    return lambda call: call.role == "pubsub" and next(left, False)


def test_one_message_erases_all_that_came_before_it_and_nothing_else(rig, photo):
    customer, batch = new_id(), new_id()
    done, other = publish(rig, photo, customer, batch=batch), publish(rig, photo, new_id(), batch=batch)
    refused, mended = (publish(rig, photo, customer, colour="red") for _ in range(2))
    rig.at_rest()
    with rig.faulty("converter=403"):
        replayed = publish(rig, photo, customer)
        rig.app.publish(other | {"customer": customer})  # an id_conflict
        rig.app.publish({"customer": customer, "batch": batch})
        rig.at_rest()
    # Entries that point at nothing, placed so that the requests fall into different steps.
    lowest = min(key_of(request["id"]) for request in (done, refused, replayed))
    for number in range(ENTRIES_IN_A_STEP):
        rig.ledger.index_request(f"{lowest}{number}", marks_of({}, None, customer), 1)

    with rig.holding(first_pushes(2)) as gate, rig.intercepting(Redeliveries()) as redeliveries:
        late, late_refused = publish(rig, photo, customer), publish(rig, photo, customer, colour="red")
        gate.await_calls(2)
        erasing = rig.app.client.erase_customer(customer)
        assert erasing.accepted(PATIENCE).status == "running"
        [push] = redeliveries.pushes[2:]
        rig.app.client.replay(replayed["id"]).wait(PATIENCE)
    del mended["colour"]
    rig.app.publish(mended)
    after = publish(rig, photo, customer)
    rig.at_rest()
    assert customer not in str([tuple(row) for row in rig.query("SELECT name, task FROM tasks")])
    rig.run_next_task_with(erasing.message_id)
    rig.at_rest()
    assert erasing.poll() is None and not rig.app.events(id=None, customer=customer, status="erased")
    assert rig.run_steps_of(erasing.message_id) == 1

    gone = (done, refused, replayed, late, late_refused)
    erasures = [rig.app.event(id=request["id"], status="erased")["erasure"] for request in gone]
    for request in (done, replayed, late):
        check_erased(rig, request)
    totals = erasing.wait(PATIENCE).erasure
    assert (totals.requests, totals.deleted_files) == (3, sum(each["deleted_files"] for each in erasures[:3]))
    assert totals.beyond_reach == erasures[0]["beyond_reach"]
    assert len(entries(rig, batch=batch)) == 1

    assert rig.submit(push()).result().status == 204
    rig.run_steps_of(erasing.message_id)
    first, again = rig.app.events(id=None, customer=customer, status="erased")
    assert first == again and first["erasure"]["requests"] == 3
    for request in (other, mended, after):
        assert rig.app.client.status(request["id"]).status == "succeeded"
    assert listed(rig, "--customer", customer).keys() == {mended["id"], after["id"]}

    rig.run_steps_of(rig.app.client.erase_customer(customer).message_id)
    assert not rig.ledger_holds(customer)
    assert entries(rig, customer=customer) == []


def erase_by_command(rig, customer):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(command, rig, "erase", "--customer", customer, "--yes")
        # Other tests may have left steps too. This text is in none that comes after an erase's end.
        until(lambda: not rig.run_next_task_with('"last":false}') and running.done())
        run = running.result(PATIENCE)
    [last] = run.lines
    assert (run.code, last["id"], last["customer"], last["status"]) == (0, None, customer, "erased")
    return last["erasure"]


def test_the_commands_select_by_customer(rig, photo):
    ours, theirs = new_id(), new_id()
    with rig.holding() as gate:
        sent = [next(rig.app.client.submit_many([photo], "jpg", customer=each)) for each in (ours, theirs)]
        gate.await_calls(2)
        [(id, line)] = listed(rig, "--customer", ours).items()
        assert (id, line["customer"]) == (sent[0].id, ours) and id != sent[1].id
        assert listed(rig, "--customer", ours, "--batch", ours) == {}
        with rig.holding(first_pushes(1)) as pushes:
            late = publish(rig, photo, ours, labels={"kind": "late"}, destination="gs://acme-uploads/late/")
            pushes.await_calls()
            assert command(rig, "cancel", "--customer", ours, "--yes").code == 0
    assert statuses(rig, id) == statuses(rig, late["id"]) == {1: "cancelled"}
    run = command(rig, "replay", "--customer", ours, "--yes", "--wait")
    assert [line["status"] for line in run.lines] == ["succeeded"] * 2

    assert command(rig, "erase", "--customer", ours).code == 2, "it asks first"
    assert command(rig, "erase", "--customer", ours, "--status", "failed", "--yes").lines == []
    run = command(rig, "erase", "--customer", theirs, "--status", "succeeded", "--yes")
    assert [(line["id"], line["status"]) for line in run.lines] == [(sent[1].id, "erased")]
    assert entries(rig, customer=theirs) == []
    assert erase_by_command(rig, theirs)["requests"] == 0
    totals = erase_by_command(rig, ours)
    assert (totals["requests"], totals["outputs_left"]["uris"]) == (
        2,
        ["gs://acme-uploads/late/private-name.jpg"],
    )
    assert any("acme-uploads" in place for place in totals["beyond_reach"])
    assert not rig.ledger_holds(ours)
    latest = max(rig.ledger.listing(record_names.erasure("")), key=lambda record: record.generation)
    message_id = latest.name.rpartition("/")[2]
    assert rig.run_steps_of(message_id) == 1, "an hour later"
    assert rig.ledger.customer_erasure(message_id)[0].totals.sealed_outputs is None


def test_an_outcome_that_has_outlived_its_request_is_erased(rig, photo):
    request = publish(rig, photo, customer := new_id())
    rig.at_rest()
    ledger = StorageUri(rig.app.resources["ledger_bucket"], "")
    rig.owner.objects.delete(ledger / record_names.request(key_of(request["id"])))  # as the bucket does

    rig.run_steps_of(rig.app.client.erase_customer(customer).message_id)

    check_erased(rig, request)
    assert not rig.ledger_holds(customer)


def test_a_number_is_refused_as_a_customer_but_still_erased(rig, photo):
    request = publish(rig, photo, 9876543210123)
    assert rig.app.event(id=request["id"])["error"]["message"] == "customer: Input should be a valid string"

    rig.run_steps_of(rig.app.client.erase_customer("9876543210123").message_id)

    assert rig.app.client.status(request["id"]).status == "erased"


def test_the_longest_names_fit_in_a_record(rig):
    name, folder = "\N{GRINNING FACE}" * 256, f"gs://acme-uploads/{'f' * 680}/"
    labels = {"a": "x" * (MAX_LABEL_BYTES - len('{"a": ""}'))}
    names = {"id": name, "customer": name, "batch": name, "labels": labels}
    places = {"folder": folder, "destination": "gs://acme-uploads/out/", "delete_sources": True}
    rig.app.publish({**names, **places, "outputs": JPG, "not_before": "2999-01-01T00:00:00Z"})
    assert rig.app.event(id=name, status="rejected")["customer"] == name
    with rig.holding(lambda call: call.role == "tasks"):
        rig.app.publish({**names, **places, "outputs": JPG})
        rig.app.accepted(name)
        assert rig.app.client.cancel(name).wait(PATIENCE).customer == name


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ({"action": "cancel", "customer": "7"}, "or run `recast cancel --customer`"),
        ({"action": "replay", "customer": "7", "id": "a"}, "customer: only an erase can name one"),
        ({"action": "erase", "customer": "7", "id": "a"}, "not both"),
        ({"action": "erase", "customer": ""}, "customer: String should have at least 1"),
        ({"action": "erase"}, "id: is required, or else `customer`"),
    ],
)
def test_an_action_with_a_wrong_target_is_refused(rig, message, said):
    assert said in rig.app.event(message_id=rig.app.publish(message))["error"]["message"]
