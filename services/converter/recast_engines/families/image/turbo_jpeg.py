"""JPEG through libjpeg-turbo's own library, which is faster than libvips' copy and, unlike Pillow, strict.

Both functions give None if they fail in any way, as on a machine that lacks the library.
"""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_ulong, c_void_p
from functools import cache

from PIL import Image

from recast_engines.shared import resolution

SHARP_COLOUR_QUALITY = 90  # from which libvips keeps colour at full resolution
JFIF_UNIT_AT, INCHES = 13, 1
# From turbojpeg.h
RGB, SAMPLING_444, SAMPLING_420 = 0, 0, 2
NO_REALLOC, ACCURATE_DCT, STOP_ON_WARNING = 1024, 4096, 8192


def decode(data: bytes, whole: tuple[int, int], shrink: int) -> Image.Image | None:
    if not (library := _library()):
        return None
    width, height = (-(-side // shrink) for side in whole)
    pixels = bytearray(width * height * 3)
    with _handle(library, "tjInitDecompress") as handle:
        into = _address(pixels), width, 0, height, RGB
        if library.tjDecompress2(handle, data, c_ulong(len(data)), *into, STOP_ON_WARNING):
            return None
    return Image.frombytes("RGB", (width, height), pixels)


def encode(image: Image.Image, quality: int, dpi: resolution.Dpi | None) -> bytearray | None:
    """Of an RGB image. What was made is checked."""
    if not (library := _library()):
        return None
    sampling = SAMPLING_444 if quality >= SHARP_COLOUR_QUALITY else SAMPLING_420
    data = bytearray(library.tjBufSize(*image.size, sampling))
    start, length = _address(data), c_ulong(len(data))
    with _handle(library, "tjInitCompress") as handle:
        pixels = image.tobytes(), image.width, 0, image.height, RGB
        how = sampling, quality, NO_REALLOC | ACCURATE_DCT
        if library.tjCompress2(handle, *pixels, byref(start), byref(length), *how):
            return None
    if dpi:
        struct.pack_into(">B2H", data, JFIF_UNIT_AT, INCHES, *resolution.for_jpeg(dpi))
    with _handle(library, "tjInitDecompress") as handle:
        library.tjDecompressHeader(handle, start, length, byref(width := c_int()), byref(height := c_int()))
    return data[: length.value] if (width.value, height.value) == image.size else None


def _address(buffer: bytearray) -> c_void_p:
    return c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(buffer)))


@contextmanager
def _handle(library: ctypes.CDLL, maker: str) -> Iterator[c_void_p]:
    handle = c_void_p(getattr(library, maker)())
    try:
        yield handle
    finally:
        library.tjDestroy(handle)


@cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL("libturbojpeg.so.0")
    except OSError:
        return None
    library.tjInitCompress.restype = library.tjInitDecompress.restype = c_void_p
    library.tjBufSize.restype = c_ulong
    return library
