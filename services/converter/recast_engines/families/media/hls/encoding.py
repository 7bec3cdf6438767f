"""ffmpeg's arguments for all the rungs and the sound. They are an mp4's, put on a common beat."""

import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from recast_engines.families.media import filters, recording, sound, subtitles, video
from recast_engines.families.media.hls import ladder
from recast_engines.families.media.source import Source, needed
from recast_engines.families.media.streams import Sound, Stream, Video
from recast_engines.task import Target, Task

SOUND = "audio"
SEGMENT_SECONDS = 4
START_SECONDS = 10  # on the segments' clock, which cannot go below 0 for frames that are decoded early
LONGEST_GAP_SECONDS = 0.2  # that a player bridges by itself
SLOWEST_WITH_B_FRAMES = 10  # hls.js starts two frames late with them
KILOBITS_PER_CHANNEL = 64
SECONDS_PER_SEGMENT = 0.005


class Rung(NamedTuple):
    size: ladder.Size
    arguments: list[str]


@dataclass
class Plan:
    target: Target
    rate: float
    streams: list[Stream]
    filters: str = ""  # up to the largest rung, from which the others are scaled
    rungs: dict[str, Rung] = field(default_factory=dict)
    sound: list[str] = field(default_factory=list)
    texts: list[subtitles.Track] = field(default_factory=list)
    seconds: float = 0
    megabytes: float = 0

    @property
    def key_interval(self) -> int:
        return round(SEGMENT_SECONDS * self.rate)

    def path(self, name: str, ending: str) -> Path:
        return self.target.prefix.with_name(f"{self.target.prefix.name}-{name}{ending}")


def plan(source: Source, target: Target, task: Task) -> Plan:
    frames = copy.copy(needed(source.video, "video", target.format, task))
    frames.steady_rate = rate = _beat(frames)
    plan, options = Plan(target, rate, [frames]), target.options
    sizes = ladder.sizes(filters.fitted_size(frames, target), options.heights)
    for size in sizes:
        kilobits = options.bitrate and max(1, round(options.bitrate * ladder.share(size, sizes[0])))
        as_mp4 = _as_mp4(target, bitrate=kilobits)
        encoded = video.encoding(source, frames, size, as_mp4, task)
        chain, arguments = _apart(encoded.arguments, "-vf")
        if not (options.bitrate or options.quality):
            most = ladder.ceiling(size, rate)
            arguments += ["-maxrate", f"{most}k", "-bufsize", f"{most * 2}k"]
        # A player lines renditions up by their playlists, so each must span the whole video. A filter would
        # fill in from the start again at each change of size.
        arguments = [*_apart(arguments, "-fps_mode")[1], "-fps_mode", "cfr"]
        arguments += ["-g", str(plan.key_interval), "-sc_threshold", "0"]
        if rate < SLOWEST_WITH_B_FRAMES:
            arguments += ["-bf", "0"]
        plan.filters = plan.filters or chain
        plan.rungs[f"{size[1]}p"] = Rung(size, arguments)
        plan.seconds += encoded.seconds + source.seconds / SEGMENT_SECONDS * SECONDS_PER_SEGMENT
        plan.megabytes += encoded.megabytes * ladder.share(size, sizes[0])
    if (gap := source.end - source.span(frames)[1]) > LONGEST_GAP_SECONDS:
        plan.filters += f",tpad=stop_mode=clone:stop_duration={gap:f}"
    if source.sound:
        track = needed(source.sound, "sound", target.format, task)
        plan.streams.append(track)
        plan.sound = ["-map", track.selector, *_sound(source, track, target, task)]
        if "copy" not in plan.sound:
            plan.seconds += source.seconds * track.channels * recording.SECONDS_PER_SECOND_OF_SOUND
    plan.texts = recording.kept_subtitles(source, target, task, has_video=True)
    return plan


