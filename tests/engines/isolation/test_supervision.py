import json
import math
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from structlog.testing import capture_logs

from recast.operations.doctor.machine import check_machine
from recast_engines import OutOfTime, Stopped, TooHeavy
from recast_engines import engines as engines_module
from recast_engines.isolation.closed_folders import open_to_all
from recast_engines.isolation.memory import RESERVE_SHARE, usage
from tests.engines.samples import picture, refused, wait_for


def order(text):
    return f"%PDF-1.7 {text}".encode()


def hung(parent):
    """The stub's worker and its child, once it has begun to hang."""
    found = [child for child in parent.children(recursive=True) if child.name() == "sleep"]
    return found and [found[0], found[0].parent()]


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE  # an orphan, until init gets round to it
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "limits", "code"),
    [
        ("hang", {"baseSeconds": 1}, "timeout"),
        ("spin", {"baseSeconds": 0.3}, "timeout"),
        ("crash", {}, "conversion_failed"),
        ("nothing", {}, "conversion_failed"),
        ("flood", {"outputMegabytes": 1}, "limit_exceeded"),
        ("grow", {"memoryMegabytes": 100}, "limit_exceeded"),
    ],
)
def test_after_a_failure_the_next_file_converts(convert, stub_engines, fault, limits, code):
    before = set(psutil.Process().children())
    with stub_engines(**limits) as engines:
        with refused(code):
            convert(order(fault), "txt", using=engines)
        assert "files" in convert(order("look"), "txt", using=engines).files[0][0].read_text()
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("fault", "code", "facts"),
    [
        ("crash", "conversion_failed", ["'signal': 6"]),
        ("raise", "conversion_failed", ["ValueError", "stub_engines.pdf.convert:"]),
        ("refuse", "corrupt_input", ["UnicodeDecodeError", "stub_engines.pdf.convert:"]),
    ],
)
def test_the_log_has_an_errors_type_and_place_and_none_of_its_words(
    convert, stub_engines, fault, code, facts
):
    with capture_logs() as logs, refused(code) as caught:
        convert(order(f"{fault} salaries"), "txt", using=stub_engines(), password="hunter2")
    said = f"{logs} {caught.value}"
    assert [fact for fact in facts if fact not in said] == []
    assert [word for word in ("salaries", "crash report", "hunter2") if word in said] == []


def test_a_files_owner_may_see_what_an_engine_prints(convert, stub_engines):
    with capture_logs() as logs, refused("conversion_failed"):
        convert(order("crash"), "txt", using=stub_engines(log_output=True), password="hunter2")
    assert "crash report" in str(logs) and "hunter2" not in str(logs)


def test_a_crash_gets_one_more_try_in_a_new_worker(convert, stub_engines):
    engines = stub_engines()
    convert(order("look"), "txt", using=engines)
    assert convert(order("worn"), "txt", using=engines).files[0][0].read_text() == "done"
    with capture_logs() as logs, refused("conversion_failed"):
        convert(order("crash"), "txt", using=engines)
    assert [line["event"] for line in logs].count("engine failed") == 2


def instance_with(megabytes):
    """The memory of an instance that has this much left beside this process and the reserve."""
    return (usage(os.getpid(), children=False).private + megabytes) / (1 - RESERVE_SHARE)


@pytest.fixture
def fixed_reserve(monkeypatch):
    monkeypatch.setattr("recast_engines.isolation.memory.MOST_RESERVE_MEGABYTES", math.inf)


@pytest.mark.usefixtures("fixed_reserve")
@pytest.mark.parametrize("taker", ["grow", "output", "scratch"])
def test_an_instance_counts_its_processes_and_its_files(convert, stub_engines, taker):
    engines = stub_engines(instance_with(120))
    with pytest.raises(TooHeavy):
        convert(order(taker), "txt", using=engines, refuse_heavy=True)
    with refused("limit_exceeded", "recast:converter.memoryGib"):
        convert(order(taker), "txt", using=engines)
    assert convert(order("look"), "txt", using=engines).files[0][0].exists()


