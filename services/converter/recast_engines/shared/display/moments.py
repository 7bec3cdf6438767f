"""Dates, times and durations."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from recast_engines.shared.display import sections
from recast_engines.shared.display.customs import Customs
from recast_engines.shared.display.sections import Section, literal
from recast_engines.shared.number_formats import Calendar

FIELD = re.compile(r"y+|m+|d+|h+|s+|a{3,}|\[(?:h+|m+|s+)\]|am/pm|a/p")
LANGUAGE = re.compile(r"\[\$[^-\]]*-([^\],]+).*\]")
DAY_ZERO = date(1899, 12, 30).toordinal()
DAYS_BEFORE_1904, FALSE_LEAP_DAY, DAY_SECONDS, YEARS_BEFORE_BUDDHIST_ERA = 1462, 60, 86_400, 543
ERAS = ((date(2019, 5, 1), "R令和"), (date(1989, 1, 8), "H平成"), (date(1926, 12, 25), "S昭和"),
        (date(1912, 7, 30), "T大正"), (date(1868, 1, 1), "M明治"))  # fmt: skip
NO_TIME = 1e-9  # of a day, by which a sum may fall short of midnight
UNITS = {"h": 3600, "m": 60, "s": 1}


class Moment(NamedTuple):
    day: date
    seconds: int  # from the start of the calendar
    decimals: str


Field = Callable[[Moment], str]


def compiled(section: Section, customs: Customs, calendar: Calendar) -> Callable[[float], str] | None:
    """None if the section is for plain numbers. What is no date gives an empty text."""
    tokens = section.tokens
    language = next((found[1].lower() for token in tokens if (found := LANGUAGE.fullmatch(token))), "")
    if own := customs.system_format(language):
        tokens = sections.split(own)[0]
    kinds = [token.lower() for token in tokens]
    named = [kind for kind in kinds if FIELD.fullmatch(kind)]
    if not named or "#" in kinds or ("0" in kinds and "." not in kinds[: kinds.index("0")]):
        return None
    customs = customs.speaking(language)
    fields: list[Field] = []
    places = at = 0
    while at < len(tokens):
        if kinds[at : at + 2] == [".", "0"]:
            places = len(re.split("[^0]", "".join(kind[0] for kind in kinds[at + 1 :]))[0])
            fields.append(lambda moment: customs.point + moment.decimals)
            at += places
        else:
            fields.append(_field(tokens[at], kinds, at, customs))
        at += 1
    places = min(places, 9)
    lasts = any(kind[0] == "[" for kind in named)
    dated = any(kind[0] in "yd" or kind.startswith("mmm") for kind in named)

    timed = lasts or any(kind[0] in "hs" for kind in named)

    @lru_cache(4096)
    def spell(value: float) -> str:
        value = value if timed else (value + NO_TIME) // 1
        negative = value < 0 and (lasts or not dated)
        seconds, rest = divmod(round((-value if negative else value) * DAY_SECONDS * 10**places), 10**places)
        try:
            day = _day(seconds // DAY_SECONDS, calendar)
        except (ValueError, OverflowError):
            return ""
        moment = Moment(day, seconds, f"{rest:0{places}}")
        return "-" * negative + "".join([field(moment) for field in fields])

    return spell


def _day(serial: int, calendar: Calendar) -> date:
    if calendar is Calendar.FROM_1904:
        serial += DAYS_BEFORE_1904
    elif calendar is Calendar.EXCEL and 0 < serial < FALSE_LEAP_DAY:
        serial += 1
    return date.fromordinal(DAY_ZERO + serial)


def _field(token: str, kinds: list[str], at: int, customs: Customs) -> Field:
    kind = kinds[at]
    letter, size = kind[0], len(kind)
    if letter == "[" and FIELD.fullmatch(kind):
        return lambda moment: f"{moment.seconds // UNITS[kind[1]]:0{size - 2}}"
    if kind in ("am/pm", "a/p"):
        halves = (token.upper() if size > 3 else token).split("/")
        return lambda moment: halves[moment.seconds // (DAY_SECONDS // 2) % 2]
    if letter == "h" and ("am/pm" in kinds or "a/p" in kinds):
        return lambda moment: f"{moment.seconds // 3600 % 12 or 12:0{min(size, 2)}}"
    if letter in "hs" or (letter == "m" and size < 3 and _means_minutes(kinds, at)):
        unit, most, size = UNITS[letter], 24 if letter == "h" else 60, min(size, 2)
        return lambda moment: str(moment.seconds // unit % most).zfill(size)
    if letter == "m" and size > 2:
        months = customs.months(long=size > 3, with_a_day="d" in kinds or "dd" in kinds)
        return lambda moment: months[moment.day.month - 1][: 1 if size == 5 else None]
    if letter in "da" and size > 2:
        days = customs.days(long=size > 3)
        return lambda moment: days[moment.day.weekday()]
    if letter in "md":
        return lambda moment: str(moment.day.month if letter == "m" else moment.day.day).zfill(size)
    if letter == "g":
        return lambda moment: _era(moment.day)[1][slice(0, 1) if size == 1 else slice(1, size)]
    if kind in ("e", "ee") and any(each[0] == "g" for each in kinds):
        return lambda moment: f"{moment.day.year - _era(moment.day)[0].year + 1:0{size}}"
    if letter in "yeb" and kind.isalpha():
        offset, first = YEARS_BEFORE_BUDDHIST_ERA * (letter == "b"), 2 * (size < 3 and letter != "e")
        return lambda moment: f"{moment.day.year + offset:04}"[first:]
    text = literal(token)
    return lambda moment: text


def _means_minutes(kinds: list[str], at: int) -> bool:
    """It does after hours and before seconds."""
    before, after = (
        next((kind.strip("[")[0] for kind in side if FIELD.fullmatch(kind)), "")
        for side in (reversed(kinds[:at]), kinds[at + 1 :])
    )
    return before == "h" or after == "s"


def _era(day: date) -> tuple[date, str]:
    return next((era for era in ERAS if era[0] <= day), ERAS[-1])
