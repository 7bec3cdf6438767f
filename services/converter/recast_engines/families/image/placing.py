"""The page that a picture gets in a PDF, and where it lies on it. All lengths are in points."""

from typing import NamedTuple

import pyvips

from recast_engines.families.image.print_size import SCREEN_DPI
from recast_engines.shared import paper, resolution
from recast_engines.task import Target, Task

MILLIMETRE, CSS_PIXEL = 72 / 25.4, 3 / 4
AT_72_DPI = ("jpg", "png")  # when they state no resolution; the others are at a screen's
LONGEST_PAGE = 14_400  # the most that PDF readers show
LEDGER, A1 = 440 * MILLIMETRE, 845 * MILLIMETRE  # their long sides, with a little to spare
# Cameras and screens write these without meaning a size. Each is believed up to this length.
HABITUAL_DPI = {72: LEDGER, 96: LEDGER, 180: LEDGER, 300: A1, 350: A1}
OF_A_CAMERA = ("ExposureTime", "FNumber", "FocalLength")  # a scanner states its make too, but not these
PHOTO_SHAPES = (4 / 3, 3 / 2, 16 / 9)
ICON_PIXELS = 400  # a picture with no longer side is never enlarged

Size = tuple[float, float]


class Placing(NamedTuple):
    page: Size
    size: Size
    corner: Size = (0, 0)


def choose(image: pyvips.Image, full_width: int, target: Target, task: Task) -> Placing:
    """`full_width` is the picture's, in pixels, before `width` or `height` made it smaller."""
    usual = 72 if task.format in AT_72_DPI else SCREEN_DPI
    across, down = resolution.of(image) or (usual, usual)
    size = image.width / across * 72, image.height / down * 72
    is_icon = max(image.width, image.height) * full_width / image.width <= ICON_PIXELS
    dpis = {round(across), round(across * full_width / image.width)}
    if target.options.page_size or target.options.margin:
        keeps_size = False
    elif task.inputs[0].in_bundle:
        keeps_size = not is_icon and _is_believable(image, size, dpis) and _is_like_a_sheet(image, size, dpis)
    else:  # a page that is only to be read needs no paper, and OCR sees more of a large one
        keeps_size = is_icon or target.interim or task.format == "svg" or _is_believable(image, size, dpis)
    if not keeps_size:
        return _on_paper(size, target, may_grow=not is_icon)
    scale = min(1, LONGEST_PAGE / max(size))
    return Placing(size := (size[0] * scale, size[1] * scale), size)


def _is_believable(image: pyvips.Image, size: Size, dpis: set[int]) -> bool:
    longest = [HABITUAL_DPI[dpi] for dpi in dpis if dpi in HABITUAL_DPI]
    return bool(resolution.of(image)) and not (longest and (_is_by_camera(image) or max(size) > min(longest)))


def _is_like_a_sheet(image: pyvips.Image, size: Size, dpis: set[int]) -> bool:
    """Whether it is a scan, and not a photo or a screenshot that was given a resolution."""
    like_a_photo = any(abs(max(size) / min(size) / shape - 1) < 0.004 for shape in PHOTO_SHAPES)
    return max(dpis) > SCREEN_DPI and not like_a_photo and not _is_by_camera(image)


def _is_by_camera(image: pyvips.Image) -> bool:
    return any(image.get_typeof(f"exif-ifd2-{name}") for name in OF_A_CAMERA)


def _on_paper(size: Size, target: Target, *, may_grow: bool) -> Placing:
    wanted = target.options.page_size or "a4"
    sides = list(paper.choose(wanted, "0", {})[:2])
    if not {"portrait", "landscape"} & {*wanted.split()}:
        sides.sort(reverse=size[0] > size[1])
    sheet = paper.choose(f"{sides[0]:f}px {sides[1]:f}px", target.options.margin or "0", {})
    across, down = (side * CSS_PIXEL for side in sheet.area)
    scale = min(across / size[0], down / size[1])
    width, height = (side * (scale if may_grow else min(scale, 1)) for side in size)
    corner = sheet.left * CSS_PIXEL + (across - width) / 2, sheet.bottom * CSS_PIXEL + (down - height) / 2
    return Placing((sheet.width * CSS_PIXEL, sheet.height * CSS_PIXEL), (width, height), corner)
