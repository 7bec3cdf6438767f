"""Where a zip's page lay among its assets. The packer writes it as the zip's comment, for the engines."""

import json
from contextlib import suppress
from typing import NamedTuple, Self

from recast import formats
from recast.files.naming import split

MARK = b"recast:"


class Placement(NamedTuple):
    page: str = ""  # the path that the index stands for, against which its references are resolved
    folder: str = ""  # the name by which the page may know the zip's top, as in `static/logo.png`

    @classmethod
    def from_comment(cls, comment: bytes) -> Self:
        with suppress(ValueError, RecursionError):
            match json.loads(comment.removeprefix(MARK)) if comment.startswith(MARK) else None:
                case {"page": str(page), "folder": str(folder)}:
                    return cls(page, folder)
        return cls()

    def as_comment(self) -> bytes:
        return MARK + json.dumps(self._asdict()).encode()


def page_format(name: str) -> str | None:
    """By its extension: `html` or `md`, unless the file is no page."""
    format = formats.normalise(split(name)[1])
    return format if format in formats.ZIPPED_PAGES else None


def is_index(path: str) -> bool:
    return path.lower().rpartition(".")[0] == "index" and page_format(path) is not None
