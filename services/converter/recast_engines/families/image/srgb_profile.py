"""Telling one of the many profiles for sRGB, whose transform is slow to set up and changes nothing."""

import io
from itertools import chain, product

LEVELS = (0, 24, 96, 180, 255)
PROBE = bytes(chain.from_iterable(product(LEVELS, repeat=3)))


def is_one(profile: bytes) -> bool:
    """Its name is only a hint, since a linear profile may have it too. What it does to colours decides."""
    if b"sRGB" not in profile.replace(b"\0", b""):
        return False
    from PIL import Image, ImageCms

    try:
        seen = ImageCms.profileToProfile(
            Image.frombytes("RGB", (len(PROBE) // 3, 1), PROBE),
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags=ImageCms.Flags.NOOPTIMIZE,
        )
    except (OSError, ImageCms.PyCMSError):
        return False
    return seen is not None and all(abs(a - b) <= 1 for a, b in zip(seen.tobytes(), PROBE, strict=True))
