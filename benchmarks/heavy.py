"""One heavy file through the pipeline, on one task of the job and then on two, with one core to a task.

HEAVY_PAGES=8 asks for a shorter scan and HEAVY_SECONDS=20 for a shorter video. HEAVY_CASES=scan,video runs
only the cases named.
"""

import itertools
import json
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pikepdf
import psutil

from benchmarks import media, ocr
from benchmarks.folders import _cpu_seconds
from benchmarks.shared import heavy_model
from benchmarks.shared.heavy_model import Figures
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from tests.engines.clips import ffmpeg, probe
from tests.engines.samples import page_texts
from tests.support.pipeline import App, picture, running, tenant

PAGES = int(os.environ.get("HEAVY_PAGES", "100"))
SECONDS = int(os.environ.get("HEAVY_SECONDS", "300"))
DISTINCT_PAGES, DISTINCT_SECONDS = 8, 10
GOAL_SPEED, GOAL_CPU = 1.7, 1.1


class Case(NamedTuple):
    write: Callable[[Path], Path]  # the source, into a folder
    output: dict
    check: Callable[[Path, Path], None]  # the file that was made whole, and the joined one
    modelled: str
    scale: float  # how many times as large that is
    enlarge: Callable[[Path, float], Path]  # the source, so many times over
    sound: Callable[[Path], float] | None = None  # the seconds that encoding the source's sound would add


def _scan(folder):
    pages = [ocr._page(ocr._text(seed)) for seed in range(min(PAGES, DISTINCT_PAGES))]
    return ocr._save(folder / "scan.pdf", [pages[number % len(pages)].copy() for number in range(PAGES)])


def _longer_scan(source, scale):
    with pikepdf.new() as pdf, ExitStack() as copies:
        for _ in range(round(scale)):  # opened anew, or they would share their pictures
            pdf.pages.extend(copies.enter_context(pikepdf.open(source)).pages)
        pdf.save(path := source.with_stem("longer"), compress_streams=False)
    return path


def _same_text(whole, joined):
    assert page_texts(whole) == page_texts(joined), "the joined file has other text"
    texts = [ocr._text(number % DISTINCT_PAGES) for number in range(PAGES)]
    assert ocr._accuracy([joined], texts) >= ocr.LEAST_ACCURACY, "too many words are wrong"


def _video(folder):
    """One shot, over and over, with a key frame every two seconds and noise for its sound."""
    shot = media.clip(
        "mp4", "-c:v libx264 -preset superfast -g 60 -an", "1280x720", DISTINCT_SECONDS, folder, 1
    )
    noise = f"-f lavfi -i anoisesrc=c=pink:d={DISTINCT_SECONDS}:r=48000:a=0.2:seed="
    ffmpeg(f"{noise}1 {noise}2 -filter_complex amerge", sound := folder / "sound.aac")
    repeat = f"-stream_loop {SECONDS // DISTINCT_SECONDS} -i"
    ffmpeg(repeat, shot, repeat, sound, f"-c copy -t {SECONDS}", path := folder / "video.mp4")
    return path


def _longer_video(source, scale):
    ffmpeg(f"-stream_loop {round(scale) - 1} -i", source, "-c copy", path := source.with_stem("longer"))
    return path


def _same_frames(whole, joined):
    ours, theirs = probe(joined), probe(whole)
    for kind, fact in itertools.product(("video", "audio"), ("nb_frames", "start_time", "duration")):
        assert ours[kind][fact] == theirs[kind][fact], f"the joined {kind} has another {fact}"
    assert joined.stat().st_size <= 1.02 * whole.stat().st_size, "the joined video is too large"


def _encoding_sound(source):
    with Engines(Limits()) as engines:
        for bitrate in None, 128:  # a copy first, to start the workers
            began = time.perf_counter()
            outputs = [Output(format="m4a", bitrate=bitrate)]
            engines.convert(source, outputs, source.parent / f"sound-{bitrate}", name=source.name)
        return time.perf_counter() - began


CASES = {
    "scan": Case(
        _scan, {"format": "pdf", "ocr": True}, _same_text, "1,000 pages", 1000 / PAGES, _longer_scan
    ),
    "video": Case(
        _video,
        {"format": "mp4", "quality": 80},
        _same_frames,
        "an hour of 720p",
        3600 / SECONDS,
        _longer_video,
        _encoding_sound,
    ),
}


