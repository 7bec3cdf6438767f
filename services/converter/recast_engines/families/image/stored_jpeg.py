"""A JPEG that goes into a PDF as it is stored, so that a scan or a photo loses nothing."""

import re

import pyvips

from recast_engines.families.image import colour
from recast_engines.families.image.jpeg_markers import ADOBE, COMMENT, END, FRAMES, JFIF, SCAN, START, TABLES
from recast_engines.families.image.to_pdf import Encoded

MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"  # with no thumbnail
PROFILE_SPACES = {1: b"GRAY", 3: b"RGB "}


def read(jpeg: bytes) -> Encoded | None:
    """None if it must be encoded anew, as in CMYK or HDR. A damaged one raises the decoder's error."""
    header = pyvips.Image.jpegload_buffer(jpeg)
    profile = header.get("icc-profile-data") if header.get_typeof("icc-profile-data") else b""
    if header.bands not in PROFILE_SPACES or colour.PROFILE_CODE_POINTS.search(profile):
        return None
    if profile and profile[colour.PROFILE_SPACE] != PROFILE_SPACES[header.bands]:
        return None
    if min(header.width, header.height) < 8 or not (content := _without_metadata(jpeg)):
        return None
    pyvips.Image.jpegload_buffer(content, shrink=8, access="sequential", fail_on="warning").max()
    orientation = header.get("orientation") if header.get_typeof("orientation") else 1
    return Encoded(content, "/DCTDecode", header.width, header.height, header.bands, profile, orientation)


def _without_metadata(content: bytes) -> bytes | None:
    """Only what the decoder needs. Thumbnails, gain maps and videos follow the end, or are metadata."""
    kept, position, in_scan = [], 0, False
    while found := MARKER.search(content, position):
        start, kind = found.start(), found[0][1]
        if in_scan:
            kept.append(content[position:start])
        length = 0 if kind in (START, END) else int.from_bytes(content[start + 2 : start + 4])
        position, in_scan = start + 2 + length, kind == SCAN
        segment = content[start:position]
        if kind in FRAMES and segment[4:5] != b"\x08":
            return None
        if kind in (START, END, SCAN, *FRAMES, *TABLES) or (kind == ADOBE and segment[4:-7] == b"Adobe"):
            kept.append(segment)
        elif kind == JFIF and segment[4:9] == b"JFIF\0":  # it says what the three channels are
            kept.append(PLAIN_JFIF)
        elif not JFIF <= kind <= COMMENT:
            return None
        if kind == END:
            return b"".join(kept)
    return None
