"""The resolution that a source states, and the one at which its resized copy prints as large."""

import re

import pyvips

from recast_engines.shared import resolution
from recast_engines.shared.resolution import Dpi

PNG_DEFAULT = 2.834  # pixels a millimetre, which libvips gives a PNG that states none
SCREEN_DPI = 96
DPI_PER_UNIT = {2: 1, 3: 2.54}  # inches and centimetres, as EXIF numbers them


def carried(
    image: pyvips.Image, fitted: pyvips.Image, loaded_as: str | None, full_width: float, *, turned: bool
) -> pyvips.Image:
    """`fitted`, with the resolution at which it prints as large as `image`.

    `loaded_as` is the format, if libvips read it. `full_width` is the width before a decoder shrank it, or 0.
    """
    dpi = stated_dpi(image, loaded_as) if loaded_as else resolution.of(image)
    shrunk = (full_width or image.width) / image.width
    stored = image.width * shrunk, image.height * shrunk
    if dpi and loaded_as == "tiff":
        stored, dpi = squared(stored, dpi), (max(dpi), max(dpi))
    return resolution.with_dpi(fitted, dpi and refitted(dpi, stored, turned, (fitted.width, fitted.height)))


def squared(size: tuple[float, float], dpi: Dpi) -> tuple[float, float]:
    """In square pixels. A fax has half as many lines to the inch as columns."""
    return size[0] * max(dpi) / dpi[0], size[1] * max(dpi) / dpi[1]


def stated_dpi(image: pyvips.Image, format: str) -> Dpi | None:
    """Of a picture that libvips loaded. Where the file states none, libvips makes one up."""
    if format in ("webp", "avif"):  # their loaders ignore it
        across, down, unit = (_exif(image, name) for name in ("XResolution", "YResolution", "ResolutionUnit"))
        return of_exif(across, down, int(unit))
    stated = abs(image.xres - PNG_DEFAULT) > 1e-4 if format == "png" else image.get_typeof("resolution-unit")
    dpi = resolution.of(image) if stated else None
    return dpi if dpi and min(dpi) > 1 else None


def of_exif(across: float, down: float, unit: int) -> Dpi | None:
    factor = DPI_PER_UNIT.get(unit or 2, 0)
    return (across * factor, down * factor) if across * factor > 1 and down * factor > 1 else None


def refitted(dpi: Dpi, stored: tuple[float, float], turned: bool, size: tuple[int, int]) -> Dpi:
    square = dpi[0] == dpi[1]
    if square and round(dpi[0]) <= SCREEN_DPI:
        return dpi  # cameras and screens write it without meaning a size, so it does not scale
    inches = [pixels / each for pixels, each in zip(stored, dpi, strict=True)][:: -1 if turned else 1]
    across, down = size[0] / inches[0], size[1] / inches[1]
    return across, across if square else down


def _exif(image: pyvips.Image, name: str) -> float:
    """libvips gives a tag as text, such as "300/1 (300, Rational, ...)"."""
    field = f"exif-ifd0-{name}"
    number = re.match(r"(\d+)(?:/([1-9]\d*))?", image.get(field)) if image.get_typeof(field) else None
    return int(number[1]) / int(number[2] or 1) if number else 0
