"""The headers of a mail or of one of its parts. The standard library's parser loses what is ill-formed."""

import binascii
import itertools
import re
from urllib.parse import unquote_to_bytes

from recast_engines.families.mail import charsets, transfer
from recast_engines.families.mail.model import one_line
from recast_engines.task import Task

# A line that should have been indented still belongs to its header, if a well-known one follows.
FIELD = re.compile(
    rb"([!-9;-~]{1,100})[ \t]*:(.*(?:\n[ \t].*|\n(?![!-9;-~]+:)[^\r\n].*"
    rb"(?=(?:\n[^\r\n].*){0,20}?\n(?i:content-[\w-]+|mime-version|subject|date|from|to):))*+)\n?"
)
BLANK_LINE = re.compile(rb"\r*\n")
WORD = re.compile(rb"=\?([\w.:-]+)(?:\*[\w-]*)?\?([bq])\?((?:[^?]*+\?){0,9}?[^?]*+)\?=", re.IGNORECASE)
PARAMETER = re.compile(
    rb"""[;\s]([\w-]{1,40})(?:\*(\d{1,4}))?(\*)?\s*=\s*(?:"((?:\\.|[^"\\])*+)"?|((?:(?!\s[\w*-]+=)[^;])*))"""
)
KIND = re.compile(rb"\s*([\w.+/-]*)")


class Headers:
    def __init__(self, data: bytes | memoryview, task: Task, charset: str = "") -> None:
        """`charset` is the likeliest for bytes beyond ASCII, which headers should not have."""
        self._task = task
        self._values: dict[str, list[bytes]] = {}
        at = 0
        while field := FIELD.match(data, at):
            unfolded = field[2].replace(b"\r", b"").replace(b"\n", b"").strip()
            self._values.setdefault(field[1].decode().lower(), []).append(unfolded)
            at = field.end()
        self.end = blank.end() if (blank := BLANK_LINE.match(data, at)) else at  # where the body starts
        self.charset = charset
        self.charset = self.parameter("content-type", "charset") or charset

    def text(self, name: str) -> str:
        """A header that comes twice has both values."""
        return ", ".join(dict.fromkeys(filter(None, map(self._words, self._values.get(name, ())))))

    def kind(self, name: str) -> str:
        """What comes before the parameters."""
        found = KIND.match(self._first(name))
        return found[1].decode().lower() if found else ""

    def raw_parameter(self, name: str, key: str) -> bytes:
        return self._parameter(name, key)[0]

    def parameter(self, name: str, key: str) -> str:
        value, charset = self._parameter(name, key)
        return one_line(self._decode(value, charset)) if charset else self._words(value)

    def _first(self, name: str) -> bytes:
        return self._values.get(name, [b""])[0]

    def _parameter(self, name: str, key: str) -> tuple[bytes, str]:
        """With its charset. RFC 2231 spreads a value over numbered pieces, and those come first."""
        plain, charset, pieces = b"", "", {}
        for own, number, escaped, quoted, bare in PARAMETER.findall(self._first(name)):
            if own.decode().lower() != key:
                continue
            value = re.sub(rb'\\(["\\])', rb"\1", quoted) or bare.strip()
            if escaped and not int(number or 0) and value.count(b"'") > 1:
                label, _, value = value.split(b"'", 2)
                charset = label.decode("latin-1")
            if number or escaped:
                pieces[int(number or 0)] = unquote_to_bytes(value) if escaped else value
            else:
                plain = plain or value
        return b"".join(pieces[number] for number in sorted(pieces)) or plain, charset

    def _words(self, value: bytes) -> str:
        """Neighbouring encoded words are decoded together, since a character may be split between them."""
        runs, at = list[tuple[str, bytes]](), 0
        for word in WORD.finditer(value):
            if (between := value[at : word.start()]).strip():
                runs.append(("", between))
            is_base64 = word[2] in b"bB"
            data = transfer.from_base64(word[3])[0] if is_base64 else binascii.a2b_qp(word[3], header=True)
            runs.append((word[1].decode().lower(), data))
            at = word.end()
        groups = itertools.groupby([*runs, ("", value[at:])], lambda run: run[0])
        return one_line("".join(self._decode(b"".join(d for _, d in run), label) for label, run in groups))

    def _decode(self, data: bytes, label: str) -> str:
        if not label and data.isascii() and b"\x1b" not in data:  # the body's charset may be UTF-7
            return data.decode()
        return charsets.decode(data, self._task, label or self.charset)
