"""Number formats that show nothing of a value, as `;;;` does of any, and `0;;0` of a negative one."""

import re
from collections.abc import Callable
from functools import lru_cache

from recast_engines.shared.display import sections
from recast_engines.shared.number_formats import Codes

Blanks = Callable[[float | None], bool]  # None is text or a boolean, which is formatted as text

# Spaces, padding, a colour, a condition or a language. `[h]` and `[$€]` show something.
NO_INK = re.compile(r'\s|"\s*"?|_.|[\\*]\s|\[(?![hms]+\]|\$[^-])[^\]]*\]', re.IGNORECASE | re.DOTALL)


def by_style(codes: Codes) -> dict[int, Blanks]:
    """Only the styles that hide some values. Nearly always there are none."""
    hiding = {code: blanks for code in set(codes.values()) if (blanks := of(code))}
    return {style: hiding[code] for style, code in codes.items() if code in hiding} if hiding else {}


@lru_cache(256)
def of(code: str) -> Blanks | None:
    parts = sections.split(code)
    if not any(map(_is_blank, parts)) or (len(parts) == 1 and '"' not in code and code != " "):
        return None  # `[Red]` is General
    hides_text = len(parts) > 3 and _is_blank(parts[3])
    numeric = [(section.applies, _is_blank(section.tokens)) for section in sections.for_numbers(code)]

    def blanks(value: float | None) -> bool:
        if value is None:
            return hides_text
        return next((blank for applies, blank in numeric if applies is None or applies(value)), False)

    return blanks


def _is_blank(tokens: list[str]) -> bool:
    return all(map(NO_INK.fullmatch, tokens))
