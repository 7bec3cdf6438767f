"""One command for every mp4 that is only a copy of a video and its sound, so that it can be started ahead."""

import re
from pathlib import Path

from recast_engines.families.media import demuxers, ffmpeg, video
from recast_engines.families.media.source import Source

SPECIAL = re.compile(r"[=;#\\\n\r]")


def suits(source: Source) -> bool:
    """The command takes the first track of each kind."""
    are_first = source.video in source.videos[:1] and source.sound is next(iter(source.sounds), None)
    return are_first and source.demuxer in demuxers.SELF_EVIDENT


def arguments(source: Path, tags: Path) -> list[str]:
    return [
        *ffmpeg.reading(source, "mp4"),
        *ffmpeg.reading(tags, "ffmetadata"),
        *("-map", "0:V:0", "-map", "0:a:0?", "-c", "copy", "-bsf:v", video.CODECS["mp4"].copy_filters),
        *("-map_metadata:g", "1:g", "-map_metadata:s:a", "1:s:0"),  # chapters keep their titles
    ]


def write_tags(path: Path, tags: dict[str, str], language: str) -> None:
    def spelt(name: str, value: str) -> str:
        # ffmpeg takes a line that ends with a backslash to go on, even if that is escaped.
        return name + "=" + SPECIAL.sub(r"\\\g<0>", value.rstrip("\\")) + "\n"

    of_the_file = "".join(spelt(name, value) for name, value in tags.items())
    path.write_text(f";FFMETADATA1\n{of_the_file}[STREAM]\n{spelt('language', language)}", "utf-8")
