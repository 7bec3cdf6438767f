"""Writing a PNG from pixels in memory. libdeflate packs them tighter than zlib does in the same time."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import deflate
from PIL import Image, ImageChops

from recast_engines.shared.resolution import MILLIMETRES_PER_INCH, Dpi

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 3, 3: 2, 4: 6}  # by the bytes of a pixel: a palette's index, RGB and RGBA
AS_IT_IS, FROM_THE_LEFT, FROM_ABOVE = b"\0", b"\1", b"\2"  # a row's filter
ODDS = {AS_IT_IS: 0.9, FROM_THE_LEFT: 1, FROM_ABOVE: 1}  # letters repeat more in a strip than in its sample
COMPRESSION, INDEXED_COMPRESSION = 6, 1
STRIP_ROWS, SAMPLE_ROWS = 64, 3

Size = tuple[int, int]


def write(path: Path, size: Size, pixels: bytes | memoryview, dpi: Dpi | None) -> None:
    """Of RGB or RGBA."""
    bands = len(pixels) // size[0] // size[1]
    _write(path, size, bands, _filtered_rows(memoryview(pixels), size[0] * bands, bands), dpi, {})


def write_indexed(
    path: Path, size: Size, rows: Iterable[memoryview], palette: bytes, dpi: Dpi | None
) -> None:
    _write(path, size, 1, (piece for row in rows for piece in (AS_IT_IS, row)), dpi, {b"PLTE": palette})


def _write(
    path: Path,
    size: Size,
    bands: int,
    pieces: Iterable[bytes | memoryview],
    dpi: Dpi | None,
    more: dict[bytes, bytes],
) -> None:
    chunks = {b"IHDR": struct.pack(">2I2B3x", *size, 8, COLOUR_TYPES[bands]), **more}
    if dpi:
        a_metre = (min(round(each / MILLIMETRES_PER_INCH * 1000), 2**31 - 1) for each in dpi)
        chunks[b"pHYs"] = struct.pack(">2IB", *a_metre, 1)
    level = INDEXED_COMPRESSION if bands == 1 else COMPRESSION
    chunks |= {b"IDAT": bytes(deflate.zlib_compress(b"".join(pieces), level)), b"IEND": b""}
    with path.open("wb") as file:
        file.write(SIGNATURE)
        for name, data in chunks.items():
            check = deflate.crc32(data, deflate.crc32(name))
            file.writelines([len(data).to_bytes(4), name, data, check.to_bytes(4)])


def _filtered_rows(pixels: memoryview, length: int, bands: int) -> Iterator[bytes | memoryview]:
    """Text packs best as it is, and a photo or a scan as differences. A few rows decide for each strip."""
    height = len(pixels) // length
    whole = Image.frombuffer("L", (length, height), cast(bytes, pixels), "raw", "L", 0, 1)

    def filtered(kind: bytes, top: int, bottom: int) -> memoryview:
        if kind == AS_IT_IS:
            return pixels[top * length : bottom * length]
        left, up = (bands, 0) if kind == FROM_THE_LEFT else (0, 1)
        neighbours = whole.crop((-left, top - up, length - left, bottom - up))  # zero outside the picture
        return memoryview(
            ImageChops.subtract_modulo(whole.crop((0, top, length, bottom)), neighbours).tobytes()
        )

    for top in range(0, height, STRIP_ROWS):
        bottom = min(top + STRIP_ROWS, height)
        sample = (middle := (top + bottom) // 2), min(middle + SAMPLE_ROWS, bottom)
        sizes = {
            kind: len(deflate.deflate_compress(filtered(kind, *sample), 1)) * by for kind, by in ODDS.items()
        }
        strip = filtered(kind := min(sizes, key=sizes.__getitem__), top, bottom)
        for start in range(0, len(strip), length):
            yield from (kind, strip[start : start + length])
