"""Write a video as its whole plan says, but with the streams that were encoded in slices.

It is converted whole if it has no slices, or they turn out not to be exact.
"""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import ffmpeg, hls, probing, recording, slice_files, timeline
from recast_engines.families.media.hls import encoding
from recast_engines.families.media.recording import Plan
from recast_engines.families.media.slice_files import Encoded, Work
from recast_engines.families.media.source import Source
from recast_engines.families.media.streams import Stream
from recast_engines.task import MEGA, Target, Task

SLACK_MICROSECONDS = 1000  # webm counts in milliseconds
CONCAT = ("-format_whitelist", "concat,mov", "-safe", "0", "-auto_convert", "0")
Done = list[Encoded]


def write(source: Source, plan: Plan, task: Task) -> None:
    before = task.progress.done
    if done := _exact_slices(plan.target, task):
        plan = replace(plan, on_frames=_releasing(done, task))
        with _inputs(done) as inputs:
            recording.write(source, replace(plan, arguments=[*inputs, *_streams(source, plan, done)]), task)
        if _is_on_time(plan, done):
            return
        plan.target.files.clear()
        task.progress.done = before
    recording.write(source, plan, task)


def write_ladder(source: Source, plan: encoding.Plan, task: Task) -> None:
    """The segments are made here and not by the slices, so that their packets are counted without a break."""
    if not (done := _exact_slices(plan.target, task)):
        return hls.write(source, plan, task)
    rungs = [["-map", f"1:v:{place}", "-c:v", "copy"] for place in range(len(plan.rungs))]
    sound = ["-map", "2:a", "-c:a", "copy"] if _has_sound(done) else plan.sound
    with _inputs(done) as inputs:
        command = [*source.input, *inputs, *encoding.outputs(plan, rungs, sound)]
        report = ffmpeg.run(command, task, on_frames=_releasing(done, task))
    _check_count(int(report["frame"]), done)
    return hls.list_segments(source, plan, task)


def _exact_slices(target: Target, task: Task) -> Done:
    ours = [(what, path) for what, path in task.slices if task.targets[Work.of(what).target] is target]
    done = slice_files.if_exact(ours)
    if any(each.notes.is_flawed for each in done):
        task.warn("content_dropped", ffmpeg.FLAWED)
    for _, path in () if done else ours:
        task.release(path)
    return done


def _has_sound(done: Done) -> bool:
    return any(not each.work.frames for each in done)


@contextmanager
def _inputs(done: Done) -> Iterator[list[str]]:
    """The video, and any sound. ffmpeg moves the start of each to zero, so each is moved back."""
    videos = [each for each in done if each.work.frames]
    with tempfile.NamedTemporaryFile("w") as listing:
        listing.write(_listing(videos))
        listing.flush()
        inputs = ["-itsoffset", f"{videos[0].notes.written[0]}us", *CONCAT]
        inputs += ffmpeg.reading(Path(listing.name), "concat")
        for work, path, _ in done:
            if not work.frames:
                start = (work.start or 0) + _start(path)
                inputs += ["-itsoffset", f"{start}us", *ffmpeg.reading(path, "mp4")]
        yield ["-stats_period", "0.05", *inputs]  # a copy is quick, and each report releases slices


def _listing(videos: Done) -> str:
    """A slice lasts until the next begins, which its own file does not say if the frame rate varies."""
    lengths = [f"duration {b - a}us\n" for a, b in pairwise(each.notes.written[0] for each in videos)]
    paths = [str(each.path).replace("'", r"'\''") for each in videos]
    return "".join(
        f"file 'file:{path}'\n{length}" for path, length in zip(paths, [*lengths, ""], strict=True)
    )


def _releasing(done: Done, task: Task) -> ffmpeg.OnFrames:
    """ffmpeg has closed a slice once it has written the frames up to that slice's last, and one more."""
    videos = [(path, len(notes.written)) for work, path, notes in done if work.frames]
    held = deque(zip((path for path, _ in videos), accumulate(count for _, count in videos), strict=True))

    def release(written: int) -> None:
        while len(held) > 1 and held[0][1] < written:
            task.release(held.popleft()[0])

    return release


def _start(sound: Path) -> int:
    found, _ = probing.facts(ffmpeg.reading(sound, "mp4"))
    if found is None:
        raise ValueError("the slice of sound does not open")
    return round(float(found["format"]["start_time"]) * MEGA)


def _streams(source: Source, plan: Plan, done: Done) -> list[str]:
    assert source.video
    first = 1 + len(plan.texts)  # the input after the source and the subtitles
    streams = {stream: ["-map", stream.selector, *arguments] for stream, arguments in plan.by_stream.items()}
    streams[source.video] = _copied(source.video, first, "v")
    if plan.target.format == "webm" and source.video.number("r_frame_rate"):
        # The header states a frame's usual length, and a frame of any other must state its own.
        streams[source.video] += ["-r:v", str(source.video.steady_rate or source.video.facts["r_frame_rate"])]
    if source.sound and _has_sound(done):
        streams[source.sound] = [*_copied(source.sound, first + 1, "a"), *recording.language(source.sound)]
    return [word for arguments in streams.values() for word in arguments]


def _copied(stream: Stream, input: int, kind: str) -> list[str]:
    roles = "+".join(role for role, has in stream.facts["disposition"].items() if has)
    return ["-map", f"{input}:{kind}", f"-c:{kind}", "copy", f"-disposition:{kind}", roles or "0"]


def _check_count(frames: int, done: Done) -> None:
    """Each slice had all of its frames when it was written, so one that lacks any now is an error."""
    if frames != sum(len(each.notes.written) for each in done):
        message = "The video was encoded in slices, and they lack some of its frames; submit it again."
        raise RequestError(ErrorCode.CONVERSION_FAILED, message)


def _is_on_time(plan: Plan, done: Done) -> bool:
    written = timeline.read(ffmpeg.reading(plan.target.files[-1][0], plan.target.format), "v:0")
    _check_count(len(written.packets) if written else 0, done)
    assert written
    ours = [written.microseconds(packet.time) for packet in sorted(written.packets)]
    theirs = [time for each in done for time in each.notes.written]
    shifts = [a - b for a, b in zip(ours, theirs, strict=True)]
    return max(shifts) - min(shifts) <= SLACK_MICROSECONDS
