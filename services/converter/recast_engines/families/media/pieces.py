"""Recordings that were put end to end in one file. ffmpeg would stop after the first, or mistime the rest."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from recast.errors import ErrorCode, RequestError
from recast_engines.families.media import probing
from recast_engines.families.media.clock import MPEG_TICKS, Run
from recast_engines.families.media.streams import Stream

CHUNK_BYTES = 1 << 20
LONGEST_MATCH = 512
FLV_HEADER = re.compile(rb"FLV\x01[\0-\x05]\0\0\0\x09\0\0\0\0")
FLV_HEADER_BYTES = 13
# The first page of a stream. The decoders of Vorbis and Opus follow a chain, even to other channels or rates.
OGG_BEGINNING = re.compile(
    rb"OggS\0\x02\0{8}.{4}\0{4}.{4}\x01."
    rb"(?:(?P<codec>\x01vorbis\0{4}|OpusHead.)(?P<channels>.)(?P<rate>.{4})|)",
    re.DOTALL,
)
OPUS_RATE = 48_000
LONGEST_FIRST_PAGE = 27 + 1 + 255
# The header of a packet in MPEG-2 or MPEG-1, up to its times.
BEFORE_TIMES = re.compile(
    rb"\0\0\x01[\xbd\xc0-\xef\xfd]..(?:[\x80-\xbf][\x80-\xff].|\xff*(?:[\x40-\x7f].)?)(?=[\x21-\x3f])",
    re.DOTALL,
)
MOST_COMPARED = 8
SHORTEST_TAIL = 1 << 14


def widest_link(path: Path) -> tuple[int, int] | None:
    """The most channels and the highest sample rate, if an Ogg file has several links, as a radio's has."""
    found = list(_search(path, OGG_BEGINNING))
    if all(b - a <= LONGEST_FIRST_PAGE for (a, _), (b, _) in pairwise(found)):
        return None  # the streams of one link begin together
    links = [match for _, match in found]
    codecs = {link["codec"] and link["codec"][:8] for link in links}
    if len(codecs) > 1 or None in codecs:
        raise _refusal()
    rate = max(int.from_bytes(link["rate"], "little") for link in links)
    return max(ord(link["channels"]) for link in links), OPUS_RATE if b"OpusHead" in codecs else rate


def flv_starts(path: Path) -> list[int]:
    return [place for place, _ in _search(path, FLV_HEADER)]


def without_inner_headers(path: Path, starts: Sequence[int]) -> Path:
    with path.open("rb") as source, tempfile.NamedTemporaryFile(delete=False) as copy:
        for end in *starts[1:], path.stat().st_size:
            while chunk := source.read(min(CHUNK_BYTES, max(0, end - source.tell()))):
                copy.write(chunk)
            source.seek(FLV_HEADER_BYTES, os.SEEK_CUR)
    return Path(copy.name)


def mpeg_starts(path: Path, runs: Sequence[Run]) -> list[int]:
    """What follows the last packet of the main tracks may be a recording with other tracks."""
    size, last = path.stat().st_size, max(run.places[-1] for run in runs)
    mean_packet = last / sum(len(run.places) for run in runs)
    tail = [(last + size) // 2] * (size - last > max(SHORTEST_TAIL, 20 * mean_packet))
    return [0, *(run.places[0] for run in runs if run.begins_a_piece), *tail]


def check_alike(path: Path, format: str, starts: Sequence[int], main: Sequence[Stream]) -> None:
    """One decoder reads each track, from the first piece to the last."""
    spans = list(pairwise([*starts, path.stat().st_size]))
    for span in spans[:: -(-len(spans) // MOST_COMPARED)] if len(spans) > 1 else ():
        found = [Stream(facts) for facts in probing.streams_within(path, format, span)]
        for ours in main:
            theirs = [each for each in found if each.kind == ours.kind]
            # A short piece may hold too little of our track to tell its codec.
            same = [each for each in theirs if each.facts.get("id") == ours.facts.get("id")]
            if any(each.is_readable and (not same or each.codec != ours.codec) for each in same or theirs):
                raise _refusal()


def retimed(path: Path, format: str, runs: Sequence[Run], *, in_place: bool) -> Path:
    if not in_place:
        with tempfile.NamedTemporaryFile(delete=False) as copy:
            path = Path(shutil.copyfile(path, copy.name))
    move = _move_flv_tag if format == "flv" else _move_mpeg_packet
    with path.open("r+b", buffering=0) as file:
        for run in runs:
            for place in run.places if run.shift else ():
                move(file, place, run.shift)
    return path


def _move_flv_tag(file: BinaryIO, place: int, seconds: float) -> None:
    stored = os.pread(file.fileno(), 4, place + 4)  # its highest byte comes last
    time = ((int.from_bytes(stored[3:] + stored[:3]) + round(seconds * 1000)) % (1 << 32)).to_bytes(4)
    os.pwrite(file.fileno(), time[1:] + time[:1], place + 4)


def _move_mpeg_packet(file: BinaryIO, place: int, seconds: float) -> None:
    """Each time has 33 bits, in three parts with a marker after each."""
    head = os.pread(file.fileno(), 204, place)
    if not (header := BEFORE_TIMES.search(head)):
        return
    has_decoding_time = head[header.end()] >> 4 == 3
    for start in range(place + header.end(), place + header.end() + 5 + 5 * has_decoding_time, 5):
        bits = int.from_bytes(os.pread(file.fileno(), 5, start))
        time = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
        time += round(seconds * MPEG_TICKS)
        moved = (time >> 30 & 7) << 33 | (time >> 15 & 0x7FFF) << 17 | (time & 0x7FFF) << 1
        os.pwrite(file.fileno(), (bits & 0xF1_0001_0001 | moved).to_bytes(5), start)


def _search(path: Path, pattern: re.Pattern[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    with path.open("rb") as file:
        for start in range(0, path.stat().st_size, CHUNK_BYTES):
            found = pattern.finditer(os.pread(file.fileno(), CHUNK_BYTES + LONGEST_MATCH, start))
            yield from ((start + match.start(), match) for match in found if match.start() < CHUNK_BYTES)


def _refusal() -> RequestError:
    message = (
        "The file holds several recordings, end to end, that cannot be read as one; convert each by itself."
    )
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
