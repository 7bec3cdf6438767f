"""The caller's handle on one worker process and its children."""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import recast
import recast_engines
from recast_engines.isolation.memory import Usage, usage
from recast_engines.isolation.stopwatch import Stopwatch
from recast_engines.task import MEGA

WORKER = "recast_engines.isolation.worker"
LOG_BYTES = 4000
MESSAGE_BYTES = 16 * MEGA
F_SETSIG = 10


class Died(Exception):
    """The worker ended, or sent something that is no message."""


class WorkerProcess:
    def __init__(self, folder: Path, environment: Mapping[str, str], arguments: Mapping[str, Any]) -> None:
        self.folder = folder
        self._received = b""
        self._log = b""
        (tasks, self._tasks), (self._replies, replies) = os.pipe(), os.pipe()
        (self._stderr, stderr), (lifeline, self._lifeline) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-SP", "-m", WORKER, json.dumps(arguments)],
            stdin=tasks,
            stdout=replies,
            stderr=stderr,
            pass_fds=[lifeline],
            cwd=folder,
            start_new_session=True,
            # Nothing is inherited: the caller's environment may hold credentials.
            env={
                "PATH": "/usr/bin:/bin",
                "LANG": "C.UTF-8",
                "HOME": str(folder / "home"),
                "TMPDIR": str(folder / "tmp"),
                "PYTHONPATH": _import_path(),
                **environment,
            },
        )
        # When this process dies, however it dies, the pipe closes and the kernel kills the worker's whole
        # group. PR_SET_PDEATHSIG would miss its children, and fire when the starting thread ends.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self._process.pid)
        fcntl.fcntl(lifeline, F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        for theirs in tasks, replies, stderr, lifeline:
            os.close(theirs)
        os.set_blocking(self._stderr, False)
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)

    def send(self, message: Mapping[str, Any]) -> None:
        unsent = f"{json.dumps(message)}\n".encode()
        try:
            while unsent:
                unsent = unsent[os.write(self._tasks, unsent) :]
        except BrokenPipeError as error:
            raise Died from error

    def receive(self, seconds: float) -> dict[str, Any] | None:
        """The next message, if it comes soon enough."""
        if b"\n" not in self._received:
            for pipe, _ in self._poll.poll(seconds * 1000):
                if pipe == self._stderr:
                    self._read_log()
                elif (data := os.read(pipe, 1 << 16)) and len(self._received) < MESSAGE_BYTES:
                    self._received += data
                else:
                    raise Died
        if b"\n" not in self._received:
            return None
        line, self._received = self._received.split(b"\n", 1)
        try:
            return dict(json.loads(line))
        except (ValueError, TypeError) as error:
            raise Died from error

    def take_log(self) -> str:
        """The end of what the worker has printed since the last call. It may quote the user's file."""
        self._read_log()
        log, self._log = self._log, b""
        return log.decode(errors="replace").strip()

    def alive(self) -> bool:
        # Not reaped here: the id must stay ours until the group has been killed.
        return os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None

    def usage(self, every_thread: bool = False) -> Usage:
        return usage(self._process.pid, every_thread=every_thread)

    def stopwatch(self) -> Stopwatch:
        return Stopwatch(self._process.pid)

    def kill(self) -> int:
        """End the worker and its children, and return its exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        status = self._process.wait()
        for ours in self._tasks, self._replies, self._stderr, self._lifeline:
            os.close(ours)
        return status

    def _read_log(self) -> None:
        with suppress(BlockingIOError):
            self._log = (self._log + os.read(self._stderr, 1 << 16))[-LOG_BYTES:]


def _import_path() -> str:
    """Recast and the installed packages. A worker may read these, so the current folder is left out."""
    ours = [str(Path(package.__path__[0]).parent) for package in (recast, recast_engines)]
    installed = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return os.pathsep.join(dict.fromkeys(ours + installed))
