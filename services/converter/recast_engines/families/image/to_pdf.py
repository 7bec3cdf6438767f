"""Pictures as the pages of a PDF. Each is written as it comes, since a PDF library would hold them all."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import deflate
import pyvips

from recast_engines.families.image.placing import Placing
from recast_engines.shared import pictures

JPEG_QUALITY = 90
PHOTOS = ("jpg", "heic", "avif")
SPACES = {1: "/DeviceGray", 3: "/DeviceRGB"}
# By EXIF's orientation: the matrix that puts the picture upright on a square of one unit.
UPRIGHT = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


class Encoded(NamedTuple):
    content: bytes
    filter: str  # with any parameters
    width: int
    height: int
    bands: int
    profile: bytes = b""
    orientation: int = 1
    depth: int = 8  # in bits


Page = tuple[Encoded, Placing]  # the picture is opaque


def write(pages: Iterable[Page], path: Path) -> None:
    with path.open("wb") as file:
        offsets, kids = dict[int, int](), []

        def add(entries: str, stream: bytes | None = None, number: int = 0) -> str:
            offsets[number := number or len(offsets) + 2] = file.tell()
            if stream is None:
                file.write(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
            else:
                head = f"{number} 0 obj\n<<{entries}/Length {len(stream)}>>\nstream\n"
                file.writelines([head.encode(), stream, b"\nendstream\nendobj\n"])
            return f"{number} 0 R"

        file.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        root = add("/Type/Catalog/Pages 1 0 R")
        for picture, (sheet, (width, height), (left, bottom)) in pages:
            space = SPACES[picture.bands]
            if picture.profile:
                space = f"[/ICCBased {add(f'/N {picture.bands}', picture.profile)}]"
            shape = f"/Width {picture.width}/Height {picture.height}"
            kind = f"{shape}/BitsPerComponent {picture.depth}/ColorSpace{space}"
            drawn = add(f"/Type/XObject/Subtype/Image{kind}/Filter{picture.filter}", picture.content)
            upright = UPRIGHT.get(picture.orientation, UPRIGHT[1])
            place = f"{width:.4f} 0 0 {height:.4f} {left:.4f} {bottom:.4f}"
            content = add("", f"q {place} cm {upright} cm /Picture Do Q".encode())
            parts = f"/Resources<</XObject<</Picture {drawn}>>>>/Contents {content}"
            kids.append(add(f"/Type/Page/Parent 1 0 R/MediaBox[0 0 {sheet[0]:.4f} {sheet[1]:.4f}]{parts}"))
        add(f"/Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}", number=1)
        table, size = "".join(f"{offsets[n]:010} 00000 n \n" for n in sorted(offsets)), len(offsets) + 1
        trailer = f"trailer\n<</Size {size}/Root {root}>>\nstartxref\n{file.tell()}\n%%EOF\n"
        file.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode())


def side_by_side(pages: Iterable[Callable[[], Page]], lanes: int) -> Iterator[Page]:
    """In order. The first is made alone, since libvips' threads share one place for an error's words."""
    waiting, begun = iter(pages), deque[Future[Page]]()
    yield next(waiting)()
    with ThreadPoolExecutor(lanes) as threads:
        for make in waiting:
            begun.append(threads.submit(make))
            if len(begun) > lanes:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def encode(image: pyvips.Image, source: str) -> Encoded:
    shape = image.width, image.height, image.bands
    if source not in PHOTOS:
        return Encoded(bytes(deflate.zlib_compress(image.write_to_memory())), "/FlateDecode", *shape)
    with tempfile.NamedTemporaryFile(suffix=".jpg") as jpeg:
        pictures.save(image, Path(jpeg.name), JPEG_QUALITY)
        return Encoded(Path(jpeg.name).read_bytes(), "/DCTDecode", *shape)
