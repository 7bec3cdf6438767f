"""Encode one slice, and keep in its file what shows that it was made from the right frames.

A slice starts to decode in mid-stream, in a file that has holes. So it notes the time and a checksum of each
frame that it decodes, and it decodes a few that its neighbours do too. The first slice starts at the start,
and each vouches for the next.
"""

import json
import struct
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from subprocess import CalledProcessError
from typing import NamedTuple

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import boxes, clock, ffmpeg, probing, timeline
from recast_engines.task import MEGA, Task

# A slice's file, if it did not come out as planned. The whole conversion that follows finds out why.
INEXACT = b"inexact"
# It keeps times exactly, and the samples that an encoder of sound puts first.
CONTAINER = ("-map_metadata", "-1", "-map_chapters", "-1", "-movie_timescale", "48000", "-f", "mp4")
# The ends of two branches of the filter graph, which leave it before and after the video's filters.
SAMPLED, TIMED = "scale=128:72:flags=neighbor[decoded]", "scale=16:16:flags=neighbor[filtered]"
MOST_SHARED = 100  # frames that a neighbour decodes too
ROUNDING = 2  # microseconds
NOTES = b"note"  # a box at the end of the file


class Part(NamedTuple):
    """Bytes of a broadcast that begin with a key frame. It has no index to seek by."""

    start: int
    end: int
    id: str  # of the video
    clock: float  # about when they begin, in the seconds of the whole file


class Frames(NamedTuple):
    """Those that a slice of video decodes."""

    seek: list[str]
    part: Part | None
    since: int | None  # in microseconds of the whole video; None for its start and its end
    until: int | None
    total: int | None  # if the source tells
    may_share_times: bool  # after the filters; ffmpeg then moves or drops one, as in the whole video


class Work(NamedTuple):
    """A slice's `what`. It needs no probe, which would be misled by the bytes that were not fetched."""

    target: int  # its place among the task's
    seconds: float
    megabytes: float
    offset: int  # microseconds that are added to the source's times
    arguments: list[str]  # ffmpeg's, after the source
    start: int | None  # in microseconds of the whole video; None for its first frame
    spare_packets: float = 0
    frames: Frames | None = None  # none for sound

    @property
    def what(self) -> str:
        return json.dumps(self)

    @classmethod
    def of(cls, what: str) -> "Work":
        *fields, frames = json.loads(what)
        if frames:
            frames = Frames(*frames)._replace(part=frames[1] and Part(*frames[1]))
        return cls(*fields)._replace(frames=frames)


class Notes(NamedTuple):
    """Times are in microseconds of the whole video."""

    is_flawed: bool
    decoded: Sequence[tuple[int, str]] = ()  # the first and the last, with their checksums
    warm_up: Sequence[int] = ()
    written: Sequence[int] = ()


class Encoded(NamedTuple):
    work: Work
    path: Path
    notes: Notes


def do_slice(task: Task) -> None:
    work, notes = Work.of(task.slice), None
    task.expect(seconds=work.seconds, megabytes=work.megabytes)
    try:
        notes = _encode_frames(work, work.frames, task) if work.frames else _encode_sound(work, task)
    except (ffmpeg.Outgrown, CalledProcessError):
        pass
    except RequestError as error:  # a decoder that starts midway may see damage where there is none
        if error.code != ErrorCode.CORRUPT_INPUT:
            raise
    if not notes:
        task.slice_file.write_bytes(INEXACT)
        return
    with task.slice_file.open("ab") as file:
        body = json.dumps(notes).encode()
        file.write(struct.pack(">I4s", 8 + len(body), NOTES) + body)


def if_exact(slices: Sequence[tuple[str, Path]]) -> list[Encoded]:
    """The slices of one output, or none unless they all fit together."""
    done = [Encoded(Work.of(what), path, notes) for what, path in slices if (notes := _notes(path))]
    videos = [each for each in done if each.work.frames]
    return done if len(done) == len(slices) and all(_meet(a, b) for a, b in pairwise(videos)) else []


def _meet(before: Encoded, after: Encoded) -> bool:
    assert before.work.frames and after.work.frames
    since, until, warm_up = after.work.frames.since, before.work.frames.until, after.notes.warm_up
    ours = [frame for frame in before.notes.decoded if since is None or frame[0] >= since]
    theirs = [frame for frame in after.notes.decoded if until is None or frame[0] < until]
    last = zip(reversed(before.notes.written), reversed(warm_up), strict=False)
    return bool(ours and warm_up) and ours == theirs and all(abs(a - b) <= ROUNDING for a, b in last)


def _encode_sound(work: Work, task: Task) -> Notes:
    command = _command(work, ffmpeg.reading(task.source, task.format), task)
    ffmpeg.run(command, task, spare_packets=work.spare_packets)
    return Notes(bool(task.warnings))


def _encode_frames(work: Work, frames: Frames, task: Task) -> Notes | None:
    source = [*frames.seek, *ffmpeg.reading(task.source, task.format)]
    if part := frames.part:
        source = ffmpeg.reading_part(task.source, task.format, (part.start, part.end))
        work = work._replace(offset=work.offset + _lost_turns(part, task))
    with tempfile.NamedTemporaryFile("r") as before, tempfile.NamedTemporaryFile("r") as after:
        command = _command(work, source, task)
        for name, listing in ("[decoded]", before), ("[filtered]", after):
            command += ["-map", name, "-fps_mode", "passthrough", "-enc_time_base", "1/1000000"]
            command += ["-f", "framecrc", f"file:{listing.name}"]
        ffmpeg.run(command, task)
        decoded, times = _listed(before.read()), [time for time, _ in _listed(after.read())]
    warm_up = [time for time in times if work.start is not None and time < work.start]
    written = timeline.read(ffmpeg.reading(task.slice_file, "mp4"), "v:0")
    kept = times[len(warm_up) :]
    shared = len(kept) - len(set(kept))
    if not (written and kept and frames.total in (None, len(decoded))):
        return None
    if not 0 <= len(kept) - len(written.frames) <= shared or (shared and not frames.may_share_times):
        return None
    # The file states its start only roughly.
    exact = [kept[0] + written.microseconds(each.time - written.frames[0].time) for each in written.frames]
    del decoded[MOST_SHARED:-MOST_SHARED]
    return Notes(bool(task.warnings), decoded, warm_up, exact)


def _command(work: Work, source: list[str], task: Task) -> list[str]:
    output = [*work.arguments, *CONTAINER, f"file:{task.slice_file}"]
    return ["-copyts", "-itsoffset", f"{work.offset}us", *source, *output]


def _lost_turns(part: Part, task: Task) -> int:
    """In microseconds. A broadcast's clock wraps around, and ffmpeg counts its turns from where it begins."""
    found = probing.streams_within(task.source, task.format, (part.start, part.end))
    starts = (
        float(each["start_time"]) for each in found if each.get("id") == part.id and "start_time" in each
    )
    start = next(starts, part.clock)
    turn = clock.MPEG_TURN / clock.MPEG_TICKS
    return round(round((part.clock - start) / turn) * turn * MEGA)


def _listed(framecrc: str) -> list[tuple[int, str]]:
    rows = (line.split(",") for line in framecrc.splitlines() if not line.startswith("#"))
    return [(int(row[2]), row[5].strip()) for row in rows]


def _notes(path: Path) -> Notes | None:
    with path.open("rb") as file:
        for kind, (start, end) in boxes.walk(file, (0, path.stat().st_size)):
            if kind == NOTES:
                file.seek(start)
                return Notes(*json.loads(file.read(end - start)))
    return None
