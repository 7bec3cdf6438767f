"""Every message is answered, and resending is safe."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.pipeline import PATIENCE, new_id, picture, until

JPG = [{"format": "jpg"}]
SOURCE = "gs://acme-uploads/a.png"


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"not json", "not JSON"),
        (b"", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[1]", "JSON object"),
        (b"[" * 50_000, "nested too deeply"),
        (b'{"id": "\\ud800"}', "UTF-8"),
        (b" " * 1_100_000, "limit is 1,048,576"),
        ({"source": SOURCE, "outputs": JPG}, "id: Field required"),
        ({"id": "x" * 2000, "source": SOURCE, "outputs": JPG}, "at most 256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_message_with_no_usable_id_is_rejected(app, message, cause):
    event = app.event("failure_subscription", message_id=app.publish(message, sent="yes"))

    assert (event["status"], event["id"], event["error"]["code"]) == ("rejected", None, "invalid_request")
    assert cause in event["error"]["message"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"prioriti": "bulk"}, "unknown field 'prioriti' (did you mean 'priority'?)"),
        ({"outputs": [{"format": "jpg", "widht": 5}]}, "'widht'"),
        ({"outputs": [{"format": "exe"}]}, "'exe'"),
        ({"outputs": []}, "outputs"),
        ({"source": "https://example.com/a.png"}, "gs://bucket/name"),
        ({"source": "gs://acme-uploads/folder/"}, "must name a file"),
        ({"origin": "Germany"}, "country code"),
        ({"not_before": "2030-01-01T00:00:00"}, "timezone"),
        ({"not_before": "2999-01-01T00:00:00Z"}, "at most 29 days"),
        ({"labels": {"note": "x" * 5000}}, "4096 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_field_is_rejected_by_name(app, fields, cause):
    id = new_id()
    message_id = app.publish({"id": id, "source": SOURCE, "outputs": JPG, **fields})
    event = app.event(id=id)

    assert (event["status"], event["message_id"]) == ("rejected", message_id)
    assert event["error"]["code"] == "invalid_request"
    assert cause in event["error"]["message"]
    assert app.client.status(id).error.message == event["error"]["message"]


def test_an_impossible_conversion_fails_once(app, letter):
    result = app.convert(letter, "gif")

    assert (result.status, result.error.code) == ("failed", "unsupported_conversion")
    assert app.step(result.id, "convert").attempts == 1


def test_the_same_request_twice_has_one_outcome(app, photo):
    request = {
        "id": new_id(),
        "source": app.upload(photo),
        "outputs": JPG,
        "labels": {"a": "b"},
        "batch": "b1",
    }
    app.publish(request)
    app.publish(request)
    first = app.event(id=request["id"])
    seen = len(app.events(id=request["id"]))
    app.publish(json.dumps(dict(reversed(request.items())), indent=2).encode())
    until(lambda: len(app.events(id=request["id"])) > seen, "the resend's answer")

    assert all(event == first for event in app.events(id=request["id"]))
    assert (first["status"], first["labels"]) == ("succeeded", {"a": "b"})
    assert first["attributes"] == {
        "id": request["id"],
        "status": "succeeded",
        "priority": "interactive",
        "batch": "b1",
    }


def test_another_body_with_the_same_id_is_a_conflict(app, photo):
    first = app.convert(photo, "jpg")
    second = app.convert(photo, "webp", id=first.id)

    assert (second.status, second.error.code) == ("rejected", "id_conflict")
    assert app.client.status(first.id).model_dump() == first.model_dump()


def test_a_changed_source_is_a_conflict_but_the_same_bytes_are_not(app, photo, tmp_path):
    name = f"{new_id()}.png"
    source = app.upload(photo, name)
    first = app.convert(source, "jpg")

    app.upload(photo, name)
    assert app.convert(source, "jpg", id=first.id).model_dump() == first.model_dump()

    app.upload(picture(tmp_path / "other.png", "blue"), name)
    assert app.convert(source, "jpg", id=first.id).error.code == "id_conflict"


@pytest.mark.parametrize(("colour", "code"), [("blue", "source_not_found"), ("red", None)])
def test_only_the_pinned_content_is_converted(app, photo, tmp_path, colour, code):
    name, id = f"{new_id()}.png", new_id()
    source = app.upload(photo, name)
    queue = app.resources["queues"]["bulk"]
    with app.paused(queue):
        submission = app.client.submit(source, "jpg", id=id, priority="bulk")
        app.accepted(id)
        app.upload(picture(tmp_path / "other.png", colour), name)

    assert submission.wait(PATIENCE).error_code == code


def test_a_missing_source_fails(app):
    result = app.convert("gs://acme-uploads/nowhere.docx")

    assert (result.status, result.error.code) == ("failed", "source_not_found")
    assert "nowhere.docx" in result.error.message


def test_not_before_holds_a_request_back(app, photo):
    moment = datetime.now(UTC) + timedelta(seconds=1.5)
    result = app.convert(photo, "jpg", not_before=moment)

    assert result.status == "succeeded"
    assert app.step(result.id, "convert").start >= moment
