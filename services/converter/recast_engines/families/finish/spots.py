"""Where a page number covers nothing: in the lower right corner, or else further along an edge."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
from PIL import Image

from recast_engines.families.finish.geometry import Sheet

# Lengths are in sizes of the number's type.
MARGIN, INSET, CLEARANCE = 2, 1.8, 0.7  # from the side, from the edge to the baseline, and from other ink
BELOW, HIGH = 0.35, 1.4  # of the number's box
PIXELS = 8
MOST_GRAIN, LIGHT = 40, 170  # of 255; the paper of a scan is neither even nor white


class Spot(NamedTuple):
    x: float
    y: float
    is_light: bool


def find(page: pypdfium2.PdfPage, sheet: Sheet, size: float, length: float) -> Spot:
    """A page with no free spot, such as one that a photo fills, has it in the corner."""
    corner = sheet.width / size - length - MARGIN
    for y in INSET, sheet.height / size - INSET - 1, BELOW * 2:
        strip = _strip(page, sheet.width / size, y)
        for x in _leftwards(corner):
            box = round((x - CLEARANCE) * PIXELS), 0, round((x + length + CLEARANCE) * PIXELS), strip.height
            shades = [shade for shade, count in enumerate(strip.crop(box).histogram()) if count]
            if shades and shades[-1] - shades[0] <= MOST_GRAIN:
                return Spot(x, y, is_light=shades[0] >= LIGHT)
    return Spot(corner, INSET, is_light=False)


def _leftwards(start: float) -> Iterator[float]:
    return (start - step for step in range(max(int(start - MARGIN), 0) + 1))


def _strip(page: pypdfium2.PdfPage, width: float, baseline: float) -> Image.Image:
    """What the page shows across its whole width, as high as the number."""
    across, high = page.get_size()
    bottom, top = ((baseline - BELOW + each) * across / width for each in (0, HIGH))
    crop = 0, bottom, 0, max(high - top, 0)
    with closing(page.render(scale=width * PIXELS / across, crop=crop, grayscale=True)) as drawn:
        strip: Image.Image = drawn.to_pil().copy()
    return strip
