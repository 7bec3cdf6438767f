"""A page's pictures, by their first and last bytes. The browser does not say that one is damaged."""

import base64
import binascii
import io
import math
import re

from recast_engines.task import MEGA, Task

EMBEDDED = re.compile(
    r"""data:image/(?:png|jpe?g|gif|webp);base64,([A-Za-z0-9+/=\s]{4,}+)(?=["')>])""", re.IGNORECASE
)
# What comes before it tells a picture from a piece of one in a script.
USE = re.compile(r"""(?:\ssrc=|href=|url\()\s*["']?\Z""", re.IGNORECASE)
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
DAMAGED = "A picture in the page is damaged, so all or part of it is missing."


def check_embedded(text: str, task: Task) -> None:
    for found in EMBEDDED.finditer(text) if ";base64," in text else ():
        if USE.search(text[max(found.start() - 20, 0) : found.start()]):
            try:
                check(base64.b64decode(found[1].encode("ascii", "ignore") + b"=="), task)
            except binascii.Error:
                task.warn("content_dropped", DAMAGED)


def check(content: bytes, task: Task) -> None:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # Recast has a limit of its own
    try:
        picture = Image.open(io.BytesIO(content))
    except (OSError, ValueError):
        task.warn("content_dropped", DAMAGED)
        return
    task.check_limit("megapixels", math.prod(picture.size) / MEGA)
    is_cut_jpeg = picture.format == "JPEG" and content.rfind(b"\xff\xd9") < _first_scan(content)
    if is_cut_jpeg or (picture.format == "PNG" and content.rfind(b"IEND") < 0):
        task.warn("content_dropped", DAMAGED)


def _first_scan(jpeg: bytes) -> int:
    """Where its pixels begin. A thumbnail, which has an end of its own, comes before that."""
    place = 2
    while place < len(jpeg) and jpeg[place : place + 2] != b"\xff\xda" and jpeg[place] == 0xFF:
        place += 2 + int.from_bytes(jpeg[place + 2 : place + 4])
    return place
