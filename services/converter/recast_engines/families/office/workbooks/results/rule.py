"""Which formulas give way to their saved result."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from recast_engines.task import Task

CHANGING = re.compile(r"\b(?:TODAY|NOW|RAND|RANDBETWEEN|CELL|INFO)\(")
# A call of one of them in an xls or an xlsb: a token, for CELL the count of its arguments, and the function.
CHANGING_CALL = re.compile(
    rb"(?s)[\x21\x41\x61](?:[\xdd\x4a\x3f\xf4]\0|\xd0\x01)|[\x22\x42\x62][\1\2](?:\x7d\0|\xd0\x01)"
)


class Saved(Enum):
    NOTHING = auto()
    BLANK = auto()  # a zero or an empty text, which is also what a program writes that cannot calculate
    ERROR = auto()
    RESULT = auto()


class Fate(Enum):
    KEEP = auto()  # the formula with its result
    FREEZE = auto()  # the result alone
    CALCULATE = auto()  # the formula alone


def none_calculated(results: Iterable[Saved]) -> bool:
    return all(saved in (Saved.NOTHING, Saved.BLANK) for saved in results)


def is_steady_link(formula: str) -> bool:
    """One whose text would change as it is calculated must lose its link, to keep its saved text."""
    return "HYPERLINK(" in formula and not CHANGING.search(formula)


def warn_of_lost_formulas(task: Task) -> None:
    task.warn(
        "content_dropped", "Formulas that Recast cannot calculate were replaced by their saved results."
    )


@dataclass
class Rule:
    task: Task
    editable: bool
    marked: bool = False  # the file asks to be calculated when it is opened
    never_calculated: bool = False  # all its results are blank
    blanks_are_real: bool = False  # a spreadsheet program saved it

    def fate(self, saved: Saved, is_foreign: Callable[[], bool], *, is_link: bool) -> Fate:
        """A foreign formula is one that LibreOffice cannot calculate here. A link needs its formula."""
        placeholder = saved is Saved.BLANK and not self.blanks_are_real
        if saved is Saved.NOTHING or (placeholder and self.marked):
            if is_foreign():
                message = (
                    "Some formulas were saved without a result, and need a function or a file that Recast "
                    "lacks; save the workbook again in the program that it was made for."
                )
                self.task.warn("formula_without_value", message)
            return Fate.CALCULATE
        stale = self.marked or (placeholder and self.never_calculated)
        if not (stale or self.editable or is_link):
            return Fate.FREEZE
        if not is_foreign():
            return Fate.CALCULATE if stale else Fate.KEEP
        if self.editable and saved is Saved.ERROR:
            return Fate.KEEP  # which other formulas may test for
        if self.editable:
            warn_of_lost_formulas(self.task)
        return Fate.FREEZE