def command(source: Source, plan: Plan) -> list[str]:
    assert source.video
    graph = f"[{source.video.selector}]{plan.filters},{branches(plan)}"
    rungs = [["-map", f"[{name}]", *rung.arguments] for name, rung in plan.rungs.items()]
    return [*source.video.decoder, *source.input, "-filter_complex", graph, *outputs(plan, rungs, plan.sound)]


def branches(plan: Plan) -> str:
    """The end of the filter graph. Each rung leaves it under its name."""
    split = f"split={len(plan.rungs)}" + "".join(f"[to{name}]" for name in plan.rungs)
    sizes = ((name, *rung.size) for name, rung in plan.rungs.items())
    return ";".join([split, *(f"[to{name}]scale={w}:{h},setsar=1[{name}]" for name, w, h in sizes)])


def outputs(plan: Plan, rungs: list[list[str]], sound: list[str]) -> list[str]:
    """Puts the streams that these arguments give into segments. A rung's begin at each key frame."""
    each = [[*rung, *_segments(plan, name, 1)] for name, rung in zip(plan.rungs, rungs, strict=True)]
    each += [[*sound, *_segments(plan, SOUND, SEGMENT_SECONDS)]] * bool(sound)
    return [word for arguments in each for word in arguments]


def _segments(plan: Plan, name: str, seconds: int) -> list[str]:
    pattern = str(plan.path(name, "")).replace("%", "%%") + "-%d.ts"
    return [
        *("-map_metadata", "-1", "-map_metadata:s", "-1", "-map_chapters", "-1"),
        *("-output_ts_offset", str(START_SECONDS), "-f", "hls", "-hls_segment_options", "mpegts_copyts=1"),
        *("-hls_time", str(seconds), "-hls_playlist_type", "vod", "-hls_segment_filename", pattern),
        str(plan.path(name, ".m3u8")),
    ]


def _beat(frames: Video) -> float:
    """Segments of one length need a steady rate, so a video that has none gets the one that it mostly has."""
    finest, mean = frames.number("r_frame_rate"), frames.rate
    if frames.steady_rate or not finest:
        return max(1, frames.steady_rate or mean or 30)
    if abs(mean * 2 - finest) < 0.01:  # it counts the fields of interlaced frames
        return max(1, mean)
    return max(1, finest if mean >= 0.8 * finest else min(finest, 60 if mean > 35 else 30))


def _sound(source: Source, track: Sound, target: Target, task: Task) -> list[str]:
    start, end = source.span(track)
    gap = source.end - end
    channels = track.channels if track.channels <= sound.MOST_CHANNELS else 2
    # The header of each packet can describe little else.
    is_plain = track.facts.get("profile") == "LC" and track.channels <= 2
    may_copy = is_plain and max(start, gap) <= LONGEST_GAP_SECONDS
    as_mp4 = _as_mp4(target, bitrate=None if may_copy else KILOBITS_PER_CHANNEL * channels)
    if "copy" in (arguments := sound.arguments(source, track, as_mp4, task)):
        return arguments
    chain, arguments = _apart(arguments, "-af")
    # The first packet moves to 0, and the gap is filled. Filters start afresh where the channels change.
    before = [f"asetpts='if(eq(N,0)*lt(T,{start + 1:f}),0,PTS)'"] * (start > LONGEST_GAP_SECONDS)
    after = [f"apad=pad_dur={gap:f}"] * (gap > LONGEST_GAP_SECONDS)
    return ["-af", ",".join([*before, "aresample=async=1", chain, *after]), *arguments]


def _as_mp4(target: Target, *, bitrate: int | None) -> Target:
    options = vars(target.options) | {"format": "mp4", "bitrate": bitrate}
    return replace(target, options=cast(Any, SimpleNamespace(**options)))


def _apart(arguments: list[str], option: str) -> tuple[str, list[str]]:
    """The option's value, and the other arguments."""
    place = arguments.index(option)
    return arguments[place + 1], arguments[:place] + arguments[place + 2 :]
