"""Damage that PDFium passes over, by drawing blank pages."""

import mmap
import re
import zlib

from recast_engines.task import MEGA, Task, corrupt

OBJECT = re.compile(rb"[\r\n]\d+ \d+ obj\b")
DEFLATED = re.compile(rb"stream\r?\n(?=x[\x01\x5e\x9c\xda])")
ALWAYS_CHECKED_BYTES = MEGA  # past this, a few pages must not cost the whole file
CHUNK_BYTES = 1 << 14


def check_end(task: Task) -> None:
    """It is quick, so it also comes before a cut into slices."""
    with task.source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # Every revision ends with these; what has objects after them was cut off. Other junk is harmless.
        end = content.rfind(b"startxref")
        if OBJECT.search(content, end if end >= 0 else max(content.rfind(b"trailer"), 0)):
            raise corrupt("pdf")


def check(task: Task, *, encrypted: bool, whole: bool) -> None:
    check_end(task)
    with task.source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if encrypted or task.inputs[0].converted or not (whole or len(content) < ALWAYS_CHECKED_BYTES):
            return
        position = 0
        while stream := DEFLATED.search(content, position):
            position = _inflate(content, stream.end(), task)


def _inflate(content: mmap.mmap, start: int, task: Task) -> int:
    """Returns where the stream ends."""
    inflater, end = zlib.decompressobj(), content.find(b"endstream", start)
    try:
        for position in range(start, len(content), CHUNK_BYTES):
            chunk = content[position : position + CHUNK_BYTES]
            inflater.decompress(chunk)
            if inflater.eof:
                return position + len(chunk) - len(inflater.unused_data)
    except zlib.error as error:
        # Some producers leave out a stream's last block or miscount its checksum, and readers forgive that.
        if "data check" not in str(error) and not _reads_to(content, start, end):
            raise corrupt("pdf") from error
    task.warn("content_dropped", "A part of the PDF fails its checksum, so something may be missing.")
    return max(end, start)


def _reads_to(content: mmap.mmap, start: int, end: int) -> bool:
    inflater, end = zlib.decompressobj(), end - len(b"\r\n")
    try:
        for position in range(start, end, CHUNK_BYTES):
            inflater.decompress(content[position : min(position + CHUNK_BYTES, end)])
    except zlib.error:
        return False
    return end > start