def run(rounds):
    for name in os.environ.get("HEAVY_CASES", ",".join(CASES)).split(","):
        with tempfile.TemporaryDirectory() as scratch:
            case = CASES[name]
            source = case.write(folder := Path(scratch))
            one, two = (_timed(case, source, folder / str(tasks), tasks) for tasks in (1, 2))
            assert two.tasks == 2, "the file was too light to be shared out"
            case.check(one.file, two.file)
            _report(name, one, two)
            sounds = {"": 0}
            if case.sound:  # it is one slice, on one core
                sounds = {", sound copied": 0, ", sound encoded": case.sound(source) * case.scale}
            larger = case.enlarge(source, case.scale)
            heavy_model.report(case.modelled, source, larger, Output(**case.output), one, two, sounds)


def _report(name, one, two):
    for tasks, figures in ("one task", one), ("two tasks", two):
        print(f"  {name + ', ' + tasks:<24} {figures.seconds:6.1f} s, {figures.cpu:6.1f} s of CPU")
    speed, cpu = one.seconds / two.seconds, two.cpu / one.cpu
    size = two.file.stat().st_size / one.file.stat().st_size
    verdict = "meets" if speed >= GOAL_SPEED and cpu <= GOAL_CPU else "misses"
    print(
        f"    {speed:.2f} times as fast, {cpu - 1:+.1%} CPU, {size - 1:+.1%} in size: it {verdict} the goal"
    )
    serial = two.serial
    print(f"    serial share {serial / (serial + two.shared):.1%}: {serial:.1f} s,", end=" ")
    print(f"of which the cut takes {two.cut:.1f} s and the join {two.join:.1f} s")


def _timed(case, source, folder, tasks):
    """One slot stays free. A lone task is sent its file at once, and two are handed theirs by the service."""
    folder.mkdir()
    acme = tenant("acme", maxInFlight={"job": tasks + 1})
    with running(folder, {"acme": acme}, speed=1, timeouts={"split": 1, "wave": 3600}) as pipeline:
        app = App(pipeline, account="owner")
        app.client.submit(picture(folder / "warm.png"), "jpg").wait(120)
        uri, labels = app.upload(source), {"recast-route": "job"} if tasks == 1 else {}
        with _a_core_to_each_task(pipeline):
            began, cpu = time.perf_counter(), _cpu_seconds(pipeline)
            result = app.client.submit(uri, case.output, labels=labels).wait(3600)
            seconds, cpu = time.perf_counter() - began, _cpu_seconds(pipeline) - cpu
        assert result.status == "succeeded", result.error
        (file := folder / f"made.{case.output['format']}").write_bytes(app.content(result.files[0].uri))
        ledger, ref = app.client.pipeline.ledger, app.accepted(result.id).ref
        wave, outcome = ledger.latest_wave(ref).wave, ledger.outcome(ref)
        shared = ledger.wave_end(ref, wave.number).tally.done.seconds if tasks > 1 else 0
        cut = outcome.history.job_began - outcome.accepted_at
        join = sum(phase.ended - phase.began for phase in outcome.phases)
        lines = [json.loads(line) for line in pipeline.logs().splitlines() if ref.key in line]
        [joined] = [line["seconds"] for line in lines if line["message"] == "converted"]
        ranges = [line["bytes"] for line in lines if line["message"] == "ranges fetched"]
        awaited = [
            line["bytes"] for line in lines if line["message"] == "input fetched" and not line["ahead"]
        ]
        return Figures(
            seconds=seconds,
            cpu=cpu,
            file=file,
            tasks=wave.tasks,
            shared=shared,
            cut=cut,
            join=join,
            join_engine=joined["engine"],
            ranged_slices=len(ranges),
            awaited_bytes=max(awaited, default=0),
            results_bytes=sum(line["bytes"] for line in lines if line["message"] == "slices fetched"),
        )


@contextmanager
def _a_core_to_each_task(pipeline):
    """A task is pinned while Python starts, so its engines inherit that."""
    cores, ended, pinned = sorted(os.sched_getaffinity(0)), threading.Event(), set()

    def pin():
        while not ended.wait(0.1):
            for process in psutil.Process(pipeline.pid).children(recursive=True):
                with suppress(psutil.Error, OSError):
                    if process not in pinned and process.cmdline()[1:] == ["-m", "recast_converter.job"]:
                        core = cores[int(process.environ()["CLOUD_RUN_TASK_INDEX"]) % len(cores)]
                        for each in process, *process.children(recursive=True):
                            for thread in each.threads():
                                os.sched_setaffinity(thread.id, {core})
                        pinned.add(process)

    (thread := threading.Thread(target=pin)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
