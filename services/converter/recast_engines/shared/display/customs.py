"""What a format code leaves to its reader's country. Babel is loaded only for another than the usual."""

import calendar
import re
from contextlib import suppress
from locale import windows_locale
from typing import Any

from recast.messages.locales import SHORT_DATES
from recast_engines.shared.number_formats import SHORT_DATE

USUAL = "en-US"
LONG_DATE, TIME = ("f800", "x-sysdate"), ("f400", "x-systime")


class Customs:
    def __init__(self, locale: str | None) -> None:
        self._locale, self._names = locale, _known(locale or USUAL)
        self.point, self.group = ".", ","
        if self._names:
            symbols = self._names.number_symbols["latn"]
            self.point, self.group = symbols["decimal"], symbols["group"]

    def speaking(self, language: str) -> "Customs":
        """A code may name the language of its months, by a tag or by its number in Windows."""
        if re.fullmatch("[0-9a-f]{3,8}", language):
            language = windows_locale.get(int(language[-4:], 16), "")
        if not language or language.startswith("x-"):
            return self
        other = Customs(self._locale)
        other._names = _known(language)
        return other

    def system_format(self, language: str) -> str | None:
        """The code for which such a "language" stands."""
        if language in LONG_DATE and self._names:
            pattern = self._names.date_formats["full"].pattern
            return re.sub("'([^']*)'|(E+|c+)|(y+)", _as_a_code, pattern.replace("G ", ""))
        if language in LONG_DATE:
            return "dddd, mmmm d, yyyy"
        if language in TIME:
            return "h:mm:ss AM/PM" if self._locale in (None, USUAL) else "hh:mm:ss"
        if language.startswith(SHORT_DATE):
            time = "" if language == SHORT_DATE else " h:mm" if self._locale == USUAL else " hh:mm"
            return (SHORT_DATES[self._locale] if self._locale else "yyyy-mm-dd") + time
        return None

    def months(self, *, long: bool, with_a_day: bool) -> list[str]:
        if not self._names:
            return list(calendar.month_name if long else calendar.month_abbr)[1:]
        names = self._names.months["format" if with_a_day else "stand-alone"][
            "wide" if long else "abbreviated"
        ]
        return [names[month] for month in range(1, 13)]

    def days(self, *, long: bool) -> list[str]:
        if not self._names:
            return list(calendar.day_name if long else calendar.day_abbr)
        return [self._names.days["format"]["wide" if long else "abbreviated"][day] for day in range(7)]


def _known(tag: str) -> Any:
    """Babel's data, or None where that of the United States will do."""
    tag = tag.replace("-", "_")
    if tag.lower() != "en_us":
        import babel

        with suppress(ValueError, babel.UnknownLocaleError):
            return babel.Locale.parse(tag)
    return None


def _as_a_code(piece: re.Match[str]) -> str:
    return "dddd" if piece[2] else "yyyy" if piece[3] else f'"{piece[1]}"'
