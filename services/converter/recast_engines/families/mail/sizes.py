"""How large a body's picture is, and a light copy of a photo."""

import io
from contextlib import suppress

FEWEST_BYTES = 4_000  # a lighter picture has nothing to read
LARGE_AREA = 130_000  # in pixels: more than the banner of a signature, at 640 by 200
WIDEST_LOGO = 250  # as it is shown, since its file may be far larger
PHOTO_AREA = 1_900_000
PREVIEW_SIDE = 1000
JPEG = b"\xff\xd8\xff"


def is_large(content: bytes, shown_width: int | None) -> bool:
    """Whether it is more than an ornament, as a photo, a scan or a screenshot is."""
    width, height = _size(content)
    return (width * height > LARGE_AREA and (shown_width or width) > WIDEST_LOGO) or is_photo(content)


def is_photo(content: bytes) -> bool:
    width, height = _size(content) if content.startswith(JPEG) else (0, 0)
    return width * height > PHOTO_AREA


def preview(photo: bytes) -> bytes:
    """Upright, since the browser would print a turned one without compression."""
    from PIL import Image, ImageOps

    with suppress(OSError, SyntaxError, ValueError), Image.open(io.BytesIO(photo)) as image:
        image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), reducing_gap=1)
        upright, copy = ImageOps.exif_transpose(image), io.BytesIO()
        upright.save(copy, "JPEG", icc_profile=image.info.get("icc_profile"))
        return copy.getvalue()
    return photo  # the browser warns of its damage


def _size(content: bytes) -> tuple[int, int]:
    if len(content) >= FEWEST_BYTES:
        from PIL import Image

        unreadable = suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError)
        with unreadable, Image.open(io.BytesIO(content)) as image:
            return image.size
    return 0, 0
