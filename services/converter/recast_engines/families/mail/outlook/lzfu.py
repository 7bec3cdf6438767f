"""Compressed RTF (MS-OXRTFCP)."""

import struct

from recast_engines.task import MEGA, Task

# The format fixes what its window holds at the start.
PRELUDE = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS Sans "
    rb"SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0"
    b"\r\n"
    rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)
WINDOW = 4096
HEADER = struct.Struct("<II4sI")
SECONDS_PER_MEGABYTE = 5  # with reading the RTF


def unpacked(data: bytes, task: Task) -> bytes | None:
    """None if it is damaged."""
    if len(data) < HEADER.size:
        return None
    _, size, method, _ = HEADER.unpack_from(data)
    task.extend_budget(len(data) / MEGA * SECONDS_PER_MEGABYTE)
    text = _expanded(data, size) if method == b"LZFu" else data[HEADER.size :]
    return text if text.startswith(rb"{\rtf") and (method == b"MELA" or len(text) >= size) else None


def _expanded(data: bytes, size: int) -> bytes:
    out, at, flags = bytearray(WINDOW) + PRELUDE, HEADER.size, 1
    start = len(out)
    while at + 1 < len(data) and len(out) - start < size:
        if flags == 1:
            flags, at = data[at] | 0x100, at + 1
            continue
        if flags & 1:
            offset, length = divmod(data[at] << 8 | data[at + 1], 16)
            if not (distance := (len(out) - offset) % WINDOW):
                break
            source = len(out) - distance
            out += (out[source : source + length + 2] * (length // distance + 2))[: length + 2]
            at += 2
        else:
            out.append(data[at])
            at += 1
        flags >>= 1
    return bytes(out[start:])