@pytest.mark.usefixtures("fixed_reserve")
def test_an_instance_counts_the_source_once(convert, stub_engines, tmp_path):
    (source := tmp_path / "large").write_bytes(order("output ") + b" " * 100_000_000)
    copies = 1 if os.geteuid() == 0 else 2  # only another user can be trusted with a link
    with pytest.raises(TooHeavy):
        convert(source, "txt", using=stub_engines(instance_with(100 * copies + 120)), refuse_heavy=True)
    roomy = stub_engines(instance_with(100 * copies + 220))
    assert convert(source, "txt", using=roomy, refuse_heavy=True).files[0][0].stat().st_size == 150_000_000


@pytest.mark.usefixtures("fixed_reserve")
def test_an_idle_worker_gives_way_to_a_conversion(convert, stub_engines):
    engines = stub_engines(instance_with(250))
    convert(order("keep"), "txt", using=engines)
    idle = max(
        psutil.Process().children(),
        key=lambda worker: worker.memory_info().rss * ("stub_" in str(worker.cmdline())),
    )
    assert convert(picture(), "jpg", using=engines, refuse_heavy=True).files[0][0].exists()
    assert not idle.is_running()


def test_files_on_a_real_disk_are_not_memory(convert, stub_engines):
    [[output]] = convert(order("output"), "txt", using=stub_engines(memoryMegabytes=100)).files
    assert output.stat().st_size == 150_000_000


@pytest.mark.parametrize("form", ["quota", "no-space"])
def test_a_library_that_runs_out_of_space_is_believed(convert, stub_engines, form):
    with refused("unavailable", "disk .* is full"):
        convert(order(form), "txt", using=stub_engines())


def test_the_callers_deadline(convert, stub_engines):
    with pytest.raises(OutOfTime):
        convert(order("hang"), "txt", using=stub_engines(), seconds=0.4)


@pytest.mark.parametrize("how", ["stop", "close"])
def test_stopping_kills_the_work(convert, stub_engines, how):
    engines, stop = stub_engines(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(convert, order("hang"), "txt", using=engines, stop=stop)
        child, worker = wait_for(lambda: hung(psutil.Process()))
        stop.set() if how == "stop" else engines.close()
        assert isinstance(future.exception(30), Stopped)
    assert not worker.is_running()
    wait_for(lambda: ended(child))


def test_a_heavy_file_is_refused_or_gets_more_time(convert, stub_engines):
    engines = stub_engines(baseSeconds=0.4)
    with pytest.raises(TooHeavy):
        convert(order("heavy"), "txt", using=engines, seconds=100, refuse_heavy=True)
    assert convert(order("heavy"), "txt", using=engines, seconds=100).files[0][0].read_text() == "done"


def test_waiting_for_a_busy_processor_takes_nothing_from_the_budget(convert, stub_engines):
    engines, core = stub_engines(baseSeconds=0.8), min(os.sched_getaffinity(0))
    convert(order("look"), "txt", using=engines)
    with ExitStack() as rivals:
        for _ in range(4):  # the kernel may share a processor out by session
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)
            rivals.enter_context(rival)
            rivals.callback(rival.kill)
            os.sched_setaffinity(rival.pid, {core})
        assert convert(order(f"queue {core}"), "txt", using=engines).files[0][0].read_text() == "done"


