"""One MIME entity: its headers, and its content or its parts."""

import re
from collections.abc import Iterator

from recast_engines.families.mail import transfer
from recast_engines.families.mail.headers import Headers
from recast_engines.task import Task

LIKELY_BOUNDARY = re.compile(rb"(?:\A|\n)--([^\r\n]{1,200}?)[ \t]*\r?\nContent-", re.IGNORECASE)
CUT_SHORT = "The mail ends too early, so its last part may be incomplete and others may be missing."


class Entity:
    def __init__(
        self, data: bytes | memoryview, task: Task, charset: str = "", usual: str = "text/plain"
    ) -> None:
        self._task = task
        self.headers = headers = Headers(data, task, charset)
        self._body = memoryview(data)[headers.end :]
        self.type = kind if "/" in (kind := headers.kind("content-type")) else usual
        self.name = headers.parameter("content-disposition", "filename") or self.parameter("name")
        self.id = headers.text("content-id").strip("<> ")
        self.location = headers.text("content-location")

    @property
    def is_attached(self) -> bool:
        return bool(self.name) or self.headers.kind("content-disposition") == "attachment"

    def parameter(self, key: str) -> str:
        return self.headers.parameter("content-type", key)

    def content(self) -> bytes:
        encoding = self.headers.kind("content-transfer-encoding")
        content, sound = transfer.decode(bytes(self._body), encoding, is_text=self.type.startswith("text/"))
        if not sound:
            what = self.name or "a part of the mail"
            self._task.warn(
                "content_dropped", f"The base64 of {what} is damaged, so some of it may be wrong."
            )
        return content

    def parts(self) -> Iterator["Entity"]:
        """Of a multipart. One that has no boundary at all is a single part of text."""
        body = self._body
        marks = _marks(self.headers.raw_parameter("content-type", "boundary"), body)
        if not (mark := next(marks, None)) and self.headers.kind("content-transfer-encoding") == "base64":
            body = memoryview(self.content())
        if not mark and (likely := LIKELY_BOUNDARY.search(body)):
            mark = next(marks := _marks(likely[1], body), None)
        usual = "message/rfc822" if self.type == "multipart/digest" else "text/plain"
        if not mark:
            self._task.warn("content_dropped", CUT_SHORT)
            yield Entity(b"\n" + body, self._task, self.headers.charset)
        while mark:
            following = next(marks, None)
            if not following and not mark[1]:
                self._task.warn("content_dropped", CUT_SHORT)
            if not mark[1]:
                part = body[mark.end() + 1 : following.start() if following else None]
                part = part[:-1] if bytes(part[-1:]) == b"\r" else part
                yield Entity(part, self._task, self.headers.charset, usual)
            mark = following


def _marks(boundary: bytes, body: memoryview) -> Iterator[re.Match[bytes]]:
    """Each has a group, which is set in the closing one."""
    if boundary:
        line = rb"--%b(--)?[ \t\r]*(?=\n|\Z)" % re.escape(boundary)
        if first := re.match(line, body):
            yield first
        yield from re.finditer(rb"\n" + line, body)
