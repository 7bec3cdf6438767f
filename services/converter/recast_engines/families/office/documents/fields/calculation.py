"""Results for the fields that a file never calculated, as Word would write them."""

import ast
import operator
import re
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from recast_engines.shared import numerals

# The property of the file that each shows.
DATES = {
    **dict.fromkeys(("DATE", "TIME", "SAVEDATE"), "modified"),
    "CREATEDATE": "created",
    "PRINTDATE": "lastprinted",
}
DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m"},
    **{"dddd": "%A", "ddd": "%a", "dd": "%d", "d": "%-d", "am/pm": "%p", "AM/PM": "%p"},
    **{"HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "mm": "%M", "m": "%-M", "ss": "%S", "s": "%-S"},
}
DATE_PART = re.compile("'([^']*)'|" + "|".join(DATE_PARTS) + "|YYYY|YY|DDDD|DDD|DD|D")
COMPARISONS = {
    **{"=": operator.eq, "<>": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
NUMERALS = {"alphabetic": "Letter", "roman": "Roman"}
CASES = {"upper": str.upper, "lower": str.lower}


def date(moment: datetime, picture: str | None) -> str:
    def part(found: re.Match[str]) -> str:
        if found[1] is not None:
            return found[1]
        return moment.strftime(DATE_PARTS.get(found[0]) or DATE_PARTS[found[0].lower()])

    return DATE_PART.sub(part, picture or "yyyy-MM-dd")


def choice(words: list[str]) -> str | None:
    """Of an IF field."""
    if words[:1] and words[0] in COMPARISONS:  # after a field whose result is empty
        words = ["", *words]
    if len(words) < 4 or not (compare := COMPARISONS.get(words[1])):
        return None
    try:
        holds = compare(float(words[0]), float(words[2]))
    except ValueError:
        holds = compare(words[0], words[2])
    return words[3] if holds else "".join(word for word in words[4:5] if not word.startswith("\\"))


def arithmetic(formula: str) -> str | None:
    def worth(node: ast.expr) -> float:
        if isinstance(node, ast.BinOp):
            return float(OPERATIONS[type(node.op)](worth(node.left), worth(node.right)))
        return float(ast.literal_eval(node))

    with suppress(SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
        return f"{worth(ast.parse(formula, mode='eval').body):.2f}".rstrip("0").rstrip(".")
    return None


def in_case(text: str, words: list[str]) -> str:
    for switch, name in pairwise(words):
        if switch == "\\*" and name.lower() in CASES:
            text = CASES[name.lower()](text)
    return text


def names_numerals(switches: list[str]) -> bool:
    return bool({word.lower() for word in switches} - {"\\*", "mergeformat"})


def numeral(number: int, switches: list[str]) -> str:
    for name in switches:
        if kind := NUMERALS.get(name.lower()):
            return numerals.spell(number, ("lower" if name[0].islower() else "upper") + kind)
    return str(number)
