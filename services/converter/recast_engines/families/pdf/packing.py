"""A slice's pictures as one file, in their order."""

import shutil
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO


def pack(pictures: list[Path], path: Path) -> None:
    with tarfile.open(path, "w") as archive:
        for picture in pictures:
            archive.add(picture, picture.name)
            picture.unlink()


def unpack(slices: Iterable[Path], pictures: list[Path], release: Callable[[Path], None]) -> None:
    for content, picture in zip(_contents(slices, release), pictures, strict=True):
        with picture.open("wb") as file:
            shutil.copyfileobj(content, file)


def _contents(slices: Iterable[Path], release: Callable[[Path], None]) -> Iterator[IO[bytes]]:
    for path in slices:
        with tarfile.open(path, "r:") as archive:
            yield from filter(None, map(archive.extractfile, archive))
        release(path)
