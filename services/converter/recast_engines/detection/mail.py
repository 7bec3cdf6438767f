"""Internet mail has no signature: it is told from other text by its headers."""

import codecs
import mmap
import re

from recast_engines.task import Task

TNEF = b"\x78\x9f\x3e\x22"
FROM_LINE = rb"From \S+ [^\n]{0,60}\d:\d\d[^\n]{0,40}\n"
NEXT_MAIL = re.compile(rb"\n%b(?=>?[\w-]+:[^\n]*\n[ \t\w])" % FROM_LINE)
# Apple Mail puts the mail's length first.
PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:(?P<mbox>>?From [^:\n][^\n]*\n)|(?P<length>\d{1,12}) *\n)?")
HEADER = re.compile(rb"^([!-9;-~]{1,100})[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE)
BLANK_LINE = re.compile(rb"\n\r*\n")
DATE = re.compile(rb"\d \w{3} \d{2,4} +\d\d?:\d\d(:\d\d)? +([+-]\d{4}|[A-Z]{2,3})")
SEEN_BY_PEOPLE = {b"from", b"to", b"cc", b"subject"}
# A person who types a memo writes none of these. "Received" may be a date stamp.
WRITTEN_BY_PROGRAMS = {b"mime-version", b"message-id", b"return-path", b"delivered-to", b"dkim-signature",
                       b"content-transfer-encoding", b"x-mailer"}  # fmt: skip
MIME_TYPE = re.compile(rb"\s*(multipart|text|message|application|image)/", re.IGNORECASE)


def detect(head: bytes, task: Task) -> str | None:
    if head.startswith(TNEF):
        return "tnef"
    text = without_preamble(head)
    if not HEADER.match(text):
        return None
    block = BLANK_LINE.split(text, maxsplit=1)[0]
    headers = {name.lower(): value for name, value in HEADER.findall(block)}
    if not _is_mail(headers, task.format):
        return None
    if task.format == "mbox" or ((start := PREAMBLE.match(head)) and start["mbox"] and _has_more(task)):
        return "mbox"
    is_page = re.match(rb"(?i)\s*(multipart/related|text/html)", headers.get(b"content-type", b""))
    has_people = any(b"@" in headers.get(name, b"") for name in (b"from", b"to"))
    is_unnamed_page = task.format != "eml" and b"to" not in headers
    return "mhtml" if is_page and not has_people and is_unnamed_page else "eml"


def without_preamble(data: bytes) -> bytes:
    """From the first header on, whatever an editor or a mailbox has done to the file."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    start = PREAMBLE.match(data)
    assert start
    return data[start.end() :][: int(start["length"]) if start["length"] else None]


def _is_mail(headers: dict[bytes, bytes], claimed: str) -> bool:
    usual, technical = len(SEEN_BY_PEOPLE & {*headers}), len(WRITTEN_BY_PROGRAMS & {*headers})
    technical += bool(MIME_TYPE.match(headers.get(b"content-type", b"")))
    technical += bool(DATE.search(headers.get(b"received", b"")))
    if claimed in ("eml", "mbox", "mhtml"):
        return bool(usual or technical)
    is_dated = b"@" in headers.get(b"from", b"") and bool(DATE.search(headers.get(b"date", b"")))
    return technical > 1 or (usual > 1 and (bool(technical) or (is_dated and claimed not in ("txt", "md"))))


def _has_more(task: Task) -> bool:
    with task.source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data[: found.start()].strip() for found in NEXT_MAIL.finditer(data))
