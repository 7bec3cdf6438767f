"""Where to cut a video into slices. Each starts with a key frame, so cuts go where one would be anyway."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from itertools import pairwise
from statistics import median

from recast_engines.families.media.scenes import Change
from recast_engines.families.media.timeline import Packet

REACH = 1 / 8  # of a slice: how far a cut moves to meet a change of scene
LEAST_PICTURES = 12  # a slice weighs as much as so many key frames, since a cut wastes about a tenth of one


def affordable(frames: list[Packet], key_interval: int, changes: list[Change]) -> int:
    """How many slices a video with changes of scene can bear. A nearly still one is little but key frames."""
    moving = sum(frame.size for frame in frames if not frame.is_key)
    picture = max(1, median(frame.size for frame in frames if frame.is_key))
    keys = len(frames) / key_interval + sum(frames[change.latest].is_key for change in changes)
    return int((moving / picture + keys) / LEAST_PICTURES)


def choose(
    frames: range,
    key_interval: int,
    count: int,
    changes: Mapping[int, Change],
    pinpoint: Callable[[list[Change]], list[int]],
) -> list[int]:
    """The first frame of each slice, and then the end. A change is listed under the earliest that it may be.

    A change of scene is the best place, as it costs a whole picture in any case. Elsewhere, an encoder counts
    from the last one. A cut that comes a little before its key frame replaces it, and one after it does not.
    """
    starts, length = sorted(changes), len(frames) / max(1, count)
    scenes = pairwise([frames.start, *starts, frames.stop])
    likely = [number for start, end in scenes for number in range(start, end, key_interval)]
    reach = max(key_interval, length * REACH)
    edges = [frames.start]
    for wanted in (frames.start + length * number for number in range(1, count)):
        low, high = max(wanted - reach, edges[-1] + length / 3), min(wanted + reach, frames.stop - length / 3)
        near = starts[bisect_left(starts, low) : bisect_left(starts, high)]
        edge = max(near, key=lambda start: changes[start].share) if near else _nearest(likely, wanted)
        if min(edge - edges[-1], frames.stop - edge) >= length / 3:
            edges.append(edge)
    exact = pinpoint([changes[edge] for edge in edges[1:] if edge in changes])
    return sorted({frames.start, *(edge for edge in edges if edge not in changes), *exact, frames.stop})


def _nearest(numbers: list[int], wanted: float) -> int:
    after = bisect_left(numbers, wanted)
    return min(numbers[max(0, after - 1) : after + 1], key=lambda number: abs(number - wanted))
