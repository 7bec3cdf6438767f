"""Pictures to pictures and to PDF, with libvips: upright, in sRGB and without their metadata.

reading       the source's pages, fitted to a box; `pillow` decodes what libvips cannot
small         a faster way for a `plain` picture that fits in memory, with `turbo_jpeg`
colour        which profile its colours are in; `tone_mapping` brings HDR into sRGB
print_size    its resolution
animation     frames, delays and loops
to_pdf        pages in one PDF, by their `placing`; `stored_jpeg` and `stored_tiff` need no encoding
the rest      what is particular to one format
"""

import os
from collections.abc import Callable

import pyvips

from recast.errors import ErrorCode, RequestError
from recast_engines.families.image import animation, jpeg, placing, tiff, to_pdf
from recast_engines.families.image.reading import Picture
from recast_engines.shared import pages, pictures
from recast_engines.task import Target, Task, corrupt

OPAQUE = ("jpg", "pdf")
SECONDS_PER_MEGAPIXEL = {"avif": 0.5, "gif": 0.3, "webp": 0.15}
USUAL_SECONDS_PER_MEGAPIXEL = 0.05
MEGAPIXELS_AT_ONCE = 50


def convert(task: Task) -> None:
    try:
        try:
            _convert(Picture(task, strict=task.format == "jpg"), task)
        except pyvips.Error as error:
            if task.format != "jpg":
                raise
            for target in task.targets:
                target.files.clear()
            _convert(jpeg.second_try(task, error), task)
    except pyvips.Error as error:
        # libvips decodes while it writes, so only its message tells the two kinds of failure apart.
        if "write error" in str(error) or "out of memory" in str(error):
            raise
        if "support is not configured" in str(error) or "decoding is not implemented" in str(error):
            message = "The TIFF has a compression that Recast does not read; save it with LZW or none."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message) from error
        raise corrupt(task.format) from error


def _convert(picture: Picture, task: Task) -> None:
    chosen = [(target, pages.select(target.options.pages, picture.pages)) for target in task.targets]
    _probe(picture, chosen, task)
    width, height = picture.size(1)
    task.describe(width=width, height=height)
    if picture.pages > 1:
        task.describe(pages=picture.pages)
    for target, numbers in chosen:
        _write(picture, numbers, target, task)


def _probe(picture: Picture, chosen: list[tuple[Target, list[int]]], task: Task) -> None:
    seconds = largest = at_once = 0.0
    for target, numbers in chosen:
        task.check_limit("pages", len(numbers))
        frames = picture.frames if animation.survives(task.format, target.format) else 1
        megapixels = [picture.megapixels(number, target) * frames for number in numbers]
        largest = max(largest, *megapixels)
        at_once = max(at_once, max(megapixels) * _lanes(picture, numbers, target))
        seconds += sum(megapixels) * SECONDS_PER_MEGAPIXEL.get(target.format, USUAL_SECONDS_PER_MEGAPIXEL)
    task.check_limit("megapixels", largest)
    task.expect(seconds=seconds, megabytes=at_once * 8)
    task.progress.begin("pages", [len(numbers) for _, numbers in chosen])


def _write(picture: Picture, numbers: list[int], target: Target, task: Task) -> None:
    if picture.write_if_small(target):
        return
    quality = target.options.quality
    if picture.frames > 1 and animation.survives(task.format, target.format):
        strip = _flatten(picture.read_frames(target), target, task)
        task.describe(seconds=(seconds := sum(strip.get("delay")) / 1000))
        path = target.new_file(width=strip.width, height=strip.get_page_height(), seconds=seconds)
        animation.save(strip, path, quality)
        return
    if picture.frames > 1:
        task.warn("frames_dropped", f"Only the first frame of the animation is in the {target.format} file.")
    images = (_flatten(picture.read(number, target), target, task) for number in task.progress.each(numbers))
    if target.format == "pdf":
        makers = (_page_maker(picture, *each, target, task) for each in zip(numbers, images, strict=True))
        made = to_pdf.side_by_side(makers, _lanes(picture, numbers, target))
        to_pdf.write(made, target.new_file(pages=len(numbers)))
    elif target.format == "tiff" and len(numbers) > 1:
        width, height = picture.fitted(numbers[0], target)
        tiff.write(images, target.new_file(pages=len(numbers), width=width, height=height))
    else:
        for number, image in zip(numbers, images, strict=True):
            part = number if picture.pages > 1 else None
            pictures.save(image, target.new_file(part, width=image.width, height=image.height), quality)


def _lanes(picture: Picture, numbers: list[int], target: Target) -> int:
    """How many pages are encoded at once."""
    if target.format != "pdf" or len(numbers) == 1:
        return 1
    largest = max(picture.megapixels(number, target) for number in numbers)
    return max(1, min(len(os.sched_getaffinity(0)), int(MEGAPIXELS_AT_ONCE / largest)))


def _page_maker(
    picture: Picture, number: int, image: pyvips.Image, target: Target, task: Task
) -> Callable[[], to_pdf.Page]:
    place = placing.choose(image, picture.size(number)[0], target, task)
    as_it_is = picture.fitted(number, target) == picture.size(number)
    return lambda: ((as_it_is and picture.stored(number)) or to_pdf.encode(image, task.format), place)


def _flatten(image: pyvips.Image, target: Target, task: Task) -> pyvips.Image:
    colour = target.options.background
    if not image.hasalpha() or not (colour or target.format in OPAQUE):
        return image
    if not colour:
        image = image.copy_memory()  # the source can be read only once
        if image[image.bands - 1].min() < 255:
            message = (
                f"Transparent areas became white in the {target.format} file; `background` sets the colour."
            )
            task.warn("transparency_flattened", message)
    space, step = ("rgb16", 257) if image.format == "ushort" else ("srgb", 1)
    background = [level * step for level in bytes.fromhex((colour or "#ffffff")[1:])]
    return image.colourspace(space).flatten(background=background, max_alpha=255 * step)
