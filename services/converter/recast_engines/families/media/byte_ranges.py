"""The bytes of a file that ffmpeg reads to decode a run of its video's packets."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from recast_engines.families.media import boxes
from recast_engines.families.media.boxes import Span
from recast_engines.families.media.timeline import Packet, Timeline
from recast_engines.slices import Ranges, all_but, united

SEGMENT, CLUSTER, CUES = 0x18538067, 0x1F43B675, 0x1C53BB6B
# ffmpeg opens a file by reading up to 5 s or 5 MB of its packets.
OPENING_SECONDS, OPENING_BYTES = 7, 6_000_000
READ_AHEAD = 100  # packets that it may have queued, or given to the decoder's threads, when it stops
MOST_RANGES = 16  # a fragmented mp4 has headers all through it


class Layout:
    def __init__(self, path: Path, demuxer: str, timeline: Timeline) -> None:
        self._size, self._packets = path.stat().st_size, timeline.packets
        with path.open("rb") as file:
            self._clusters = _clusters(file, self._size) if demuxer == "matroska" else []
            media = _media_boxes(file, self._size) if demuxer == "mov" else self._clusters
        first = self._packets[0]
        last_time = max(0, first.time) + OPENING_SECONDS / timeline.tick
        opening = takewhile(
            lambda p: p.time <= last_time and p.start < first.start + OPENING_BYTES, self._packets
        )
        opened = self._span(self._packets[: len([*opening]) + 1])[1]  # sound may come before the first frame
        self._always = [*all_but(media, self._size), (0, opened)]

    def part(self, first: int, last: int) -> Span:
        """Of a broadcast, which can be read as a file of its own."""
        after = self._packets[last + READ_AHEAD : last + READ_AHEAD + 1]
        return self._packets[first].start if first else 0, after[0].start if after else self._size

    def needed(self, first: int, last: int) -> Ranges:
        """For the packets with these numbers. None are named if it takes the whole file."""
        start, end = self._span(self._packets[first : last + READ_AHEAD])
        if self._clusters and last + READ_AHEAD >= len(self._packets):
            end = self._size  # it looks for more frames in all the sound that follows
        ranges = united([*self._always, (start, end)])
        return [] if ranges == [(0, self._size)] or len(ranges) > MOST_RANGES else ranges

    def _span(self, packets: list[Packet]) -> Span:
        start, end = min(p.start for p in packets), max(p.start + p.size for p in packets)
        if not self._clusters:
            return start, end
        first, last = (bisect_right(self._clusters, (edge, self._size)) - 1 for edge in (start, end - 1))
        return self._clusters[first][0], self._clusters[last][1]


def _media_boxes(file: BinaryIO, size: int) -> list[Span]:
    return [span for kind, span in boxes.walk(file, (0, size)) if kind == b"mdat"]


def _clusters(file: BinaryIO, size: int) -> list[Span]:
    """None without cues, since ffmpeg then seeks by reading from the start."""
    segment = next(((body, end) for id, _, body, end in _elements(file, (0, size)) if id == SEGMENT), (0, 0))
    elements = list(_elements(file, segment))
    if not any(id == CUES for id, *_ in elements):
        return []
    return [(start, end) for id, start, _, end in elements if id == CLUSTER]


def _elements(file: BinaryIO, inside: Span) -> Iterator[tuple[int, int, int, int]]:
    """Each one's id, start, body's start and end. One of unknown size takes all the rest."""
    start, limit = inside
    while start < limit:
        file.seek(start)
        header = file.read(18).ljust(18, b"\0")
        id_length = 9 - header[0].bit_length()  # the leading zeros of a number say how long it is
        length = 9 - header[id_length].bit_length()
        body = start + id_length + length
        end = min(limit, body + (int.from_bytes(header[id_length : body - start]) & (1 << 7 * length) - 1))
        yield int.from_bytes(header[:id_length]), start, body, end
        start = end
