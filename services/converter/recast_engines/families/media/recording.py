"""Write an audio or video file: choose its streams and tags, run ffmpeg, and check the result."""

import math
import tempfile
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from recast_engines.families.media import copying, ffmpeg, probing, sound, subtitles, video
from recast_engines.families.media.source import Source, needed
from recast_engines.families.media.streams import Stream
from recast_engines.task import MEGA, Target, Task, corrupt

MUXERS = {
    "mp3": "mp3 -id3v2_version 3",  # Windows reads no later version
    "wav": "wav -rf64 auto",
    "flac": "flac",
    "m4a": "ipod -movflags +faststart",
    "opus": "opus",
    "mp4": "mp4 -movflags +faststart",
    "webm": "webm",
}
HOLD_A_COVER = ("mp3", "flac", "m4a", "mp4")
# What describes the work. Any other tag may say where, when or on whose device it was recorded.
KEPT_TAGS = (
    *("title", "artist", "album", "album_artist", "composer", "performer", "genre", "track", "disc"),
    *("tracktotal", "disctotal", "compilation", "publisher", "copyright", "lyrics", "isrc"),
)
LONGEST_TAG = 30_000  # characters that surely fit in one argument of a command
# Tags and padding between the frames of these codecs reach the decoder as packets.
SPARE_PACKETS = {"mp3": 3, "mp2": 3, "ac3": 2, "flac": 1} | dict.fromkeys(sound.PAUSING, math.inf)
SECONDS_PER_SECOND_OF_SOUND = 0.01  # for each channel
SECONDS_PER_MEGABYTE = 0.01


@dataclass
class Plan:
    target: Target
    streams: list[Stream] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    by_stream: dict[Stream, list[str]] = field(default_factory=dict)  # the same, but for their `-map`
    size: tuple[int, int] | None = None  # of the video, if there is one
    copied_h264: Stream | None = None
    texts: list[subtitles.Track] = field(default_factory=list)
    seconds: float = 0
    megabytes: float = 0
    on_frames: ffmpeg.OnFrames = None

    def add(self, stream: Stream, arguments: list[str]) -> None:
        self.streams.append(stream)
        self.by_stream[stream] = arguments
        self.arguments += ["-map", stream.selector, *arguments]


def plan(source: Source, target: Target, task: Task, *, may_copy: bool = True) -> Plan:
    plan = Plan(target, seconds=task.source.stat().st_size / MEGA * SECONDS_PER_MEGABYTE)
    if source.video and target.format in video.CODECS:
        frames = needed(source.video, "video", target.format, task)
        arguments, plan.size, seconds, plan.megabytes, copied = video.plan(
            source, frames, target, task, may_copy=may_copy
        )
        plan.add(frames, arguments)
        plan.copied_h264 = frames if copied and frames.codec == "h264" else None
        plan.seconds += seconds
        # Beside video, `bitrate` is the video's.
        options = SimpleNamespace(**vars(target.options) | {"bitrate": None})
        target = replace(target, options=cast(Any, options))
    if source.sound or not plan.size:
        track = needed(source.sound, "sound", target.format, task)
        arguments = sound.arguments(source, track, target, task)
        plan.add(track, [*arguments, *language(track)])
        if "copy" not in arguments:
            plan.seconds += source.seconds * track.channels * SECONDS_PER_SECOND_OF_SOUND
    if source.cover and not source.video:
        if target.format in HOLD_A_COVER:
            # Encoded afresh, because a photo used as a cover has its own private metadata.
            encoder = ["png"] if source.cover.codec == "png" else ["mjpeg", "-q:v", "2"]
            front = ["-disposition:v", "attached_pic", "-metadata:s:v", "comment=Cover (front)"]
            plan.add(source.cover, ["-c:v", *encoder, "-fps_mode", "passthrough", *front])
        else:
            task.warn("content_dropped", f"The cover art is not in the {target.format} file.")
    plan.texts = kept_subtitles(source, target, task, has_video=bool(plan.size))
    return plan


def language(track: Stream) -> list[str]:
    return ["-metadata:s:a", f"language={track.language}"]


def write(source: Source, planned: Plan, task: Task) -> None:
    before = task.progress.done
    try:
        _write(source, planned, task)
    except ffmpeg.Uncopyable:
        # The parser is stricter than any player. Decoding tells damage from an encoder's quirk.
        planned.target.files.clear()
        task.progress.done = before
        encoded = plan(source, planned.target, task, may_copy=False)
        task.expect(seconds=encoded.seconds, megabytes=encoded.megabytes)
        _write(source, encoded, task)


