"""Start ffmpeg and ffprobe before they are needed.

Loading their 200 libraries takes longer than copying a short video. Each opens its report before its input.
So the report is a named pipe, and the program waits there until the other end is opened.
"""

import os
import select
import subprocess
import tempfile
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from recast_engines.families.media import loader

REPORT = "{report}"  # stands for the pipe in a command
ANY_FILE = Path("{file}")  # stands for a file that is named only once the program has started
POLL_SECONDS = 0.02
MOST_REPEATED = 8  # that wait beside the usual ones. Each holds 9 MB, and a broadcast takes four
REMEMBERED_RUNS = 50

Command = tuple[str, ...]


class Program:
    """One run, which reads its file only once it is asked for its report."""

    def __init__(self, command: Command) -> None:
        self.command, self._cleanup = command, ExitStack()
        # Not among the scratch files, which go after each task.
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(dir=Path.home())))
        self._pipe, place = folder / "report", command.index(REPORT)
        os.mkfifo(self._pipe)
        self._links = {n: folder / str(n) for n, word in enumerate(command) if word == f"file:{ANY_FILE}"}
        paths = self._links | {place: self._pipe}
        words = [f"file:{paths[n]}" if n in paths else word for n, word in enumerate(command)]
        self.process = self._cleanup.enter_context(
            subprocess.Popen(words, stderr=subprocess.PIPE, errors="replace", env=loader.environment())
        )

    def can_run(self, command: Command) -> bool:
        return len(command) == len(self.command) and all(
            word == self.command[n] or n in self._links for n, word in enumerate(command)
        )

    def take_files_of(self, command: Command) -> None:
        for place, link in self._links.items():
            link.symlink_to(Path(command[place].removeprefix("file:")).absolute())

    def is_running(self) -> bool:
        return self.process.poll() is None

    def report(self) -> Iterator[str]:
        """Its lines. Another thread must read the log meanwhile."""
        with os.fdopen(os.open(self._pipe, os.O_RDONLY | os.O_NONBLOCK), errors="replace") as pipe:
            # A blocking read would wait for ever if the program died before it opened its end.
            while not select.select([pipe], [], [], POLL_SECONDS)[0] and self.is_running():
                pass
            os.set_blocking(pipe.fileno(), True)
            yield from pipe

    def close(self) -> None:
        self.process.kill()
        self._cleanup.close()


_waiting: list[Program] = []
_recent = deque[Command](maxlen=REMEMBERED_RUNS)  # the latest comes first


def start(words: Sequence[str]) -> Program:
    command = tuple(words)
    program = next((each for each in _waiting if each.can_run(command) and each.is_running()), None)
    _recent.appendleft(program.command if program else command)
    if not program:
        return Program(command)
    _waiting.remove(program)
    program.take_files_of(command)
    return program


def start_ahead(usual: Sequence[Sequence[str]]) -> None:
    """The usual commands, and the latest that have run twice, since like files have the same paths."""
    wanted = [tuple(words) for words in usual]
    repeated = [each for each, runs in Counter(_recent).items() if runs > 1 and each not in wanted]
    wanted += repeated[:MOST_REPEATED]
    for program in list(_waiting):
        if program.command in wanted and program.is_running():
            wanted.remove(program.command)
        else:
            _waiting.remove(program)
            program.close()
    _waiting.extend(map(Program, wanted))
