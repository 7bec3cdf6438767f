"""When each frame of a video is shown and where it is stored, from its packets. Nothing is decoded."""

import re
import subprocess
from bisect import bisect_right
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

PACKET = re.compile(rb"(?m)^(-?\d+|N/A),(\d+),(\d+|N/A),(.)(.)")
TICK = re.compile(rb"(?m)^[1-9]\d*/[1-9]\d*")


class Packet(NamedTuple):
    time: int  # in ticks
    start: int  # in the file
    size: int
    is_key: bool
    is_shown: bool  # an edit list may skip it


class Timeline:
    def __init__(self, packets: list[Packet], tick: Fraction) -> None:
        self.packets = packets  # in the order in which they are decoded
        self.tick = tick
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

    def seek(self, frame: int) -> list[str]:
        """ffmpeg's options for an input of which the frames from this one on are needed."""
        key = self.key_before(self.frames[frame].time)
        if key.time <= self.frames[0].time or key == self._keys[0]:
            return []
        return ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", f"{self.microseconds(key.time + 1)}us"]


def read(source: list[str], stream: str) -> Timeline | None:
    """None if the file does not open, or a packet has no time or no place."""
    command = ["ffprobe", "-v", "quiet", "-select_streams", stream, "-of", "csv=p=0"]
    command += ["-show_entries", "packet=pts,size,pos,flags:stream=time_base", *source]
    listed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    tick, rows = TICK.search(listed), PACKET.findall(listed)
    if not (tick and rows) or any(b"N/A" in row for row in rows):
        return None
    packets = [
        Packet(int(time), int(start), int(size), key == b"K", skipped != b"D")
        for time, size, start, key, skipped in rows
    ]
    return Timeline(packets, Fraction(tick[0].decode()))
