"""What a tenant's requests may name, its policy by origin, and its webhook."""

import base64
import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import recast_infra
from tests.support.pipeline import ROOT, App, new_id, running, tenant, until


@pytest.fixture
def globex(pipeline):
    return App(pipeline, "globex")


@pytest.mark.parametrize("field", ["source", "destination"])
def test_a_request_may_name_only_its_tenants_buckets(pipeline, app, photo, field):
    ledger = app.resources["ledger_bucket"]
    for bucket in (
        pipeline.env["tenants"]["globex"]["bucket"],
        ledger,
        ledger.replace("ledger", "passwords"),
        "other",
    ):
        request = {"id": new_id(), "source": app.upload(photo), "outputs": [{"format": "jpg"}]}
        app.publish({**request, field: f"gs://{bucket}/x.png"})
        event = app.event(id=request["id"])

        assert (event["status"], event["error"]["code"]) == ("rejected", "forbidden")
        assert f"{field}: the bucket {bucket}" in event["error"]["message"]


def test_tenants_have_ids_of_their_own(app, globex, photo):
    ours = app.convert(photo, "jpg")
    theirs = globex.convert(photo, "webp", id=ours.id, origin="US")

    assert (theirs.status, theirs.tenant) == ("succeeded", "globex")
    assert globex.event(id=ours.id)["tenant"] == "globex"
    assert {event["tenant"] for event in app.events(id=ours.id)} == {"acme"}


def test_a_tenant_with_origins_requires_one(globex, photo):
    result = globex.convert(photo, "jpg")

    assert (result.status, result.error.code) == ("rejected", "invalid_request")
    assert result.error.message.startswith("origin:")


def test_the_origin_decides_whether_the_source_is_deleted(globex, photo, tmp_path):
    damaged = tmp_path / "damaged.png"
    damaged.write_bytes(photo.read_bytes()[:60])
    # France has a rule of its own, which beats the EU's. A failure never deletes.
    kept = [globex.convert(photo, "jpg", origin=origin) for origin in ("FR", "us", "CH")]
    kept.append(globex.convert(damaged, "jpg", origin="DE"))
    deleted = [globex.convert(photo, "jpg", origin=origin) for origin in ("de", "It", "EL")]

    until(lambda: not any(globex.exists(result.source) for result in deleted))
    assert all(globex.exists(result.source) for result in kept)
    assert all(globex.exists(result.files[0].uri) for result in deleted)


def test_not_before_stays_within_the_retention(globex, photo):
    result = globex.convert(photo, "jpg", origin="US", not_before=datetime.now(UTC) + timedelta(hours=25))

    assert (result.status, result.error.code) == ("rejected", "invalid_request")
    assert "at most 1 days" in result.error.message


def test_the_webhook_is_signed_retried_and_dead_lettered(tmp_path, endpoint, photo):
    with running(tmp_path, {"acme": tenant("acme", webhook=endpoint.url)}, speed=100_000) as pipeline:
        app = App(pipeline)
        delivered = app.convert(photo, "jpg")
        endpoint.next().answer(500)
        delivery = endpoint.next().answer(204)

        assert (
            json.loads(base64.b64decode(json.loads(delivery.body)["message"]["data"]))["id"] == delivered.id
        )
        claims = json.loads(base64.urlsafe_b64decode(delivery.headers["Authorization"].split(".")[1] + "=="))
        assert (claims["email"], claims["aud"]) == (app.resources["webhook_account"], endpoint.url)

        refused = app.convert(photo, "jpg")
        for _ in range(20):
            endpoint.next().answer(500)
        assert app.event("dead_letter_subscription")["id"] == refused.id


def test_the_docs_routing_rule_works_by_editing_only_the_yaml(tmp_path, photo, monkeypatch):
    (rule,) = re.findall(
        r"```yaml\n( *- condition:.*?)```",
        (ROOT / "docs/guides/add-a-routing-rule.md").read_text(),
        re.DOTALL,
    )
    workflow = (ROOT / "workflows/convert.yaml").read_text()
    marker = re.search(r"( *)# Add your own routing rules here.\n", workflow)
    indented = "".join(marker[1] + line for line in rule.splitlines(keepends=True))
    edited = shutil.copytree(recast_infra.__path__[0], tmp_path / "edited/recast_infra")
    (edited / "convert.yaml").write_text(workflow.replace(marker[0], indented))
    monkeypatch.setenv("PYTHONPATH", str(edited.parent))
    monkeypatch.delenv("RECAST_STACK_CACHE")  # it holds the workflow as it was

    with running(tmp_path) as pipeline:
        app = App(pipeline)
        routes = [
            app.convert(photo, "jpg", origin=origin, priority=priority).route
            for origin, priority in [("de", "bulk"), ("de", "interactive"), (None, "bulk")]
        ]

    assert routes == ["job", "service", "service"]
