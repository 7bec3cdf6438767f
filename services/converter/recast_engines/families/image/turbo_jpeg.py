"""Decoding a JPEG with libjpeg-turbo. Unlike Pillow it is strict, and it takes half of libvips' time."""

import ctypes
from ctypes import c_ulong, c_void_p

from PIL import Image

LIBRARY = ctypes.CDLL("libturbojpeg.so.0")
LIBRARY.tjInitDecompress.restype = c_void_p
RGB, STOP_ON_WARNING = 0, 8192  # from turbojpeg.h


def decode(data: bytes, whole: tuple[int, int], shrink: int) -> Image.Image | None:
    """None if the file has any flaw."""
    width, height = (-(-side // shrink) for side in whole)
    pixels = bytearray(width * height * 3)
    into = ctypes.byref(ctypes.c_char.from_buffer(pixels)), width, 0, height, RGB
    handle = c_void_p(LIBRARY.tjInitDecompress())
    failed = LIBRARY.tjDecompress2(handle, data, c_ulong(len(data)), *into, STOP_ON_WARNING)
    LIBRARY.tjDestroy(handle)
    return None if failed else Image.frombytes("RGB", (width, height), pixels)
