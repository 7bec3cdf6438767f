"""`recast doctor` passes a healthy pipeline, and names the fault in a broken one."""

import json
import os
import subprocess
import sys

import pytest

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast.ledger.object_names import key_of
from recast.operations.doctor import machine
from recast.operations.doctor.samples import IMAGE
from recast.operations.doctor.stack import PROBES, Checkup
from tests.support.pipeline import App, run_cli

SERVICE = [probe.check for probe in PROBES if probe.check.startswith("service")]


def by_check(output):
    return {finding["check"]: finding for finding in map(json.loads, output.splitlines())}


def examine(app):
    checkup = Checkup(app.client, 90)
    return {finding.check: finding for finding in [*checkup.examine(), checkup.erase()]}


def failed(findings):
    return [check for check, finding in findings.items() if finding.state == "failed"]


def test_a_healthy_tenant_that_requires_an_origin_passes_and_is_left_as_it_was(pipeline, photo):
    app = App(pipeline, "globex")
    theirs = app.convert(photo, "jpg", origin="FR").id

    run = run_cli(pipeline, "doctor", "--tenant", "globex", "--json")

    assert run.returncode == 0, run.stdout + run.stderr
    states = {check: finding["state"] for check, finding in by_check(run.stdout).items()}
    assert states == dict.fromkeys(["queues", *SERVICE, "job", "failure", "events", "erase"], "ok")
    assert app.event(id=theirs)["status"] == "succeeded"
    sent = [event for event in app.events() if "recast-doctor" in event["labels"]]
    assert {(event["route"], event["status"]) for event in sent} == {
        ("service", "succeeded"),
        ("service", "failed"),
        ("job", "succeeded"),
    }
    for event in sent:
        assert app.client.status(event["id"]).status == "erased"
        assert not list(app.objects.under(app.client.pipeline.object_names.folder(key_of(event["id"]))))


def test_a_converter_that_answers_403(pipeline, app):
    pipeline.set_faults("converter=403")
    findings = examine(app)
    assert failed(findings) == [*SERVICE, "failure"]
    assert "not allowed to call the converter (HTTP 403)" in findings["failure"].detail
    assert "pulumi up --refresh" in findings["failure"].mend
    # A member may neither read queues nor make subscriptions, which is no fault of the pipeline.
    assert findings["queues"].state == findings["events"].state == "skipped"


def test_a_crashing_job_and_a_converter_that_needs_retries(pipeline, app):
    pipeline.set_faults("job=crash", "converter=503x7")
    findings = examine(app)
    assert failed(findings) == ["job"]
    assert "crashed on every try" in findings["job"].detail
    assert "logs for the execution" in findings["job"].mend
    assert any(finding.state == "warning" and "HTTP 503" in finding.detail for finding in findings.values())


def test_a_paused_queue(pipeline, app):
    with app.paused(app.resources["queues"]["interactive"]):
        run = run_cli(pipeline, "doctor", "--tenant", "acme")
    assert run.returncode == 1
    assert "Paused: interactive." in run.stdout
    assert "recast queue resume interactive" in run.stdout


def test_a_member_sees_a_paused_queue_as_requests_that_stay_queued(app):
    checkup = Checkup(app.client, 0)
    with app.paused(app.resources["queues"]["interactive"]):
        findings = checkup.examine()
        next(finding for finding in findings if finding.check == SERVICE[0])
        for id in checkup.ids:
            app.accepted(id)
        job = next(finding for finding in findings if finding.check == "job")
        findings.close()
        assert checkup.erase().state == "ok"
    assert (job.state, job.detail) == ("failed", "It is still queued after 0 s.")
    assert "recast queue resume" in job.mend


def test_an_account_that_is_no_member(pipeline):
    findings = examine(App(pipeline, account="stranger@example.com"))
    assert failed(findings) == ["access"]
    assert "`members` of acme" in findings["access"].mend


def test_this_machine_with_its_fonts_hidden(tmp_path):
    (config := tmp_path / "fonts.conf").write_text("<fontconfig/>")
    # Workers inherit no variable, so only the check of the fonts sees this.
    env = {**os.environ, "FONTCONFIG_FILE": str(config), "RECAST_ENV": ""}
    command = [sys.executable, "-m", "recast", "doctor", "--json"]
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    findings = by_check(run.stdout)
    assert run.returncode == 1
    assert [check for check, finding in findings.items() if finding["state"] == "failed"] == ["fonts"]
    assert findings.keys() >= {recipe.engine for recipe in formats.RECIPES}
    assert "fonts-crosextra-carlito" in findings["fonts"]["mend"]
    assert "seccomp" in findings["sandbox"]["detail"]
    assert machine.check_fonts().state == "ok"


def test_an_engine_that_fails_or_makes_a_wrong_file():
    def convert(file, output, into):
        if file.name == IMAGE.name:
            return [file]
        raise RequestError(ErrorCode.UNAVAILABLE, "It could not start.")

    findings = {finding.check: finding for finding in machine.check_machine(convert)}
    assert findings["image"].detail == "svg to png gave a wrong file."
    assert "ffmpeg" in findings["media"].mend
    assert findings["sandbox"].state == "failed"


def test_a_machine_without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    finding = machine.check_languages()
    assert finding.state == "failed" and "tesseract-ocr-chi-sim" in finding.mend


@pytest.mark.parametrize("layers", [{"seccomp"}, {"seccomp", "user"}])
def test_a_sandbox_without_landlock_is_a_warning(layers):
    assert machine.check_sandbox(layers).state == "warning"
