"""The number format of each cell style of a workbook, and the day from which its dates count."""

from enum import Enum, auto

from recast_engines.shared import biff
from recast_engines.shared.ooxml import Package

Codes = dict[int, str]  # by style

SHORT_DATE = "x-short"  # in the place of a language, as Excel has "x-sysdate" for the reader's long date
_DATE, _DATE_AND_TIME = f"[$-{SHORT_DATE}]yyyy-mm-dd", f"[$-{SHORT_DATE}-time]yyyy-mm-dd hh:mm"
# 27 to 36, and 50 and up, differ between Asian countries. Each has a code of its kind here.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 48: "##0.0E+0"},
    **dict.fromkeys([5, 6], "$#,##0_);($#,##0)"),
    **dict.fromkeys([7, 8], "$#,##0.00_);($#,##0.00)"),
    **dict.fromkeys([37, 38], "#,##0_);(#,##0)"),
    **dict.fromkeys([39, 40], "#,##0.00_);(#,##0.00)"),
    **{41: '#,##0;(#,##0);"-"', 42: '$#,##0;$(#,##0);$"-"'},
    **{43: '#,##0.00;(#,##0.00);"-"', 44: '$#,##0.00;$(#,##0.00);$"-"'},
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 45: "mm:ss", 78: "mm:ss", 47: "mm:ss.0", 80: "mm:ss.0"},
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59), *range(71, 75), 81], _DATE),
    **dict.fromkeys([20, 32, 34, 75], "h:mm"),
    **dict.fromkeys([21, 33, 35, 76], "h:mm:ss"),
    **{22: _DATE_AND_TIME, 77: _DATE_AND_TIME, 46: "[h]:mm:ss", 79: "[h]:mm:ss"},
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
