"""Each answer that a remote can give."""

import base64
import json
import time
from email.utils import formatdate
from urllib.parse import quote

import pytest

from recast.gcp.executions import State
from recast.ledger import progress
from recast.tracing.waterfall import rows
from tests.support.pipeline import OPERATOR, PATIENCE, App, until
from tests.support.vendor import DROP, Call, Early, Vendor, converted, polled

SPEED = 10


def test_a_200_is_the_file(rig, vendor, drawing):
    outputs = [
        {"format": "PDF", "pages": "1-2", "pdfa": True, "params": {"a": "é"}},
        {"format": "dxf", "width": 90},
    ]
    result = rig.app.convert(drawing, outputs, via="cad", password="sesame")

    assert (result.status, result.route) == ("succeeded", "remote")
    assert [file.uri.rpartition("/")[2] for file in result.files] == ["bridge.pdf", "bridge.dxf"]
    contents = [rig.app.content(file.uri) for file in result.files]
    assert contents == [converted(drawing.read_bytes(), format) for format in ("pdf", "dxf")]
    first, second = vendor.calls
    assert (first.path, first.name, first.headers["Authorization"]) == (
        "/convert",
        "bridge.dwg",
        "Bearer vendor-token",
    )
    assert first.fields.pop("params") == r'{"a": "\u00e9"}'
    assert first.fields == {"format": "pdf", "pages": "1-2", "pdfa": "true", "password": "sesame"}
    assert first.key != second.key
    assert rig.app.step(result.id, "remote").attempts == 1


def test_a_cloud_run_remote_gets_an_id_token(rig, vendor, drawing):
    rig.app.convert(drawing, via="run")

    claims = json.loads(
        base64.urlsafe_b64decode(vendor.calls[0].headers["Authorization"].split(".")[1] + "==")
    )
    assert claims["aud"] == vendor.url.removesuffix("/convert")
    assert claims["email"] == rig.app.resources["accounts"]["converter"]


def test_a_202_is_polled_and_the_workflow_waits(rig, vendor, drawing):
    times = []

    def later(answer):
        return lambda call: times.append(time.monotonic()) or answer

    vendor.script(
        later((202, {"Location": "jobs/7", "Retry-After": 5}, b"")),
        later((202, {"Retry-After": formatdate(time.time() + 30, usegmt=True)}, b"")),
        later((503, {}, b"")),
        (200, {"Content-Type": "application/pdf"}, b"%PDF"),
    )
    result = rig.app.convert(drawing, via="cad")

    assert rig.app.content(result.files[0].uri) == b"%PDF"
    assert [(call.method, call.path) for call in vendor.calls] == [
        ("POST", "/convert"),
        *[("GET", "/jobs/7")] * 3,
    ]
    assert times[1] - times[0] >= 5 / SPEED
    assert times[2] - times[1] >= 10 / SPEED
    entries = rig.owner.client.pipeline.executions.step_entries(result.execution_id)
    assert sum(entry["step"] == "await_remote" for entry in entries) == 3


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ((429, {"Retry-After": 1}, b""), "HTTP 429"),
        ((503, {}, b""), "HTTP 503"),
        ((500, {"Retry-After": "soon"}, b""), "HTTP 500"),
        (DROP, "ConnectionError"),
        ((200, {"Content-Length": 100}, b"half a file"), "ConnectionError"),
    ],
)
def test_a_passing_fault_is_retried_with_the_same_key(rig, vendor, drawing, answer, error):
    vendor.script(answer, answer)
    result = rig.app.convert(drawing, via="cad")

    assert rig.app.content(result.files[0].uri) == converted(drawing.read_bytes(), "pdf")
    assert (len(vendor.calls), len({call.key for call in vendor.calls})) == (3, 1)
    assert [attempt.error for attempt in rig.app.step(result.id, "remote").tries] == [error, error, None]


