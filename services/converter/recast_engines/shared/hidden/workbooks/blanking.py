"""Number formats that show nothing of a value, as `;;;` does of any, and `0;;0` of a negative one."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from recast_engines.shared.number_formats import Codes

Blanks = Callable[[float | None], bool]  # None is text or a boolean, which is formatted as text

TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|.', re.DOTALL)
# Spaces, padding, a colour, a condition or a language. `[h]` and `[$€]` show something.
NO_INK = re.compile(r'\s|"\s*"?|_.|[\\*]\s|\[(?![hms]+\]|\$[^-])[^\]]*\]', re.IGNORECASE | re.DOTALL)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\]")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq,
               ">": operator.gt, ">=": operator.ge, "<>": operator.ne}  # fmt: skip


def by_style(codes: Codes) -> dict[int, Blanks]:
    """Only the styles that hide some values. Nearly always there are none."""
    hiding = {code: blanks for code in set(codes.values()) if (blanks := of(code))}
    return {style: hiding[code] for style, code in codes.items() if code in hiding} if hiding else {}


@lru_cache(256)
def of(code: str) -> Blanks | None:
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    blank = [all(map(NO_INK.fullmatch, section)) for section in sections]
    if not any(blank) or (len(sections) == 1 and '"' not in code and code != " "):  # `[Red]` is General
        return None
    hides_text = len(sections) > 3 and blank[3]
    numeric = sections[:-1] if "@" in sections[-1] else sections[:3]
    usual = [(">=", "0")] if len(numeric) == 2 else [(">", "0"), ("<", "0")][: max(len(numeric) - 1, 0)]
    conditions = dict(enumerate(usual))
    for index, section in enumerate(numeric):
        if stated := next(filter(None, map(CONDITION.fullmatch, section)), None):
            conditions[index] = stated[1], stated[2]
    tests = {index: (COMPARISONS[sign], float(bound)) for index, (sign, bound) in conditions.items()}

    def blanks(value: float | None) -> bool:
        if value is None:
            return hides_text
        for index in range(len(numeric)):
            if index not in tests or tests[index][0](value, tests[index][1]):
                return blank[index]
        return False

    return blanks
