"""ffmpeg's arguments for video that plays in a browser."""

import math
from typing import NamedTuple

from recast_engines.families.media import ffmpeg, filters
from recast_engines.families.media.source import Source
from recast_engines.families.media.streams import Video
from recast_engines.task import MEGA, Target, Task


class Codec(NamedTuple):
    name: str
    encoder: str
    worst_crf: int
    usual_crf: float
    seconds_per_megapixel: float
    copy_filters: str  # they parse every frame's header, and drop whatever else a camera put between frames
    key_interval: int  # the most frames from one key frame to the next
    keys_scenes: bool  # a new scene gets a key frame too


CODECS = {
    "mp4": Codec(
        *("h264", "libx264 -preset veryfast", 51, 21.5, 0.008),
        *("filter_units=pass_types=1-5|7-9,h264_metadata", 250, True),
    ),
    "webm": Codec(
        "vp9", "libvpx-vp9 -deadline good -cpu-used 5 -row-mt 1", 63, 31, 0.04, "vp9_metadata", 240, False
    ),
}
# Leaves only the key frames of H.264 that are no IDR frames. A decoder can start at one only by the note
# before it, which a copy drops with everything else between the frames.
RECOVERY_POINTS = "noise=drop=not(key),filter_units=pass_types=1"
REPEAT_LAST_FRAME = "tpad=stop_mode=clone:stop=1"
USUAL_QUALITY = 80
DECODE_SECONDS_PER_MEGAPIXEL = 0.003
TONE_MAP_SECONDS_PER_MEGAPIXEL = 0.06
MEGABYTES_PER_MEGAPIXEL = 150  # the frames that the decoder and the encoder hold


class Encoding(NamedTuple):
    arguments: list[str]
    size: tuple[int, int]
    seconds: float = 0
    megabytes: float = 0
    copied: bool = False


def plan(source: Source, video: Video, target: Target, task: Task, *, may_copy: bool) -> Encoding:
    codec = CODECS[target.format]
    is_boxed = target.options.width or target.options.height
    if is_boxed and filters.fitted_size(video, target) == video.shown_size and _fits(source, video, target):
        source.measure_frames(video, task)  # a copy's later frames must fit the box too
    # 4:2:0 stores colour for blocks of 2x2 pixels. Rounding down keeps the picture inside the box.
    width, height = (max(2, side // 2 * 2) for side in filters.fitted_size(video, target))
    if may_copy and (width, height) == video.shown_size and _fits(source, video, target):
        alpha = ["-metadata:s:v", "alpha_mode=1"] if video.has_side_alpha else []
        chain = codec.copy_filters
        if (place := source.partial_last_frame(video, task)) is not None:
            chain = f"noise=drop=eq(pos\\,{place}),{chain}"
        if place is not None or source.begins_between_keys(video):
            task.warn("content_dropped", ffmpeg.FLAWED)
        arguments = ["-c:v", "copy", "-bsf:v", chain, *alpha]
        return Encoding(arguments, video.stored_size, copied=True)
    return encoding(source, video, (width, height), target, task)


def encoding(source: Source, video: Video, size: tuple[int, int], target: Target, task: Task) -> Encoding:
    codec, (width, height) = CODECS[target.format], size
    filters.warn_of_depth(video, task)
    if source.begins_between_keys(video):
        task.warn("content_dropped", ffmpeg.FLAWED)
    arguments = [
        *("-vf", ",".join(_filters(video, (width, height), target, task))),
        # Each frame keeps its own time; by default ffmpeg would repeat and drop frames to fit one rate.
        *("-fps_mode", "vfr", *([] if video.steady_rate else ["-enc_time_base:v", "-1"])),
        *("-c:v", *codec.encoder.split(), "-g", str(codec.key_interval), *_rate_control(codec, target)),
        *_colour_tags(video, height),
    ]
    read, written = math.prod(video.stored_size) / MEGA, width * height / MEGA
    per_frame = read * DECODE_SECONDS_PER_MEGAPIXEL + written * (
        codec.seconds_per_megapixel + video.is_hdr * TONE_MAP_SECONDS_PER_MEGAPIXEL
    )
    frames = source.seconds * (video.steady_rate or video.rate)
    return Encoding(
        arguments, (width, height), frames * per_frame, max(read, written) * MEGABYTES_PER_MEGAPIXEL
    )


def _fits(source: Source, video: Video, target: Target) -> bool:
    return (
        (video.codec, video.pixels, video.pixel_aspect) == (CODECS[target.format].name, "yuv420p", 1)
        and not (target.options.quality or target.options.bitrate or video.is_interlaced or video.is_hdr)
        and not (video.is_cropped or video.grows or video.trimmed_seconds * video.rate > 0.5)
        and not (video.changes_size and target.options.fit == "cover")
        and not video.facts.get("closed_captions")  # they lie between the frames, and an encoder keeps them
        and not (video.rotation and target.format == "webm")  # only MP4 can tell a player to turn it
        and not source.is_joined  # an mp4 describes its frames once, and each piece may have its own way
        and source.demuxer != "avi"  # it does not record the order in which frames are shown
    )


def _filters(video: Video, size: tuple[int, int], target: Target, task: Task) -> list[str]:
    chain = [*filters.size_guard(video), *filters.from_key_frame(video), *filters.deinterlace(video)]
    keeps_alpha = video.has_alpha and target.format == "webm"
    if video.has_alpha and not keeps_alpha:
        task.warn("transparency_flattened", "Transparent areas became white, since H.264 cannot hold them.")
        chain.append(filters.ON_WHITE)
    chain += filters.resize(
        video, size, "yuva420p" if keeps_alpha else "yuv420p", cover=target.options.fit == "cover"
    )
    if video.steady_rate:
        chain.append(f"fps={video.steady_rate}")
    elif video.rate < 0.8 * video.number("r_frame_rate"):
        # A screen recording may rest on its last frame, and an encoder forgets for how long.
        chain.append(REPEAT_LAST_FRAME)
    return chain


def _rate_control(codec: Codec, target: Target) -> list[str]:
    if kilobits := target.options.bitrate:
        return ["-b:v", f"{kilobits}k", "-maxrate", f"{kilobits * 3 // 2}k", "-bufsize", f"{kilobits * 2}k"]
    quality = target.options.quality or USUAL_QUALITY
    crf = codec.worst_crf - (codec.worst_crf - codec.usual_crf) * quality / USUAL_QUALITY
    return ["-crf", f"{crf:.1f}" if codec.name == "h264" else f"{crf:.0f}", "-b:v", "0"]


def _colour_tags(video: Video, height: int) -> list[str]:
    tags = ["-color_range", "tv"]
    if video.is_hdr or not filters.is_yuv(video):
        tags += ["-color_primaries", "bt709", "-color_trc", "bt709"]
    elif (
        min(video.stored_size[1], filters.HD_LINES)
        <= height
        <= max(video.stored_size[1], video.shown_size[1])
    ):
        return tags  # players make the same guess as for the source
    return [*tags, "-colorspace", filters.matrix(video)]
