"""Where a video's scenes change: roughly from the sizes of its packets, and exactly from a few frames."""

import math
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from recast_engines.families.media import demuxers, loader, video
from recast_engines.families.media.source import Source
from recast_engines.families.media.timeline import Packet, Timeline
from recast_engines.task import MEGA, Task

LEAST_SHARE = 0.2  # a new scene cannot be predicted, but is stored more coarsely than a key frame
TIMES_NEIGHBOURS = 3
NEIGHBOURS = 8  # before it; enough to hold another frame that is not a cheap B-frame
REORDERED = 4  # a frame that is stored early may pay for a change that shows this many frames before it
THUMBNAIL = 64, 36


class Change(NamedTuple):
    earliest: int  # the numbers of the frames that may be the first of the new scene
    latest: int
    share: float  # what it costs, beside a key frame


def guess(frames: list[Packet]) -> list[Change]:
    """At a key frame that is off the beat, or at another that is large."""
    keys = [number for number, frame in enumerate(frames) if frame.is_key]
    if len(keys) < 2:
        return []
    changes = [Change(key, key, 1) for key in _off_the_beat(frames, keys)]
    for key, end in pairwise([*keys, len(frames)]):
        whole = max(1, frames[end if end < len(frames) else key].size)  # a picture of the new scene
        for number in range(
            max(key + 1, REORDERED + NEIGHBOURS), end
        ):  # the first have none to stand out from
            if (share := frames[number].size / whole) > LEAST_SHARE and _stands_out(frames, number):
                changes.append(Change(max(1, number - REORDERED), number, share))
    return [change for change in changes if not _is_mistimed(frames, change)]


def pinpoint(changes: list[Change], source: Source, found: Timeline, task: Task) -> list[int]:
    """The frame of each that differs most from the one before it."""

    early = int(source.demuxer in demuxers.BROADCAST)  # ffmpeg seeks to any frame there, by its decoding time

    def look(change: Change) -> int:
        latest = min(change.latest + found.lag, len(found.frames) - 1)
        if change.earliest == latest:
            return latest
        assert source.video
        first, last = found.frames[change.earliest - 1], found.frames[latest]
        decoded = found.places[last] - found.places[found.key_before(first.time)] + REORDERED
        megapixels = decoded * math.prod(source.video.stored_size) / MEGA
        task.extend_budget(max(0, megapixels) * video.DECODE_SECONDS_PER_MEGAPIXEL)
        chain = "trim=start_pts={}:end_pts={},scale={}:{}".format(first.time, last.time + 1, *THUMBNAIL)
        command = ["ffmpeg", "-nostdin", "-v", "quiet", "-copyts", *found.seek(change.earliest - 1, early)]
        command += [*source.input, "-map", source.video.selector, "-vf", chain, "-fps_mode", "passthrough"]
        command += ["-pix_fmt", "gray", "-f", "rawvideo", "-"]
        grey = subprocess.run(command, stdout=subprocess.PIPE, env=loader.environment(), check=False).stdout
        size = math.prod(THUMBNAIL)
        pictures = [grey[at : at + size] for at in range(0, len(grey) - size + 1, size)]
        distances = [math.dist(a, b) for a, b in pairwise(pictures)]
        return change.earliest + distances.index(max(distances)) if distances else change.latest

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return list(threads.map(look, changes))


def _off_the_beat(frames: list[Packet], keys: list[int]) -> list[int]:
    """An encoder's beat counts frames or time, and a new scene may or may not start it afresh."""
    beat, listed = max(b - a for a, b in pairwise(keys)), set(keys)
    pauses = [frames[b].time - frames[a].time for a, b in pairwise(keys)]
    usual = median(pauses)
    is_timed = sum(abs(pause - usual) < 0.1 * usual for pause in pauses) > len(pauses) / 2
    return [
        b
        for (a, b), pause in zip(pairwise(keys), pauses, strict=True)
        if b - a < 0.9 * beat and b - beat not in listed and not (is_timed and pause > 0.9 * usual)
    ]


def _is_mistimed(frames: list[Packet], change: Change) -> bool:
    """Now and then, a key frame of an mpg gets the time of another frame."""
    around = frames[max(0, change.earliest - REORDERED) : change.latest + REORDERED]
    return any(a.time == b.time for a, b in pairwise(around))


def _stands_out(frames: list[Packet], number: int) -> bool:
    """The frames just around it may share the cost, and later ones go on sharpening the new picture."""
    size, start = frames[number].size, max(0, number - REORDERED - NEIGHBOURS)
    return all(
        size >= other.size * (TIMES_NEIGHBOURS if n < number - REORDERED else 1)
        for n, other in enumerate(frames[start : number + 1 + REORDERED], start)
        if not other.is_key
    )
