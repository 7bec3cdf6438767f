"""Encode one slice, and keep in its file what shows that it was made from the right frames.

A slice starts to decode in mid-stream, in a file that has holes. So it lists a checksum for each frame that
it decodes, and it decodes a few that its neighbours do too. The first slice starts at the start, and each
vouches for the next.
"""

import json
import struct
import tempfile
from collections.abc import Iterable
from pathlib import Path
from subprocess import CalledProcessError
from typing import NamedTuple

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import boxes, ffmpeg, timeline
from recast_engines.task import Task

# A slice's file, if it did not come out as planned. The whole conversion that follows finds out why.
INEXACT = b"inexact"
# It keeps times exactly, and the samples that an encoder of sound puts first.
CONTAINER = ("-map_metadata", "-1", "-map_chapters", "-1", "-movie_timescale", "48000", "-f", "mp4")
SAMPLED = "scale=128:72:flags=neighbor[decoded]"  # the end of a branch of the filter graph
CHECKSUMS = b"sums"  # a box at the end of the file


class Work(NamedTuple):
    """A slice's `what`. It needs no probe, which would be misled by the bytes that were not fetched."""

    target: int  # its place among the task's
    seconds: float
    megabytes: float
    before: list[str]  # ffmpeg's arguments, before and after the source
    after: list[str]
    start: int  # in microseconds of the whole video
    spare_packets: float = 0
    frames: int = 0  # none for sound
    spare_frames: int = 0  # filters may repeat the video's last frame
    decoded: tuple[int, int] = (0, 0)  # the numbers of the source's frames, from the first up to an end


def do_slice(task: Task) -> None:
    work = Work(*json.loads(task.slice))
    task.expect(seconds=work.seconds, megabytes=work.megabytes)
    try:
        if _encode(work, task):
            return
    except (ffmpeg.Outgrown, CalledProcessError):
        pass
    except RequestError as error:  # a decoder that starts midway may see damage where there is none
        if error.code != ErrorCode.CORRUPT_INPUT:
            raise
    task.slice_file.write_bytes(INEXACT)


def are_exact(slices: Iterable[tuple[Work, Path]]) -> bool:
    seen: dict[int, str] = {}
    for work, path in slices:
        if path.stat().st_size == len(INEXACT):
            return False
        for number, checksum in enumerate(_checksums(path), work.decoded[0]):
            if seen.setdefault(number, checksum) != checksum:
                return False
    return True


def _encode(work: Work, task: Task) -> bool:
    command = [*work.before, *ffmpeg.reading(task.source, task.format), *work.after, *CONTAINER]
    command.append(f"file:{task.slice_file}")
    if not work.frames:
        ffmpeg.run(command, task, spare_packets=work.spare_packets)
        return True
    with tempfile.NamedTemporaryFile("r") as listing:
        listed = ["-map", "[decoded]", "-fps_mode", "passthrough", "-enc_time_base", "1/1000000"]
        ffmpeg.run([*command, *listed, "-f", "framecrc", f"file:{listing.name}"], task)
        checksums = [line.split(",")[5].strip() for line in listing if not line.startswith("#")]
    written = timeline.read(ffmpeg.reading(task.slice_file, "mp4"), "v:0")
    with task.slice_file.open("ab") as file:
        body = " ".join(checksums).encode()
        file.write(struct.pack(">I4s", 8 + len(body), CHECKSUMS) + body)
    return bool(
        written
        and written.packets[0].is_key
        and 0 <= len(written.packets) - work.frames <= work.spare_frames
        and len(checksums) == len(range(*work.decoded))
    )


def _checksums(path: Path) -> list[str]:
    with path.open("rb") as file:
        for kind, (start, end) in boxes.walk(file, (0, path.stat().st_size)):
            if kind == CHECKSUMS:
                file.seek(start)
                return file.read(end - start).decode().split()
    return []
