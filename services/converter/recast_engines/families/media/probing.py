"""Ask ffprobe what a file holds."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import programs, protection
from recast_engines.families.media.ffmpeg import reading, reading_part
from recast_engines.families.media.streams import Stream
from recast_engines.task import Task, corrupt

ELSEWHERE = "Skipped opening external track"
PATCHED = re.compile(rb"error while decoding MB|concealing \d+ DC")


def command(arguments: list[str]) -> list[str]:
    wanted = "-of", "json=compact=1", "-show_format", "-show_streams", "-show_programs"
    return ["ffprobe", "-v", "warning", *wanted, "-o", programs.REPORT, *arguments]


class Probe:
    """One run of ffprobe, which reads its file only once it is asked for the report."""

    def __init__(self, arguments: list[str]) -> None:
        self._program = programs.start(command(arguments))

    def report(self) -> tuple[dict[str, Any] | None, str]:
        """What ffprobe finds, or None if the file does not open; and its log."""
        process = self._program.process
        with ThreadPoolExecutor(1) as thread:
            log = thread.submit("".join, process.stderr or ())
            text = "".join(self._program.report())
        return None if process.wait() else json.loads(text), log.result()

    def close(self) -> None:
        self._program.close()


def frame_sizes(source: list[str], index: int, *, keys_only: bool) -> set[tuple[int, int]]:
    command = ["ffprobe", "-v", "quiet", "-select_streams", str(index), *["-skip_frame", "nokey"] * keys_only]
    command += ["-show_entries", "frame=width,height", "-of", "csv=p=0", *source]
    listed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout  # ffmpeg judges damage
    return {(int(width), int(height)) for width, height in re.findall(rb"(?m)^(\d+),(\d+)", listed)}


def streams_within(path: Path, format: str, span: tuple[int, int]) -> list[dict[str, Any]]:
    with closing(Probe(reading_part(path, format, span))) as probe:
        found, _ = probe.report()
    return found["streams"] if found else []


def ends_within_a_frame(path: Path, format: str, video: Stream, last_key_place: int) -> bool:
    """Nothing in a broadcast says how long a frame is, so only a decoder can tell."""
    command = ["ffprobe", "-select_streams", f"i:{video.facts['id']}", "-count_frames"]
    command += reading_part(path, format, (last_key_place, path.stat().st_size))
    return bool(PATCHED.search(subprocess.run(command, capture_output=True, check=False).stderr))


def probe_source(task: Task) -> tuple[dict[str, Any], str]:
    with closing(Probe(reading(task.source, task.format))) as probe:
        found, log = probe.report()
    if protection.IN_THE_LOG in log:
        raise protection.refusal()
    if ELSEWHERE in log:
        message = "The movie only refers to video or sound in other files; export it as a self-contained one."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if found is None:
        raise corrupt(task.format) from RuntimeError(log[-1000:])
    return found, log
