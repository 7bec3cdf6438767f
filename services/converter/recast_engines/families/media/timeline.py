"""When each frame of a video is shown and where it is stored, from its packets. Nothing is decoded."""

import re
from bisect import bisect_right
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from recast_engines.families.media import probing

PACKET = re.compile(r"(?m)^(-?\d+|),(-?\d+|),(\d+),(\d*),(.)(.)")
TICK = re.compile(r"(?m)^[1-9]\d*/[1-9]\d*")
MOST_LAG = 6  # frames, from when one is decoded until it is shown
LARGEST_PLACEHOLDER = (
    19  # bytes. DivX packs two frames in a packet; an empty one follows, and may pass as key
)


class Packet(NamedTuple):
    time: int  # in ticks
    start: int  # in the file
    size: int
    is_key: bool
    is_shown: bool  # an edit list may skip it


class Timeline:
    def __init__(self, packets: list[Packet], tick: Fraction, lag: int = 0) -> None:
        self.packets = packets  # in the order in which they are decoded
        self.tick = tick
        self.lag = lag  # how many frames later than its time a frame may be shown
        self.frames = sorted(packet for packet in packets if packet.is_shown)

    def microseconds(self, time: int) -> int:
        """Rounded down. It is the unit of ffmpeg's options."""
        return time * self.tick.numerator * 1_000_000 // self.tick.denominator

    @cached_property
    def places(self) -> dict[Packet, int]:
        return {packet: place for place, packet in enumerate(self.packets)}

    @cached_property
    def _keys(self) -> list[Packet]:
        return sorted(packet for packet in self.packets if packet.is_key)

    def key_before(self, time: int) -> Packet:
        """Or at that time; else the first."""
        return self._keys[max(0, bisect_right(self._keys, time, key=lambda key: key.time) - 1)]

    def key_for(self, frame: int) -> Packet | None:
        """From which the frames from this one on can be decoded. None stands for the file's start."""
        key = self.key_before(self.frames[max(0, frame - self.lag)].time)
        return None if key.time <= self.frames[0].time or key == self._keys[0] else key

    def seek(self, frame: int, early_seconds: int = 0) -> list[str]:
        """ffmpeg's options for an input of which the frames from this one on are needed."""
        if not (key := self.key_for(frame)):
            return []
        time = self.microseconds(key.time) + 1 - early_seconds * 1_000_000
        return ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", f"{time}us"]


def read(source: list[str], stream: str) -> Timeline | None:
    """From the first key frame on. None if the file does not open, or has no such frame with a time."""
    listed = probing.table(source, stream, "packet=pts,dts,size,pos,flags:stream=time_base")
    tick, rows = TICK.search(listed), PACKET.findall(listed.replace("N/A", ""))
    # An avi or a wmv says only when a frame is decoded.
    lags = any(decoded and not shown and key == "K" for shown, decoded, _, _, key, _ in rows)
    packets, start = list[Packet](), 0
    for shown, decoded, size, place, key, skipped in rows:
        start = int(place or start)  # several frames may share one of an mpg's packets
        is_key = key == "K" and not (lags and int(size) <= LARGEST_PLACEHOLDER)
        if (time := decoded if lags else shown) and (packets or is_key):
            packets.append(Packet(int(time), start, int(size), is_key, skipped != "D"))
    return Timeline(packets, Fraction(tick[0]), MOST_LAG * lags) if tick and packets else None
