"""Whether an office file crops a picture. A binary one is read as LibreOffice's ODF."""

import re
from enum import Enum, auto
from pathlib import Path

from recast_engines.shared.ooxml import Package

PICTURE = re.compile(r"(?i)(?<!thumbnail)\.(?!xml|rels|rdf|bin|o?dttf|fntdata)\w+$|ObjectReplacements/")
PIXELS = re.compile(r"(?i)\.(png|jpe?g|gif|tiff?|bmp|webp|vml)$")
ODF_PARTS = ("content.xml", "styles.xml")
# Each begins with plain letters, which makes the search quick.
CROPS = [
    re.compile(pattern)
    for pattern in (
        rb"""srcRect\s[^>]*?\b[ltrb]\s*=\s*["'][0.]*[1-9]""",
        rb"""fillRect\s[^>]*?\b[ltrb]\s*=\s*["']-""",  # a fill that is larger than its shape
        # A picture that is cut to a shape.
        rb"""(?s)blipFill>\s*<(?:\w+:)?spPr\b(?:(?!spPr>).){0,600}?(?:custGeom|prst=["'](?!rect))""",
        rb"""crop(?:left|top|right|bottom)\s*=\s*["'][0.]*[1-9]""",  # VML
        rb""":clip\s*=\s*["']rect\([^)]*[1-9]""",  # ODF
        rb":contour-p(?:olygon|ath)\s",  # an odt's picture shows only inside its contour
    )
]
RTF_CROP = re.compile(rb"\\piccrop[ltrb][1-9]|cropFrom\w+\s*\}\s*\{\\sv\s+[1-9]")
RTF_DRAWING = re.compile(rb"\\(emfblip|wmetafile|macpict)")


class Crops(Enum):
    PIXELS = auto()
    DRAWINGS = auto()  # the file also has pictures made of lines and text, such as EMF and SVG


def in_package(path: Path) -> Crops | None:
    with Package(path) as archive:
        names = archive.namelist()
        if not (pictures := list(filter(PICTURE.search, names))):
            return None
        for name in names:
            if name in ODF_PARTS or _has_pictures(archive, name):
                part = archive.read(name).replace(b"\0", b"")  # it may be in UTF-16
                if any(crop.search(part) for crop in CROPS):
                    return Crops.PIXELS if all(map(PIXELS.search, pictures)) else Crops.DRAWINGS
    return None


def in_rtf(path: Path) -> Crops | None:
    if not RTF_CROP.search(text := path.read_bytes()):
        return None
    return Crops.DRAWINGS if RTF_DRAWING.search(text) else Crops.PIXELS


def _has_pictures(archive: Package, part: str) -> bool:
    listing = archive.listing(part) if part.lower().endswith((".xml", ".vml")) else None
    return listing is not None and b"/image" in archive.read(listing).replace(b"\0", b"")
