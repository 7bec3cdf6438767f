"""Which of ffmpeg's demuxers reads a file, and what it must be told about it."""

from pathlib import Path

from recast_engines.detection import signatures
from recast_engines.families.media.endings import outgrew_header

NAMES = {
    **dict.fromkeys(["mp4", "m4a", "3gp"], "mov"),
    **dict.fromkeys(["mkv", "webm"], "matroska"),
    **dict.fromkeys(["wmv", "wma"], "asf"),
    **{"opus": "ogg", "mpg": "mpeg", "ts": "mpegts"},
}
# ffmpeg tells these apart by their first bytes, so that one command reads them all.
SELF_EVIDENT = ("mov", "matroska", "avi", "asf", "wav", "aiff", "ogg")
BARE_VIDEO = b"\0\0\1\xb3"
# These have no header and no index. A file may begin and end within a frame, and its clock may jump.
BROADCAST = ("mpeg", "mpegts", "mpegvideo")
JOINABLE = ("mpeg", "mpegts", "flv")  # files that people put end to end, and whose packets state their times
# The length that ffprobe gives for these is a guess, or the time on a live stream's clock.
UNTIMED = (*BROADCAST, "flv", "asf", "aac", "amr")
WITH_GAPS = (*BROADCAST, "flv", "asf", "matroska")  # in their sound
HEAD_BYTES = 1 << 14


def name(path: Path, format: str) -> str:
    if format == "mpg" and _head(path).startswith(BARE_VIDEO):
        return "mpegvideo"
    return NAMES.get(format, format)


def options(path: Path, format: str) -> list[str]:
    match format:
        case "flac":
            return ["-err_detect", "crccheck"]
        case "wav" if path.exists() and outgrew_header(path):
            return ["-ignore_length", "1"]
        case "mpg" | "ts":  # only a key frame tells the video's size, and the first may come late
            return ["-probesize", "50M", "-analyzeduration", "15M", "-fflags", "+genpts"]
        case "aac" if not signatures.tag_length(head := _head(path)):
            # ffmpeg would take any twelve set bits for the start of a frame.
            first = signatures.MIDSTREAM["aac"].search(head)
            return ["-skip_initial_bytes", str(first.start() if first else 0)]
    return []


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)
