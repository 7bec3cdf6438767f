"""The fields of an RTF file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from recast_engines.families.office.documents.fields import page_formulas, policy
from recast_engines.shared import rtf
from recast_engines.task import Task

TOKEN = re.compile(
    rb"\\'(..)|\\([\\{}])|\\u(-?\d+) ?(?:\\'..|[^\\{}])?|\\[a-z]+-?\d* ?|\\.|[{}\r\n]", re.DOTALL
)
BOOKMARK = re.compile(rb"\\bkmkstart(?:\s*\\bkmkcol[fl]\d+)*\s+([^{}]+)")
START_OF_RESULT = re.compile(rb"\{\s*(?:\\\*\s*)?\\fldrslt ?")
MARGINS = rb"(?:header|footer)[lrf]?"
DATES = {"created": b"creatim", "modified": b"revtim", "lastprinted": b"printim"}
NAMES = {"comments": "doccomm", "lastsavedby": "operator"}


def settle(
    text: bytes, editable: bool, task: Task, formulas: page_formulas.Formulas | None
) -> tuple[bytes, bool]:
    """The changed file, and whether a table of contents or the like has to be calculated."""
    if b"\\field" not in text:
        return text, False
    bookmarks = cache(lambda: {_plain(name).strip().lower() for name in BOOKMARK.findall(text)})
    rules = policy.Policy(
        task=task,
        editable=editable,
        formulas=formulas,
        bookmark=lambda name: "" if name in bookmarks() else None,
        property=lambda name: _plain(_group(_group(text, b"info"), _word(NAMES.get(name, name)))) or None,
        date=lambda name: _date(_group(text, DATES[name])),
    )
    margins = list(rtf.groups(text, MARGINS))
    return _settle_all(text, rules, in_link=False, margins=margins), rules.updates_indexes


def _settle_all(
    text: bytes,
    rules: policy.Policy,
    in_link: bool,
    in_code: bool = False,
    margins: Sequence[tuple[int, int]] = (),
) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for start, end in rtf.groups(text, b"field"):
        in_margin = any(first < start < last for first, last in margins)
        pieces += text[done:start], _settle_one(text[start:end], rules, in_link, in_code, in_margin)
        done = end
    return b"".join([*pieces, text[done:]])


def _settle_one(field: bytes, rules: policy.Policy, in_link: bool, in_code: bool, in_margin: bool) -> bytes:
    if not (span := next(rtf.groups(field, b"fldinst"), None)):
        return field
    head, instruction, rest = field[: span[0]], field[span[0] : span[1]], field[span[1] : -1]
    code = _plain(instruction[:1] + _settle_all(instruction[1:], rules, in_link=True, in_code=True))
    result = _settle_all(rest, rules, in_link or code.lstrip().upper().startswith("HYPERLINK"))
    saved = None if b"\\fldrslt" not in rest else _plain(result)
    due = b"\\flddirty" in head and b"\\fldlock" not in head
    whole = _margin_code(field) if in_margin else ""
    outcome = rules.decide(
        policy.Field(code, saved, due, in_link=in_link, in_code=in_code, margin_code=whole)
    )
    if outcome.result is not None:
        result = b"{\\fldrslt %b}" % _escaped(outcome.result)
    if outcome.code is None:
        # The result keeps its group, and what formatting the field had around it.
        look = re.sub(rb"\\(?:\*|field|fld[a-z]+) ?", b"", head)
        return look + START_OF_RESULT.sub(b"{", result, 1) + b"}"
    if outcome.code != code:
        instruction = b"{\\*\\fldinst %b}" % _escaped(outcome.code)
    return head + instruction + result + b"}"


def _margin_code(field: bytes) -> str:
    rest, code = _group(field, b"fldinst")[1:], ""
    while inner := next(rtf.groups(rest, b"field"), None):
        code += f"{_plain(rest[: inner[0]])}{{{_margin_code(rest[inner[0] : inner[1]])}}}"
        rest = rest[inner[1] :]
    return code + _plain(rest)


def _plain(text: bytes) -> str:
    def letter(token: re.Match[bytes]) -> bytes:
        if token[3]:
            return chr(int(token[3]) % 0x10000).encode(errors="replace")
        with suppress(ValueError):
            return chr(int(token[1], 16)).encode() if token[1] else token[2] or b""
        return b""

    return TOKEN.sub(letter, text).decode(errors="replace")


def _escaped(text: str) -> bytes:
    units = memoryview(text.encode("utf-16-le")).cast("h")
    spelled = (
        (b"\\" if unit in b"\\{}" else b"") + bytes([unit]) if 0 < unit < 128 else b"{\\uc1\\u%d?}" % unit
        for unit in units
    )
    return b"".join(spelled)


def _word(name: str) -> bytes:
    return re.escape(name.encode())


def _group(text: bytes, word: bytes) -> bytes:
    return next((text[start:end] for start, end in rtf.groups(text, word)), b"")


def _date(group: bytes) -> datetime | None:
    parts = dict(re.findall(rb"\\([a-z]+)(\d+)", group))
    year, month, day, hour, minute = (
        int(parts.get(name, 0)) for name in (b"yr", b"mo", b"dy", b"hr", b"min")
    )
    with suppress(ValueError, OverflowError):
        return datetime(year, month, day, hour, minute, tzinfo=UTC)
    return None
