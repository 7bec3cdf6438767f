"""The sections of a format code, such as those for positive numbers, negative ones, zero and text."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|e+|g+|b+|a{3,}|.',
    re.DOTALL | re.IGNORECASE,
)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\]")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq,
               ">": operator.gt, ">=": operator.ge, "<>": operator.ne}  # fmt: skip
LONGEST = 1000  # Excel allows 255 characters


class Section(NamedTuple):
    tokens: list[str]
    applies: Callable[[float], bool] | None  # None takes all that is left
    signed: bool  # if not, it has its own way of marking a negative number


def split(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def for_numbers(code: str) -> list[Section]:
    """A value takes the first that applies. There is none for a code that is General or only for text."""
    parts = split(code) if code.lower() != "general" and 0 < len(code) <= LONGEST else [["@"]]
    parts = parts[:-1] if "@" in parts[-1] else parts[:3]
    stated = [next(filter(None, map(CONDITION.fullmatch, tokens)), None) for tokens in parts]
    usual = [(">=", 0.0)] if len(parts) == 2 else [(">", 0.0), ("<", 0.0)][: max(len(parts) - 1, 0)]
    conditions = dict(enumerate(usual)) | {
        at: (own[1], float(own[2])) for at, own in enumerate(stated) if own
    }
    sections = []
    for at, tokens in enumerate(parts):
        if at in conditions:
            sign, bound = conditions[at]
            only_negative = (sign == "<" and bound <= 0) or (sign in ("<=", "=") and bound < 0)
        else:
            only_negative = at == 1 and conditions[0] in ((">=", 0), (">", 0))
        sections.append(
            Section(tokens, _test(*conditions[at]) if at in conditions else None, not only_negative)
        )
    return sections


def for_text(code: str) -> list[str]:
    parts = split(code)
    return parts[3] if len(parts) > 3 else parts[-1] if "@" in parts[-1] else []


def literal(token: str) -> str:
    """What a token shows that is no placeholder. Padding is one space, and filling is none."""
    match token[0]:
        case '"':
            return token.strip('"')
        case "\\":
            return token[1:]
        case "_":
            return " "
        case "*":
            return ""
        case "[":
            return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return token


def _test(sign: str, bound: float) -> Callable[[float], bool]:
    compare = COMPARISONS[sign]
    return lambda value: compare(value, bound)
