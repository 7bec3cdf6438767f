"""Which fonts this machine can set as the author saw them."""

import os
import re
import subprocess
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from recast_engines.task import Task

# Each has an installed stand-in with the same widths, so no line or page breaks elsewhere.
METRIC_COMPATIBLE = frozenset(
    {
        *("arial", "arialmt", "helvetica", "albany", "albany amt", "arimo"),
        *("times new roman", "times", "times-roman", "thorndale", "thorndale amt", "tinos"),
        *("courier new", "courier", "cumberland", "cumberland amt", "cousine"),
        *("calibri", "cambria", "calibri light"),  # the last, of Word's headings, only nearly
    }
)
NAMED_IN_A_WARNING = 8

# Debian's own rules lack these, or let any generic font beat them.
ALIASES = {
    "Calibri Light": "Carlito",
    "Helvetica": "Liberation Sans",
    "Times": "Liberation Serif",
    "Courier": "Liberation Mono",
}
NO_COLOUR = (
    '<selectfont><rejectfont><pattern><patelt name="color"><bool>true</bool></patelt></pattern>'
    "</rejectfont></selectfont>"
)

# This rule comes before the system's rules, which add a "serif" of their own to the fonts that are.
WITHOUT_SERIF_HINTS = (
    '<fontconfig><match><test name="family" qual="not_first"><string>serif</string></test>'
    '<edit name="family" mode="delete"/></match><include>/etc/fonts/fonts.conf</include></fontconfig>'
)
# Variation selectors draw nothing. LibreOffice maps the codes of symbol fonts, such as Wingdings, to its own.
NEED_NO_FONT = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f\uf000-\uf0ff\U000e0000-\U000e0fff]")
INVISIBLE = ("Cc", "Cf", "Zs", "Zl", "Zp")  # Unicode's categories
END_OF_LATIN = "\u0250"


def configure(*, colour: bool, serif_hints: bool = True) -> None:
    """Give this worker its own rules for fontconfig. Call before an engine loads any font.

    Without `serif_hints`, only a font's name decides whether its stand-in has serifs.
    """
    rules = "".join(
        f'<alias binding="same"><family>{name}</family><prefer><family>{ours}</family></prefer></alias>'
        for name, ours in ALIASES.items()
    )
    (folder := Path.home() / ".config/fontconfig").mkdir(parents=True)
    (folder / "fonts.conf").write_text(f"<fontconfig>{rules}{'' if colour else NO_COLOUR}</fontconfig>")
    if not serif_hints:
        (first := folder / "first.conf").write_text(WITHOUT_SERIF_HINTS)
        os.environ["FONTCONFIG_FILE"] = str(first)


@cache
def installed() -> frozenset[str]:
    return frozenset(_list("%{family},").casefold().split(","))


@cache
def _coverage() -> bytearray:
    """For each code point, whether any font has it."""
    covered = bytearray(0x110000)
    for span in set(_list("%{charset} ").split()):
        first, _, last = span.partition("-")
        start, end = int(first, 16), int(last or first, 16) + 1
        covered[start:end] = b"\1" * (end - start)
    return covered


def _list(format: str) -> str:
    return subprocess.check_output(["/usr/bin/fc-list", f"--format={format}"], text=True, errors="replace")


def lacking(characters: Iterable[str]) -> set[str]:
    """Those that should show, and that no font has."""
    return {
        each
        for each in set(characters)
        if each >= END_OF_LATIN
        and not _coverage()[ord(each)]
        and unicodedata.category(each) not in INVISIBLE
        and not NEED_NO_FONT.match(each)
    }


def is_private(character: str) -> bool:
    return unicodedata.category(character) == "Co"


def available(family: str) -> bool:
    return family.casefold() in METRIC_COMPATIBLE or family.casefold() in installed()


def warn_of_substitutes(families: Iterable[str], task: Task) -> None:
    if names := some([name[:60] for name in sorted(set(families))]):
        message = f"Another font stands in for {names}, so lines and pages may break elsewhere."
        task.warn("font_substituted", message)


def warn_of_characters(missing: Iterable[str], task: Task) -> None:
    if names := some([f"U+{ord(each):04X}" for each in sorted(set(missing))]):
        task.warn("font_substituted", f"No font has {names}, so a gap or a box stands in.")


def some(names: list[str]) -> str:
    return ", ".join(names[:NAMED_IN_A_WARNING]) + (" and others" if names[NAMED_IN_A_WARNING:] else "")
