"""What becomes of one of Word's fields, whatever the format of its file."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from recast_engines.families.office.documents.fields import calculation, page_formulas
from recast_engines.shared.wordml import field_words as words
from recast_engines.task import Task

# Page numbers, and fields that are content of their own, which LibreOffice has to draw.
LEFT_ALONE = {
    *("PAGE", "NUMPAGES", "SECTION", "SECTIONPAGES", "HYPERLINK", "XE", "TC", "TA", "RD", "PRIVATE"),
    *("SET", "ASK"),
    *("FORMCHECKBOX", "FORMDROPDOWN", "EQ", "SYMBOL", "ADVANCE", "MACROBUTTON", "GOTOBUTTON", "PRINT"),
    *("AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "EMBED", "SHAPE", "CONTROL", "INCLUDEPICTURE", "IMPORT"),
}
INDEXES = {"TOC", "INDEX", "TOA", "BIBLIOGRAPHY"}
# LibreOffice shows their saved results too, and someone who edits the file needs them.
KEPT_FOR_EDITING = {"MERGEFIELD", "FORMTEXT", "ADDIN", "CITATION"}
NEVER_SHOWN = {"NEXT", "NEXTIF", "SKIPIF", "FORMTEXT", "ADDIN", "SEQ", ""}
REFERENCES = {"REF", "PAGEREF", "NOTEREF"}
PROPERTIES = {"AUTHOR", "TITLE", "SUBJECT", "KEYWORDS", "COMMENTS", "LASTSAVEDBY", "REVNUM", "DOCPROPERTY"}
STATISTICS = {"NUMWORDS", "NUMCHARS"}
PLAIN_FORMATS = {"mergeformat", "charformat", "arabic"}
CELLS = re.compile(r"\b(above|below|left|right|[a-z]\d+)\b", re.IGNORECASE)
TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T[\d:.]+Z")


class Field(NamedTuple):
    code: str
    result: str | None  # None if it has no place for one
    due: bool = False  # marked for update
    in_margin: bool = False
    in_link: bool = False
    in_code: bool = False  # of another field
    margin_code: str = ""  # in a header or a footer, its code with that of each field in it, in braces


class Outcome(NamedTuple):
    code: str | None  # None makes ordinary text of its result
    result: str | None = None  # None keeps the saved one


@dataclass(kw_only=True)
class Policy:
    """For the fields of one file, in their order. Names of bookmarks and properties are in small letters."""

    task: Task
    editable: bool
    bookmark: Callable[[str], str | None]  # its text, if it exists
    property: Callable[[str], str | None] = lambda name: None
    date: Callable[[str], datetime | None] = lambda name: None  # "created", "modified" or "lastprinted"
    has_style: Callable[[str], bool] = lambda name: False
    has_one_section: Callable[[], bool] = lambda: False
    has_other_numerals: Callable[[], bool] = lambda: False
    formulas: page_formulas.Formulas | None = None  # if those on the page number can be calculated
    keeps_codes: bool = False  # every field stays one in the output
    updates_indexes: bool = False
    _counts: Counter[str] = field(default_factory=Counter)

    def decide(self, field: Field) -> Outcome:
        name, *rest = words(field.code) or [""]
        name, same = name.upper(), Outcome(field.code)
        if name == "SECTIONPAGES" and self.has_one_section():
            name, same = "NUMPAGES", Outcome(field.code.replace(words(field.code)[0], "NUMPAGES"))
        if name == "NUMPAGES" and self.has_other_numerals() and not calculation.names_numerals(rest):
            return Outcome("NUMPAGES \\* Arabic")  # LibreOffice would use those of the page's number
        if name in LEFT_ALONE:
            return same
        if not field.in_code and page_formulas.USES_PAGES.search(field.margin_code):
            if self.formulas and (mark := self.formulas.mark(field.margin_code, field.result or "")):
                return Outcome(None, mark)
            if not self.keeps_codes:
                page_formulas.warn(self.task)
        if name in INDEXES:
            empty = not (field.result or "").strip()
            self.updates_indexes |= field.due or empty
            return Outcome(field.code, "\u200b") if empty else same  # LibreOffice needs something to replace
        if field.due and field.result and not _can_format(name, rest):
            field = field._replace(due=False)
        if name == "SEQ" and rest:
            return self._sequence(field, rest)
        if name == "STYLEREF" and rest and self.has_style(rest[0]) and (field.in_margin or field.due):
            return same  # a running head differs from page to page
        if (field.due or not field.result) and (outcome := self._calculated(field, name, rest)):
            return outcome
        if field.result is None and name not in NEVER_SHOWN:
            message = f"A field of the kind {name[:20]} has no saved result and cannot be calculated."
            self.task.warn("content_dropped", message)
        if self.editable and name in KEPT_FOR_EDITING and (field.result or name != "MERGEFIELD"):
            return same
        if name in REFERENCES and rest and (text := self.bookmark(rest[0].lower())) is not None:
            switches = {word.lower() for word in rest[1:]} - {"\\h", "\\*", "mergeformat"}
            if self.editable and name == "REF" and not switches and text == field.result:
                return same
            return Outcome(None if field.in_link else f'HYPERLINK \\l "{rest[0]}"')
        return Outcome(None)

    def _calculated(self, field: Field, name: str, rest: list[str]) -> Outcome | None:
        """By LibreOffice where it can be trusted. It needs some result to replace."""
        by_libreoffice = Outcome(field.code, None if field.result else "0")
        if name in REFERENCES:
            return by_libreoffice if rest and self.bookmark(rest[0].lower()) is not None else None
        if name in STATISTICS or (name == "=" and not field.result and CELLS.search(field.code)):
            return by_libreoffice
        text = None
        if name == "=":
            text = calculation.arithmetic(" ".join(rest))
        elif name in PROPERTIES or name == "DOCVARIABLE":
            text = self.property((rest[0] if name.startswith("DOC") and rest else name).lower())
            if text and (day := TIMESTAMP.fullmatch(text)):  # Word shows it in its own time zone and language
                text = None if field.result else day[1]
            elif text is None and not (field.result or name.startswith("DOC")):
                text = ""  # it was never set
        elif name == "FILENAME":
            text = f"{self.task.stem}.{self.task.format}"
        # The file's own "today" is the day when it was last saved.
        elif name in calculation.DATES and not (field.result and name in ("DATE", "TIME")):
            if moment := self.date(calculation.DATES[name]):
                text = calculation.date(moment, switch(rest, "@") or ("HH:mm" if name == "TIME" else None))
        elif name == "IF" and field.result is None:
            text = calculation.choice(rest)
        elif name == "QUOTE" and rest and not field.result:
            text = rest[0]
        elif name == "MERGEFIELD" and rest and field.result is None:
            return Outcome(field.code if self.editable else None, "" if field.in_code else f"«{rest[0]}»")
        return None if text is None else Outcome(None, calculation.in_case(text, rest))

    def _sequence(self, field: Field, rest: list[str]) -> Outcome:
        """It stays a field, which a table of figures needs, and is told its number where need be."""
        name, saved = rest[0], (field.result or "").strip()
        counted = self._counts[name] + 1
        if saved and not field.due:
            self._counts[name] = int(saved) if saved.isdecimal() else counted
            if saved != str(self._counts[name]) or "\\c" in rest:
                return Outcome(None)
        elif (restart := switch(rest, "r") or "").isdecimal():
            self._counts[name] = int(restart)
        elif "\\c" not in rest:
            self._counts[name] = counted
        number = self._counts[name]
        if "\\h" in rest:
            return Outcome(None, "")
        if (text := calculation.numeral(number, rest)) != str(number) or "\\c" in rest:
            return Outcome(None, text)
        code = field.code if self.editable and number == counted else f"SEQ {name} \\r {number}"
        return Outcome(code, None if saved == text else text)


def _can_format(name: str, rest: list[str]) -> bool:
    """Whether a new result would be written as the field's switches ask."""
    if name in ("SEQ", "STYLEREF") and "\\s" in rest:  # the parts of a caption that go by chapter
        return False
    asked = {value.lower() for key, value in pairwise(rest) if key == "\\*"} - PLAIN_FORMATS
    if name == "SEQ":
        return "\\#" not in rest and asked <= {"roman", "alphabetic"}
    return "\\#" not in rest and asked <= (set() if name in REFERENCES else set(calculation.CASES))


def switch(words: list[str], letter: str) -> str | None:
    """What follows a switch such as `\\r`."""
    return next((value for name, value in pairwise(words) if name == f"\\{letter}"), None)
