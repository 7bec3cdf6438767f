"""The temporary folders of one set of workers, and how files cross between them and the caller.

request/        the current request's files; closed to workers
WORKER/in/      links to the inputs of the current task; read-only
WORKER/out/     what the task writes
WORKER/tmp/     scratch space
WORKER/home/    what lasts as long as the worker, such as LibreOffice's profile
"""

import fcntl
import itertools
import os
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from recast_engines.isolation.closed_folders import open_to_all
from recast_engines.isolation.sandbox import WRITABLE

PREFIX = "recast-engines-"
# Ids that Debian leaves unused in practice: those that a process's workers share, then those of lone workers.
FIRST_USER, FIRST_LONE_USER, USERS = 40_000, 50_000, 10_000

_lone_users = itertools.count(secrets.randbelow(USERS))


class Folders:
    def __init__(self) -> None:
        # An id of its own keeps this process's workers apart from another's, even without Landlock.
        self.user = FIRST_USER + os.getpid() % USERS if os.geteuid() == 0 else None
        self._root: Path | None = None
        self._lock = -1
        self._numbers = itertools.count()

    @cached_property
    def parent(self) -> Path:
        parent = Path(tempfile.gettempdir()).resolve()
        return Path("/tmp") if self.user and not open_to_all(parent) else parent

    @property
    def root(self) -> Path:
        if self._root is None:
            _sweep(self.parent)
            self._root = Path(tempfile.mkdtemp(prefix=PREFIX, dir=self.parent))
            self._lock = os.open(self._root, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            (self._root / "request").mkdir(0o700)
            if self.user:
                self._root.chmod(0o711)  # each folder in it is open to one user at most
        return self._root

    def remove(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)
            os.close(self._lock)
            self._root = None

    def lone_user(self) -> int | None:
        """A user for one worker, which then cannot touch even the worker that will follow it."""
        return self.user and FIRST_LONE_USER + next(_lone_users) % USERS

    def for_worker(self, user: int | None) -> Path:
        folder = self.root / f"worker-{next(self._numbers)}"
        for shared in folder, folder / "in":
            shared.mkdir(0o700)
            if user:
                os.chown(shared, -1, user)
                shared.chmod(0o750)
        for name in WRITABLE:
            (folder / name).mkdir(0o700)
            if user:
                os.chown(folder / name, user, user)
        return folder

    @contextmanager
    def request(self) -> Iterator[Path]:
        folder = self.root / "request"  # it stays, since removing a folder is slow
        try:
            yield folder
        finally:
            empty(folder)

    def admit(self, source: Path, before_copying: Callable[[int], object]) -> Path:
        """A file with the source's bytes, through which no worker can change the source."""
        staged = self._new_path()
        # A link saves a copy, which on Cloud Run is memory.
        if self.user and source.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH:
            with suppress(OSError):
                os.link(source.resolve() if source.is_symlink() else source, staged)
                return staged
        before_copying(source.stat().st_size)
        shutil.copyfile(source, staged)
        staged.chmod(0o444)
        return staged

    def store(self, content: bytes) -> Path:
        """A file of the caller's own, for a worker to read."""
        (path := self._new_path()).write_bytes(content)
        path.chmod(0o444)
        return path

    def collect(self, worker: Path, name: str) -> Path:
        """Take a file from a worker. It is moved before it is examined, so it cannot turn into a link."""
        os.rename(f"{worker}/out/{os.path.basename(name)}", taken := self._new_path())  # noqa: PTH104, PTH119
        status = taken.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
            raise OSError(f"{name} is not a plain file")
        if self.user:
            os.chown(taken, os.geteuid(), os.getegid())
        taken.chmod(0o644)
        return taken

    def _new_path(self) -> Path:
        return self.root / f"request/{next(self._numbers)}"


def empty(folder: Path | str) -> None:
    for entry in os.scandir(folder):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)


def _sweep(parent: Path) -> None:
    """Remove what killed processes left behind. A live one holds the lock on its folder."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):
            status = folder.lstat()
            if status.st_uid == os.geteuid() and status.st_mtime < time.time() - 60:
                lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
                finally:
                    os.close(lock)
