"""Which profile a picture's colours are in."""

import re

import pyvips

from recast_engines.families.image import srgb_profile
from recast_engines.families.image.tone_mapping import HDR_TRANSFERS, PRIMARIES_2020, PRIMARIES_P3
from recast_engines.task import Task

# In place of a profile, AVIF, HEIC and PNG can give code points from ITU-T H.273: primaries, then transfer.
CODE_POINTS = {
    "avif": re.compile(rb"colrnclx\x00(.)\x00(.)", re.DOTALL),
    "png": re.compile(rb"\x00\x00\x00\x04cICP(.)(.)", re.DOTALL),
}
PROFILE_SPACE = slice(16, 20)
PROFILE_CODE_POINTS = re.compile(rb"cicp\0\0\0\0(.)(.)", re.DOTALL)


def is_srgb(image: pyvips.Image, head: bytes, format: str) -> bool:
    profile = _profile(image)
    if any(_code_points(image, head, format)) or PROFILE_CODE_POINTS.search(profile):
        return False
    return image.interpretation == "srgb" and (not profile or srgb_profile.is_one(profile))


def profiles(image: pyvips.Image, head: bytes, task: Task) -> dict[str, str]:
    """libvips' options that bring the picture into sRGB; none if it is already."""
    to_srgb = {"output_profile": "srgb"}
    profile = _profile(image)
    if image.interpretation == "cmyk" and profile[PROFILE_SPACE] != b"CMYK":
        task.warn("colour_profile_assumed", "The CMYK picture has no profile, so a usual one was assumed.")
    if profile or image.interpretation == "cmyk":
        return to_srgb
    if _code_points(image, head, task.format)[0] in PRIMARIES_P3 and image.bands >= 3:
        return {"input_profile": "p3", **to_srgb}
    return {}


def wide_signal(image: pyvips.Image, head: bytes, task: Task) -> tuple[int, int] | None:
    """The primaries and the transfer, if no profile can bring them into sRGB."""
    profile = _profile(image)
    in_profile = PROFILE_CODE_POINTS.search(profile)
    primaries, transfer = _code_points(image, head, task.format)
    if in_profile and transfer not in HDR_TRANSFERS:
        primaries, transfer = ord(in_profile[1]), ord(in_profile[2])
    if transfer in HDR_TRANSFERS:
        task.warn(
            "quality_reduced", "The HDR picture was mapped to standard range, which every screen shows."
        )
        return primaries, transfer
    return (primaries, transfer) if primaries == PRIMARIES_2020 and not profile else None


def within_range(image: pyvips.Image) -> pyvips.Image:
    """Grey measurements, such as floats from 0 to 1 or heights in metres, would clip to black or white."""
    if image.bands > 1 or image.format in ("uchar", "ushort"):
        return image
    image = image.copy_memory()
    low, high = min(0, image.min()), max(1, image.max())
    return ((image - low) * (65_535 / (high - low))).cast("ushort").copy(interpretation="grey16")


def _profile(image: pyvips.Image) -> bytes:
    return bytes(image.get("icc-profile-data")) if image.get_typeof("icc-profile-data") else b""


def _code_points(image: pyvips.Image, head: bytes, format: str) -> tuple[int, int]:
    if image.get_typeof("code-points"):  # of a HEIC's main picture; its gain map has others
        primaries, transfer = image.get("code-points")
        return primaries, transfer
    found = CODE_POINTS[format].search(head) if format in CODE_POINTS else None
    return (ord(found[1]), ord(found[2])) if found else (0, 0)
