"""How much room a cell's style needs for a value. Widths are in digits of the workbook's usual font."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from recast_engines.families.office.workbooks import dates
from recast_engines.families.office.workbooks.draft import TRUE, Draft, attributes, element

# As much of the built-in formats as tells their width. The others are Asian dates and times.
BUILT_IN = {
    **{0: "General", 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "($#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "($#,##0.00)"),
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM"},
    **{19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
    **{48: "##0.0E+0", 49: "General"},
}
OTHER_BUILT_IN = "yyyy年mm月dd日"
SYSTEM_FORMATS = {"[$-f800]": "dddd, d. mmmm yyyy", "[$-f400]": "hh:mm:ss am/pm"}
PIECE = re.compile(r'"([^"]*)"|[\\_](.)|\[\$([^\]-]*)[^\]]*\]|\*.|\[(?![hms]+\])[^\]]*\]|(.)', re.IGNORECASE)
DATE_PART = re.compile(r"am/pm|y+|m+|d+|h+|s+|\[[hms]+\]")
LONGEST = {"mmm": "Mmm", "mmmm": "September", "ddd": "Wed", "dddd": "Donnerstag", "am/pm": "AM"}
TALLEST_USUAL = 15  # points
GENERAL_DIGITS = 11  # Excel rounds what is longer

LETTERS = {
    **dict.fromkeys(" .,:;'|!iIjl", 0.5),
    **dict.fromkeys('ftr()[]-/\\"', 0.7),
    **dict.fromkeys("cksvxyz", 0.9),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZ&", 1.28),
    **dict.fromkeys("mwMW%@", 1.65),
}
# Of a digit, to the size of its font. An unknown font may be replaced by a wide one.
DIGITS = {
    "calibri": 0.507,
    "carlito": 0.507,
    "times new roman": 0.5,
    "arial": 0.556,
    "liberation sans": 0.556,
}
WIDE_DIGIT, BOLD = 0.62, 1.07

STYLES = re.compile(rb"<cellXfs\b[^>]*>(.*?)(?=</cellXfs>)", re.DOTALL)
STYLE = re.compile(rb"<xf\b([^>]*?)(?:/>|>(.*?)</xf>)", re.DOTALL)


class Style(NamedTuple):
    code: str = "General"
    is_short_date: bool = False
    scale: float = 1
    indent: float = 0
    adapts: bool = False  # its text wraps, shrinks or stands on end
    side: str = "general"
    wraps: bool = False
    font: str = ""  # if it is not the usual one
    size: float = 11  # of its font, in points

    @property
    def is_tall(self) -> bool:
        return self.size > TALLEST_USUAL

    def of_number(self, value: float) -> float:
        return self.of_text(_likeness(self.code, value))

    def of_text(self, text: str) -> float:
        if text.isascii():
            width = sum([LETTERS.get(letter, 1) for letter in text])
        else:
            width = sum(2 if unicodedata.east_asian_width(c) in "WF" else LETTERS.get(c, 1.15) for c in text)
        return width * self.scale + self.indent


def read(styles: bytes, short_dates: set[str]) -> list[Style]:
    root = ElementTree.fromstring(styles)
    codes = BUILT_IN | {
        int(each.get("numFmtId", -1)): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")
    }
    fonts = root.findall("{*}fonts/{*}font") or [Element("font")]
    found = []
    for style in root.iterfind("{*}cellXfs/{*}xf"):
        font = fonts[min(int(style.get("fontId", 0)), len(fonts) - 1)]
        placing = {key: value for each in style.iterfind("{*}alignment") for key, value in each.items()}
        code = codes.get(int(style.get("numFmtId", 0)), OTHER_BUILT_IN)
        side = placing.get("horizontal", "general")
        wraps = placing.get("wrapText") in TRUE or side == "justify"
        adapts = wraps or placing.get("shrinkToFit") in TRUE
        adapts |= placing.get("textRotation", "0") != "0" or side in ("fill", "centerContinuous")
        scale = _digit(font) / _digit(fonts[0]) * (1 if font.find("{*}b") is None else BOLD)
        other = _name(font) if _name(font) != _name(fonts[0]) else ""
        indent = 1.8 * float(placing.get("indent", 0))
        found.append(Style(code, code in short_dates, scale, indent, adapts, side, wraps, other, _size(font)))
    return found


def add_copy(
    draft: Draft, index: int, *, wraps: bool = False, number_format: tuple[int, str] | None = None
) -> int:
    """Returns the index of the changed copy, or that of the style if the file has none such."""
    for part in draft.related("styles"):
        styles = draft.read(part)
        if not (listed := STYLES.search(styles)) or index >= len(each := STYLE.findall(listed[1])):
            continue
        own, inner = attributes(each[index][0]), each[index][1]
        if wraps:
            placing = attributes(b"".join(re.findall(rb"<alignment\b[^>]*", inner))) | {"wrapText": "1"}
            own, inner = own | {"applyAlignment": "1"}, element("alignment", placing)
        before, after = styles[: listed.end()], styles[listed.end() :]
        if number_format:
            own |= {"numFmtId": str(number_format[0]), "applyNumberFormat": "1"}
            before = dates.with_formats(before, dict([number_format]))
        draft.write(part, before + element("xf", own, end=">") + inner + b"</xf>" + after)
        return len(each)
    return index


def _digit(font: Element) -> float:
    return DIGITS.get(_name(font).lower(), WIDE_DIGIT) * _size(font)


def _name(font: Element) -> str:
    return next((each.get("val", "") for each in font.iterfind("{*}name")), "Calibri")


def _size(font: Element) -> float:
    return next((float(each.get("val") or 0) for each in font.iterfind("{*}sz")), 0) or 11


def _likeness(code: str, value: float) -> str:
    """A text about as wide as the number in this format."""
    literal, pattern = _sections(code)[value < 0]
    value = abs(value) if math.isfinite(value) else 0
    if "general" in pattern or "@" in pattern:
        whole = f"{value:.0f}"[:15]
        return literal + max(whole, f"{value:.{GENERAL_DIGITS - 1}g}"[:GENERAL_DIGITS], key=len)
    if DATE_PART.search(pattern):
        return literal + DATE_PART.sub(lambda p: LONGEST.get(p[0], "0" * max(len(p[0]), 2)), pattern)
    if "e" in pattern or not (places := re.search("[0#?][0#?,]*", pattern)):
        return literal + pattern
    value *= 100 ** pattern.count("%") / 1000 ** (len(places[0]) - len(places[0].rstrip(",")))
    whole = f"{round(value):,}" if "," in places[0].rstrip(",") else str(round(value))
    return literal + pattern.replace(places[0], whole.rjust(places[0].count("0"), "0"), 1)


@lru_cache(256)
def _sections(code: str) -> list[tuple[str, str]]:
    """For a positive and a negative number: the literal text, and the rest in small letters."""
    code = SYSTEM_FORMATS.get(code[:8].lower(), code)[:255]
    sections = [("", "")]
    for quoted, escaped, currency, other in PIECE.findall(code):
        literal, pattern = sections[-1]
        sections[-1] = literal + quoted + escaped + currency, pattern + other.lower().strip(";")
        if other == ";":
            sections.append(("", ""))
    return [sections[0], sections[1] if sections[1:] else ("-" + sections[0][0], sections[0][1])]
