"""Cut a video into slices of time, with the very arguments of its whole plan. `joining` puts them together.

Sound that is encoded is one slice. Whatever is copied stays in the source until the join.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from recast_engines.families.media import (
    byte_ranges,
    demuxers,
    divisible,
    filters,
    recording,
    scenes,
    seams,
    timeline,
)
from recast_engines.families.media.divisible import Divisible
from recast_engines.families.media.hls import encoding
from recast_engines.families.media.slice_files import SAMPLED, TIMED, Frames, Part, Work
from recast_engines.families.media.source import Source
from recast_engines.families.media.timeline import Timeline
from recast_engines.slices import LONGEST_SECONDS, Slice
from recast_engines.task import MEGA, Task

# Each of their packets is one frame. In the others, it may be a field, two frames, or none.
COUNTABLE = ("mov", "matroska", "flv")
DEMUXERS = (*COUNTABLE, "avi", "asf", "mpeg", "mpegts")
# A slice first encodes some of the frames before it, and drops them, since an encoder treats its first frame
# unlike any other key frame.
WARM_UP_FRAMES = 4
USUAL_KEYS = 8  # key intervals to a slice, if that leaves no task idle
LEAST_WARM_UPS = 10  # a slice is this many times as long as what it encodes in vain
MOST_FRAMES = 1_500_000  # whose timeline fits in a worker's memory
LEAD_FRAMES = 2  # deinterlacing looks at the frames before and after
SEEK_SLACK_SECONDS = 0.2  # ffmpeg aims 3/23 s early where frames are stored out of order
# An mp4 doubles its ticks to a second up to this. Left to do so, ffmpeg 5 misreads `tb` in a packet's filter.
LEAST_TIMESCALE = 10_000
# An encoder that is held to a peak rate starts with credit, which a slice must not get afresh.
STARTING_CREDIT = 0.7


def offer(source: Source, plans: Sequence[recording.Plan | encoding.Plan], task: Task) -> None:
    if not (task.slicing and _may_slice(source)):
        return
    if videos := [each for plan in plans if (each := divisible.of(source, plan))]:
        seconds = sum(each.seconds for each in videos)
        megabytes = sum(each.kilobits for each in videos) * source.seconds / 8000
        task.offer("seconds", seconds, lambda each: _cut(source, videos, each, task), megabytes)


def _read_timeline(source: Source) -> Timeline | None:
    """None if frames share a time."""
    assert source.video
    found = timeline.read(source.input, str(source.video.facts["index"]))
    if not (found and found.frames):
        return None
    is_shared = source.demuxer in COUNTABLE and any(a.time == b.time for a, b in pairwise(found.frames))
    return None if is_shared else found


def _may_slice(source: Source) -> bool:
    frames = source.video
    return bool(
        frames
        and source.demuxer in DEMUXERS
        and not source.is_retimed
        and source.seconds * frames.rate <= MOST_FRAMES
        and not (frames.grows or frames.has_alpha)
    )


def _cut(source: Source, videos: Sequence[Divisible], seconds_each: float, task: Task) -> list[Slice]:
    # At a bit rate, an encoder spends on busy scenes what it saved in calm ones. A slice cannot.
    videos = [video for video in videos if not video.kilobits]
    if not (videos and (found := _read_timeline(source))):
        return []
    assert task.slicing
    layout, tasks = byte_ranges.Layout(task.source, source.demuxer, found), task.slicing.tasks
    sounds, frames = list[Slice](), list[Slice]()
    for video in videos:
        cutter = _Cutter(source, video, found, layout, task)
        wanted = min(video.seconds / seconds_each, len(cutter.numbers) / (USUAL_KEYS * video.key_interval))
        # Slices take about equally long, so each task gets equally many.
        rounds = max(1, int(wanted / tasks), math.ceil(video.seconds / LONGEST_SECONDS / tasks))
        edges = cutter.edges(min(rounds * tasks, round(video.seconds / seconds_each)))
        if len(edges) > 2:
            sounds += cutter.sound()
            frames += [cutter.frames(first, end) for first, end in pairwise(edges)]
    return sounds + frames  # sound may take longest


class _Cutter:
    """It plans by the numbers of the frames that are written. At a steady rate, those are also their times.

    A slice is told only times, so it does not matter if the decoder finds other frames than the timeline has.
    """

    def __init__(
        self, source: Source, video: Divisible, found: Timeline, layout: byte_ranges.Layout, task: Task
    ) -> None:
        self._source, self._video, self._timeline = source, video, found
        self._layout, self._task = layout, task
        self._place = next(place for place, target in enumerate(task.targets) if target is video.target)
        self._zero = _rounded(Fraction(round(source.start * MEGA), round(MEGA)) / found.tick)
        # Moved by exactly its start, a broadcast is moved again, to the start of the track that is used.
        self._offset = -round(source.start * MEGA) + (source.demuxer in demuxers.BROADCAST)
        self._rate = Fraction(video.steady_rate or 0).limit_denominator(1_001_000)
        self.numbers = range(self._number(0), self._number(len(found.frames) - 1) + 1)
        if video.is_ladder:  # it fills in where the picture starts late or ends early
            self.numbers = range(max(self.numbers.stop, int((source.end - 1) * self._rate)))

    def edges(self, most: int) -> list[int]:
        """The number of the first frame of each slice, and then the end."""
        video, frames = self._video, self._timeline.frames
        keys = [number for number, frame in enumerate(frames) if frame.is_key]
        # A slice decodes from the source's last key frame, which must be a small share of its work.
        longest = max(b - a for a, b in pairwise([0, *keys, len(frames)]))
        count = min(most, round(len(frames) / (2 * longest)))
        count = min(count, len(self.numbers) // (LEAST_WARM_UPS * WARM_UP_FRAMES))
        changes = scenes.guess(frames) if video.keys_scenes and count > 1 else []
        if changes:
            count = min(count, seams.affordable(frames, video.key_interval, changes))

        def pinpoint(chosen: list[scenes.Change]) -> list[int]:
            return [*map(self._number, scenes.pinpoint(chosen, self._source, self._timeline, self._task))]

        numbered = {self._number(change.earliest): change for change in changes}
        return seams.choose(self.numbers, video.key_interval, count, numbered, pinpoint)

    def sound(self) -> list[Slice]:
        source, sound, after = self._source, self._source.sound, self._video.sound
        if not sound or "copy" in after:
            return []
        seconds = source.seconds * sound.channels * recording.SECONDS_PER_SECOND_OF_SOUND
        # Sound that began late in its own file would lose the length of its last packet, which an mp4 states.
        start = 0 if self._video.is_ladder else round(source.span(sound)[0] * MEGA)
        work = Work(
            self._place, seconds, 0, self._offset - start, after, start, recording.spare_packets(source)
        )
        return [Slice(work.what, 0, seconds)]

    def frames(self, first: int, end: int) -> Slice:
        """The filters see the times that they would in the whole video."""
        source, video, found, numbers = self._source, self._video, self._timeline, self.numbers
        assert source.video
        warm, is_last = max(numbers.start, first - WARM_UP_FRAMES), end == numbers.stop
        lead = max(0, self._showing(warm) - LEAD_FRAMES)
        tail = len(found.frames) if is_last else min(len(found.frames), self._showing(end) + 2 + LEAD_FRAMES)
        edges = [self._time(n) if 0 < n < len(found.frames) else None for n in (lead, tail)]
        needed, chain = _trim(*edges), video.filters
        for waits in filters.from_key_frame(source.video):  # it must see the key frame
            needed, chain = f"{waits},{needed}", chain.replace(f"{waits},", "")
        tick = 1 / self._rate if self._rate else found.tick
        since, until = (
            None if n in (numbers.start, numbers.stop) else n if self._rate else self._time(n)
            for n in (warm, end)
        )
        if video.is_ladder:  # ffmpeg's own filling in comes after the cut
            chain += f",fps={video.steady_rate}:start_time=0"
        chain += f",{_trim(since, until)}" if self._rate else f",settb={tick},{_trim(since, until)}"
        start = (first if self._rate else self._time(first)) * tick if first > warm else None

        reading, selector, part = found.seek(lead), source.video.selector, None
        places = self._places(lead, tail)
        if source.demuxer in demuxers.BROADCAST:
            clock = float(found.packets[places[0]].time * found.tick)
            part = Part(*self._layout.part(*places), source.video.facts["id"], clock)
            reading, selector = [], f"0:i:{part.id}"
        graph = f"[{selector}]{needed},split[all][used];[all]{SAMPLED};"
        graph += f"[used]{chain},split[out][kept];[kept]{TIMED};[out]{video.branches}"
        after = ["-filter_complex", graph, *self._encoders(tick, start)]

        window = [None if time is None else _just_before(time * found.tick) for time in edges]
        count = tail - lead if source.demuxer in COUNTABLE and not found.lag else None
        seconds = video.seconds * (end - warm) / len(numbers)
        work = Work(
            *(self._place, seconds, video.megabytes, self._offset, after),
            start=None if start is None else _just_before(start),
            frames=Frames(reading, part, window[0], window[1], count, not (count or self._rate)),
        )
        shown = [round(source.seconds * (edge - numbers.start) / len(numbers)) for edge in (first, end)]
        ranges = [(part.start, part.end)] if part else self._layout.needed(*places)
        return Slice(work.what, shown[1] - shown[0], seconds, ranges)

    def _encoders(self, tick: Fraction, start: Fraction | None) -> list[str]:
        """The frames before `start` only warm them up."""
        words, scale = [], tick.denominator
        while scale < LEAST_TIMESCALE:
            scale *= 2
        for place, (name, arguments) in enumerate(self._video.tracks.items()):
            options = {k.removesuffix(":v"): v for k, v in zip(arguments[::2], arguments[1::2], strict=True)}
            if not self._rate:
                options["-enc_time_base"] = str(tick)
            options |= {"-fps_mode": "vfr", "-time_base": f"1/{scale}"}
            if start is not None:
                seconds = f"{_just_before(start) / MEGA:f}"
                options |= {"-force_key_frames": seconds, "-forced-idr": "1"}
                options["-bsf"] = f"noise=drop=lt(pts*tb\\,{seconds})"
                if kilobits := options.get("-bufsize", "").removesuffix("k"):
                    options["-rc_init_occupancy"] = f"{int(kilobits) * STARTING_CREDIT:f}k"
            words += ["-map", f"[{name}]", *(w for k, v in options.items() for w in (f"{k}:v:{place}", v))]
        return words

    def _places(self, lead: int, tail: int) -> tuple[int, int]:
        """Of the first and the last packet that are read for these frames."""
        found, first = self._timeline, 0
        if key := found.key_for(lead):
            # In an mpg, a key frame shares its packet with the frame before, which upsets the first times.
            slack = 0 if self._source.demuxer == "mpegts" else round(SEEK_SLACK_SECONDS / found.tick)
            first = found.places[found.key_before(key.time - slack)]
        return first, found.places[found.frames[tail]] if tail < len(found.frames) else len(found.packets)

    def _time(self, frame: int) -> int:
        return self._timeline.frames[frame].time - self._zero

    def _number(self, frame: int) -> int:
        """Under which a frame of the source is first written."""
        return _rounded(self._time(frame) * self._timeline.tick * self._rate) if self._rate else frame

    def _showing(self, number: int) -> int:
        """The frame of the source that is written under that number."""
        return max(0, bisect_right(range(len(self._timeline.frames)), number, key=self._number) - 1)


def _trim(start: int | None, end: int | None) -> str:
    edges = [f"{name}_pts={time}" for name, time in (("start", start), ("end", end)) if time is not None]
    return f"trim={':'.join(edges)}" if edges else "null"


def _just_before(seconds: Fraction) -> int:
    """In microseconds, however they are rounded."""
    return math.floor(seconds * round(MEGA)) - 1


def _rounded(value: Fraction) -> int:
    """As ffmpeg does it: halves go away from zero."""
    return int(value + Fraction(1 if value > 0 else -1, 2))
