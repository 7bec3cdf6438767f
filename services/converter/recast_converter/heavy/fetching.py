"""The files that one task needs of a heavy file's work. Each is fetched whole at most once."""

import contextvars
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import structlog

from recast.errors import RecastError
from recast.gcp.cloud import PLATFORM_ERRORS
from recast.gcp.objects import refusals_explained
from recast.gcp.parallel import side_by_side
from recast.messages.storage_uri import StorageUri
from recast_converter.attempt import Attempt
from recast_converter.cuts import input_uri, pieces
from recast_engines import Stopped
from recast_engines.slices import Ranges, all_but

log = structlog.get_logger()

GAP_BYTES = 2**18  # a smaller one is quicker to read than to skip
POLL_SECONDS = 2


class Fetcher:
    """A file's name is None for the source, and otherwise one of those in the `Cuts`."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._objects = attempt, attempt.converter.objects
        self._held: dict[StorageUri, Path] = {}
        self._fetching = defaultdict[str, threading.Lock](threading.Lock)  # a str is looked up atomically

    @contextmanager
    def part(
        self, name: Path | None, ranges: Ranges, common: Ranges = (), packed: Path | None = None
    ) -> Iterator[tuple[Path, Ranges]]:
        """A file with at least those bytes, and the ones that it lacks. `packed` holds the `common` ones."""
        attempt, sparse = self._attempt, self._attempt.folder / "sparse"
        uri = input_uri(attempt, name) if name else attempt.run.accepted.pinned[0].uri
        try:
            with sparse.open("wb") as file:
                fetched = self._fetch_ranges(uri, ranges, file) if ranges and not self._holds(name) else None
                size = os.fstat(file.fileno()).st_size
                if fetched is not None and packed:
                    with self.whole(packed).open("rb") as together:
                        for start, end in pieces(common, size):
                            _put(together.read(end - start), file, start, end)
            yield (self.whole(name), ()) if fetched is None else (sparse, all_but([*fetched, *common], size))
        finally:
            sparse.unlink(missing_ok=True)

    def whole(self, name: Path | None) -> Path:
        return self._whole(name, self._attempt)

    def stored(self, uri: StorageUri) -> Path:
        return self._stored(uri, self._attempt)

    def forgo(self, uris: Iterable[StorageUri]) -> None:
        """Frees the memory of those that were fetched ahead, and sees that the others are not."""
        for uri in uris:
            with self._fetching[str(uri)]:
                self._held.setdefault(uri, self._path(uri)).unlink(missing_ok=True)

    @contextmanager
    def ahead(
        self, names: Iterable[Path | None], stored: Callable[[], Iterable[StorageUri]]
    ) -> Iterator[None]:
        """Meanwhile these are fetched whole, and then whatever has been `stored` so far.

        If that fails, whoever needs the file tries again, and learns why.
        """
        attempt = replace(self._attempt, stop=threading.Event())

        def fetch() -> None:
            with suppress(RecastError, OSError, *PLATFORM_ERRORS):
                for name in names:
                    self._whole(name, attempt)
                while not attempt.stop.wait(POLL_SECONDS):
                    side_by_side(lambda uri: self._stored(uri, attempt), [*{*stored()} - {*self._held}])

        (thread := threading.Thread(target=contextvars.copy_context().run, args=(fetch,))).start()
        try:
            yield
        finally:
            attempt.stop.set()
            thread.join()

    def _whole(self, name: Path | None, attempt: Attempt) -> Path:
        held = self._holds(name)
        path = self._stored(input_uri(attempt, name), attempt) if name else attempt.download()[0]
        if not held:
            log.info("input fetched", bytes=path.stat().st_size, ahead=attempt is not self._attempt)
        return path

    def _holds(self, name: Path | None) -> bool:
        return input_uri(self._attempt, name) in self._held if name else bool(self._attempt.downloaded)

    def _stored(self, uri: StorageUri, attempt: Attempt) -> Path:
        with self._fetching[str(uri)]:
            if uri not in self._held:
                path = self._path(uri)
                if not self._objects.download(uri, path, lambda size: attempt.check()):
                    raise Stopped  # erased
                self._held[uri] = path
        return self._held[uri]

    def _path(self, uri: StorageUri) -> Path:
        return self._attempt.folder / f"stored-{uri.file_name}"

    def _fetch_ranges(self, uri: StorageUri, ranges: Ranges, file: BinaryIO) -> Ranges | None:
        """None if that version is gone, or is stored packed, so that its bytes are in other places."""
        with refusals_explained("read", uri.bucket):
            blob = self._objects.describe(uri)
            if blob is None or blob.content_encoding:
                return None
            file.truncate(blob.size)

            def fetch(piece: tuple[int, int]) -> bool:
                self._attempt.check()
                start, end = piece
                if content := self._objects.read_range(uri, start, end - start):
                    _put(content, file, start, end)
                return bool(content)

            wanted = pieces(ranges, blob.size, GAP_BYTES)
            if not all(side_by_side(fetch, wanted)):
                return None
        log.info("ranges fetched", bytes=sum(end - start for start, end in wanted))
        return wanted


def _put(content: bytes, file: BinaryIO, start: int, end: int) -> None:
    if os.pwrite(file.fileno(), content, start) != end - start:
        raise OSError("a range of bytes is incomplete")
