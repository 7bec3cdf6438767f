"""An output's video in the terms in which it is cut up, be it one file or a ladder."""

from typing import NamedTuple

from recast_engines.families.media import recording, video
from recast_engines.families.media.hls import encoding
from recast_engines.families.media.source import Source
from recast_engines.task import Target


class Divisible(NamedTuple):
    target: Target
    seconds: float
    megabytes: float
    filters: str
    branches: str  # the end of the filter graph, which each track leaves under its name
    tracks: dict[str, list[str]]  # each one's options for its encoder, with their values
    sound: list[str]  # ffmpeg's arguments for it, if there is any
    key_interval: int
    keys_scenes: bool
    steady_rate: float | None  # without one, each frame keeps its time

    @property
    def kilobits(self) -> int:
        """A second, of all its tracks; 0 unless it aims at a bit rate."""
        return sum(int(each[each.index("-b:v") + 1].removesuffix("k")) for each in self.tracks.values())

    @property
    def is_ladder(self) -> bool:
        return self.target.format == "hls"


def of(source: Source, plan: recording.Plan | encoding.Plan) -> Divisible | None:
    """None if the plan encodes no video."""
    costs = plan.target, plan.seconds, plan.megabytes
    if isinstance(plan, encoding.Plan):
        rungs = {name: rung.arguments for name, rung in plan.rungs.items()}
        graph = plan.filters, encoding.branches(plan)
        return Divisible(*costs, *graph, rungs, plan.sound, plan.key_interval, False, plan.rate)
    if not (source.video and plan.size) or "copy" in (arguments := plan.by_stream[source.video]):
        return None
    at, codec = arguments.index("-vf"), video.CODECS[plan.target.format]
    tracks = {"video": arguments[:at] + arguments[at + 2 :]}
    sound = ["-map", source.sound.selector, *plan.by_stream[source.sound]] if source.sound else []
    beat = codec.key_interval, codec.keys_scenes, source.video.steady_rate
    return Divisible(*costs, arguments[at + 1], "null[video]", tracks, sound, *beat)
