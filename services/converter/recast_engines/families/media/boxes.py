"""The boxes that an mp4 or mov file is made of."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

Span = tuple[int, int]


def walk(file: BinaryIO, span: Span) -> Iterator[tuple[bytes, Span]]:
    """The kind of each box in the span, and where it says that its content is, which may be past the end."""
    start, end = span
    while start + 8 <= end:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        size, header = (long_size, 16) if size == 1 else (size or end - start, 8)
        if size < header:
            return
        yield kind, (start + header, start + size)
        start += size
