"""PDF/A allows JPEG 2000 pictures on conditions, which the validator does not check."""

import struct
from collections.abc import Iterator

from pikepdf import Array, Name, Stream

from recast_engines.shared.pdf_objects import members, remove

SPACES = {1: Name.DeviceGray, 3: Name.DeviceRGB, 4: Name.DeviceCMYK}  # by the number of channels
MOST_BITS, LISTED, BY_PROFILE, CIE_JAB = 38, 1, (2, 3), 19


def restate(picture: Stream) -> None:
    """Make it a plain picture of the same colours, or raise ValueError. Its pixels are lost."""
    header = b""
    if members(picture.Filter) == [Name.JPXDecode]:
        header = next((body for kind, body in _boxes(picture.read_raw_bytes()) if kind == b"jp2h"), b"")
    match [box for box in _boxes(header) if box[0] in (b"ihdr", b"bpcc", b"colr")]:
        case [(b"ihdr", shape), (b"colr", colours)] if len(shape) >= 11 and len(colours) >= 7:
            channels, depth, method, listed = struct.unpack(">8xHBB2xI", shape[:11] + colours[:7])
            known = method in BY_PROFILE or (method == LISTED and listed != CIE_JAB)
            if known and channels in SPACES and depth < MOST_BITS:
                picture.write(b"")
                remove(picture, "/SMaskInData")
                if not isinstance(picture.get("/ColorSpace"), Name | Array):
                    picture.ColorSpace = SPACES[channels]
                return
    raise ValueError("a JPEG 2000 picture is of a kind that is not allowed")


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while (length := int.from_bytes(content[start : start + 4])) >= 8:
        yield content[start + 4 : start + 8], content[start + 8 : start + length]
        start += length
