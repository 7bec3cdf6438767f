"""Pictures as the pages of a PDF."""

import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import pypdfium2
import pyvips

from recast_engines.families.image.print_size import SCREEN_DPI
from recast_engines.shared import pictures, resolution

JPEG_QUALITY = 90
PHOTOS = ("jpg", "heic", "avif")
AT_72_DPI = ("jpg", "png")  # when they state no resolution; the others are at a screen's
LONGEST_PAGE_POINTS = 14_400  # the most that PDF readers show


def write(images: Iterable[pyvips.Image], path: Path, *, source: str, quality: int | None) -> None:
    """Each page is its opaque picture and nothing else, at the resolution that the picture states."""
    with closing(pypdfium2.PdfDocument.new()) as document:
        for image in images:
            picture = pypdfium2.PdfImage.new(document)
            if source in PHOTOS or quality:
                with tempfile.NamedTemporaryFile(suffix=".jpg") as jpeg:
                    pictures.save(image, Path(jpeg.name), quality or JPEG_QUALITY)
                    picture.load_jpeg(jpeg.name, inline=True)
            else:
                picture.set_bitmap(_bitmap(image))
            width, height = page_size(image, source)
            picture.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
            with closing(document.new_page(width, height)) as page:
                page.insert_obj(picture)
                page.gen_content()
        document.save(path)
    pypdfium2.PdfDocument(path).close()


def _bitmap(image: pyvips.Image) -> pypdfium2.PdfBitmap:
    grey = image.bands == 1
    kind = pypdfium2.raw.FPDFBitmap_Gray if grey else pypdfium2.raw.FPDFBitmap_BGR
    bitmap = pypdfium2.PdfBitmap.new_native(image.width, image.height, kind)
    pixels = image if grey else image[2].bandjoin([image[1], image[0]])
    memoryview(bitmap.buffer).cast("B")[:] = memoryview(pixels.write_to_memory()).cast("B")
    return bitmap


def page_size(image: pyvips.Image, source: str) -> tuple[float, float]:
    usual_dpi = 72 if source in AT_72_DPI else SCREEN_DPI
    across, down = resolution.of(image) or (usual_dpi, usual_dpi)
    width, height = image.width / across * 72, image.height / down * 72
    scale = min(1, LONGEST_PAGE_POINTS / max(width, height))
    return width * scale, height * scale
