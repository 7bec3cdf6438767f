"""The number format of each cell style of a workbook, and the day from which its dates count."""

from enum import Enum, auto

from recast_engines.shared import biff
from recast_engines.shared.ooxml import Package

Codes = dict[int, str]  # by style

# The built-in formats that are not plain numbers, each by a code of its kind. 27 and up are Asian ones.
BUILT_IN = {
    **dict.fromkeys([*range(14, 18), *range(27, 32), 36, *range(50, 59), *range(71, 75), 81], "d"),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 47, 75, 76, 78, 80], "h"),
    **{22: "d h", 77: "d h", 46: "[h]", 79: "[h]"},
}
XLSB_FORMAT, XLSB_STYLE, XLSB_CELL_STYLES = 44, 47, 617


class Calendar(Enum):
    EXCEL = auto()  # day 1 is 1 January 1900, and that year has a 29 February
    LIBREOFFICE = auto()  # it has no such day, so its numbers are Excel's only from March 1900
    FROM_1904 = auto()


def of_xlsx(package: Package) -> Codes:
    if not (part := package.first_related(package.main, "styles")):
        return {}
    styles = package.parse(part)
    codes = {
        int(each.get("numFmtId", -1)): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return by_style(codes, [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")])


def of_xlsb(package: Package) -> Codes:
    if not (part := package.first_related(package.main, "styles")):
        return {}
    codes: dict[int, str] = {}
    used: list[int] = []
    for kind, data in biff.xlsb_records(package, part, XLSB_FORMAT, XLSB_CELL_STYLES, XLSB_STYLE):
        if kind == XLSB_FORMAT:
            codes[biff.short(data)] = biff.wide_text(data[2:])
        elif kind == XLSB_CELL_STYLES:
            used.clear()  # the named styles come first
        else:
            used.append(biff.short(data[2:]))
    return by_style(codes, used)


def by_style(codes: dict[int, str], used: list[int]) -> Codes:
    return {style: codes.get(number) or BUILT_IN.get(number, "") for style, number in enumerate(used)}