@pytest.mark.parametrize("via", ["cad", "slow"])
def test_a_trace_shows_a_failing_remote_while_it_runs_and_after_a_cancel(rig, vendor, drawing, via):
    vendor.script((503, {"Retry-After": 0}, b""), otherwise=(500, {"Retry-After": 3600}, b""))
    submission = rig.app.client.submit(drawing, "pdf", via=via)
    rig.app.accepted(submission.id)

    def notes(client):
        return {row.label: row.note for row in rows(client.trace(submission.id))}

    until(lambda: "HTTP 500" in notes(rig.app.client).get("attempt 2", ""), "the second failure")
    for client in (rig.app.client, App(rig, account=OPERATOR).client):
        found = notes(client)
        assert list(found) == ["intake", "queue", "remote", "attempt 1", "attempt 2"]
        assert found["remote"] == "2 attempts, in progress" and found["attempt 1"].startswith("HTTP 503")
        assert found["attempt 2"].startswith("HTTP 500, backoff") and found["attempt 2"].endswith("so far")

    rig.app.client.cancel(submission.id)
    assert submission.wait(PATIENCE).status == "cancelled"
    found = notes(rig.app.client)
    assert (found["remote"], found["attempt 2"]) == ("2 attempts, cancelled", "HTTP 500")


def test_a_trace_shows_the_only_answer_of_a_remote_that_was_given_up(rig, vendor, drawing):
    vendor.script(otherwise=(500, {"Retry-After": 3600}, b""))
    result = rig.app.convert(drawing, via="brief")

    assert ("attempt 1", "HTTP 500") in [
        (row.label, row.note) for row in rows(rig.app.client.trace(result.id))
    ]


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((503, {}, b""), "unavailable"),
        ((429, {"Retry-After": 3600}, b""), "unavailable"),
        ((202, {"Location": "/jobs/1"}, b""), "timeout"),
    ],
)
def test_retries_and_polls_end_at_the_deadline(rig, vendor, drawing, answer, code):
    vendor.script(otherwise=answer)
    result = rig.app.convert(drawing, via="brief")

    assert (result.status, result.route, result.error.code) == ("failed", "remote", code)


@pytest.mark.parametrize("status", [400, 409, 422])
def test_a_refusal_fails_at_once_with_its_reason_shortened(rig, vendor, drawing, status):
    vendor.script((status, {}, b"Layer 3\r\n\x1bis broken; vendor-token " + b"x" * 100_000))
    result = rig.app.convert(drawing, via="cad")

    assert (result.status, result.error.code, len(vendor.calls)) == ("failed", "remote_refused", 1)
    assert "Layer 3 is broken; *** xxx" in result.error.message
    assert len(result.error.message) < 300


@pytest.mark.parametrize("status", [401, 402, 403])
def test_a_refused_account_fails_at_once_and_can_be_replayed(rig, vendor, drawing, status):
    vendor.script((status, {}, b"Out of credit"))
    result = rig.app.convert(drawing, via="cad")
    assert (result.error.code, result.error.retryable, len(vendor.calls)) == ("remote_unauthorized", False, 1)

    assert rig.app.client.replay(result.id).wait(PATIENCE).status == "succeeded"
    assert vendor.calls[0].key != vendor.calls[1].key, "or the vendor would repeat its stored refusal"


def test_a_refusal_that_comes_during_the_upload_is_seen(rig, vendor, drawing):
    drawing.write_bytes(bytes(30_000_000))
    vendor.script(
        *[Early((401, {}, b"Expired"))] * 5
    )  # a reset can overtake an answer, and then it is retried

    assert rig.app.convert(drawing, via="cad").error.code == "remote_unauthorized"


def test_a_reason_never_repeats_the_password_or_the_token(rig, vendor, drawing):
    password = 'pä/ss"word'
    echo = f"{password} {json.dumps(password)} {quote(password, safe='')} vendor-token".encode()
    vendor.script((202, {"Location": "/jobs/1"}, b""), (422, {}, echo))
    result = rig.app.convert(drawing, via="cad", password=password)

    assert result.error.message.endswith('*** "***" *** ***')
    assert not [secret for secret in ("vendor-token", "ss%22word", "bridge") if secret in rig.logs()]


def test_an_output_that_is_made_counts_as_progress_and_outlasts_a_restart(rig, vendor, drawing, monkeypatch):
    monkeypatch.setattr(progress, "QUICK_SECONDS", 0)
    vendor.script(Call.result, otherwise=(202, {"Location": "/jobs/2"}, b""))
    submission = rig.app.client.submit(drawing, ["pdf", "dxf"], via="cad")
    until(lambda: len(vendor.calls) > 2)
    assert str(rig.app.client.status(submission.id).progress) == "1 of 2 steps"
    assert str(App(rig, account=OPERATOR).client.status(submission.id).progress) == "0 of 2 steps"
    rig.owner.client.pipeline.executions.cancel(rig.app.client.status(submission.id).execution_id)
    vendor.otherwise = lambda call: call.result() if call.method == "POST" else (202, {}, b"")

    assert submission.wait(PATIENCE).status == "succeeded"
    assert [call.fields["format"] for call in vendor.calls if call.method == "POST"] == ["pdf", "dxf", "dxf"]


