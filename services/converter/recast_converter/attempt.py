"""One attempt at a run, on the engines or on a remote. It is harmless when it runs twice or late."""

import contextvars
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from recast.errors import ErrorCode, RequestError, is_disk_full
from recast.gcp.cloud import PLATFORM_ERRORS
from recast.ledger.records import Run
from recast.messages.work import Phase, Ref
from recast_converter.context import Converter
from recast_converter.destination.judging import Stored
from recast_converter.destination.storing import Made
from recast_converter.source import download_sources, read_password
from recast_converter.upload import upload
from recast_engines import OutOfTime, Stopped, TooHeavy

log = structlog.get_logger()

OUTCOME_POLL_SECONDS = 2


@dataclass(frozen=True)
class Attempt:
    converter: Converter
    run: Run
    folder: Path
    deadline: float
    stop: threading.Event
    max_bytes: int | None = None  # the most bytes of sources that the workflow would send here
    phases: list[Phase] = field(default_factory=list)
    downloaded: list[Path] = field(default_factory=list)
    _downloading: threading.Lock = field(default_factory=threading.Lock)

    def check(self) -> None:
        if self.stop.is_set():
            raise Stopped
        if time.time() >= self.deadline:
            raise OutOfTime

    def download(self) -> list[Path]:
        with self._downloading:
            if not self.downloaded:
                with self.timed("download"):
                    self.downloaded.extend(
                        download_sources(self.converter, self.run, self.folder, self._check_size)
                    )
        self.check()
        return self.downloaded

    def _check_size(self, size: int) -> None:
        self.check()
        self.converter.engines.check_size(size)
        if self.max_bytes is not None and size > self.max_bytes:
            raise TooHeavy

    def password(self) -> str | None:
        return read_password(self.converter, self.run)

    def upload(self, made: Made) -> Stored:
        with self.timed("upload"):
            if self.converter.ledger.outcome(self.run.ref):
                raise Stopped
            return upload(self.converter, self.run, made, self.check)

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        began = time.time()
        try:
            yield
        finally:
            self.phases.append(Phase(name=name, began=began, ended=time.time()))


@contextmanager
def attempting(
    converter: Converter, ref: Ref, deadline: float, max_bytes: int | None = None
) -> Iterator[Attempt]:
    """The attempt raises `Stopped` if the run has an outcome, and `OutOfTime` past `deadline`."""
    run = converter.ledger.run(ref)
    if run is None or converter.ledger.outcome(ref):
        raise Stopped
    run.accepted.require_understood(converter.settings.recipes)
    with _scratch_folder() as folder, _stop_on_outcome(converter, ref) as stop:
        yield Attempt(converter, run, folder, deadline, stop, max_bytes)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="recast-") as folder:
            yield Path(folder)
    except OSError as error:
        if not is_disk_full(error):
            raise
        log.warning("disk full")
        message = "The converter's disk is full. Replay the request later."
        raise RequestError(ErrorCode.UNAVAILABLE, message) from None


@contextmanager
def _stop_on_outcome(converter: Converter, ref: Ref) -> Iterator[threading.Event]:
    """Nothing tells a container that its caller has been cancelled, so it looks in the ledger."""
    stop = threading.Event()

    def look() -> None:
        while not stop.wait(OUTCOME_POLL_SECONDS):
            with suppress(*PLATFORM_ERRORS):
                if converter.ledger.outcome(ref):
                    stop.set()

    threading.Thread(target=contextvars.copy_context().run, args=(look,), daemon=True).start()
    try:
        yield stop
    finally:
        stop.set()
