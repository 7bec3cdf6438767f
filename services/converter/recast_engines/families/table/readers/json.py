"""JSON and JSON Lines, a record at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from recast.errors import ErrorCode, RequestError
from recast_engines.families.table import layout
from recast_engines.families.table.cells import Cell, Nested, Row
from recast_engines.families.table.table import Sheet
from recast_engines.shared.decoding import open_text
from recast_engines.task import Task

BLOCK_CHARACTERS = 1 << 18
MOST_NESTING = 200
# Records that share hardly any keys make a table that grows with the square of their number.
MOST_GAPS, MOST_GAPS_PER_VALUE = 10_000_000, 500
SPACE = re.compile(r"[ \t\r\n]*")
LOOSE_MEMBERS = "other"  # the sheet for what a document holds beside its lists of records


def is_json(task: Task, encoding: str | None) -> bool:
    with open_text(task, encoding) as file:
        return bool(re.match(r'[\s\[]*\{\s*"|\s*\[\s*\[', file.read(1000)))


def sheets(task: Task, encoding: str | None) -> Iterator[Sheet]:
    with open_text(task, encoding) as file:
        yield from sheets_in(task, file)


def sheets_in(task: Task, file: TextIO) -> Iterator[Sheet]:
    scanner = Scanner(task, file)
    if scanner.is_sequence() or (task.format == "jsonl" and scanner.peek() == "{"):
        yield _sheet("", scanner.sequence())
    elif scanner.peek() == "{":
        yield from _sheets_of_object(scanner)
    else:
        yield from _whole_sheet("", scanner.array())
        scanner.take("")


def _sheets_of_object(scanner: "Scanner") -> Iterator[Sheet]:
    """Each member that is a list of records is a sheet. The rest of the object is one record."""
    loose: list[tuple[str, Any]] = []
    has_lists = False
    for key in scanner.members():
        if scanner.peek() != "[":
            loose.append((key, scanner.value()))
            continue
        items = scanner.array()
        first = list(islice(items, 1))
        if first and isinstance(first[0], dict):
            has_lists = True
            yield from _whole_sheet(key, chain(first, items))
        else:
            loose.append((key, [*first, *items]))
    scanner.take("")
    if loose:
        yield _sheet(LOOSE_MEMBERS if has_lists else "", iter([scanner.to_object(loose)]))


def _whole_sheet(name: str, items: Iterator[Any]) -> Iterator[Sheet]:
    yield _sheet(name, items)
    for _ in items:  # the sheet was not wanted, but the next one lies behind it
        pass


def _sheet(name: str, items: Iterator[Any]) -> Sheet:
    first = list(islice(items, 1))
    items = chain(first, items)
    if first and isinstance(first[0], list):
        rows = ([_cell(value) for value in (item if isinstance(item, list) else [item])] for item in items)
        return Sheet(rows=rows, name=name)
    keys: list[str] = []
    return Sheet(rows=_records(items, keys), name=name, keys=keys, filler=...)


def _records(items: Iterator[Any], keys: list[str]) -> Iterator[Row]:
    places: dict[str, int] = {}
    gaps_allowed = MOST_GAPS
    for item in items:
        record = item if isinstance(item, dict) else {"value": item}
        values = [_cell(value) if isinstance(value, dict | list) else value for value in record.values()]
        if list(record) == keys:
            yield values
            continue
        gaps_allowed += len(record) * MOST_GAPS_PER_VALUE - len(keys)
        if gaps_allowed < 0:
            message = f"The records have {len(keys):,} different keys and share too few to form a table."
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)
        indexes = [places.setdefault(key, len(places)) for key in record]
        keys += [key for key, index in zip(record, indexes, strict=True) if index >= len(keys)]
        row: list[Cell] = [...] * (max(indexes, default=-1) + 1)
        for index, value in zip(indexes, values, strict=True):
            row[index] = value
        yield row


def _cell(value: Any) -> Cell:
    return Nested(_dump(value, 1)) if isinstance(value, dict | list) else value


def _dump(value: Any, depth: int) -> str:
    """`json.dumps` could write the numbers only by way of floats."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str):
        return json.encoder.encode_basestring(value)
    if depth > MOST_NESTING:
        raise _too_deep()
    if isinstance(value, list):
        return f"[{','.join([_dump(item, depth + 1) for item in value])}]"
    if isinstance(value, dict):
        members = [f"{_dump(key, depth)}:{_dump(item, depth + 1)}" for key, item in value.items()]
        return f"{{{','.join(members)}}}"
    return json.dumps(value)


def _too_deep() -> RequestError:
    return RequestError(ErrorCode.LIMIT_EXCEEDED, f"The JSON is nested more than {MOST_NESTING} levels deep.")


class Scanner:
    """Walks the outer levels of a document, and leaves each value within them to the `json` module."""

    def __init__(self, task: Task, file: TextIO) -> None:
        self._task, self._file = task, file
        self._text, self._at, self._line = file.read(4 * BLOCK_CHARACTERS), 0, 1
        self._decode = json.JSONDecoder(
            parse_int=str.encode,
            parse_float=str.encode,
            parse_constant=str,
            object_pairs_hook=self.to_object,
            strict=False,  # a raw tab or line break in a string can mean only itself
        ).raw_decode

    def is_sequence(self) -> bool:
        """Whether the file is something other than one array or one object."""
        if self.peek() not in ("[", "{"):
            return True
        try:
            return bool(self._text[self._decode(self._text, self._at)[1] :].strip())
        except (ValueError, RecursionError):
            return False

    def sequence(self) -> Iterator[Any]:
        while self.peek():
            yield self.value()

    def array(self) -> Iterator[Any]:
        for _ in self._entries("[", "]"):
            yield self.value()

    def members(self) -> Iterator[str]:
        """The keys of an object. The caller reads the value of each."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._error("Expecting a name in double quotes", self._at)
            key = self.value()
            self.take(":")
            yield key

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (cut_short and self._read_more()):
                    raise self._error(error.msg.removesuffix(" at"), error.pos) from error
            except RecursionError:
                raise _too_deep() from None
            else:
                # A number may go on in the next block, also after its `.` or `e-`.
                if end < len(self._text) - 2 or not self._read_more():
                    self._at = end
                    return value

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while space := SPACE.match(self._text, self._at):
            self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                break
        return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            raise self._error(f"Expecting {expected!r}" if expected else "Extra data", self._at)
        self._at += 1

    def to_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) == len(pairs):
            return members
        self._task.warn("columns_renamed", "An object has the same key twice; the later one got a number.")
        return dict(zip(layout.unique(key for key, _ in pairs), (value for _, value in pairs), strict=True))

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        while self.peek() != closing:
            yield None
            if self.peek() != ",":
                break
            self._at += 1
        self.take(closing)

    def _read_more(self) -> bool:
        # At least as much again as is waiting, so that one huge value is not parsed over and over.
        if more := self._file.read(max(BLOCK_CHARACTERS, len(self._text) - self._at)):
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _error(self, problem: str, position: int) -> RequestError:
        line = self._line + self._text.count("\n", 0, position)
        message = f"The JSON is damaged or incomplete on line {line:,}: {problem.removesuffix(' starting')}."
        return RequestError(ErrorCode.CORRUPT_INPUT, message)
