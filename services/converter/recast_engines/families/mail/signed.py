"""What S/MIME wraps in a signature: the content of a CMS SignedData (RFC 5652), which is in BER."""

from typing import NamedTuple

SIGNED_DATA = bytes.fromhex("2a864886f70d010702")
CONSTRUCTED, INDEFINITE = 0x20, 0x80


class Value(NamedTuple):
    content: bytes
    inner: list["Value"]

    def joined(self) -> bytes:
        return self.content + b"".join(each.joined() for each in self.inner)


def is_signed(data: bytes) -> bool:
    return SIGNED_DATA in data[:32]


def content_of(data: bytes) -> bytes | None:
    """None if it is damaged, or holds only certificates."""
    try:
        signed_data = _value(data, 0)[0].inner[1].inner[0]
        return signed_data.inner[2].inner[1].joined()
    except (IndexError, RecursionError):
        return None


def _value(data: bytes, at: int) -> tuple[Value, int]:
    tag, size = data[at], data[at + 1]
    at, is_open = at + 2, size == INDEFINITE
    if size > INDEFINITE:
        size, at = int.from_bytes(data[at : at + size - INDEFINITE]), at + size - INDEFINITE
    end = at + size
    if not tag & CONSTRUCTED:
        return Value(data[at:end], []), end
    inner = []
    while data[at] if is_open else at < end:
        value, at = _value(data, at)
        inner.append(value)
    return Value(b"", inner), at + 2 * is_open
