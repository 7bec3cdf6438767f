"""Digits, percentages, fractions and exponents."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from recast_engines.shared.display.customs import Customs
from recast_engines.shared.display.sections import Section, literal

Spell = Callable[[float], str]

UNUSED = {"0": "0", "#": "", "?": ""}  # what each placeholder shows where there is no digit
# These look at a section's outline, which has one character for each token.
FRACTION = re.compile(r"(?:([0#?][0#?,]*)[^0#?/]+)?([0#?]+) */ *([1-9][0-9]*|[0#?]+)")
DIGITS = re.compile(r"(?:\.(?=[0#?])|[0#?])(?:.*[0#?])?\.?,*")
USUAL = re.compile(r"#*0(?:\.0+)?")
# A spreadsheet rounds the 15 digits that it keeps, so 1.005 is 1.01 though the double is a little less.
NUDGE, SAFE_TO_NUDGE = 1 + 1e-15, 1e13
EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
MOST_DECIMALS, MOST_DENOMINATOR_DIGITS = 30, 9


def general(customs: Customs) -> Spell:
    def spell(value: float) -> str:
        text = f"{value or 0:.15G}"
        if "E" in text and 1e-10 < abs(value) < 1e16:
            text = f"{Decimal(text):f}"
        return text.replace(".", customs.point)

    return spell


def compiled(section: Section, customs: Customs) -> Spell:
    tokens = section.tokens
    outline = "".join(map(_outlined, tokens))
    if "G" in outline:
        start, end, digits = outline.index("G"), outline.index("G") + 1, general(customs)
    elif found := FRACTION.search(outline):
        (start, end), digits = found.span(), _fraction(found)
    elif found := DIGITS.search(outline):
        start, end = found.span()
        digits = (_scientific if "E" in found[0] else _fixed)(tokens[start:end], customs)
    elif (words := "".join(map(literal, tokens))).strip():
        return lambda value: f"-{words}" if value < 0 and section.applies is None else words
    else:
        return general(customs)
    before, after = ("".join(map(literal, part)) for part in (tokens[:start], tokens[end:]))
    before, scale = before.lstrip(), 100 if "%" in tokens else 1

    def spell(value: float) -> str:
        if value >= 0:
            return f"{before}{digits(value * scale)}{after}"
        shown = digits(-value * scale)
        return f"{'-' if shown != digits(0) else ''}{before}{shown}{after}"

    return spell


def _outlined(token: str) -> str:
    if len(token) == 1:
        return "x" if token.isalpha() or token == "\n" else token
    return {"general": "G", "e+": "E", "e-": "E", "\\ ": " "}.get(token.lower(), "x")


def _rounded(value: float, decimals: int, grouping: str = "") -> str:
    if value * 10**decimals < SAFE_TO_NUDGE:
        return f"{value * NUDGE:{grouping}.{decimals}f}"
    return f"{Decimal(f'{value:.15g}').quantize(Decimal(10) ** -decimals, context=EXACT):{grouping}f}"


def _fixed(tokens: list[str], customs: Customs) -> Spell:
    """A comma between digits groups them, and one after them divides by a thousand."""
    point = tokens.index(".") if "." in tokens else len(tokens)
    outlines = ["".join(map(_outlined, part)) for part in (tokens[:point], tokens[point + 1 :])]
    divisor = 1000.0 ** min(sum(len(each) - len(each.rstrip(",")) for each in outlines), 10)
    grouping = "," if "," in outlines[0].strip(",") else ""
    whole, part = (
        [token for token in each if token != ","] for each in (tokens[:point], tokens[point + 1 :])
    )
    decimals = min(sum(token in UNUSED for token in part), MOST_DECIMALS)
    if USUAL.fullmatch("".join(tokens).replace(",", "")):
        if (customs.point, customs.group) == (".", ","):
            return lambda value: _rounded(value / divisor, decimals, grouping)
        marks = str.maketrans({".": customs.point, ",": customs.group})
        return lambda value: _rounded(value / divisor, decimals, grouping).translate(marks)

    def spell(value: float) -> str:
        left, _, right = _rounded(value / divisor, decimals).partition(".")
        left = _whole(left.lstrip("0"), whole, customs.group if grouping else "")
        digits = iter(right.rstrip("0"))
        right = "".join(next(digits, UNUSED[token]) if token in UNUSED else literal(token) for token in part)
        return f"{left}{customs.point}{right}" if right else left

    return spell


def _whole(digits: str, tokens: list[str], group: str = "") -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    waiting, shown, count = list(digits), [], 0
    for token in reversed(["#"] * len(digits) + tokens):
        if token not in UNUSED:
            shown.append(literal(token))
        elif digit := waiting.pop() if waiting else UNUSED[token]:
            shown.append(digit + group if count and not count % 3 else digit)
            count += 1
    return "".join(reversed(shown))


def _scientific(tokens: list[str], customs: Customs) -> Spell:
    at = list(map(_outlined, tokens)).index("E")
    whole, _, part = "".join(token for token in tokens[:at] if token in UNUSED or token == ".").partition(".")
    mantissa, step = _fixed(tokens[:at], customs), len(whole) or 1
    letter, plus = tokens[at][0], tokens[at][1].strip("-")

    def spell(value: float) -> str:
        exponent = int(f"{value:.14e}".partition("e")[2]) // step * step
        if (
            float(_rounded(float(Decimal(value).scaleb(-exponent)), min(len(part), MOST_DECIMALS)))
            >= 10**step
        ):
            exponent += step
        power = _whole(str(abs(exponent)), tokens[at + 1 :])
        digits = mantissa(float(Decimal(value).scaleb(-exponent)))
        return f"{digits}{letter}{'-' if exponent < 0 else plus}{power}"

    return spell


def _fraction(outline: re.Match[str]) -> Spell:
    mixed, _, below = outline.groups()
    below = below[:MOST_DENOMINATOR_DIGITS]

    def spell(value: float) -> str:
        if below[0] in UNUSED:
            top, bottom = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
        else:
            top, bottom = int(Fraction(value) * int(below) + Fraction(1, 2)), int(below)
        if not mixed:
            return f"{top}/{bottom}"
        whole, top = divmod(top, bottom)
        if not top:
            return str(whole)
        return f"{whole} {top}/{bottom}" if whole or "0" in mixed else f"{top}/{bottom}"

    return spell
