"""A zip that holds a page, as `index.html` or `index.md`, and the files that the page uses."""

import base64
import mimetypes
import posixpath
import re
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast.files.collisions import claimed_format
from recast.files.placement import Placement, is_index
from recast_engines.shared.archive import Archive, folded
from recast_engines.shared.wording import listed
from recast_engines.task import Task

# What a reader would miss. Text, data and pictures are what licences, scripts and themes leave lying about.
DOCUMENTS = {
    *(*formats.DOCUMENTS, *formats.SLIDES, *formats.WORKBOOKS, *formats.DELIMITED, *formats.ZIPPED_PAGES),
    *("xlsb", "pdf", "eml", "msg", "epub", "mht", "mhtml", "pages", "numbers", "zip"),
}
ELSEWHERE = re.compile(r"\s*([a-z][a-z0-9+.-]*:|//)", re.IGNORECASE)
BOILERPLATE = ("license", "licence", "copying", "notice")
# Python's own table, which is the same on every machine, with what it lacks or spells in an old way.
CONTENT_TYPES = mimetypes.MimeTypes().types_map[True] | {
    **dict.fromkeys([".js", ".mjs", ".cjs"], "text/javascript"),
    **{f".{font}": f"font/{font}" for font in ("woff", "woff2", "ttf", "otf")},
    **{".webp": "image/webp", ".avif": "image/avif", ".wasm": "application/wasm"},
    **{".xhtml": "application/xhtml+xml", ".webmanifest": "application/manifest+json"},
}


def index_of(archive: Archive) -> str | None:
    indexes = [name for name in archive.names if is_index(name)]
    if len(indexes) > 1:
        message = f"The zip has {' and '.join(sorted(indexes))} at its top; keep only the page to convert."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return indexes[0] if indexes else None


def content_type(path: str, content: bytes) -> str:
    """A browser knows most pictures by their bytes, but a style sheet or a module only by its type."""
    name = path.lower().removesuffix(".download")  # which Chrome adds to the scripts of a page that it saves
    if known := CONTENT_TYPES.get(posixpath.splitext(name)[1]):
        return known
    return "image/svg+xml" if b"<svg" in content[:1000] else "application/octet-stream"


class PageZip:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._archive = Archive(task)
        self._index = index_of(self._archive) or ""
        placement = Placement.from_comment(self._archive.comment)
        self.entry = placement.page or self._index  # the page's own path
        self._packed_as, self._folder = folded(placement.folder), folded(self._archive.folder)
        self._used = {self._index}
        self._missing: dict[str, None] = {}

    @cached_property
    def page(self) -> Task:
        """The task as it would be for the page alone."""
        with tempfile.NamedTemporaryFile(delete=False) as file:
            self._archive.copy(self._index, file)
            if not file.tell():
                raise RequestError(ErrorCode.CORRUPT_INPUT, "The page is empty; save or upload it again.")
        return replace(self._task, source=Path(file.name), format=claimed_format(self._index))

    def read(self, path: str) -> bytes | None:
        """`path` is that of a URL, decoded, with no leading slash."""
        found = (name for place in self._places(path) if (name := self._archive.find(place)))
        name = next((name for name in found if name != self._index or name == self.entry), None)
        if name is None:
            self._missing[path] = None
            return None
        self._used.add(name)
        return self._archive.read(name)

    def embedded(self, address: str) -> str:
        """A `data:` URL for an address in the page, if that leads to one of the zip's files."""
        if (content := self.linked(address)) is None:
            return address
        return (
            f"data:{content_type(self._path(address), content)};base64,{base64.b64encode(content).decode()}"
        )

    def linked(self, address: str) -> bytes | None:
        """The file that an address in the page leads to."""
        return None if not address or ELSEWHERE.match(address) else self.read(self._path(address))

    def warn_of_losses(self) -> None:
        """Once the page has loaded all that it will."""
        if missing := self._missing:
            message = f"The page refers to files that are not among its assets: {listed(missing)}."
            self._task.warn("link_blocked", message)
        self.warn_of_unused()

    def warn_of_unused(self) -> None:
        if unused := [name for name in self._archive.names if name not in self._used and _is_document(name)]:
            message = f"The page does not use these documents, which were left out: {listed(unused)}."
            self._task.leave_out_files(message)
        if repeated := self._archive.repeated:
            message = f"The zip has several files of one name, and the last was used: {listed(repeated)}."
            self._task.leave_out_files(message)

    def _path(self, address: str) -> str:
        path = unquote(re.split("[?#]", address)[0])
        return posixpath.normpath(posixpath.join("/", posixpath.dirname(self.entry), path)).lstrip("/")

    def _places(self, path: str) -> list[str]:
        """The page may know the zip's top as a folder: the one that was packed, or the one around it all."""
        path = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
        parts = path.split("/")

        def below(folder: str) -> list[str]:
            return ["/".join(parts[at + 1 :]) for at, part in enumerate(parts) if folded(part) == folder]

        return [*below(self._packed_as), path, *below(self._folder)]


def _is_document(name: str) -> bool:
    return claimed_format(name) in DOCUMENTS and not posixpath.basename(name).lower().startswith(BOILERPLATE)
