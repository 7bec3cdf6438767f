"""Run ffmpeg so that it reads one file and nothing that the file names."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from recast_engines.families.media import demuxers, programs
from recast_engines.isolation.disk import NO_SPACE
from recast_engines.task import MEGA, Task, corrupt, limit_exceeded

# ffmpeg skips what it cannot read and still exits with 0, so its log is the only sign of damage.
DAMAGE = re.compile(
    r"corrupt decoded frame|File ended prematurely|partial file|CRC mismatch|CRC error|Invalid NAL unit size"
    r"|exceeds containing master element|invalid as first byte of an EBML number|error while decoding MB"
)
UNDECODED = re.compile(
    r"Error while decoding stream|Error submitting packet to decoder|Decoding error|Error decoding subtitles"
)
UNPARSED = re.compile(r"Error (applying|initializing) bitstream filter")
# A broadcast's recording is cut within frames, and has what reception did to it. Players play on.
MOST_BROADCAST_FLAWS = 2000
FLAWED = "Some frames of the recording are incomplete, as where it begins or ends in mid-stream."
SIZE_GUARD = "size_guard"  # the name of a filter; see `filters.size_guard`

OnFrames = Callable[[int], None] | None  # is told now and then how many frames have been written


class Outgrown(Exception):
    """A video has frames that are larger than its first."""


class Uncopyable(Exception):
    """A stream that was being copied could not be parsed, or its copy would not play."""


def reading(path: Path, format: str) -> list[str]:
    """Left to choose any demuxer, ffmpeg would follow a playlist to other files and to the network."""
    demuxer = ["-f", name := demuxers.name(path, format)]
    if name in demuxers.SELF_EVIDENT:
        demuxer = ["-format_whitelist", ",".join(demuxers.SELF_EVIDENT)]
    return [*demuxers.options(path, format), "-protocol_whitelist", "file", *demuxer, "-i", f"file:{path}"]


def reading_part(path: Path, format: str, span: tuple[int, int]) -> list[str]:
    """The span is named in a file, so that the command repeats; see `programs`."""
    part = f"subfile,,start,{span[0]},end,{span[1]},,:file:{path}"
    listing = Path(tempfile.gettempdir(), "part")
    listing.write_bytes(os.fsencode(re.sub(r"\W", r"\\\g<0>", part)))
    demuxer = [*demuxers.options(path, format), "-f", demuxers.name(path, format)]
    return ["-protocol_whitelist", "concatf,subfile,file", *demuxer, "-i", f"concatf:{listing}"]


def command(arguments: Sequence[str]) -> list[str]:
    return ["ffmpeg", "-nostdin", "-y", "-v", "repeat+warning", "-progress", programs.REPORT, *arguments]


def run(
    arguments: Sequence[str], task: Task, *, spare_packets: float = 0, on_frames: OnFrames = None
) -> dict[str, str]:
    """Returns ffmpeg's last report of progress. Up to `spare_packets` may fail to decode."""
    undecoded, last_lines = 0, deque[str](maxlen=10)
    spare_flaws = MOST_BROADCAST_FLAWS * (demuxers.NAMES.get(task.format) in demuxers.BROADCAST)
    with closing(programs.start(command(arguments))) as program, ThreadPoolExecutor(1) as thread:
        process, last_report = program.process, thread.submit(_follow, program.report(), task, on_frames)
        for line in process.stderr or ():
            last_lines.append(line)
            undecoded += bool(UNDECODED.search(line))
            for number in NO_SPACE:  # it exits with 0 if only the file's end is missing
                if line.rstrip().endswith(f": {os.strerror(number)}"):
                    process.kill()
                    raise OSError(number, os.strerror(number))
            if SIZE_GUARD in line:
                process.kill()
                raise Outgrown
            if UNPARSED.search(line):
                process.kill()
                raise Uncopyable
            if spare_flaws and (DAMAGE.search(line) or UNDECODED.search(line)):
                spare_flaws, spare_packets = spare_flaws - 1, max(spare_packets, undecoded)
                task.warn("content_dropped", FLAWED)
            elif DAMAGE.search(line) or undecoded > spare_packets:
                process.kill()
                raise corrupt(task.format) from RuntimeError(line)
        if process.wait() == -signal.SIGXFSZ:
            limit = task.limits.output_megabytes
            raise limit_exceeded("output_megabytes", limit + 1, limit)
        if process.returncode:
            sys.stderr.writelines(last_lines)
            failure = subprocess.CalledProcessError(process.returncode, "ffmpeg")
            if undecoded:
                raise corrupt(task.format) from failure
            raise failure
        return last_report.result()


def _follow(lines: Iterable[str], task: Task, on_frames: OnFrames) -> dict[str, str]:
    """Adds the seconds that ffmpeg has written to the task's progress."""
    report, reached = {}, 0
    for line in lines:
        key, _, value = line.strip().partition("=")
        report[key] = value.strip()
        if key == "frame" and on_frames:
            on_frames(int(value))
        if key == "out_time_us" and value.isdecimal() and int(value) > reached:
            task.progress.add((int(value) - reached) / MEGA)
            reached = int(value)
    return report
