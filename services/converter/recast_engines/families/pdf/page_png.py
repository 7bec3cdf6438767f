"""A page as a small PNG. A palette halves the size of most.

A grey page loses nothing. Smoothed letters in a few inks have more shades than a palette holds, so shades
that are at most 3 of 255 apart become one, or 7 with many inks. Areas keep their exact colour, or the page
gets no palette.
"""

from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import cast

import pyvips
from PIL import Image

from recast_engines.shared import pictures, png, resolution

Colour = tuple[int, ...]

MOST_PIXELS = 30_000_000  # for a page's further copies in memory
MOST_COLOURS = 2048  # before close ones are merged
PALETTE_COLOURS = 256
SAMPLE_STEP, AREA_PIXELS, MOST_AREAS = 16, 3, 10
GREYS = bytes(level for level in range(256) for _ in range(3))
TOP_BITS = bytes(level & 0xFC for level in range(256))  # by which Pillow looks a colour up
# The steps from a cell of such colours to itself and its neighbours.
NEAR = [(red << 16) + (green << 8) + blue for red, green, blue in product((-4, 0, 4), repeat=3)]


def write(image: pyvips.Image, pixels: memoryview, path: Path) -> None:
    """`pixels` are the image's, in RGB."""
    size, dpi = (image.width, image.height), resolution.of(image)
    if image.width * image.height > MOST_PIXELS:
        pictures.save(image, path, compression=5, filter="up")
    elif indexed := _indexed(pixels, image.width):
        png.write_indexed(path, size, *indexed, dpi)
    else:
        png.write(path, size, pixels, dpi)


def _indexed(pixels: memoryview, width: int) -> tuple[list[memoryview], bytes] | None:
    """The rows and the palette."""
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
        cells = {_cell(colour): colour for colour in (*colours, *areas)}
        if not areas <= {*cells.values()} or not (palette := _palette(cells, colours, areas)):
            return None
        coarse = [(row.translate(TOP_BITS), below.translate(TOP_BITS)) for row, below in sample]
        if len(_area_colours(coarse)) > MOST_AREAS:
            return None  # a gradient, which would show bands
        lookup = Image.new("P", (1, 1))
        lookup.putpalette(b"".join(cell.to_bytes(3) for cell in palette))
        packed = distinct.quantize(palette=lookup, dither=Image.Dither.NONE)
        entries = b"".join(bytes(cells[cell]) for cell in palette)
    data = memoryview(packed.tobytes())
    return [data[at * width : (at + 1) * width] for at in places], entries


def _distinct_rows(pixels: memoryview, length: int) -> tuple[list[bytes], list[int]]:
    """Most rows repeat the one above, and need no work. With each row's place among those that do not."""
    rows, places = [bytes(pixels[:length])], []
    for start in range(0, len(pixels), length):
        if not rows[-1].startswith(row := pixels[start : start + length]):  # `==` is far slower on a view
            rows.append(bytes(row))
        places.append(len(rows) - 1)
    return rows, places


def _cell(colour: Colour) -> int:
    return int.from_bytes(bytes(colour).translate(TOP_BITS))


def _palette(cells: Collection[int], colours: list[Colour], areas: set[Colour]) -> list[int] | None:
    """The cells that get an entry, so that every other has one near by. `colours` has the commonest last."""
    if len(cells) <= PALETTE_COLOURS:
        return list(cells)
    commonest = dict.fromkeys(map(_cell, reversed(colours)))
    # What is close to an area keeps its shade, or a faint line on it would vanish.
    close = {_cell(colour) + step for colour in areas for step in NEAR}
    chosen, covered = dict[int, None](), set[int]()
    for cell in commonest:
        if cell in close or cell not in covered:
            chosen[cell] = None
            covered.update([cell + step for step in NEAR])
    return list(chosen | commonest)[:PALETTE_COLOURS] if len(chosen) <= PALETTE_COLOURS else None


def _area_colours(pairs: list[tuple[bytes, bytes]]) -> set[Colour]:
    """From a sample of pairs of rows, each a little apart."""
    found = {
        colour
        for row, below in pairs
        for x in range(0, len(row), SAMPLE_STEP * 3)
        if (colour := row[x : x + 3]) == below[x : x + 3] and row.startswith(colour * (AREA_PIXELS + 1), x)
    }
    return {*map(tuple, found)}
