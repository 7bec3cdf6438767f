"""Pictures that are finer than a PDF keeps.

LibreOffice scales such a picture down slowly, and again for each page that shows it. Here it is done once.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, fromstring

from PIL import ExifTags, Image

from recast_engines.shared.ooxml import Package

Size = tuple[float, float]
Known = dict[Element, Size]  # by the element that names a picture

PIXELS_PER_INCH = 300  # what LibreOffice reduces pictures to
EMU_PER_PIXEL = 914_400 / PIXELS_PER_INCH
FEWEST_PIXELS = 500_000  # a smaller picture costs less than finding its size on the pages
UNKNOWN: Size = (float("inf"), float("inf"))
VML_SIDE = re.compile(r"(?:^|;)\s*(width|height):(\d+(?:\.\d+)?)pt")
FORMATS = ("JPEG", "PNG")
TURNED, ON_ITS_SIDE = range(2, 9), range(5, 9)  # EXIF's orientations
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)  # those are left to LibreOffice


def shrink_on_slides(archive: Package, changed: dict[str, bytes]) -> dict[str, bytes]:
    if not (large := large_ones(archive, archive.NameToInfo.keys() - changed.keys())):
        return {}
    slide = _size(archive.parse(archive.main).find("{*}sldSz"))
    return _shrink(archive, changed, large, lambda root: _on_slide(root, slide))


def shrink_on_every_page(archive: Package, changed: dict[str, bytes]) -> dict[str, bytes]:
    """Those of a docx's headers and footers, where its watermarks are too."""
    if not pictures(archive.NameToInfo):
        return {}
    margins = archive.related(archive.main, "header", "footer").values()
    repeated = {name for part in margins for name in archive.related(part, "image").values()}
    large = large_ones(archive, repeated - changed.keys())
    return _shrink(archive, changed, large, _in_document) if large else {}


def _shrink(
    archive: Package, changed: dict[str, bytes], large: set[str], measure: Callable[[Element], Known]
) -> dict[str, bytes]:
    sizes: dict[str, list[Size]] = defaultdict(list)
    for part in archive.NameToInfo:
        if ids := {id: name for id, name in archive.related(part, "image").items() if name in large}:
            if not part.endswith(".xml"):
                drawn = [(id, UNKNOWN) for id in ids]
            else:
                root = fromstring(changed.get(part) or archive.read(part))
                drawn = list(_uses(root, measure(root)))
            for id, size in drawn:
                if id in ids:
                    sizes[ids[id]].append(size)
    return scaled(archive, sizes)


def pictures(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.lower().endswith((".jpg", ".jpeg", ".png"))]


def large_ones(archive: Package, names: Iterable[str]) -> set[str]:
    return {name for name in pictures(names) if _is_large(archive, name)}


def scaled(archive: Package, sizes: dict[str, list[Size]]) -> dict[str, bytes]:
    """The pictures that can be smaller, each as large as its largest use needs."""
    shrunk = {name: _scaled(archive.read(name), uses) for name, uses in sizes.items() if uses}
    return {name: content for name, content in shrunk.items() if content}


def _is_large(archive: Package, name: str) -> bool:
    with suppress(*UNREADABLE), archive.open(name) as part, Image.open(part, formats=FORMATS) as picture:
        return picture.width * picture.height >= FEWEST_PIXELS
    return False


def _uses(root: Element, known: Known) -> Iterator[tuple[str, Size]]:
    """Each picture's id, and the pixels that it covers."""
    for element in root.iter():
        for name, id in element.items():
            if "/relationships}" in name:
                yield id, known.get(element, UNKNOWN)


def _on_slide(root: Element, slide: Size) -> Known:
    frames = dict.fromkeys(root.iterfind("{*}cSld/{*}bg/{*}bgPr/{*}blipFill"), slide)
    shapes = [(shape, (1.0, 1.0)) for shape in root.iterfind("{*}cSld/{*}spTree/*")]
    for shape, scale in shapes:
        if shape.tag.endswith("}grpSp"):
            shapes += [(member, _times(scale, _enlargement(shape))) for member in shape]
        for fill in shape.findall("{*}blipFill") + shape.findall("{*}spPr/{*}blipFill"):
            frames[fill] = _times(scale, _size(shape.find("{*}spPr/{*}xfrm/{*}ext")))
    return {blip: _whole(fill, frame) for fill, frame in frames.items() for blip in fill.findall("{*}blip")}