def test_a_missing_secret_is_named(rig, vendor, drawing):
    result = rig.app.convert(drawing, via="unset")

    assert (result.error.code, vendor.calls) == ("remote_unauthorized", [])
    assert "never-filled" in result.error.message


@pytest.mark.parametrize("status", [202, 302, 307])
def test_nothing_leads_to_another_origin(rig, vendor, drawing, status):
    with Vendor() as elsewhere:
        vendor.script((status, {"Location": elsewhere.url}, b""))
        result = rig.app.convert(drawing, via="cad")

    assert (result.error.code, elsewhere.calls, len(vendor.calls)) == ("remote_invalid_answer", [], 1)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((303, {"Location": "/convert"}, b""), "remote_invalid_answer"),
        ((202, {}, b""), "remote_invalid_answer"),
        ((200, {}, b""), "remote_invalid_answer"),
        ((200, {"Content-Type": "text/html; charset=utf-8"}, b"<h1>Sign in</h1>"), "remote_invalid_answer"),
        ((200, {"Content-Type": "application/json"}, b'{"status": "busy"}'), "remote_invalid_answer"),
        ((200, {"Content-Type": "text/plain"}, b"Error: quota"), "remote_invalid_answer"),
        ((200, {"Content-Encoding": "gzip"}, b"\x1f\x8b"), "remote_invalid_answer"),
        ((302, {"Location": "mailto:a@example.com"}, b""), "remote_invalid_answer"),
        ((422, {"Content-Type": "text/plain; charset=utf-16"}, b"\xff"), "remote_refused"),
        ((200, {}, bytes(1_000_001)), "limit_exceeded"),
        ((200, {"Content-Length": None}, bytes(1_000_001)), "limit_exceeded"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value[:2]),
)
def test_an_answer_that_cannot_be_the_file_fails(rig, vendor, drawing, answer, code):
    vendor.script(answer)
    result = rig.app.convert(drawing, via="cad")

    assert (result.error.code, result.outputs, len(vendor.calls)) == (code, [], 1)


def test_no_output_is_stored_unless_all_are_made(rig, vendor, drawing):
    vendor.script((200, {}, b"first"), (422, {}, b"no"))
    folder = f"gs://{rig.app.resources['bucket']}/all-or-none/"
    result = rig.app.convert(drawing, ["pdf", "dxf"], via="cad", destination=folder)

    assert result.error.code == "remote_refused"
    assert not rig.app.exists(folder + "bridge.pdf")


def test_a_slow_remote_may_outlast_the_steps_timeout(rig, vendor, drawing):
    vendor.script(lambda call: time.sleep(4.5) or call.result())  # the stack's step timeout is 4 s
    result = rig.app.convert(drawing, via="slow")

    assert (result.status, result.route, len(vendor.calls)) == ("succeeded", "remote", 1)
    assert rig.app.content(result.files[0].uri) == converted(drawing.read_bytes(), "pdf")


def test_a_cancel_ends_the_polling(rig, vendor, drawing):
    vendor.script(otherwise=(202, {"Location": "/jobs/1"}, b""))
    submission = rig.app.client.submit(drawing, "pdf", via="cad")
    until(lambda: len(vendor.calls) > 1)

    assert rig.app.client.cancel(submission.id).wait(PATIENCE).status == "cancelled"
    executions = rig.owner.client.pipeline.executions
    until(lambda: executions.state(rig.app.client.status(submission.id).execution_id) is not State.LIVE)
    until(lambda: not rig.owner.client.pipeline.ledger.slots("cad"))


@pytest.mark.parametrize(
    ("tenant", "via", "origin"),
    [
        ("acme", "other", None),
        ("acme", "https://example.com/", None),
        ("globex", "cad", "US"),
        ("globex", "run", "de"),
    ],
)
def test_only_the_policy_lets_a_request_use_a_remote(rig, vendor, drawing, tenant, via, origin):
    result = App(rig, tenant).convert(drawing, via=via, origin=origin)

    assert (result.status, result.error.code, vendor.calls) == ("rejected", "forbidden", [])


def test_another_origin_may_use_it(rig, vendor, drawing):
    vendor.script(otherwise=polled())

    assert App(rig, "globex").convert(drawing, via="run", origin="FR").status == "succeeded"