def test_a_worker_outlives_its_thread_and_is_replaced_if_it_dies_idle(convert, stub_engines):
    engines, before = stub_engines(), set(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        pool.submit(convert, order("look"), "txt", using=engines).result()
    workers = set(psutil.Process().children()) - before
    convert(order("look"), "txt", using=engines)
    assert set(psutil.Process().children()) - before == workers
    for worker in workers:
        worker.kill()
    wait_for(lambda: all(map(ended, workers)))
    assert convert(order("look"), "txt", using=engines).files[0][0].exists()


def test_no_worker_outlives_a_killed_parent(tmp_path):
    (source := tmp_path / "source").write_bytes(order("hang"))
    script = (
        "import sys; from recast.cli import main; from recast_engines import engines;"
        f"sys.path.append({str(Path(__file__).parents[1] / 'stubs/site-packages')!r});"
        "engines.ENGINES_PACKAGE = 'stub_engines'; main()"
    )
    with psutil.Popen(
        [sys.executable, "-c", script, "convert", source, "--to", "txt"], cwd=tmp_path
    ) as parent:
        try:
            wait_for(lambda: hung(parent))
            descendants = parent.children(recursive=True)
        finally:
            parent.kill()
    wait_for(lambda: all(map(ended, descendants)))


def test_a_warm_worker_sees_only_its_own_source(convert, stub_engines, monkeypatch):
    monkeypatch.setenv("SOME_CREDENTIAL", "secret")
    engines = stub_engines()
    for _ in range(2):
        seen = json.loads(convert(order("look"), "txt", using=engines).files[0][0].read_text())
        assert seen["files"] == ["in/source.pdf"]
    assert seen["user"] != 0 and "SOME_CREDENTIAL" not in seen["environment"]


def test_a_worker_can_neither_change_the_source_nor_deliver_a_link(convert, stub_engines, canary, tmp_path):
    engines = stub_engines()
    (source := tmp_path / "source").write_bytes(order("scribble"))
    mode = source.stat().st_mode
    [[output]] = convert(source, "txt", using=engines).files
    assert (source.read_bytes(), source.stat().st_mode) == (order("scribble"), mode)
    assert output.stat().st_uid == os.geteuid()
    with refused("conversion_failed"):
        convert(order(f"symlink {canary.text}"), "txt", using=engines)


def test_an_engine_that_cannot_start_is_unavailable(convert, stub_engines, monkeypatch):
    monkeypatch.setattr(engines_module, "ENGINES_PACKAGE", "not_installed")
    with capture_logs() as logs, refused("unavailable"):
        convert(order("look"), "txt", using=stub_engines())
    assert "ModuleNotFoundError" in str(logs)

    engines = stub_engines(log_output=True)
    findings = check_machine(lambda file, output, into: engines.convert(file, [output], into, name=file.name))
    assert "No module named 'not_installed'" in next(findings).detail


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
@pytest.mark.skipif(not open_to_all(Path(__file__).parent), reason="no other user can read this checkout")
def test_an_ordinary_user_can_convert(canary):
    script = f"""
import os, sys
from pathlib import Path
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from recast_engines.isolation import closed_folders, sandbox
python = sys.executable
if not closed_folders.open_to_all(Path(python).resolve().parent):
    python = "/usr/bin/python3"
sys.executable = python
folder = Path({str(canary.folder)!r})
os.chown(folder, 39999, 39999)
sandbox.become(39999)
with Engines(Limits()) as engines:
    engines.convert(folder / "red.png", [Output(format="jpg")], folder, name="red")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (canary.folder / "red.jpg").read_bytes().startswith(b"\xff\xd8")


def test_a_worker_detects_its_own_file_but_converts_none_that_belies_its_name(convert, stub_engines):
    engines = stub_engines()

    def started():
        return [name for name, supervisor in engines._workers._all if supervisor._worker]

    assert convert(order("look"), "txt", name="a.pdf", using=engines).source_info.format == "pdf"
    assert started() == ["pdf"]
    with refused("corrupt_input") as caught:  # the stub would take this for an order
        convert(b"\0\1 look", "txt", name="a.pdf", using=engines)
    assert caught.value.source_info.format is None
    with refused("corrupt_input") as caught:
        convert(order("refuse"), "txt", name="a.pdf", using=engines)
    assert caught.value.source_info.format == "pdf"
    # There is no stub for tables, so the worker that the name leads to cannot even start.
    misnamed = convert(order("look"), "txt", name="a.csv", using=engines)
    assert [warning.code for warning in misnamed.warnings] == ["extension_mismatch"]
