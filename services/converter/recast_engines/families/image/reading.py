"""Open a picture of any format as upright sRGB or grey, decoding no more than its new size needs."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyvips

from recast_engines.families.image import (
    animation,
    colour,
    gif,
    plain,
    print_size,
    small,
    stored_jpeg,
    stored_tiff,
    svg,
    tiff,
    tone_mapping,
)
from recast_engines.families.image.to_pdf import Encoded
from recast_engines.shared import covering, pictures, resolution
from recast_engines.task import MEGA, Target, Task

if TYPE_CHECKING:
    from recast_engines.families.image.pillow import Decoder

# Named, because libvips would choose its slower HDR loader for a phone's JPEG with a gain map.
LOADERS = {
    "jpg": "jpegload",
    "png": "pngload",
    "gif": "gifload",
    "webp": "webpload",
    "avif": "heifload",
}
HOLD_16_BITS = ("png", "tiff")
HEAD_BYTES = 1 << 16
KEPT_HEADERS = 100  # or memory grows with the pages of a long fax
# A JPEG decodes at a half, a quarter or an eighth of its size for much less work. This much shrinking is
# left to the resampler, which smooths what that leaves.
LEAST_RESAMPLING = 1.2
# As decoded; see `small`. libvips scales a larger PNG on one core while it decodes on another.
SMALL_PIXELS = {"jpg": 4 * MEGA, "webp": 4 * MEGA, "png": MEGA // 2}


class Picture:
    """The source of a task. Making one reads only its header. A strict one fails on a decoder's warning."""

    def __init__(self, task: Task, *, strict: bool) -> None:
        self._task, self.strict = task, strict
        self._fail_on = "warning" if strict else "error"
        self._headers: dict[int, pyvips.Image] = {}
        self._sizes: dict[int, tuple[int, int]] = {}
        with task.source.open("rb") as file:
            self._head = file.read(HEAD_BYTES)
        self._bare = plain.of_bare_jpeg(self._head) if task.format == "jpg" else None
        if task.format == "gif":
            gif.check_whole(task)
        # The libvips wheel decodes neither BMP nor HEVC, and sees one frame of an animated PNG or AVIF.
        self._by_pillow = task.format in ("bmp", "heic") or animation.is_declared(self._head, task.format)
        self.pages = self.frames = 1
        if self._by_pillow:
            self.pages, self.frames = self._pillow.pages, self._pillow.frames
        elif task.format == "tiff":
            self._tiff_pages = tiff.find_pages(task)
            self.pages = len(self._tiff_pages)
            self._by_pillow = any(page.needs_pillow for page in self._tiff_pages)
        elif task.format in ("gif", "webp"):
            self.frames = self._header(1).get_n_pages()

    def megapixels(self, page: int, target: Target) -> float:
        """How many must be decoded, or else written. A drawing is rendered at its new size."""
        decoded = self._uncropped(page, target) if self._task.format == "svg" else self.size(page)
        return max(math.prod(decoded), math.prod(covering.box(target) or (0,))) / MEGA

    def read(self, page: int, target: Target) -> pyvips.Image:
        """The page, fitted to the target's box."""
        if self._by_pillow:
            image = self._pillow.decode(page)
        elif self._task.format == "svg":
            whole = self._uncropped(page, target)
            shown = covering.middle(whole, self.fitted(page, target))
            return resolution.with_dpi(svg.render(self._svg, *whole).crop(*shown), None)
        elif self._task.format == "jpg":
            image = self._load(page, shrink=self._jpeg_shrink(target))
        else:
            image = self._load(page)
        full_width = image.width if self._by_pillow else self._header(page).width
        return self._fit(image, page, target, deep=target.format in HOLD_16_BITS, full_width=full_width)

    def stored(self, page: int) -> Encoded | None:
        """The page at its full size, if a PDF can hold it as it is. Any thread may ask."""
        if self._task.format == "tiff" and not self._by_pillow:
            return stored_tiff.read(self._task.source, self._tiff_pages[page - 1])
        is_sound_jpeg = self._task.format == "jpg" and self.strict
        return stored_jpeg.read(self._task.source.read_bytes()) if is_sound_jpeg else None

    def write_if_small(self, target: Target) -> bool:
        """Whether it is a small picture that needs only scaling and turning, and is now written."""
        format = self._task.format
        if not {format, target.format} <= {*SMALL_PIXELS} or self._by_pillow or self.frames > 1:
            return False
        size = self.fitted(1, target)
        if covering.box(target) or (size == self.size(1) and target.format != "jpg"):
            return False
        header = self._bare or plain.of(self._header(1), self._head, format, _orientation(self._header(1)))
        shrinking = {"shrink": self._jpeg_shrink(target)} if format == "jpg" else {}
        shrink = shrinking.get("shrink", 1)
        if (
            not header
            or math.prod(header.size) > SMALL_PIXELS[format] * shrink**2
            or (header.has_alpha and (target.format == "jpg" or target.options.background))
        ):
            return False
        image = small.decode(self._task.source, format, header, shrink)
        small.write(image or small.fetch(self._load(1, **shrinking)), header, shrink, size, target)
        return True

    def _jpeg_shrink(self, target: Target) -> int:
        size = self.size(1)
        spare = size[0] / self._uncropped(1, target)[0] / LEAST_RESAMPLING
        return max(n for n in (1, 2, 4, 8) if n == 1 or n <= min(spare, *size))

    def read_frames(self, target: Target) -> pyvips.Image:
        """Every frame, fitted to the target's box, one below the other."""
        if self._by_pillow:
            frames, delays = [], []
            for frame, delay in self._pillow.decode_frames():
                frames.append(self._fit(frame, 1, target).copy_memory())
                delays.append(delay)
            return animation.join(frames, delays, self._pillow.plays(self._head))
        strip = self._load(1, n=-1)
        delays, plays, step = animation.delays_of(strip), strip.get("loop"), strip.get_page_height()
        strip = strip.copy()
        strip.remove("page-height")
        # One at a time, or the resampler would blend the edge of each frame into the next.
        cut = (strip.crop(0, top, strip.width, step) for top in range(0, strip.height, step))
        return animation.join([self._fit(f, 1, target).copy_memory() for f in cut], delays, plays)

    def _fit(
        self, image: pyvips.Image, page: int, target: Target, *, deep: bool = False, full_width: float = 0
    ) -> pyvips.Image:
        width, height = self.fitted(page, target)
        if covering.box(target):  # first, so that nothing is enlarged only to be cut off
            whole, stored = self._uncropped(page, target), (image.width, image.height)
            across, down = (width / whole[0], height / whole[1])[:: -1 if _orientation(image) >= 5 else 1]
            image = image.crop(*covering.middle(stored, (stored[0] * across, stored[1] * down)))
            full_width *= image.width / stored[0]
        image = colour.within_range(image)
        signal = colour.wide_signal(image, self._head, self._task)
        profiles = {} if signal else colour.profiles(image, self._head, self._task)
        if signal:
            fitted = tone_mapping.to_srgb(_fit_16_bits(_as_16_bits(image), width, height, {}), *signal, deep)
        elif deep and image.interpretation in ("rgb16", "grey16"):
            fitted = _fit_16_bits(image, width, height, profiles)
        else:
            fitted = image.thumbnail_image(width, height=height, size="force", **profiles)
            if fitted.format != "uchar":
                fitted = fitted.colourspace("b-w" if fitted.bands < 3 else "srgb")
        loaded_as = None if self._by_pillow else self._task.format
        return print_size.carried(image, fitted, loaded_as, full_width, turned=_orientation(image) >= 5)

    def size(self, page: int) -> tuple[int, int]:
        """Width and height once upright, in square pixels."""
        if page not in self._sizes:
            self._sizes[page] = self._measured(page)
        return self._sizes[page]

    def _measured(self, page: int) -> tuple[int, int]:
        if self._by_pillow:
            return self._pillow.size(page)
        if self._bare:
            return self._bare.size
        header = self._header(page)
        width, height = header.width, header.height
        if self._task.format == "tiff" and min(header.xres, header.yres) > 0:
            width, height = (
                round(side) for side in print_size.squared((width, height), (header.xres, header.yres))
            )
        return (height, width) if _orientation(header) >= 5 else (width, height)

    def fitted(self, page: int, target: Target) -> tuple[int, int]:
        if exact := covering.box(target):
            return exact
        (width, height), box = self.size(page), (target.options.width, target.options.height)
        scale = pictures.scale_to_fit(width, height, target.format, box, self._task)
        return max(1, round(width * scale)), max(1, round(height * scale))

    def _uncropped(self, page: int, target: Target) -> tuple[int, int]:
        box = covering.box(target)
        return covering.whole(self.size(page), box) if box else self.fitted(page, target)

    def _header(self, page: int) -> pyvips.Image:
        if page not in self._headers:
            if len(self._headers) > KEPT_HEADERS:
                self._headers.clear()
            is_svg = self._task.format == "svg"
            self._headers[page] = svg.load(self._svg) if is_svg else self._load(page)
        return self._headers[page]

    def _load(self, page: int, **options: Any) -> pyvips.Image:
        if self._task.format != "tiff":
            path, loader = str(self._task.source), LOADERS[self._task.format]
            return pyvips.Operation.call(loader, path, access="sequential", fail_on=self._fail_on, **options)
        image = tiff.load(self._task.source, found := self._tiff_pages[page - 1], self._fail_on)
        if 0 < (spare := found.spare_channels) < image.bands:
            self._task.warn("content_dropped", "Channels beyond colour and transparency were left out.")
            return image.extract_band(0, n=image.bands - spare)
        return image

    @cached_property
    def _svg(self) -> bytes:
        return svg.read(self._task)

    @cached_property
    def _pillow(self) -> "Decoder":
        from recast_engines.families.image.pillow import Decoder

        is_tiff = self._task.format == "tiff"
        return Decoder(self._task, [page.directory for page in self._tiff_pages] if is_tiff else [])


def _orientation(image: pyvips.Image) -> int:
    return int(image.get("orientation")) if image.get_typeof("orientation") else 1


def _as_16_bits(image: pyvips.Image) -> pyvips.Image:
    wide = image if image.format == "ushort" else (image * 257).cast("ushort")
    return wide.copy(interpretation="rgb16")


def _fit_16_bits(image: pyvips.Image, width: int, height: int, profiles: dict[str, str]) -> pyvips.Image:
    """What `thumbnail_image` does, which gives only 8 bits."""
    if _orientation(image) > 1:
        image = image.copy_memory().autorot()
    if (width, height) != (image.width, image.height):
        across, down = width / image.width, height / image.height
        if image.hasalpha():
            image = image.premultiply().resize(across, vscale=down).unpremultiply().rint().cast("ushort")
        else:
            image = image.resize(across, vscale=down)
    if profiles:
        assumed = {"input_profile": profiles["input_profile"]} if "input_profile" in profiles else {}
        image = image.icc_transform("srgb", embedded=True, depth=16, **assumed)
    return image
