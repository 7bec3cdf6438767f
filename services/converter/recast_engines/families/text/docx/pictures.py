"""A document's pictures for a web page: only the pixels that show, and none of their metadata."""

from __future__ import annotations

import base64
import io
import re
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw, ImageOps

from recast_engines.families.text.docx.styles import number
from recast_engines.shared.hidden import rule
from recast_engines.shared.structure.blocks import PICTURE, Span
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import is_on
from recast_engines.task import MEGA

if TYPE_CHECKING:
    from recast_engines.families.text.docx.story import Reading

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
LONGEST_SIDE = 2400
UNITS_PER_DEGREE = 60_000
NEARLY_WHOLE = re.compile(r"rect|round\w*Rect|snip\w*Rect|flowChart(Alternate)?Process")
Image.MAX_IMAGE_PIXELS = None  # the limit on megapixels stands in for it


def embedded(holder: Node, part: str | None, reading: Reading, width: int) -> Span:
    """`holder` is a `blipFill`, or VML's `imagedata`."""
    task, shape = reading.task, holder.getparent()
    if not part:
        if any(name.endswith("}link") for node in holder.iter("*") for name in node.attrib):
            task.warn("link_blocked", "The document links to content outside it, which was not loaded.")
        else:
            task.warn("content_dropped", "The file has a picture whose data is missing.")
        return Span("", PICTURE)
    geometry = next(shape.iter("{*}prstGeom", "{*}custGeom"), None)
    outline = "rect" if geometry is None else geometry.get("prst", "")
    if outline != "ellipse" and not NEARLY_WHOLE.fullmatch(outline):
        task.warn(
            "content_dropped", "The file has a picture that is cut to a shape, which the html cannot show."
        )
        return Span("", PICTURE)
    edges = _cut_edges(holder)
    if any(edges) or outline == "ellipse":
        rule.found(rule.Hidden.CROPPED, reading.target, kept=False)
    try:
        with Image.open(io.BytesIO(reading.document.archive.read(part)), formats=FORMATS) as opened:
            task.check_limit("megapixels", opened.width * opened.height / MEGA)
            image = _shown(opened, edges, oval=outline == "ellipse")
            turned = _turned(image, next(shape.iter("{*}xfrm"), None))
            address = _address(turned, opened)
    except (OSError, ValueError, SyntaxError):
        task.warn(
            "content_dropped", "The file has a picture, such as an EMF drawing, that the html cannot show."
        )
        return Span("", PICTURE)
    return Span("", PICTURE, source=address, width=width * turned.width // image.width)


def _cut_edges(holder: Node) -> list[float]:
    """The shares that are cropped from the left, the top, the right and the bottom."""
    if holder.tag.endswith("}imagedata"):
        return [_share(holder.get(f"crop{side}"), 1) for side in ("left", "top", "right", "bottom")]
    crop, fill = (
        [0 if node is None else _share(node.get(side), 100_000) for side in "ltrb"]
        for node in (holder.find("{*}srcRect"), holder.find("{*}stretch/{*}fillRect"))
    )
    # A fill that reaches beyond its shape is cut off there.
    scales = [
        (1 - crop[axis] - crop[axis + 2]) / max(1 - fill[axis] - fill[axis + 2], 0.001) for axis in (0, 1)
    ]
    return [cut + max(0, -beyond) * scale for cut, beyond, scale in zip(crop, fill, scales * 2, strict=True)]


def _share(text: str | None, whole: int) -> float:
    found = re.fullmatch(r"(-?\d*\.?\d+)([f%]?)", text or "")
    return float(found[1]) / {"f": 65536, "%": 100, "": whole}[found[2]] if found else 0


def _shown(image: Image.Image, edges: list[float], *, oval: bool) -> Image.Image:
    left, top, right, bottom = (
        round(min(max(edge, 0), 1) * side) for edge, side in zip(edges, image.size * 2, strict=True)
    )
    if image.mode.startswith("I"):  # 16 bits, which a conversion would clip
        image = image.convert("I").point(lambda sample: sample * (1 / 257))
    image = image.crop((left, top, max(image.width - right, left + 1), max(image.height - bottom, top + 1)))
    image = image.convert("RGBA" if oval or image.has_transparency_data else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if oval:
        ImageDraw.Draw(mask := Image.new("1", image.size)).ellipse((0, 0, *image.size), fill=1)
        image = Image.composite(image, Image.new("RGBA", image.size), mask)
    return image


def _turned(image: Image.Image, placing: Node | None) -> Image.Image:
    if placing is None:
        return image
    image = ImageOps.mirror(image) if is_on(placing.get("flipH")) else image
    image = ImageOps.flip(image) if is_on(placing.get("flipV")) else image
    degrees = number(placing.get("rot")) / UNITS_PER_DEGREE
    return (
        image.rotate(-degrees, Image.Resampling.BILINEAR, expand=True, fillcolor="white")
        if degrees
        else image
    )


def _address(image: Image.Image, original: Image.Image) -> str:
    profile = original.info.get("icc_profile") if original.mode in ("RGB", "RGBA") else None
    format = "jpeg" if original.format in ("JPEG", "MPO") and image.mode == "RGB" else "png"
    image.info = {}
    image.save(data := io.BytesIO(), format, quality=88, compress_level=3, icc_profile=profile)
    return f"data:image/{format};base64,{base64.b64encode(data.getvalue()).decode()}"