def _enlargement(group: Element) -> Size:
    outer, inner = (_size(group.find(f"{{*}}grpSpPr/{{*}}xfrm/{{*}}{name}")) for name in ("ext", "chExt"))
    if UNKNOWN in (outer, inner) or min(*outer, *inner) <= 0:
        return UNKNOWN
    return outer[0] / inner[0], outer[1] / inner[1]


def _times(scale: Size, size: Size) -> Size:
    return scale[0] * size[0], scale[1] * size[1]


def _in_document(root: Element) -> Known:
    known = {
        blip: _whole(fill, _size(frame.find("{*}extent")))
        for frame in root.iterfind(".//{*}drawing/*")
        for fill in frame.iterfind("{*}graphic/{*}graphicData/{*}pic/{*}blipFill")
        for blip in fill.iterfind("{*}blip")
    }
    for shape in root.iterfind(".//{*}pict/{*}shape"):  # as Word writes a watermark
        points = dict(VML_SIDE.findall(shape.get("style", "")))
        for picture in shape.iterfind("{*}imagedata"):
            if len(points) == 2 and not any(
                name.startswith(("crop", "chromakey")) for name in picture.attrib
            ):
                known[picture] = in_pixels(float(points["width"]), float(points["height"]))
    return known


def in_pixels(*points: float) -> Size:
    width, height = (abs(side) * PIXELS_PER_INCH / 72 for side in points)
    return width, height


def _size(extent: Element | None) -> Size:
    if extent is not None:
        with suppress(KeyError, ValueError):
            return int(extent.attrib["cx"]) / EMU_PER_PIXEL, int(extent.attrib["cy"]) / EMU_PER_PIXEL
    return UNKNOWN


def _whole(fill: Element, frame: Size) -> Size:
    """With what is cropped off, and what reaches past the frame."""
    # Scaling would blur the one colour that `clrChange` makes transparent.
    if fill.find("{*}stretch") is not None and fill.find("{*}blip/{*}clrChange") is None:
        with suppress(ValueError, ZeroDivisionError):
            shown, filled = (_inside(fill.find(path)) for path in ("{*}srcRect", "{*}stretch/{*}fillRect"))
            return abs(frame[0] * filled[0] / shown[0]), abs(frame[1] * filled[1] / shown[1])
    return UNKNOWN


def _inside(edges: Element | None) -> Size:
    """The shares of the width and the height between the edges."""
    left, right, top, bottom = (0 if edges is None else int(edges.get(side, 0)) / 100_000 for side in "lrtb")
    return 1 - left - right, 1 - top - bottom


def _scaled(content: bytes, uses: list[Size]) -> bytes:
    """Or nothing, if the picture is to stay."""
    with suppress(*UNREADABLE), Image.open(io.BytesIO(content), formats=FORMATS) as picture:
        exif = Image.Exif()
        if (orientation := picture.getexif().get(ExifTags.Base.Orientation)) in TURNED:
            exif[ExifTags.Base.Orientation] = orientation
        if orientation in ON_ITS_SIDE:  # whether LibreOffice turns it depends on the format
            share = max(map(max, uses)) / min(picture.size)
            uses = [_times((share, share), picture.size)]
        width, height = (int(min(picture.size[side], max(use[side] for use in uses))) for side in (0, 1))
        plain = picture.mode in ("RGB", "RGBA", "L", "CMYK") and "transparency" not in picture.info
        if (width, height) != picture.size and plain:
            picture.draft(None, (width, height))
            smaller = picture.resize((width, height), Image.Resampling.LANCZOS)
            smaller.save(saved := io.BytesIO(), picture.format, quality=90, compress_level=1, exif=exif)
            return saved.getvalue()
    return b""
