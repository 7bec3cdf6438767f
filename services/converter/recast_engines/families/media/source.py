"""What a source holds, and which of its streams a conversion uses."""

import math
import os
from collections.abc import Sequence
from typing import TypeVar

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import (
    adts,
    clock,
    demuxers,
    edit_lists,
    endings,
    ffmpeg,
    pieces,
    probing,
    protection,
)
from recast_engines.families.media.streams import Sound, Stream, Video, lower_keys
from recast_engines.task import MEGA, Task, corrupt

Kind = TypeVar("Kind", bound=Stream)

FASTEST_REAL_RATE = 240  # above it, the "rate" is only the tick of the container's clock
FASTEST_GIF_RATE = 50
LONGEST_KEY_INTERVAL = 12  # seconds, in a broadcast
COUNTED_RATE = 8000  # samples a second, of one byte each
LATE_SECONDS = 0.25  # more than any encoder delays its start
LONGEST_UNMENDED_PAUSE = 9  # seconds; ffmpeg closes one of ten
LONGEST_ASF_PACKET = 5  # seconds


class Source:
    def __init__(self, task: Task) -> None:
        self.demuxer = demuxers.name(task.source, task.format)
        if endings.cut_short(task.source, self.demuxer):
            raise corrupt(task.format)
        if protection.is_scrambled(task.source, self.demuxer):
            raise protection.refusal()
        self.path = task.source  # or a copy that reads as one recording
        self.input = ffmpeg.reading(self.path, task.format)
        self.sound_changes = self.demuxer == "aac" and adts.changes_midway(self.path)
        if self.sound_changes:  # ffmpeg would time every frame by the first one's sample rate
            self.input = ["-fflags", "+nofillin", *self.input]
        self.widest_link = pieces.widest_link(self.path) if self.demuxer == "ogg" else None
        self.sound_changes |= bool(self.widest_link)
        found, log = probing.probe_source(task)
        if self.demuxer == "mpeg":  # they are listed as they turn up, but a DVD's main track has the first id
            found["streams"].sort(key=lambda facts: int(facts.get("id", "0"), 16))
        programmes = [{facts["index"] for facts in each["streams"]} for each in found.get("programs", [])]
        self._describe([Stream(facts) for facts in found["streams"]], programmes, task)
        if self.sound and self.widest_link:
            self.sound.facts["channels"] = self.widest_link[0]
        self._lossy = set[int]()  # the streams that lost packets
        self._runs = self._join_pieces(task) if self.demuxer in demuxers.JOINABLE else []
        self.is_joined = self.path != task.source

        if self.demuxer == "mov":
            trimmed = edit_lists.trimmed_seconds(task.source)
            for stream in *self.videos, *self.sounds, *self.subtitles:
                stream.trimmed_seconds = trimmed.get(int(stream.facts.get("id", "0"), 16), 0)

        # Ogg has its tags on the stream.
        on_stream = self.sound.tags if self.sound and self.demuxer == "ogg" else {}
        self.tags = on_stream | lower_keys(found["format"].get("tags", {}))
        self.start = float(found["format"].get("start_time", 0))
        starts = [each.number("start_time") for each in self._readable if "start_time" in each.facts]
        if starts and self.demuxer in demuxers.BROADCAST:  # ffmpeg goes by the tracks that it uses
            self.start = min(starts)
        self.seconds = self._clock_seconds = float(found["format"].get("duration", 0))
        self._length_is_stated = self.seconds > 0 and "Estimating duration from bitrate" not in log
        self._length_is_stated &= self.demuxer not in demuxers.UNTIMED and not self.sound_changes
        if self.video and task.format == "gif":
            self._time_gif(self.video, task)
        elif not self._length_is_stated:
            self._measure(task)
        elif self.start > LATE_SECONDS and self.demuxer in ("matroska", "mov") and self._readable:
            # Some writers state the length, and others the time at which it ends.
            measured, _ = self._read_through(task)
            self.seconds -= self.start * (measured < self.seconds - self.start / 2)
        task.check_limit("media_hours", self.seconds / 3600)
        if (
            self.video
            and not self.video.steady_rate
            and self.video.number("r_frame_rate") > FASTEST_REAL_RATE
        ):
            self.video.steady_rate = 60 if 35 < self.video.rate <= FASTEST_REAL_RATE else 30

    def span(self, stream: Stream) -> tuple[float, float]:
        """When the stream begins and ends in an output. One that does not say lasts to the end."""
        start = max(0, stream.number("start_time") - self.start)
        return start, start + seconds if (seconds := self.promised_seconds([stream])) else self.seconds

    @property
    def end(self) -> float:
        """Of the video and the sound, which subtitles may outlast."""
        return max(self.span(stream)[1] for stream in (self.video, self.sound) if stream)

    def promised_seconds(self, kept: Sequence[Stream]) -> float:
        """How long the header says that these streams last; 0 if it does not say."""
        if not self._length_is_stated:
            return 0
        # The length of an AVI's sound is counted in blocks, whose size many writers get wrong.
        lengths = [stream.seconds for stream in kept if self.demuxer != "avi" or stream.kind == "video"]
        return min(self.seconds, max(lengths, default=0))

    def seek_for(self, time: float) -> float:
        """Where to seek, so that decoding has begun by `time`. With no index, ffmpeg lands on any frame."""
        if self.demuxer not in demuxers.BROADCAST:
            return time
        clock_jumps = abs(self._clock_seconds - self.seconds) > 1 or self.demuxer == "mpegvideo"
        return 0 if clock_jumps else max(0, time - LONGEST_KEY_INTERVAL)

    @property
    def is_retimed(self) -> bool:
        """By a copy, or by ffmpeg, which mends a broadcast's clock only as it reads from the start."""
        jumps = any(not 0 <= run.jump < LONGEST_UNMENDED_PAUSE for run in self._runs)
        return self.is_joined or (jumps and self.demuxer in demuxers.BROADCAST)

    def lost_packets(self, stream: Stream) -> bool:
        return self.demuxer in demuxers.BROADCAST and stream.facts["index"] in self._lossy

    def begins_between_keys(self, video: Stream) -> bool:
        """The frames before the first key frame cannot be drawn."""
        return any(not run.begins_with_key for run in self._runs_of(video)[:1])

    def partial_last_frame(self, video: Stream, task: Task) -> int | None:
        """Its place in the file, if a broadcast's recording stops within it."""
        if self.demuxer not in demuxers.BROADCAST or not (runs := self._runs_of(video)):
            return None
        is_partial = probing.ends_within_a_frame(self.path, task.format, video, runs[-1].last_key_place)
        return runs[-1].places[-1] if is_partial else None

    def measure_frames(self, video: Video, task: Task, *, outgrown: bool = False) -> None:
        """A call's recording starts small and grows. Most codecs change their size only at a key frame."""
        if video.is_measured:
            return
        for keys_only in (True, False) if outgrown else (True,):
            sizes = probing.frame_sizes(self.input, video.facts["index"], keys_only=keys_only)
            video.changes_size = len(sizes) > 1
            largest = max([video.stored_size, *sizes], key=math.prod)
            task.check_limit("megapixels", math.prod(largest) / MEGA)
            if largest != video.stored_size:
                video.stored_size, video.grows = largest, True
                break
        video.is_measured = True

    def _describe(self, streams: list[Stream], programmes: list[set[int]], task: Task) -> None:
        if any(stream.facts.get("codec_tag_string") in protection.ENCRYPTED_TAGS for stream in streams):
            raise protection.refusal()
        pictures = [Video(stream.facts) for stream in streams if stream.kind == "video"]
        self.videos = [picture for picture in pictures if not picture.is_cover]
        self.sounds = [Sound(stream.facts) for stream in streams if stream.kind == "audio"]
        if self.videos and self.demuxer in demuxers.BROADCAST:  # it lists tracks of which it holds nothing
            self.sounds = [sound for sound in self.sounds if sound.is_readable or not sound.codec]
        self.subtitles = [stream for stream in streams if stream.kind == "subtitle"]
        self.video = _main(self.videos)
        # A tuner records several programmes at once, and each has its own sound.
        ours = next((each for each in programmes if self.video and self.video.facts["index"] in each), None)
        self.sound = _main([sound for sound in self.sounds if not ours or sound.facts["index"] in ours])
        covers = [picture for picture in pictures if picture.is_cover and picture.pixels]
        self.cover = max(covers, key=lambda cover: "front" in cover.tags.get("comment", ""), default=None)
        if not (self.video or self.sound):
            raise corrupt(task.format)
        for picture in pictures:
            task.check_limit("megapixels", math.prod(picture.stored_size) / MEGA)

    @property
    def _readable(self) -> list[Stream]:
        return [stream for stream in (self.video, self.sound) if stream and stream.is_readable]

    def _join_pieces(self, task: Task) -> list[clock.Run]:
        if task.format == "flv" and len(starts := pieces.flv_starts(self.path)) > 1:
            pieces.check_alike(self.path, task.format, starts, self._readable)
            self.path = pieces.without_inner_headers(self.path, starts)
        indexes = [stream.facts["index"] for stream in self._readable]
        video = self.video.facts["index"] if self.video else None
        runs, self._lossy = clock.read(ffmpeg.reading(self.path, task.format), indexes, video)
        if runs and task.format != "flv":
            pieces.check_alike(self.path, task.format, pieces.mpeg_starts(self.path, runs), self._readable)
        if any(run.shift for run in runs):
            self.path = pieces.retimed(self.path, task.format, runs, in_place=self.path != task.source)
        if self.video and (second := next((run for run in runs if run.begins_a_piece), None)):
            # A join upsets ffprobe's guess at the frame rate.
            for facts in probing.streams_within(self.path, task.format, (0, second.places[0])):
                if facts["index"] == self.video.facts["index"]:
                    self.video.facts["r_frame_rate"] = facts["r_frame_rate"]
        self.input = ffmpeg.reading(self.path, task.format)
        return runs

    def _runs_of(self, stream: Stream) -> list[clock.Run]:
        return [run for run in self._runs if run.stream == stream.facts["index"]]

    def _measure(self, task: Task) -> None:
        """A browser's recording states no length and no frame rate."""
        if not self._readable:
            return  # `needed` says why
        if self._runs and all(run.begins_a_piece or run.shift or not run.jump for run in self._runs):
            ends = [time + run.shift for run in self._runs for time in (run.start, run.end)]
            self.seconds = max(ends) - min(ends)
            frames = sum(run.packets for run in self._runs_of(self.video)) if self.video else 0
        else:
            self.seconds, frames = self._read_through(task)
        if self.demuxer == "asf" and 0 < self._clock_seconds - self.seconds < LONGEST_ASF_PACKET:
            self.seconds = self._clock_seconds  # the last packet does not say how long it lasts
        if self.video and self.video.is_readable and self.seconds:
            self.video.rate = frames / self.seconds

    def _read_through(self, task: Task) -> tuple[float, int]:
        """The seconds and the frames of all the packets."""
        maps = [word for stream in self._readable for word in ("-map", stream.selector)]
        if self.sound_changes:  # only a decoder knows how long each frame is
            counted = ["-ac", "1", "-ar", str(COUNTED_RATE), "-f", "u8", f"file:{os.devnull}"]
            return int(ffmpeg.run([*self.input, *maps, *counted], task)["total_size"]) / COUNTED_RATE, 0
        progress = ffmpeg.run([*self.input, *maps, "-c", "copy", "-f", "null", "-"], task)
        return max(0, int(progress["out_time_us"].replace("N/A", "0")) / MEGA), int(progress.get("frame", 0))

    def _time_gif(self, video: Video, task: Task) -> None:
        """ffmpeg neither notices that a GIF is cut short nor holds its last frame for its delay."""
        from recast_engines.families.image import animation  # loads libvips

        delays, video.has_alpha = animation.inspect_gif(task)
        self.seconds = sum(delays) / 1000
        video.rate = video.steady_rate = min(FASTEST_GIF_RATE, 1000 / math.gcd(*delays, 1000))


def needed(stream: Kind | None, what: str, format: str, task: Task) -> Kind:
    """The stream, if the file has it and ffmpeg can read it."""
    if stream is None:
        message = f"The file has no {what}, so it cannot become {format}."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if not stream.codec:
        message = f"The file's {stream.kind} is in a codec that Recast does not read."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if not stream.is_readable:
        raise corrupt(task.format)
    return stream


def _main(streams: list[Kind]) -> Kind | None:
    """The one that a player would choose."""
    return max(streams, key=lambda each: (each.is_readable, each.is_default, not each.is_aid), default=None)
