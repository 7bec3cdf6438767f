"""The pages of a TIFF: finding them in a source, and joining them in an output."""

import tempfile
import warnings
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyvips
from PIL.TiffImagePlugin import AppendingTiffWriter, ImageFileDirectory_v2

from recast.errors import ErrorCode, RequestError
from recast_engines.shared import pictures
from recast_engines.task import Task, corrupt

SUBFILE_TYPE, DEPTH, COMPRESSION, COLOURS, SUB_DIRECTORIES, EXTRA_CHANNELS = 254, 258, 259, 262, 330, 338
REDUCED_COPY, MASK = 1, 4
OLD_JPEG, JPEG, LZMA, ZSTD = 6, 7, 34925, 50000
YCBCR, LAB = 6, 8
BIG = 43  # the version whose places take 8 bytes


class Page(NamedTuple):
    directory: int  # counted from 0
    kind: int
    needs_pillow: bool  # libvips would refuse it, or take its YCbCr for RGB
    spare_channels: int  # beyond colour and transparency, such as an editor's saved selections
    span: tuple[int, int]  # of its directory, which ends with the place of the next


def find_pages(task: Task) -> list[Page]:
    """The directories that are pages.

    libvips takes a scanner's thumbnail for a page, and a file that was cut short for one with fewer pages.
    """
    found: dict[int, Page] = {}  # by offset
    with task.source.open("rb") as file, warnings.catch_warnings():
        # Of a directory that is cut short, Pillow only warns.
        warnings.filterwarnings("error", "Corrupt EXIF|Truncated File")
        try:
            directory = ImageFileDirectory_v2(_header(file))
            while (offset := directory.next) and offset not in found:
                file.seek(offset)
                directory.load(file)
                found[offset] = _page(len(found), directory, (offset, file.tell()))
        except Exception as error:
            raise corrupt("tiff") from error
    pages = [page for page in found.values() if not page.kind & (REDUCED_COPY | MASK)]
    if not pages and SUB_DIRECTORIES in directory:
        message = "The file is a camera's raw photo, which Recast does not read; export it as JPEG or TIFF."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return pages or list(found.values())


def _header(file: BinaryIO) -> bytes:
    """Its second half is the place of the first directory."""
    header = file.read(16)
    return header if BIG in header[2:4] else header[:8]


def tags(source: Path, page: Page) -> ImageFileDirectory_v2:
    with source.open("rb") as file:
        directory = ImageFileDirectory_v2(_header(file))
        file.seek(page.span[0])
        directory.load(file)
    return directory


def load(source: Path, page: Page, fail_on: str) -> pyvips.Image:
    """libvips counts all the pages whenever it loads one, so it is shown a file that has no other."""
    file = source.open("rb", buffering=0)
    header, (start, end) = _header(file), page.span
    width = len(header) // 2
    changes = {
        width: start.to_bytes(width, "little" if header[:2] == b"II" else "big"),
        end - width: bytes(width),
    }

    def read(count: int) -> bytearray:
        at, content = file.tell(), bytearray(file.read(count))
        for place, changed in changes.items():
            for position in range(max(place, at), min(place + width, at + len(content))):
                content[position - at] = changed[position - place]
        return content

    def seek(offset: int, whence: int) -> int:
        try:
            return file.seek(offset, whence)
        except OSError:
            return -1

    file.seek(0)
    weakref.finalize(view := pyvips.SourceCustom(), file.close)
    view.on_read(read)
    view.on_seek(seek)
    image = pyvips.Image.tiffload_source(view, access="sequential", fail_on=fail_on)
    image._references.append(view)  # or it would be freed before the pixels are read
    return image


def _page(index: int, tags: ImageFileDirectory_v2, span: tuple[int, int]) -> Page:
    compression, colours = tags.get(COMPRESSION), tags.get(COLOURS)
    needs_pillow = (
        compression in (OLD_JPEG, LZMA, ZSTD)
        or (colours == YCBCR and compression != JPEG)
        or (colours == LAB and 8 in tags.get(DEPTH, ()))
    )
    extras = tags.get(EXTRA_CHANNELS, ())
    spare = len(extras) - bool(extras[0]) if len(extras) > 1 else 0
    return Page(index, int(tags.get(SUBFILE_TYPE, 0)), needs_pillow, spare, span)


def write(images: Iterable[pyvips.Image], path: Path) -> None:
    """libvips writes only pages of one size, so each is written alone and Pillow joins them."""
    with AppendingTiffWriter(str(path), new=True) as joined:
        for image in images:
            with tempfile.NamedTemporaryFile(suffix=".tiff") as page:
                pictures.save(image, Path(page.name))
                joined.write(page.read())
            joined.newFrame()