def _write(source: Source, plan: Plan, task: Task) -> None:
    format, path = plan.target.format, plan.target.new_file()
    listing = Path(tempfile.gettempdir(), "recovery-points")  # a name that repeats; see `programs`
    with closing(probing.Probe(ffmpeg.reading(path, format))) as probe:
        command = _command(source, plan, path, listing)
        ffmpeg.run(command, task, spare_packets=spare_packets(source), on_frames=plan.on_frames)
        if plan.copied_h264 and any(not line.startswith("#") for line in listing.read_text().splitlines()):
            raise ffmpeg.Uncopyable
        written, _ = probe.report()
    if written is None:  # what is left when no packet could be read
        raise corrupt(task.format)
    check(written, source, plan, task)


def spare_packets(source: Source) -> float:
    return SPARE_PACKETS.get(source.sound.codec, 0) if source.sound else 0


def _command(source: Source, plan: Plan, path: Path, listing: Path) -> list[str]:
    format, tags = plan.target.format, _tags(source)
    copies_all = all("copy" in arguments for arguments in plan.by_stream.values())
    if plan.copied_h264 and copies_all and not plan.texts and copying.suits(source):
        copying.write_tags(
            file := listing.with_name("tags"), tags, source.sound.language if source.sound else ""
        )
        return plain_copy(source.path, file, path, listing)
    decoder = source.video.decoder if source.video and plan.size else []
    texts, text_arguments = subtitles.arguments(plan.texts, format)
    command = [*decoder, *source.input, *texts, *plan.arguments, *text_arguments]
    command += ["-map_metadata:g", "-1", "-map_metadata:s", "-1"]  # chapters keep their titles
    command += [word for name, value in tags.items() for word in ("-metadata", f"{name}={value}")]
    command += _output(format, path)
    return command + (_recovery_points(plan.copied_h264.selector, listing) if plan.copied_h264 else [])


def plain_copy(source: Path, tags: Path, path: Path, listing: Path) -> list[str]:
    return [*copying.arguments(source, tags), *_output("mp4", path), *_recovery_points("0:V:0", listing)]


def _output(format: str, path: Path) -> list[str]:
    return ["-f", *MUXERS[format].split(), f"file:{path}"]


def _recovery_points(frames: str, listing: Path) -> list[str]:
    """A second output of the same run lists the key frames at which a copy could not start to play."""
    return [
        "-map",
        frames,
        "-c",
        "copy",
        "-bsf:v",
        video.RECOVERY_POINTS,
        "-f",
        "framecrc",
        f"file:{listing}",
    ]


def kept_subtitles(source: Source, target: Target, task: Task, *, has_video: bool) -> list[subtitles.Track]:
    """Warns of every other track. Who asks for sound alone has chosen to lose the video and its subtitles."""
    texts, unreadable = subtitles.read(source, task) if has_video else ([], 0)
    # A track in no known codec is the same sound again, as phones add for spatial audio.
    dropped = {"audio": sum(bool(track.codec) for track in source.sounds) - bool(source.sound)}
    if has_video:
        dropped |= {"video": len(source.videos) - 1, "subtitle": unreadable}
    if counts := [f"{count} {kind}" for kind, count in dropped.items() if count > 0]:
        message = f"Only the main tracks are in the {target.format} file; left out: {', '.join(counts)}."
        task.warn("tracks_dropped", message)
    return texts


def _tags(source: Source) -> dict[str, str]:
    tags = {name: source.tags[name][:LONGEST_TAG] for name in KEPT_TAGS if name in source.tags}
    if "date" in source.tags and not source.video:
        tags["date"] = source.tags["date"][:4]  # the year of a release, not the day of a recording
    return tags


def check(written: dict[str, Any], source: Source, plan: Plan, task: Task) -> None:
    streams = {stream["codec_type"]: stream for stream in written["streams"]}
    if any(map(source.lost_packets, plan.streams)):
        task.warn("content_dropped", ffmpeg.FLAWED)
    promised = source.promised_seconds([stream for stream in plan.streams if not stream.is_cover])
    seconds = float(written["format"].get("duration", 0))
    if plan.texts:  # a late cue must not hide that the rest ends early
        others = [Stream(facts) for kind, facts in streams.items() if kind in ("video", "audio")]
        seconds = max((each.number("start_time") + each.seconds for each in others), default=0)
    # Encoders trim and pad a little, and the last frame of a slow video is long.
    slack = 0.25 + promised / 200 + (2 / source.video.rate if source.video and source.video.rate else 0)
    if source.demuxer == "flac":
        slack = 0.01  # it states its length to the sample
    if not seconds or seconds < promised - slack or any(kept.kind not in streams for kept in plan.streams):
        raise corrupt(task.format)
    if plan.size and (streams["video"]["width"], streams["video"]["height"]) != plan.size:
        raise ValueError("the written video has the wrong size")
    plan.target.describe(seconds=round(seconds, 3))
    if plan.size:
        plan.target.describe(width=plan.size[0], height=plan.size[1])
    if source.sound and (channels := streams["audio"]["channels"]) < source.sound.channels:
        mixed = f"The {source.sound.channels} channels of sound were mixed down to {channels}"
        task.warn("quality_reduced", f"{mixed} in the {plan.target.format} file.")
