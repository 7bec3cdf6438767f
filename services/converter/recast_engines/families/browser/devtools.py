"""Chromium's DevTools protocol over a pair of pipes: messages of JSON, each ended by a zero byte."""

import itertools
import json
import os
import select
import time
from collections import deque
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
Listener = Callable[[str, Message], None]

READ_BYTES = 1 << 20


class Refused(Exception):
    """The browser answered a command with an error."""


class Gone(Exception):
    """The browser has ended."""


class Connection:
    def __init__(self, commands: int, answers: int) -> None:
        self.listeners: dict[str, Listener] = {}  # by session; the browser's own is ""
        self._commands, self._answers = commands, answers
        self._numbers = itertools.count(1)
        self._awaited: dict[int, Message | None] = {}
        self._whole: deque[bytes] = deque()
        self._partial: list[bytes] = []

    def post(self, session: str, method: str, /, **parameters: Any) -> int:
        """Send a command, and do not wait for its answer."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters}
        if session:
            message["sessionId"] = session
        unsent = memoryview(json.dumps(message).encode() + b"\0")
        try:
            while unsent:
                unsent = unsent[os.write(self._commands, unsent) :]
        except BrokenPipeError as error:
            raise Gone from error
        return number

    def ask(self, session: str, method: str, /, **parameters: Any) -> int:
        """Send a command, and keep its answer."""
        number = self.post(session, method, **parameters)
        self._awaited[number] = None
        return number

    def is_answered(self, number: int) -> bool:
        return self._awaited[number] is not None

    def call(self, session: str, method: str, /, **parameters: Any) -> Message:
        """Send a command, and hand events to their listeners until it is answered."""
        number = self.ask(session, method, **parameters)
        try:
            self.wait(lambda: self.is_answered(number))
        finally:
            answer = self._awaited.pop(number) or {}
        if "error" in answer:
            raise Refused(f"{method}: {answer['error'].get('message')}")
        return dict(answer["result"])

    def wait(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Hand events to their listeners until the condition holds. Returns whether it did in time."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while not condition():
            if self._whole:
                self._dispatch(json.loads(self._whole.popleft()))
            elif deadline is None or self._is_readable(deadline - time.monotonic()):
                self._read()
            else:
                return False
        return True

    def _is_readable(self, seconds: float) -> bool:
        return seconds > 0 and bool(select.select([self._answers], [], [], seconds)[0])

    def _read(self) -> None:
        if not (data := os.read(self._answers, READ_BYTES)):
            raise Gone
        *ends, rest = data.split(b"\0")
        for end in ends:
            self._whole.append(b"".join([*self._partial, end]))
            self._partial = []
        self._partial.append(rest)

    def _dispatch(self, message: Message) -> None:
        if "id" in message:
            if message["id"] in self._awaited:
                self._awaited[message["id"]] = message
        elif listener := self.listeners.get(message.get("sessionId", "")):
            listener(message["method"], message.get("params", {}))
