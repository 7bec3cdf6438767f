"""A page as a small PNG. A palette halves the size of most.

A grey page loses nothing. Smoothed letters in a few inks have more shades than a palette holds, so shades
that are at most 3 of 255 apart become one. Areas keep their exact colour, or the page gets no palette.
"""

from pathlib import Path
from typing import cast

import pyvips
from PIL import Image

from recast_engines.shared import pictures, resolution

Colour = tuple[int, ...]

MOST_PIXELS = 30_000_000  # for a page's further copies in memory
MOST_COLOURS = 2048  # before close ones are merged
PALETTE_COLOURS = 256
SAMPLE_STEP, AREA_PIXELS, MOST_AREAS = 16, 3, 10
COMPRESSION = 3  # the next level takes twice as long
GREYS = bytes(level for level in range(256) for _ in range(3))
TOP_BITS = bytes(level & 0xFC for level in range(256))  # by which Pillow looks a colour up


def write(image: pyvips.Image, pixels: memoryview, path: Path) -> None:
    """`pixels` are the image's, in RGB."""
    if page := _with_palette(pixels, (image.width, image.height)):
        page.save(path, "PNG", compress_level=COMPRESSION, dpi=resolution.of(image))
    else:
        pictures.save(image, path, compression=5, filter=pictures.best_filter(pixels, image.width, 3))


def _with_palette(pixels: memoryview, size: tuple[int, int]) -> Image.Image | None:
    width, height = size
    if width * height > MOST_PIXELS:
        return None
    rows, places = _distinct_rows(pixels, width * 3)
    distinct = Image.frombytes("RGB", (width, len(rows)), b"".join(rows))
    if not (counted := cast(list[tuple[int, Colour]] | None, distinct.getcolors(MOST_COLOURS))):
        return None
    colours = [colour for _, colour in sorted(counted)]
    if all(red == green == blue for red, green, blue in colours):
        packed, entries = distinct.getchannel(0), GREYS
    else:
        pairs = set(zip(places[::SAMPLE_STEP], places[AREA_PIXELS::SAMPLE_STEP], strict=False))
        sample = [(rows[upper], rows[lower]) for upper, lower in pairs]
        areas = _area_colours(sample)
        # Of close colours the last wins: an area's, or else the commonest.
        palette = {_cell(colour): colour for colour in (*colours, *areas)}
        if len(palette) > PALETTE_COLOURS or not areas <= {*palette.values()}:
            return None
        coarse = [(row.translate(TOP_BITS), below.translate(TOP_BITS)) for row, below in sample]
        if len(_area_colours(coarse)) > MOST_AREAS:
            return None  # a gradient, which would show bands
        cells = Image.new("P", (1, 1))
        cells.putpalette(b"".join(palette))
        packed = distinct.quantize(palette=cells, dither=Image.Dither.NONE)
        entries = b"".join(map(bytes, palette.values()))
    data = memoryview(packed.tobytes())
    page = Image.frombuffer("P", size, b"".join(data[at * width : (at + 1) * width] for at in places))
    page.putpalette(entries)
    return page


def _distinct_rows(pixels: memoryview, length: int) -> tuple[list[bytes], list[int]]:
    """Most rows repeat the one above, and need no work. With each row's place among those that do not."""
    rows, places = [bytes(pixels[:length])], []
    for start in range(0, len(pixels), length):
        if not rows[-1].startswith(row := pixels[start : start + length]):  # `==` is far slower on a view
            rows.append(bytes(row))
        places.append(len(rows) - 1)
    return rows, places


def _cell(colour: Colour) -> bytes:
    return bytes(colour).translate(TOP_BITS)


def _area_colours(pairs: list[tuple[bytes, bytes]]) -> set[Colour]:
    """From a sample of pairs of rows, each a little apart."""
    across = AREA_PIXELS * 3
    found = {
        colour
        for row, below in pairs
        for x in range(0, len(row), SAMPLE_STEP * 3)
        if (colour := row[x : x + 3]) == below[x : x + 3] == row[x + across : x + across + 3]
    }
    return {*map(tuple, found)}
