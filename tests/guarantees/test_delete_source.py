"""Under `deleteSource`, an app's second upload of the same file goes too, and no other file does."""

from recast.messages.storage_uri import StorageUri
from tests.support.flows import check_success, publish_bundle, publish_request, statuses
from tests.support.pipeline import new_id, picture, until
from tests.support.rig import Redeliveries


def upload_again(rig, request, file):
    rig.app.upload(file, StorageUri.parse(request["source"]).name)


def settles(call):
    return call.resource.endswith("/settle")


def test_a_second_upload_that_the_converter_read_is_deleted(rig, photo):
    with rig.holding() as gate:
        request = publish_request(rig, photo)
        gate.await_calls()
        upload_again(rig, request, photo)

    check_success(rig, request, "service")


def test_a_second_upload_that_comes_with_a_resend_during_the_run_is_deleted(rig, photo):
    with rig.holding(settles) as gate:
        request = publish_request(rig, photo)
        gate.await_calls()
        upload_again(rig, request, photo)
        rig.app.publish(request)
        rig.taken_in()

    check_success(rig, request, "service")


def test_a_second_upload_that_came_for_another_request_stays_for_it(rig, photo):
    with rig.app.paused(rig.app.resources["queues"]["bulk"]):
        with rig.holding(settles) as gate:
            first = publish_request(rig, photo)
            gate.await_calls()
            upload_again(rig, first, photo)
            rig.app.publish(second := first | {"id": new_id(), "priority": "bulk"})
            rig.taken_in()
        until(lambda: not rig.query("SELECT 1 FROM tasks WHERE queue LIKE '%-interactive-%'"))

    check_success(rig, second, "service")


def test_a_second_upload_that_comes_with_a_resend_is_deleted(rig, photo):
    request = publish_request(rig, photo)
    rig.at_rest()
    upload_again(rig, request, photo)
    rig.app.publish(request)

    check_success(rig, request, "service")


def test_another_file_under_the_name_stays(rig, photo, tmp_path):
    with rig.holding(settles) as gate:
        request = publish_request(rig, photo)
        gate.await_calls()
        upload_again(rig, request, other := picture(tmp_path / "other.png", "blue"))

    assert statuses(rig, request["id"]) == {1: "succeeded"}
    assert rig.app.content(request["source"]) == other.read_bytes()


def test_a_late_redelivery_leaves_a_later_upload_alone(rig, photo):
    with rig.intercepting(Redeliveries()) as redeliveries:
        request = publish_request(rig, photo)
        rig.at_rest()
        rig.app.publish(request)
        rig.at_rest()
    upload_again(rig, request, photo)
    for push in redeliveries.pushes:
        rig.submit(push()).result()

    assert rig.app.exists(request["source"])


def test_each_second_upload_of_a_bundle_is_deleted(rig, photo):
    """The converter meets one, and later a resend brings both."""
    with rig.holding() as gate:
        request, sources = publish_bundle(rig, photo)
        gate.await_calls()
        upload_again(rig, {"source": sources[1]}, photo)
    rig.at_rest()
    assert not any(map(rig.app.exists, sources))
    for source in sources:
        upload_again(rig, {"source": source}, photo)
    rig.app.publish(request)

    assert statuses(rig, request["id"]) == {1: "succeeded"}
    assert not any(map(rig.app.exists, sources))
