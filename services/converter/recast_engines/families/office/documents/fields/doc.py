"""The fields of a doc, which are changed in place, so nothing can grow.

LibreOffice goes by the number that a field's first mark gives its kind, and not by the name in its code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recast_engines.families.office.documents.fields import calculation, page_formulas, policy
from recast_engines.shared import word97, wordml
from recast_engines.task import Task

BEGIN, END = 0x13, 0x15
# Of an AUTOTEXT field LibreOffice shows the result, and in a docx it writes the code back as it was.
KINDS = {"AUTOTEXT": 79, "HYPERLINK": 88, "FILENAME": 29}
INNER_CODE = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]|\x15")
ENOUGH = 300  # characters of a code or a result to tell what it is


class _Field(NamedTuple):
    entry: memoryview
    marks: list[int]  # their CPs
    outer: "_Field | None"
    in_margin: bool


def settle(document: word97.Document, formats: set[str], task: Task) -> bool:
    """Returns whether a table of contents or the like has to be calculated."""
    bookmarks = {name.lower() for name in document.bookmarks()}
    rules = policy.Policy(
        task=task,
        editable="pdf" not in formats,
        keeps_codes=formats == {"docx"},
        bookmark=lambda name: "" if name in bookmarks else None,
    )
    for field in _fields(document):
        code, *result = (
            INNER_CODE.sub("", document.text(start + 1, min(end, start + ENOUGH)))
            for start, end in zip(field.marks, field.marks[1:], strict=False)
        )
        saved = result[0] if result else None
        in_link = field.outer is not None and field.outer.entry[1] == KINDS["HYPERLINK"]
        start, end = field.marks[:2]
        whole = document.text(start + 1, min(end, start + ENOUGH)) if field.in_margin else ""
        outcome = rules.decide(
            policy.Field(code, saved, in_link=in_link, margin_code=page_formulas.in_braces(whole))
        )
        words = wordml.field_words(outcome.code or code) or [""]
        name = words[0].upper()
        if outcome.code == code or (outcome.result and name not in ("FILENAME", *calculation.DATES)):
            continue
        kind = "AUTOTEXT"
        room = field.marks[1] - field.marks[0] - 1
        if name == "FILENAME" and outcome.result:
            kind = name
            document.overwrite(field.marks[0] + 1, "F".ljust(room))  # without the switch for its path
        elif name == "HYPERLINK" and "docx" not in formats and len(link := f'H \\l "{words[-1]}"') <= room:
            kind = name
            document.overwrite(field.marks[0] + 1, link.ljust(room))
        field.entry[1] = KINDS[kind]
    return rules.updates_indexes


def _fields(document: word97.Document) -> Iterator[_Field]:
    start = 0
    for story, index in word97.STORIES.items():
        opened: list[_Field] = []
        for position, entry in word97.plex(document.structure(index), 2) if document.lengths[story] else ():
            mark, cp = entry[0] & 0x1F, start + position
            if document.text(cp, cp + 1) != chr(mark):
                break  # the list does not fit the text
            if mark == BEGIN:
                opened.append(_Field(entry, [cp], opened[-1] if opened else None, "headers" in story))
            elif opened:
                opened[-1].marks.append(cp)
                if mark == END:
                    yield opened.pop()
        start += document.lengths[story]
