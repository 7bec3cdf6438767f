"""Making one picture smaller: a photo as a JPEG, and line art with no loss but that of needless pixels."""

import io
import math
import zlib
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from PIL import Image, ImageChops

from recast_engines.families.finish.stored import MODES, Size, Stored

DPI_AT_QUALITY = ((1, 50), (30, 100), (60, 150), (90, 300), (100, 600))
LINE_ART_DETAIL = 2  # times the resolution of a photo
WORTH_SCALING = 0.85
FEW_COLOURS, FLAT_SHARE, SAMPLE_SIDE = 16, 0.35, 256
FULL_COLOUR_QUALITY, LONGEST_JPEG = 90, 65_500


class Encoded(NamedTuple):
    content: bytes
    filter: str
    size: Size
    indexed: bool = False


def smaller(
    stored: Stored, mask: Stored | None, points: tuple[float, float], quality: int, *, is_mask: bool
) -> Encoded | None:
    """`points` is the size at which it is drawn. None if there is nothing to gain."""
    size, sharp = (_size(stored.size, points, dpi(quality) * detail) for detail in (1, LINE_ART_DETAIL))
    image = stored.decode()
    if stored.keyed:
        kept = image.resize(sharp, Image.Resampling.NEAREST)
        return Encoded(zlib.compress(kept.tobytes()), "/FlateDecode", sharp, indexed=bool(stored.palette))
    if stored.palette:
        image = _looked_up(image, stored)
    if stored.packing != "JPEG" and (is_mask or _is_line_art(image)):
        if sharp == stored.size and stored.packing in ("zlib", "png") and stored.bits <= 8:
            return None
        return Encoded(
            zlib.compress(_scaled(image, mask, sharp, Image.Resampling.BOX).tobytes()), "/FlateDecode", sharp
        )
    if max(size) > LONGEST_JPEG:
        return None
    image = _scaled(image, mask, size, Image.Resampling.BICUBIC)
    if image.mode == "CMYK" and stored.packing != "JPEG":  # Pillow inverts the inks of a JPEG, both ways
        image = ImageChops.invert(image)
    image.info.clear()
    halved = image.mode == "RGB" and quality < FULL_COLOUR_QUALITY
    image.save(jpeg := io.BytesIO(), "JPEG", quality=quality, optimize=True, subsampling=2 if halved else 0)
    return Encoded(jpeg.getvalue(), "/DCTDecode", size)


def dpi(quality: int) -> float:
    (low, least), (high, most) = next(pair for pair in pairwise(DPI_AT_QUALITY) if quality <= pair[1][0])
    return least + (most - least) * (quality - low) / (high - low)


def _size(stored: Size, points: tuple[float, float], dpi: float) -> Size:
    width, height = (
        max(1, round(wanted)) if (wanted := drawn / 72 * dpi) < side * WORTH_SCALING else side
        for side, drawn in zip(stored, points, strict=True)
    )
    return width, height


def _scaled(image: Image.Image, mask: Stored | None, size: Size, way: Image.Resampling) -> Image.Image:
    if not mask or image.mode == "CMYK" or size == image.size:
        drafted = image.draft(None, size)  # a JPEG is then decoded at a fraction of its size
        return image.resize(size, way, drafted[1] if drafted else None, reducing_gap=2)
    # What is transparent is often black, and must not darken the edge beside it.
    weighed = Image.merge(f"{image.mode}A", [*image.split(), mask.decode()]).resize(size, way)
    seen = weighed.getchannel("A").point(lambda opacity: 255 * (opacity > 0))
    return Image.composite(weighed.convert(image.mode), image.resize(size, way), seen)


def _looked_up(indices: Image.Image, stored: Stored) -> Image.Image:
    grey = Image.frombytes("L", indices.size, indices.tobytes())
    tables = (stored.palette[band :: stored.bands] for band in range(stored.bands))
    return Image.merge(MODES[stored.bands], [grey.point(list(each.ljust(256, each[-1:]))) for each in tables])


def _is_line_art(image: Image.Image) -> bool:
    """It has few colours, or many pixels that are just like their neighbours."""
    width, height = image.width - 1, image.height - 1
    if not (width and height) or image.getcolors(FEW_COLOURS):
        return True
    size = min(width, SAMPLE_SIDE), min(height, SAMPLE_SIDE)
    here, right, below = (
        image.resize(size, Image.Resampling.NEAREST, (x, y, x + width, y + height))
        for x, y in ((0, 0), (1, 0), (0, 1))
    )
    change = ImageChops.lighter(ImageChops.difference(here, right), ImageChops.difference(here, below))
    return reduce(ImageChops.lighter, change.split()).histogram()[0] > FLAT_SHARE * math.prod(size)
