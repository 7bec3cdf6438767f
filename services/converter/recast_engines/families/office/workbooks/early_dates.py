"""Dates before March 1900, which LibreOffice counts a day behind Excel. A format such as `d h:mm` has them.

Each such cell gets a format that spells out its day, so its value stays for formulas and charts.
"""

import re
from functools import cache, lru_cache

from recast_engines.families.office.workbooks import cell_styles
from recast_engines.families.office.workbooks.cell_styles import OTHER_BUILT_IN, Style
from recast_engines.families.office.workbooks.draft import Draft
from recast_engines.shared import display
from recast_engines.shared.display import sections

# A cell whose value lies in days 1 to 59.
EARLY = re.compile(
    rb'<c( r="\w++") s="(\d++)"((?: t="n")?+>(?:<f\b[^<]*+(?:</f>)?+)?+<v>([1-5]\d|[1-9])(?:\.\d++)?+</v>)'
)
FROM_1904 = re.compile(rb"""\bdate1904\s*=\s*["'][1t]""")
DATE = re.compile(r"y+|m{3,}|dd?", re.IGNORECASE)  # not a weekday, on which both programs agree
TIME = re.compile(r"h+|s+|\[[hms]+\]|[0#?]", re.IGNORECASE)
FIRST_ID = 5000  # above those that programs give to a file's own formats


def spell_out(draft: Draft, part: str, styles: list[Style], locale: str | None) -> None:
    """`styles` gains the new ones."""
    dated = {index: halves for index, style in enumerate(styles) if (halves := _day_and_time(style.code))}

    @cache
    def spelling(index: int, day: int) -> int:
        of_day, of_time = dated[index]
        text = display.of_numbers(of_day, locale)(day).replace('"', r'"\""')
        code = f'"{text} "{of_time}' if of_time else f'"{text}"'
        copy = cell_styles.add_copy(draft, index, number_format=(FIRST_ID + len(styles), code))
        if copy != index:
            styles.append(styles[index])
        return copy

    def spelt(cell: re.Match[bytes]) -> bytes:
        if (index := int(cell[2])) not in dated:
            return cell[0]
        return b'<c%b s="%d"%b' % (cell[1], spelling(index, int(cell[4])), cell[3])

    if dated and not FROM_1904.search(draft.read(draft.archive.main)):
        draft.write(part, EARLY.sub(spelt, draft.read(part)))


@lru_cache(256)
def _day_and_time(code: str) -> tuple[str, str] | None:
    """The two halves of a format that shows a date, and perhaps the hour after it."""
    tokens, *others = sections.split(code)
    if code == OTHER_BUILT_IN or any(other not in ([], ["@"]) for other in others):
        return None
    at = next((at for at, token in enumerate(tokens) if TIME.fullmatch(token)), len(tokens))
    day, time = tokens[:at], tokens[at:]
    is_plain = not time or (time[0][0] in "hH" and not any(map(DATE.fullmatch, time)))
    return ("".join(day), "".join(time)) if is_plain and any(map(DATE.fullmatch, day)) else None
