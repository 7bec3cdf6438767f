"""The encodings that carry bytes through mail."""

import binascii
import re
from contextlib import suppress

NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/=]+")
# Mailing lists add their footer to a body without looking at its encoding.
FOOTER = re.compile(rb"\n(?:-- ?|[-_]{4,})\r?\n")
SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
UUENCODED = re.compile(rb"^begin [0-7]{3,4} ([^\r\n]+)\r?\n((?:[ -`]*\r?\n)*+)end\b", re.MULTILINE)


def decode(data: bytes, encoding: str, *, is_text: bool) -> tuple[bytes, bool]:
    """With whether it was sound."""
    if encoding == "base64":
        footer = FOOTER.search(data)
        content, sound = from_base64(data[: footer.start()] if footer else data)
        return content + (data[footer.start() :] if footer and is_text else b""), sound
    if encoding == "quoted-printable":
        return binascii.a2b_qp(SOFT_BREAK.sub(b"=", data)), True
    if "uue" in encoding and (found := UUENCODED.search(data)):
        return from_uuencode(found[2]), True
    return data, True


def from_base64(data: bytes) -> tuple[bytes, bool]:
    """With whether it was sound. Padding may be missing, or come after every line."""
    data = data.translate(None, b" \t\r\n")
    with suppress(binascii.Error):
        return binascii.a2b_base64(data, strict_mode=True), True
    runs = (clean := NOT_BASE64.sub(b"", data)).split(b"=")
    content = b"".join(binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
    return content, len(clean) == len(data) and all(len(run) % 4 != 1 for run in runs)


def from_uuencode(lines: bytes) -> bytes:
    """A line's first character gives its length. Some programs add more after that."""
    whole = (line[: ((line[0] - 32 & 63) * 4 + 5) // 3] for line in lines.splitlines() if line)
    return b"".join(map(binascii.a2b_uu, whole))
