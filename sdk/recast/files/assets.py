"""Packing a page and a folder of assets as one zip. The same files always give the same bytes."""

import os
import re
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from recast.errors import ErrorCode, RequestError
from recast.files.collisions import claimed_format
from recast.files.finding import L, Location, Source, require_file, unreadable
from recast.files.naming import CLUTTER, split
from recast.files.placement import Placement, is_index, page_format

MOST_FILES, MOST_MEGABYTES = 10_000, 500
REFERRING = ("css", "js", "mjs", "json", "svg")  # besides the page, these may name a file
WORD = re.compile(r"[\w.-]+/?")
UNPACKABLE_NAME = re.compile(r"[\\\ud800-\udfff]")
# What `naming` and `saving` put after an output's stem: a second output, a page or sheet, and a copy.
OUTPUT_ENDING = re.compile(r"(\.\d+)?(-.+)?( \(\d+\))?")


class Assets:
    """A folder, which is listed once however many pages use it."""

    def __init__(self, folder: Location, targets: Collection[str], exclude: Location | None = None) -> None:
        """`targets` are the formats to make, and `exclude` is the folder that they go to."""
        if not os.path.isdir(folder):  # noqa: PTH112 (an empty name is not the current folder)
            message = f"The assets must be a folder on this machine, and {os.fspath(folder)!r} is not."
            raise RequestError(ErrorCode.INVALID_REQUEST, message)
        self._top = Path(folder).resolve()
        self._name = Path(os.path.abspath(folder)).name  # noqa: PTH100 (a page knows a link by its own name)
        self._targets = {"pdf", *targets}
        self._exclude = exclude and Path(exclude).resolve()
        self._entries = self._bytes = 0
        try:
            self._files = dict(sorted(self._walk(self._top, "", ())))
            texts = (path for name, path in self._files.items() if claimed_format(name) in REFERRING)
            self._words = {word for path in texts for word in _words_of(path)}
        except OSError as error:
            raise unreadable(Path(error.filename or folder), error) from None

    @contextmanager
    def packed(self, page: Location) -> Iterator[Path]:
        """The zip has the page's stem, so the outputs are named as they are without assets."""
        require_page(page)
        require_file(page := Path(page))
        with TemporaryDirectory(prefix="recast-") as scratch:
            with zipfile.ZipFile(path := Path(scratch, f"{page.stem}.zip"), "w") as zip:
                self._fill(zip, page)
            yield path

    def _fill(self, zip: zipfile.ZipFile, page: Path) -> None:
        words = _words_of(page)
        home = page.parent.resolve()
        within = home.relative_to(self._top).parts if home.is_relative_to(self._top) else ()
        # The name of a folder that the page never mentions may be a temporary one, and differ on a resend.
        folder = self._name if _last_word(f"{self._name}/") in words else ""
        placement = Placement(PurePosixPath(*within, page.name).as_posix(), folder)
        zip.comment = placement.as_comment()
        _add(zip, f"index.{page_format(page.name)}", page)
        words |= self._words
        stems = {split(name)[0] for name in (page.name, *self._files) if page_format(name)}
        for name, path in self._files.items():
            if is_index(name) or path == home / page.name:
                continue
            if not self._is_by_product(name, stems, home) or _is_mentioned(name, words):
                _add(zip, name, path)

    def _is_by_product(self, name: str, stems: set[str], home: Path) -> bool:
        """Another page, or an earlier output. Neither should travel with this page, or change its zip."""
        if page_format(name):
            return True
        if claimed_format(name) not in self._targets:
            return False
        stem = split(name)[0]
        starts = (stem[:end] for end in range(len(stem), 0, -1) if OUTPUT_ENDING.fullmatch(stem, end))
        return any(start in stems or _has_page(home, start) for start in starts)

    def _walk(self, folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
        with os.scandir(folder) as entries:
            for entry in entries:
                if CLUTTER.fullmatch(entry.name) or UNPACKABLE_NAME.search(entry.name):
                    continue
                path = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
                if entry.is_symlink() and not self._may_link_to(path):
                    continue
                if path.is_file():
                    self._count(path.stat().st_size)
                    yield prefix + entry.name, path
                elif path.is_dir() and path not in (*above, folder, self._exclude):
                    self._count(0)
                    yield from self._walk(path, f"{prefix}{entry.name}/", (*above, folder))

    def _may_link_to(self, path: Path) -> bool:
        inside = path.is_relative_to(self._top)
        return inside and not any(map(CLUTTER.fullmatch, path.relative_to(self._top).parts))

    def _count(self, size: int) -> None:
        self._entries += 1
        self._bytes += size
        if self._entries > MOST_FILES or self._bytes > MOST_MEGABYTES * 1_000_000:
            most = f"{MOST_FILES:,} files" if self._entries > MOST_FILES else f"{MOST_MEGABYTES} MB"
            message = f"The assets are more than {most}; name a folder with only what the page uses."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)


def require_page(page: Location) -> None:
    if str(page).startswith("gs://") or not page_format(Path(page).name):
        message = f"Assets go with an .html or .md file on this machine, and {str(page)!r} is not one."
        raise RequestError(ErrorCode.INVALID_REQUEST, message)


@contextmanager
def with_assets(source: Source[L], assets: Assets | None) -> Iterator[Source[L | Path]]:
    """The source as it is to be converted."""
    if assets is None or source.problem:
        yield source
    else:
        with assets.packed(str(source.location)) as zip:
            yield Source(zip, source.name, source.folder)


def _add(zip: zipfile.ZipFile, name: str, path: Path) -> None:
    """With no date, mode or compression, each of which would differ between machines."""
    member = zipfile.ZipInfo(name)
    member.create_system = 0
    try:
        content = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from None
    with content, zip.open(member, "w") as copy:
        shutil.copyfileobj(content, copy)


def _words_of(path: Path) -> set[str]:
    text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")  # it may be in UTF-16
    return set(WORD.findall(_plain(unquote(text).replace("\\", "/"))))


def _last_word(name: str) -> str:
    return "".join(WORD.findall(_plain(name))[-1:])


def _plain(text: str) -> str:
    """Without the letters whose bytes depend on the text's encoding."""
    return text.encode("ascii", "ignore").decode().lower()


def _is_mentioned(name: str, words: set[str]) -> bool:
    """A script may put a page's address together from the name of its folder."""
    folder = name.rpartition("/")[0] if page_format(name) else ""
    return _last_word(name) in words or (bool(folder) and _last_word(f"{folder}/") in words)


def _has_page(folder: Path, stem: str) -> bool:
    return any(os.path.exists(folder / f"{stem}.{end}") for end in ("html", "htm", "md"))  # noqa: PTH110
