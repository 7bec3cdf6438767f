"""Video for HTTP Live Streaming: H.264 at several sizes, in MPEG-TS segments, with playlists.

ladder      the sizes and their bit rates
encoding    one run of ffmpeg that decodes once, and writes every rung and the sound
playlists   the texts, which link to each other by their parts' names; see `recast.files.playlists`
languages   a track's language as a playlist spells it
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from recast_engines.families.media import ffmpeg, probing, recording, subtitles
from recast_engines.families.media.hls import encoding, playlists
from recast_engines.families.media.hls.encoding import Plan, plan
from recast_engines.families.media.hls.playlists import Rendition, Segment
from recast_engines.families.media.source import Source
from recast_engines.task import Target, Task, corrupt

__all__ = ["list_segments", "plan", "write"]

LISTED = re.compile(r"#EXTINF:([\d.]+),.*\n(.+)")
PARAMETER_SET = re.compile(rb"\x00\x00\x01\x67(...)", re.DOTALL)  # H.264's profile, constraints and level
TRANSPORT_CLOCK = 90_000


def write(source: Source, plan: Plan, task: Task) -> None:
    ffmpeg.run(encoding.command(source, plan), task, spare_packets=recording.spare_packets(source))
    list_segments(source, plan, task)


def list_segments(source: Source, plan: Plan, task: Task) -> None:
    """Checks what ffmpeg has written, and makes it the target's files."""
    target, tag = plan.target, _tag(plan.target, task)
    rungs = [_encoded(plan, name, tag, task) for name in plan.rungs]
    sound = _encoded(plan, encoding.SOUND, tag, task) if plan.sound else None
    heard = _sound_facts(sound, task) if sound else {}
    seconds = max(each.seconds for each in [*rungs, sound] if each)
    texts = [_text(plan, number, tag, seconds) for number in range(len(plan.texts))]

    sizes = [rung.size for rung in plan.rungs.values()]
    master = playlists.master(
        [playlists.Variant(each, size, _codec(each)) for each, size in zip(rungs, sizes, strict=True)],
        plan.rate,
        sound and (sound, heard["channels"], source.sound.tags.get("language", "") if source.sound else ""),
        list(zip(texts, plan.texts, strict=True)),
    )
    target.new_file(width=sizes[0][0], height=sizes[0][1]).write_text(master, "utf-8")
    written = {"streams": [{"codec_type": "video"}, *[heard] * bool(sound)], "format": {"duration": seconds}}
    recording.check(written, source, recording.Plan(target, plan.streams), task)
    if seconds - rungs[0].seconds < encoding.LONGEST_GAP_SECONDS:  # the padding of the sound's encoder
        target.describe(seconds=round(rungs[0].seconds, 3))

    renditions = [*rungs, *([sound] if sound else []), *texts]
    longest = max(segment.seconds for each in [*rungs, sound] if each for segment in each.segments)
    for each in renditions:
        text = playlists.media(each, seconds if each in texts else longest)
        target.new_file(each.name, seconds=round(each.seconds, 3)).write_text(text, "utf-8")
        if each in rungs:
            width, height = sizes[rungs.index(each)]
            target.describe(width=width, height=height)
    for segment in (segment for each in renditions for segment in each.segments):
        segment.path.rename(target.new_file(segment.name))


def _tag(target: Target, task: Task) -> str:
    """It is in every name but the master's, so that a new version overwrites nothing that is being played."""
    with task.source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    options = {name: value for name, value in vars(target.options).items() if value is not None}
    digest.update(json.dumps(options, sort_keys=True).encode())
    return digest.hexdigest()[:8]


def _encoded(plan: Plan, name: str, tag: str, task: Task) -> Rendition:
    listing, segments = plan.path(name, ".m3u8"), []
    for number, (seconds, file) in enumerate(LISTED.findall(listing.read_text() if listing.exists() else "")):
        path = listing.with_name(file)
        segments.append(Segment(f"{tag}-{name}-{number + 1:05}.ts", path, float(seconds), _bits(path)))
    if not (segments and segments[0].bits and segments[0].seconds):
        raise corrupt(task.format)
    return Rendition(f"{tag}-{name}.m3u8", segments)


def _text(plan: Plan, number: int, tag: str, seconds: float) -> Rendition:
    """One segment holds it all, as a film's subtitles are smaller than a second of its video."""
    name = f"subtitles-{number + 1}"
    start = f"X-TIMESTAMP-MAP=MPEGTS:{encoding.START_SECONDS * TRANSPORT_CLOCK},LOCAL:00:00:00.000"
    (path := plan.path(name, ".vtt")).write_text(subtitles.as_webvtt(plan.texts[number].cues, start), "utf-8")
    return Rendition(f"{tag}-{name}.m3u8", [Segment(f"{tag}-{name}.vtt", path, seconds, _bits(path))])


def _bits(path: Path) -> int:
    return path.stat().st_size * 8


def _codec(rung: Rendition) -> str:
    with rung.segments[0].path.open("rb") as file:
        if found := PARAMETER_SET.search(file.read(4096)):
            return f"avc1.{found[1].hex()}"
    raise ValueError("a segment does not begin with a key frame")


def _sound_facts(sound: Rendition, task: Task) -> dict[str, Any]:
    found, _ = probing.facts(ffmpeg.reading(sound.segments[0].path, "mpegts"))
    if not (found and found["streams"]):
        raise corrupt(task.format)
    return dict(found["streams"][0])
