"""Cloud Run stops an instance with SIGTERM, now and then in the middle of a request."""

import json
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from recast.messages.work import EXIT_UNAVAILABLE
from recast_local.apis.run import workload
from recast_local.stack.graph import evaluate
from tests.support.pipeline import App, picture, running, until


def detection_workers(pipeline):
    found = []
    for process in psutil.Process(pipeline.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "recast_engines.detection" in " ".join(process.cmdline()):
                found.append(process)
    return found


def test_a_converter_stopped_in_mid_conversion_ends_and_the_request_is_retried(tmp_path):
    with running(tmp_path) as pipeline:
        [worker] = until(lambda: detection_workers(pipeline))
        worker.suspend()  # so that the conversion cannot end by itself
        converter, folder = worker.parent(), Path(worker.cwd()).parent
        unnamed = picture(tmp_path / "photo.png").rename(tmp_path / "photo")  # so that this worker detects it
        submission = App(pipeline).client.submit(unnamed, "jpg")
        until(lambda: any((folder / "request").iterdir()), "the conversion to begin")

        assert converter.parent().name() == "tini"
        converter.parent().terminate()
        converter.wait(45)  # well within the time that a worker is given

        assert not worker.is_running()
        assert not folder.exists()
        result = submission.wait(90)
        assert (result.status, result.route) == ("succeeded", "service")


def test_a_killed_supervisor_leaves_nothing_of_its_container(tmp_path):
    with running(tmp_path) as pipeline:
        submission = App(pipeline).client.submit(picture(tmp_path / "photo.png"), "jpg")
        assert submission.wait(90).status == "succeeded"
        [worker] = detection_workers(pipeline)
        converter, init, supervisor, *_ = worker.parents()
        assert init.name() == "tini"
        supervisor.kill()
        until(lambda: has_ended(converter) and has_ended(worker), "the converter to end")


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_job_stopped_by_sigterm_asks_for_another_try(tmp_path):
    [job] = evaluate().of("cloudrunv2.Job")
    [container] = job.inputs["template"]["template"]["containers"]
    work = {"ref": {"key": "0" * 40, "generation": 1}, "execution_id": "x"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        environment = workload.variables_of(container["envs"]) | {
            "PATH": workload.PATH,
            "HOME": str(tmp_path),
            "RECAST_GOOGLE_ENDPOINT": f"http://{address}",
            "RECAST_ORDER": json.dumps({"work": work, "began": 0, "callback": ""}),
            "CLOUD_RUN_TASK_ATTEMPT": "0",
            **{f"GCE_METADATA_{suffix}": address for suffix in ("HOST", "IP", "ROOT")},
        }
        with subprocess.Popen(container["commands"], env=environment) as init, silent.accept()[0]:
            init.terminate()
            assert init.wait(30) == EXIT_UNAVAILABLE


def test_a_machine_without_tini_runs_the_command_without_it(monkeypatch, tmp_path):
    command = ["tini", "-s", "--", "python", "-m", "recast_converter"]
    assert workload._on_this_machine(command) == [*command[:3], sys.executable, *command[4:]]
    monkeypatch.setattr(workload, "PATH", str(tmp_path))
    assert workload._on_this_machine(command) == [sys.executable, *command[4:]]
