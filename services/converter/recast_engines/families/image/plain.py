"""The header of a plain picture: one in sRGB, with 8 bits a channel."""

import struct
from typing import NamedTuple

import pyvips

from recast_engines.families.image import colour, print_size
from recast_engines.families.image.jpeg_markers import COMMENT, FRAMES, JFIF, SCAN, TABLES
from recast_engines.shared.resolution import Dpi

JFIF_FIELDS, FRAME_FIELDS = struct.Struct(">5s2xB2H"), struct.Struct(">B2HB")


class Header(NamedTuple):
    size: tuple[int, int]  # as it is stored
    has_alpha: bool
    orientation: int
    dpi: Dpi | None


def of(image: pyvips.Image, head: bytes, format: str, orientation: int) -> Header | None:
    if image.format != "uchar" or not colour.is_srgb(image, head, format):
        return None
    dpi = print_size.stated_dpi(image, format)
    return Header((image.width, image.height), image.bands > 3, orientation, dpi)


def of_bare_jpeg(head: bytes) -> Header | None:
    """None if it has any metadata. To ask libvips would take a tenth of a small picture's time."""
    size, dpi, start = None, None, 2
    while head[start : start + 1] == b"\xff" and start + 4 + JFIF_FIELDS.size <= len(head):
        kind, length = struct.unpack_from(">xBH", head, start)
        if kind == SCAN:
            return Header(size, False, 1, dpi) if size else None
        if kind in FRAMES:
            bits, height, width, bands = FRAME_FIELDS.unpack_from(head, start + 4)
            if size or (bits, bands) != (8, 3) or not (width and height):
                return None
            size = width, height
        elif kind == JFIF and (stated := JFIF_FIELDS.unpack_from(head, start + 4))[0] == b"JFIF\0":
            dpi = print_size.of_exif(stated[2], stated[3], unit=stated[1] + 1)
        elif kind not in (*TABLES, COMMENT):
            return None
        start += 2 + length
    return None
