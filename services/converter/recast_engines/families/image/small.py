"""The commonest job: a plain picture, small enough to decode whole, to a smaller one.

Setting up libvips' pipeline and threads costs more than such a picture does, and its resampler and its
decoders of JPEG and WebP are slower than these.
"""

from contextlib import suppress
from pathlib import Path

import pic_scale
import pyvips
from PIL import Image

from recast_engines.families.image import print_size, turbo_jpeg
from recast_engines.families.image.plain import Header
from recast_engines.shared import pictures, png, resolution
from recast_engines.task import Target

LEAST_RESAMPLING = 2  # blocks of pixels are averaged first, which is cheap, while this much is left to do
SHARP_COLOUR_QUALITY = 90  # from which libvips keeps colour at full resolution
MODES = {3: "RGB", 4: "RGBA"}
UPRIGHT = {  # by EXIF's orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(source: Path, format: str, header: Header, shrink: int) -> Image.Image | None:
    """None if libvips is to do it, which also gives the verdict on a damaged file."""
    if format == "jpg":
        return turbo_jpeg.decode(source.read_bytes(), header.size, shrink)
    if format == "webp":
        with suppress(OSError), Image.open(source, formats=["WEBP"]) as image:
            image.load()
            return image
    return None


def fetch(image: pyvips.Image) -> Image.Image:
    size = image.width, image.height
    return Image.frombytes(MODES[image.bands], size, pyvips.Region.new(image).fetch(0, 0, *size))


def write(image: Image.Image, header: Header, shrink: int, size: tuple[int, int], target: Target) -> None:
    """The decoder has made the image `shrink` times smaller. `size` is the new one, once upright."""
    turned = header.orientation >= 5
    dpi = header.dpi and print_size.refitted(header.dpi, header.size, turned, size)
    image = _scaled(image, header.size, shrink, size[::-1] if turned else size)
    if header.orientation in UPRIGHT:
        image = image.transpose(UPRIGHT[header.orientation])
    path, quality = target.new_file(width=size[0], height=size[1]), target.options.quality
    if target.format == "jpg":
        _write_jpeg(image, path, quality or pictures.SAVE_OPTIONS["jpg"]["Q"], dpi)
    elif target.format == "png":
        png.write(path, size, image.tobytes(), dpi)
    else:
        made = pyvips.Image.new_from_memory(image.tobytes(), *size, len(image.mode), "uchar")
        pictures.save(resolution.with_dpi(made.copy(interpretation="srgb"), dpi), path, quality)


def _write_jpeg(image: Image.Image, path: Path, quality: int, dpi: resolution.Dpi | None) -> None:
    image.info.clear()  # Pillow would carry some of it over
    sampling = "4:4:4" if quality >= SHARP_COLOUR_QUALITY else "4:2:0"
    image.save(
        path, "JPEG", quality=quality, subsampling=sampling, dpi=resolution.for_jpeg(dpi) if dpi else (0, 0)
    )


def _scaled(image: Image.Image, whole: tuple[int, int], shrink: int, size: tuple[int, int]) -> Image.Image:
    if (factor := min(image.width // size[0], image.height // size[1]) // LEAST_RESAMPLING) > 1:
        image, shrink = image.reduce(factor), shrink * factor
    covered = min(whole[0] / shrink, image.width), min(whole[1] / shrink, image.height)
    if covered != image.size:  # the last pixels are only partly the picture's, which Pillow can allow for
        return image.resize(size, Image.Resampling.LANCZOS, (0, 0, *covered))
    return image if size == image.size else pic_scale.resize(image, size, pic_scale.Resampling.LANCZOS)
