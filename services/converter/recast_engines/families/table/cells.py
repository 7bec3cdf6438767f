"""What a cell can be, and its one spelling as text.

A number is the `bytes` of its literal, such as b"1.10" or b"12345678901234567890". No digit is lost, and it
passes from one text format to another without being parsed and printed.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import EllipsisType
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")

# Spreadsheets keep 15 digits, and show a whole number of more than 11 as 1.2E+11.
EXACT_DIGITS = 15
SHOWN_DIGITS = 11
# A line that a number would not print the same way, such as 007, 1.50, +1, 1e3 or a long identifier.
NOT_A_PLAIN_NUMBER = re.compile(
    rf"\n(?!-?(?:0|[1-9][0-9]{{0,{SHOWN_DIGITS - 1}}})(?:\.[0-9]*[1-9]|)(?<!-0)\n|\n|\Z)"
)
FIGURE = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")


@dataclass(frozen=True, slots=True)
class Nested:
    """An object or array within a JSON record."""

    json: str


# `...` is a key that a JSON record does not have.
Cell = str | bytes | bool | date | datetime | time | timedelta | Nested | EllipsisType | None
Row = Sequence[Cell]
Column = Sequence[Any]  # of cells; code that has checked their type treats them as that type
EMPTY = (None, "", ...)
MIDNIGHT = datetime.fromisoformat("1899-12-30")  # from which spreadsheets count days


class Remembered(dict[K, V]):
    """A function's latest results, for values that recur. A hit takes a quarter of `lru_cache`'s time."""

    MOST = 4096

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        if len(self) >= self.MOST:
            self.clear()
        self[key] = value = self._function(key)
        return value


_day_text = Remembered(date.isoformat).__getitem__


def number(value: float) -> bytes:
    """The shortest literal of a double, so that Excel's 0.56999999999999995 is 0.57 again."""
    return repr(value).removesuffix(".0").encode()


def fits_double(literal: bytes) -> bool:
    if len(literal) <= EXACT_DIGITS and b"e" not in literal.lower():
        return True
    if literal.lstrip(b"-").isdigit():
        return len(literal.lstrip(b"-")) <= EXACT_DIGITS
    try:
        return Decimal(repr(float(literal))) == Decimal(literal.decode())
    except ArithmeticError:  # an exponent too long even for Decimal
        return False


def are_plain_numbers(fields: Sequence[str]) -> bool:
    """Whether every field that is not empty can become a number and come back as the same text."""
    lines = "\n" + "\n".join(fields) + "\n"
    if NOT_A_PLAIN_NUMBER.search(lines) or lines.count("\n") != len(fields) + 1:
        return False
    return all(fits_double(field.encode()) for field in fields if len(field) > EXACT_DIGITS)


def text(cell: Cell) -> str:
    match cell:
        case str():
            return cell
        case bytes():
            return cell.decode()
        case bool():
            return "true" if cell else "false"
        case datetime() | time():
            return cell.isoformat(
                timespec="milliseconds" if cell.microsecond % 1000 == 0 < cell.microsecond else "auto"
            )
        case date():
            return _day_text(cell)
        case timedelta():
            minutes, rest = divmod(abs(cell), timedelta(minutes=1))
            seconds = f"{rest.total_seconds():09.6f}".rstrip("0").removesuffix(".")
            return f"{'-' if cell.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
        case Nested():
            return cell.json
    return ""


def texts(column: Column) -> Sequence[str]:
    """`text` of each cell, at the speed of C where they are all of one kind."""
    if len(column) > 2 and type(column[0]) is not type(column[1]) is type(column[2]):  # under its name
        return [text(column[0]), *texts(column[1:])]
    kind = type(column[0]) if column else None
    with suppress(TypeError):  # joining is the quickest test that the others are of that kind too
        if kind is str:
            "".join(column)
            return column
        if kind is bytes:
            return b"\n".join(column).decode().split("\n")
    if kind is date and set(map(type, column)) == {date}:
        return list(map(_day_text, column))
    return ["" if cell is None else cell.decode() if type(cell) is bytes else text(cell) for cell in column]


def is_label(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(cell.strip()) and not FIGURE.fullmatch(cell)


def is_year(cell: Cell) -> bool:
    """Or a date."""
    return bool(re.match(r"(19|20)\d\d\b", text(cell)))


def column_letters(index: int) -> str:
    """A for 0, AA for 26."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
