"""Number formats. The expected texts are LibreOffice's, but for where a comment says otherwise."""

import pytest

from recast_engines.shared import display
from recast_engines.shared.number_formats import BUILT_IN, Calendar

ACCOUNTING = '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)'
SHOWN = {
    "General": {0.1 + 0.2: "0.3", 1234567890123: "1234567890123", 1.234e-5: "0.00001234", -0.0: "0"},
    "0.00": {1.005: "1.01", 2.675: "2.68", -0.004: "0.00", 1e20: "100000000000000000000.00"},
    "#,##0": {1234.5: "1,235", -1234567.891: "-1,234,568"},
    "0.0%": {0.125: "12.5%"},
    ACCOUNTING: {1234.5: "$1,234.50", -1: "$(1.00)", 0: "$-"},
    "[$€-407]#,##0.00": {-1234.5: "-€1,234.50"},
    "000-00-0000": {1234: "000-00-1234"},
    "[<=9999999]###-####;(###) ###-####": {5551234: "555-1234", 5551234567: "(555) 123-4567"},
    '0.0,,"M"': {-1234567: "-1.2M"},
    "#.0#": {0.5: ".5", 1.256: "1.26"},
    '0;(0);"nil"': {-3: "(3)", 0: "nil"},
    '[>=1000]0.0,"k";0': {1500: "1.5k", -1: "-1"},  # LibreOffice loses the sign
    "0.00E+00": {12345: "1.23E+04", 0.000099999: "1.00E-04"},
    "##0.0E+0": {12345: "12.3E+3"},
    "# ?/?": {1.5: "1 1/2", -0.25: "-1/4", 1.99: "2"},
    "# ?/8": {0.5: "4/8"},
    "dddd, mmmm d, yyyy": {45355.9: "Monday, March 4, 2024", 1e9: "1000000000"},  # and not ###
    "m/d/yy h:mm AM/PM": {45355.5: "3/4/24 12:00 PM"},
    "[h]:mm:ss": {1.75: "42:00:00", -0.5: "-12:00:00"},
    "mm:ss.0": {0.0423456: "00:58.7"},
    "[$-407]d. mmmm yyyy": {45355: "4. März 2024"},
    '[$-411]ggge"年"m"月"': {45355: "令和6年3月"},
    ";;;": {5: "5"},  # for `hidden: true`
}


@pytest.mark.parametrize("code", SHOWN)
def test_a_number(code):
    assert {value: display.of_numbers(code)(value) for value in SHOWN[code]} == SHOWN[code]


def test_what_is_left_to_the_reader():
    codes = BUILT_IN[14], BUILT_IN[4], "d mmmm", "[$-F800]d"
    assert [[display.of_numbers(code, locale)(45355) for code in codes] for locale in (None, "de-DE")] == [
        ["2024-03-04", "45,355.00", "4 March", "Monday, March 4, 2024"],
        ["04.03.2024", "45.355,00", "4 März", "Montag, 4. März 2024"],
    ]
    assert display.of_numbers("yyyy-mm-dd", None, Calendar.FROM_1904)(1) == "1904-01-02"


def test_text():
    assert display.of_text('0;0;0;"Dear "@')("Ann") == "Dear Ann"
    assert display.of_text(ACCOUNTING) is None
