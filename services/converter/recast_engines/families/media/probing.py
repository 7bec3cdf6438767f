"""Ask ffprobe what a file holds."""

import json
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import programs, protection
from recast_engines.families.media.ffmpeg import reading, reading_part
from recast_engines.families.media.streams import Stream
from recast_engines.task import Task, corrupt

ELSEWHERE = "Skipped opening external track"
PATCHED = re.compile(r"error while decoding MB|concealing \d+ DC")
FACTS = "-v", "warning", "-of", "json=compact=1", "-show_format", "-show_streams", "-show_programs"

Report = TypeVar("Report")
Log = TypeVar("Log")
Reader = Callable[[Iterable[str]], Report]  # takes every line, as it comes


def command(arguments: list[str], wanted: Iterable[str] = FACTS) -> list[str]:
    return ["ffprobe", *wanted, "-o", programs.REPORT, *arguments]


class Probe:
    """One run of ffprobe, which reads its file only once it is asked for the report."""

    def __init__(self, arguments: list[str], wanted: Iterable[str] = FACTS) -> None:
        self._program = programs.start(command(arguments, wanted))

    def read(self, report: Reader[Report], log: Reader[Log]) -> tuple[Report, Log]:
        process = self._program.process
        with ThreadPoolExecutor(1) as thread:
            logged = thread.submit(log, process.stderr or ())
            try:
                return report(self._program.report()), logged.result()
            except BaseException:
                process.kill()  # or the log would never end
                raise

    def report(self) -> tuple[dict[str, Any] | None, str]:
        """What ffprobe finds, or None if the file does not open; and its log."""
        text, log = self.read("".join, "".join)
        return None if self._program.process.wait() else json.loads(text), log

    def close(self) -> None:
        self._program.close()


def facts(source: list[str]) -> tuple[dict[str, Any] | None, str]:
    with closing(Probe(source)) as probe:
        return probe.report()


def table(source: list[str], stream: str, entries: str, *options: str) -> str:
    """As much as can be read, since ffmpeg judges damage."""
    wanted = "-v", "quiet", "-select_streams", stream, *options, "-of", "csv=p=0", "-show_entries", entries
    with closing(Probe(source, wanted)) as probe:
        return probe.read("".join, "".join)[0]


def frame_sizes(source: list[str], index: int, *, keys_only: bool) -> set[tuple[int, int]]:
    listed = table(source, str(index), "frame=width,height", *["-skip_frame", "nokey"] * keys_only)
    return {(int(width), int(height)) for width, height in re.findall(r"(?m)^(\d+),(\d+)", listed)}


def streams_within(path: Path, format: str, span: tuple[int, int]) -> list[dict[str, Any]]:
    found, _ = facts(reading_part(path, format, span))
    return found["streams"] if found else []


def ends_within_a_frame(path: Path, format: str, video: Stream, last_key_place: int) -> bool:
    """Nothing in a broadcast says how long a frame is, so only a decoder can tell."""
    tail = reading_part(path, format, (last_key_place, path.stat().st_size))
    with closing(Probe(tail, ["-select_streams", f"i:{video.facts['id']}", "-count_frames"])) as probe:
        _, log = probe.read("".join, "".join)
    return bool(PATCHED.search(log))


def probe_source(task: Task) -> tuple[dict[str, Any], str]:
    found, log = facts(reading(task.source, task.format))
    if protection.IN_THE_LOG in log:
        raise protection.refusal()
    if ELSEWHERE in log:
        message = "The movie only refers to video or sound in other files; export it as a self-contained one."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if found is None:
        raise corrupt(task.format) from RuntimeError(log[-1000:])
    return found, log
