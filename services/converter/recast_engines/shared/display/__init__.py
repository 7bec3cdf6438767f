"""A value as its number format shows it, in a column that is wide enough. Each code is compiled once.

sections   the parts of a code, and which of them a value takes
numbers    digits, percentages, fractions and exponents
moments    dates, times and durations
customs    what a code leaves to its reader's country
"""

from collections.abc import Callable
from functools import lru_cache

from recast_engines.shared.display import moments, numbers, sections
from recast_engines.shared.display.customs import Customs
from recast_engines.shared.number_formats import Calendar

Show = Callable[[float], str]
LARGEST = 1e300


@lru_cache(1024)
def of_numbers(code: str, locale: str | None = None, calendar: Calendar = Calendar.EXCEL) -> Show:
    """Where the format shows nothing, or cannot show the value, it is the plain number."""
    customs = Customs(locale)
    general = numbers.general(customs)
    choices = [
        (section, moments.compiled(section, customs, calendar) or numbers.compiled(section, customs))
        for section in sections.for_numbers(code)
    ]

    def show(value: float) -> str:
        for section, spell in choices if -LARGEST < value < LARGEST else ():
            if section.applies is None or section.applies(value):
                return spell(value if section.signed else abs(value)).strip() or general(value)
        return general(value)

    return show if choices else general


@lru_cache(1024)
def of_text(code: str) -> Callable[[str], str] | None:
    """None for a format that leaves text as it is, as nearly all do."""
    tokens = sections.for_text(code)
    pieces = [None if token == "@" else sections.literal(token) for token in tokens]
    if not any(piece and piece.strip() for piece in pieces):
        return None
    return lambda text: "".join(text if piece is None else piece for piece in pieces).strip()
