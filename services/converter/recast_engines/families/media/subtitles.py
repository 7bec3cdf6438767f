"""Text subtitles. They are read in a pass of their own, so that a bad track cannot fail the video."""

import html
import math
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from recast.errors import RequestError
from recast_engines.families.media import ffmpeg
from recast_engines.families.media.source import Source
from recast_engines.families.media.streams import Stream
from recast_engines.task import Task

TEXT_CODECS = ("subrip", "srt", "ass", "ssa", "mov_text", "webvtt", "text")
ENCODERS = {"mp4": "mov_text", "webm": "copy"}
ROLES = ("default", "forced", "hearing_impaired")
LONGEST_TITLE = 100
# Added while reading, since ffmpeg would move every cue to make room for one that was trimmed away.
HEADROOM_SECONDS = 360_000
TIMING = re.compile(r"^([\d:]+\.\d{3}) --> ([\d:]+\.\d{3})(.*)\n", re.MULTILINE)
ESCAPED_STYLE = re.compile(r"&lt;(/?[biu])&gt;")
DRAWING = re.compile(r"(<.>)*m( +-?[\d.]+){2} +[lb] [-\d. mlb]+(</.>)*")  # the outline of a sign in ASS


class Cue(NamedTuple):
    start: int  # in milliseconds
    end: int
    text: str
    settings: str = ""


class Track(NamedTuple):
    stream: Stream
    cues: list[Cue]

    @property
    def language(self) -> str:
        return self.stream.language

    @property
    def title(self) -> str:
        return self.stream.tags.get("title", "")[:LONGEST_TITLE]

    @property
    def roles(self) -> list[str]:
        return [role for role in ROLES if self.stream.facts["disposition"].get(role)]


def read(source: Source, task: Task) -> tuple[list[Track], int]:
    """The tracks that show something while the video lasts, and how many others cannot be kept."""
    # ffmpeg cannot time the cues of a track that an editor has cut into several pieces.
    texts = [s for s in source.subtitles if s.codec in TEXT_CODECS and math.isfinite(s.trimmed_seconds)]
    found = _read(source, texts, task)
    return [track for track in found if track.cues], len(source.subtitles) - len(found)


def arguments(tracks: Sequence[Track], format: str, first_input: int = 1) -> tuple[list[str], list[str]]:
    """ffmpeg's further inputs, and the arguments that put them in an mp4 or a webm."""
    inputs, outputs = [], []
    for number, track in enumerate(tracks):
        path = _file(number)
        path.write_text(as_webvtt(_one_at_a_time(track.cues) if format == "mp4" else track.cues), "utf-8")
        inputs += ffmpeg.reading(path, "webvtt")
        outputs += ["-map", f"{first_input + number}:0", f"-c:s:{number}", ENCODERS[format]]
        # WebM gives a track for the hard of hearing a type that few players know.
        roles = [role for role in track.roles if (format, role) != ("webm", "hearing_impaired")]
        outputs += [f"-disposition:s:{number}", "+".join(roles) or "0"]
        name = "handler_name" if format == "mp4" else "title"
        for tag in f"language={track.language}", f"{name}={track.title}":
            outputs += [f"-metadata:s:s:{number}", tag]
    return inputs, outputs


def as_webvtt(cues: Iterable[Cue], *headers: str) -> str:
    blocks = (f"{_spelt(cue.start)} --> {_spelt(cue.end)}{cue.settings}\n{cue.text}" for cue in cues)
    return "\n\n".join(["\n".join(["WEBVTT", *headers]), *blocks]) + "\n"


def _read(source: Source, streams: list[Stream], task: Task) -> list[Track]:
    if not streams:
        return []
    # Its usual reading of an edit list moves the start of a trim to the nearest cue.
    command = ["-copyts", *["-advanced_editlist", "0"] * (source.demuxer == "mov"), *source.input]
    paths, offset = [_file(n) for n in range(len(streams))], HEADROOM_SECONDS - source.start
    for stream, path in zip(streams, paths, strict=True):
        command += ["-map", stream.selector, "-c:s", "copy" if stream.codec == "webvtt" else "webvtt"]
        command += ["-output_ts_offset", f"{offset:f}", "-f", "webvtt", f"file:{path}"]
    try:
        ffmpeg.run(command, task)
    except (RequestError, subprocess.CalledProcessError):  # damage to the file shows again later
        return [track for each in streams if len(streams) > 1 for track in _read(source, [each], task)]
    return [
        Track(stream, sorted(_cues(path, stream, source.end), key=lambda cue: cue.start))
        for stream, path in zip(streams, paths, strict=True)
    ]


def _file(number: int) -> Path:
    return Path(tempfile.gettempdir(), f"subtitles-{number}.vtt")  # a name that repeats; see `programs`


def _cues(path: Path, stream: Stream, seconds: float) -> Iterator[Cue]:
    fields = TIMING.split(path.read_text("utf-8", errors="replace"))[1:]
    for first, last, settings, text in zip(*[iter(fields)] * 4, strict=True):
        if stream.codec == "webvtt":
            text = text.partition("\n\n")[0]  # what follows is the next cue's name
        elif DRAWING.fullmatch(text.strip()):
            continue
        else:  # ffmpeg escapes nothing
            text = ESCAPED_STYLE.sub(r"<\1>", html.escape(text.replace("\\h", "\xa0"), quote=False))
        text = "\n".join(line for line in text.split("\n") if line.strip())
        start, end = max(0, _milliseconds(first)), min(_milliseconds(last), round(seconds * 1000))
        if text and start < end:
            yield Cue(start, end, text, settings)


def _one_at_a_time(cues: Sequence[Cue]) -> Iterator[Cue]:
    """In an mp4 a cue ends the one before it, so those that overlap become one."""
    waiting, showing = list(reversed(cues)), list[Cue]()
    for start, end in pairwise(sorted({time for cue in cues for time in (cue.start, cue.end)})):
        showing = [cue for cue in showing if cue.end > start]
        while waiting and waiting[-1].start <= start:
            showing.append(waiting.pop())
        if showing:
            yield Cue(start, end, "\n".join(dict.fromkeys(cue.text for cue in showing)))


def _milliseconds(time: str) -> int:
    seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))
    return round((seconds - HEADROOM_SECONDS) * 1000)


def _spelt(time: int) -> str:
    return f"{time // 3_600_000:02}:{time // 60_000 % 60:02}:{time // 1000 % 60:02}.{time % 1000:03}"
