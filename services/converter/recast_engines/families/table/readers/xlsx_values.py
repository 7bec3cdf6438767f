"""What the text of an xlsx cell means, given its type and its number format."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from itertools import compress, count

from recast_engines.families.table import cells
from recast_engines.families.table.cells import EXACT_DIGITS, MIDNIGHT, Cell
from recast_engines.shared.number_formats import Calendar

Reader = Callable[[bytes], Cell]

DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm|a/p|e[+-]')
ESCAPE = re.compile(r"&#x([0-9a-fA-F]+);|&#([0-9]+);|&(lt|gt|amp|quot|apos);")
ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
CODE_UNITS = re.compile(r"(?:_x[0-9a-fA-F]{4}_)+")
TEXT_START = rb'<t(?: xml:space="preserve"|)>'
RUN = re.compile(
    rb"<rPh\b.*?</rPh\s*>|<t(?:\s[^>]*)?(?<!/)>(.*?)</t\s*>", re.DOTALL
)  # rPh is a pronunciation guide
# A number that is already in its one spelling, if it is not too long.
PLAIN_NUMBER = re.compile(rb"-?(?:[1-9][0-9]*+|0)(?:\.[0-9]++(?<!0)|)")
# That does not depend on which digit from 1 to 9 stands where, so a column has few shapes to check.
SHAPE = bytes.maketrans(b"23456789", b"11111111")
DAYS_BEFORE_1904 = 1462
DAY_ZERO = MIDNIGHT.toordinal()
FALSE_LEAP_DAY = 60
DAY_MILLISECONDS = 86_400_000


class SharedStrings:
    def __init__(self, strings: Sequence[str | None]) -> None:
        self.strings = strings

    def __call__(self, index: bytes) -> Cell:
        return self.strings[int(index)]


def read_column(read: Reader, literals: Sequence[bytes]) -> Sequence[Cell]:
    """`read` of each literal, where b"" is an empty cell. None of them has the sign <."""
    if read is number:
        return _numbers(literals)
    if all(literals):
        if isinstance(read, SharedStrings):
            return list(map(read.strings.__getitem__, map(int, literals)))
        if read is text and not has_escapes(together := b"<".join(literals)):
            return together.decode().split("<")
        return list(map(read, literals))
    return [read(literal) if literal else None for literal in literals]


def _numbers(literals: Sequence[bytes]) -> Sequence[Cell]:
    shapes = b"<".join(literals).translate(SHAPE).split(b"<")
    others = {each for each in set(shapes) if len(each) > EXACT_DIGITS or not PLAIN_NUMBER.fullmatch(each)}
    if not others:
        return literals
    column: list[Cell] = list(literals)
    for place in compress(count(), map(others.__contains__, shapes)):
        column[place] = _respelt(literal) if (literal := literals[place]) else None
    return column


@lru_cache(64)
def number_reader(code: str, calendar: Calendar) -> Reader:
    if pattern := padding(code):
        return partial(_padded, pattern)
    code = DECORATION.sub("", code.lower()).partition(";")[0]
    has_time = bool(re.search("[hs]", code))
    has_date = bool(re.search("[dy]" if has_time else "[dmy]", code))
    if "[" in code:
        return partial(_moment, False, False, calendar)
    if has_date or has_time:
        return cells.Remembered(partial(_moment, has_date, has_time, calendar)).__getitem__
    return number


def shown_number(show: Callable[[float], str], literal: bytes) -> str:
    try:
        return show(float(literal))
    except ValueError:
        return text(literal)


def shown_general(show: Callable[[float], str], literal: bytes) -> str:
    """A program may write more digits than a double has."""
    return literal.decode() if literal.isdigit() and literal[0] != ord("0") else shown_number(show, literal)


def shown_moment(show: Callable[[float], str], literal: bytes) -> str:
    try:
        moment = datetime.fromisoformat(literal.decode()).replace(tzinfo=None)
    except ValueError:
        return text(literal)
    return show((moment - MIDNIGHT) / timedelta(1))


def padding(code: str) -> str:
    """The zeros and dashes of a format that shows leading zeros; empty for any other format."""
    first = re.sub(r'[\\"]', "", code.partition(";")[0])
    return first if re.fullmatch(r"0[0 -]*0", first) else ""


def number(literal: bytes) -> Cell:
    return literal if len(literal) <= EXACT_DIGITS and PLAIN_NUMBER.fullmatch(literal) else _respelt(literal)


def _respelt(literal: bytes) -> Cell:
    if literal.lstrip(b"-").isdigit() and PLAIN_NUMBER.fullmatch(literal):
        return literal  # a program may write more digits than a double has
    try:
        value = float(literal)
    except ValueError:
        return text(literal)
    return cells.number(value) if value - value == 0 else text(literal)  # NaN and infinity are not JSON


def has_escapes(xml: bytes) -> bool:
    return any(mark in xml for mark in (b"&", b"_x", b"\r"))


def text(xml: bytes) -> str:
    value = xml.decode()
    if "\r" in value:
        value = value.replace("\r\n", "\n")
    if "&" in value:
        value = ESCAPE.sub(_unescaped, value)
    if "_x" in value:
        value = CODE_UNITS.sub(_characters, value)
    return value


def rich_text(xml: bytes) -> str:
    return "".join(map(text, RUN.findall(xml)))


def boolean(literal: bytes) -> Cell:
    return literal.strip().lower() in (b"1", b"true")


def iso_moment(literal: bytes) -> Cell:
    return text(literal).removesuffix("T00:00:00")


def _padded(pattern: str, literal: bytes) -> Cell:
    """A postcode or an article number: the zeros that the sheet shows are part of it."""
    value, places = number(literal), pattern.count("0")
    if not isinstance(value, bytes) or not value.isdigit() or len(value) > places:
        return value
    return pattern.replace("0", "{}").format(*value.decode().zfill(places))


def _moment(has_date: bool, has_time: bool, calendar: Calendar, literal: bytes) -> Cell:
    """A format with neither a date nor a time of day shows a duration."""
    if has_date and not has_time and len(literal) == 5 and literal.isdigit() and literal[0] != ord("0"):
        days = int(literal) + DAYS_BEFORE_1904 * (calendar is Calendar.FROM_1904)
        return date.fromordinal(DAY_ZERO + days)  # as nearly every date is
    try:
        span = timedelta(milliseconds=round(float(literal) * DAY_MILLISECONDS))
        if not has_date and not (has_time and span.days > 366):
            return (MIDNIGHT + span).time() if has_time and span.days == 0 else span
        moment = MIDNIGHT + span
        if calendar is Calendar.FROM_1904:
            moment += timedelta(DAYS_BEFORE_1904)
        elif span.days == 0 and (span or has_time or calendar is Calendar.EXCEL):
            return moment.time()
        elif calendar is Calendar.EXCEL and 0 < span.days < FALSE_LEAP_DAY:
            moment += timedelta(1)
        elif calendar is Calendar.EXCEL and span.days == FALSE_LEAP_DAY:  # only text can hold it
            return "1900-02-29" + (f"T{cells.text(moment.time())}" if has_time or span.seconds else "")
    except (ValueError, OverflowError):
        return number(literal)
    return moment if has_time or span.seconds or span.microseconds else moment.date()


def _unescaped(match: re.Match[str]) -> str:
    hexadecimal, decimal, name = match.groups()
    return ENTITIES[name] if name else chr(int(decimal) if decimal else int(hexadecimal, 16))


def _characters(match: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("[_x]", "", match[0])).decode("utf-16-be", "surrogatepass")
