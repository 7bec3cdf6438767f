"""What the edit lists of an mp4 or mov file trim away. Players skip it, and a copy would still hold it."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from recast_engines.families.media.boxes import Span, walk

EMPTY_EDIT = -1  # a delay, which shows nothing


def trimmed_seconds(path: Path) -> dict[int, float]:
    """By track id. A track that is cut into several pieces counts as wholly trimmed."""
    with path.open("rb") as file:
        try:
            movie = next(_boxes(file, (0, path.stat().st_size), b"moov"))
            ticks = _clock(_read(file, movie, b"mvhd"))[0]
            return dict(_trimmed(file, track, ticks) for track in list(_boxes(file, movie, b"trak")))
        except (StopIteration, struct.error, IndexError, ZeroDivisionError):
            return {}  # ffmpeg is the judge of damage


def _trimmed(file: BinaryIO, track: Span, movie_ticks: int) -> tuple[int, float]:
    header, listed = _read(file, track, b"tkhd"), _read(file, track, b"edts", b"elst")
    (id,) = struct.unpack_from(">I", header, 20 if header[0] else 12)
    if not listed:
        return id, 0
    layout = struct.Struct(">Qq4x" if listed[0] else ">Ii4x")
    entries = listed[8 : 8 + int.from_bytes(listed[4:8]) * layout.size]
    edits = [edit for edit in layout.iter_unpack(entries) if edit[1] != EMPTY_EDIT]
    if len(edits) != 1:
        return id, float("inf") if edits else 0
    (shown, start), (ticks, length) = edits[0], _clock(_read(file, track, b"mdia", b"mdhd"))
    # An edit also starts late to undo the delay of B-frames, but then nothing is missing from its length.
    if shown and length and shown / movie_ticks <= (length - start) / ticks + 1:
        return id, length / ticks - shown / movie_ticks
    return id, start / ticks if start > ticks / 2 else 0  # a fragmented file states no lengths


def _clock(header: bytes) -> tuple[int, int]:
    """Ticks a second, and the length in ticks."""
    return struct.unpack_from(">IQ", header, 20) if header[0] else struct.unpack_from(">II", header, 12)


def _read(file: BinaryIO, span: Span, *kinds: bytes) -> bytes:
    for kind in kinds:
        span = next(_boxes(file, span, kind), (0, 0))
    file.seek(span[0])
    return file.read(span[1] - span[0])


def _boxes(file: BinaryIO, span: Span, wanted: bytes) -> Iterator[Span]:
    return ((start, min(end, span[1])) for kind, (start, end) in walk(file, span) if kind == wanted)
