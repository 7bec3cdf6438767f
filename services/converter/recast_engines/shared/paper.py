"""The paper: the options come first, then the page's own `@page` rule, and then A4."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from recast.errors import ErrorCode, RequestError

PIXELS = {"px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 4 / 3, "pc": 16,
          "em": 16, "rem": 16, "": 1}  # fmt: skip
SIZES = {
    "a3": "297mm 420mm", "a4": "210mm 297mm", "a5": "148mm 210mm", "b4": "250mm 353mm", "b5": "176mm 250mm",
    "jis-b4": "257mm 364mm", "jis-b5": "182mm 257mm",
    "letter": "8.5in 11in", "legal": "8.5in 14in", "ledger": "11in 17in",
}  # fmt: skip
SIDES = ("top", "right", "bottom", "left")
DEFAULT_MARGIN = 18 * PIXELS["mm"]
LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})([a-z%]*)")


class Paper(NamedTuple):
    """In CSS pixels."""

    width: float
    height: float
    top: float
    right: float
    bottom: float
    left: float

    @property
    def area(self) -> tuple[float, float]:
        return self.width - self.left - self.right, self.height - self.top - self.bottom

    @property
    def has_room_for_margins(self) -> bool:
        return min(self.width, self.height) > 2 * DEFAULT_MARGIN

    def for_printing(self) -> dict[str, Any]:
        """Media queries see this paper, whatever the page's own rule says. A named page keeps its own."""
        lengths = {"paperWidth": self.width, "paperHeight": self.height}
        lengths |= {f"margin{side.title()}": getattr(self, side) for side in SIDES}
        return {name: length / PIXELS["in"] for name, length in lengths.items()} | {"preferCSSPageSize": True}


def choose(size: str | None, margin: str | None, declared: Mapping[str, str]) -> Paper:
    """`size` and `margin` are the options, and `declared` has the properties of the page's rule."""
    width, height = _size(size or declared.get("size", ""))
    words = (margin or declared.get("margin", "")).split()[:4] or [""]
    words += [words[0], words[0], words[len(words) > 1]][len(words) - 1 :]
    if not margin:
        words = [declared.get(f"margin-{side}", word) for side, word in zip(SIDES, words, strict=True)]
    margins = [_length(word, whole) for word, whole in zip(words, (height, width) * 2, strict=True)]
    paper = Paper(width, height, *(DEFAULT_MARGIN if each is None else max(each, 0) for each in margins))
    if min(paper.area) >= 1:
        return paper
    if margin:
        message = "The margins leave no room on the page; choose a smaller margin or a larger page_size."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    return Paper(width, height, 0, 0, 0, 0)  # such as a label that is smaller than the default margins


def _size(size: str) -> tuple[float, float]:
    words = size.lower().split()
    lengths = [length for word in words if (length := _length(word, 0)) and length >= 1]
    if lengths:
        return lengths[0], lengths[-1]
    short, long = _size(next((SIZES[word] for word in words if word in SIZES), SIZES["a4"]))
    return (long, short) if "landscape" in words else (short, long)


def _length(word: str, whole: float) -> float | None:
    units = {**PIXELS, "%": whole / 100}
    found = LENGTH.fullmatch(word)
    return float(found[1]) * units[found[2]] if found and found[2] in units else None
