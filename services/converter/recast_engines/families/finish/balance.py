"""What a page's drawing leaves open, which would move, clip or hide whatever is drawn after it."""

import re
from typing import NamedTuple

CLOSERS = {b"q": b"Q", b"BT": b"ET", b"BMC": b"EMC", b"BDC": b"EMC"}
STRING = rb"\((?:[^()\\]++|\\.|%s)*+\)"
# Each choice begins with a fixed byte, which makes the search many times faster than parsing.
TOKEN = re.compile(
    b"|".join(
        [
            STRING % (STRING % (STRING % (STRING % b"(?!)"))),
            rb"%[^\r\n]*",
            rb"BI(?<![^\s\0]BI)[\s/].*?(?:\sID\s.*?(?:EI(?=\s[\s -~]{8}|[\s -~]{0,8}\Z)|\Z)|\Z)",
            *(
                rb"%s(?<![^\s\0\])>]%s)(?![^\s\0/\[(<%%])" % (word, word)
                for word in dict.fromkeys([*CLOSERS, *CLOSERS.values()])
            ),
        ]
    ),
    re.DOTALL,
)


class Balance(NamedTuple):
    closing: bytes  # the operators that are still owed
    mended: bytes | None  # the content without each `Q` that has no `q`, if there is any


def of(content: bytes) -> Balance:
    owed, mended = list[bytes](), None
    for token in TOKEN.finditer(content):
        if (word := token[0]) in CLOSERS:
            owed.append(CLOSERS[word])
        elif owed and owed[-1] == word:
            owed.pop()
        elif word in (b"Q", b"ET", b"EMC") and word in owed:
            del owed[-1 - owed[::-1].index(word)]
        elif word == b"Q":
            mended = mended or bytearray(content)
            mended[token.start()] = ord(" ")
    return Balance(b" ".join(reversed(owed)), bytes(mended) if mended else None)
