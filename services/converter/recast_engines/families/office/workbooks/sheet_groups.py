"""An xlsx of many sheets, read a group at a time into one document.

LibreOffice holds a megabyte for each sheet that it has read until it has read them all. A sheet whose
part the workbook does not name stays empty, and a later reading fills it, so the pages, their numbers and
the links between them are those of a single reading.
"""

import re
import shutil
import zipfile
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from recast_engines.families.office.workbooks.draft import Draft, Sheet
from recast_engines.shared.ooxml import relationship_id, write_relationships

SIZE = 50
MOST_BYTES_OF_STYLES = 1_000_000  # each reading adds them again
FORMULA = re.compile(rb"<(?:\w+:)?(?:f|formula\d?)(?:\s[^>]*)?(?<!/)>([^<]*)")
UNNAMED_SOURCE = re.compile(r"\[|INDIRECT|SHEETS?\(", re.IGNORECASE)  # a table, or any sheet at all
WORD = re.compile(r"[\w.\\]+")
# LibreOffice numbers these rules' styles anew in each reading, and takes these scales' limits from anywhere.
ODD_RULE = re.compile(rb"""<\w+:dxf[\s>]|<cfvo\s[^>]*["']formula["']""")


def divide(draft: Draft) -> list[list[Sheet]]:
    """The sheets that may need others are read last, together."""
    book = draft.archive.parse(draft.archive.main)
    defined = book.findall("{*}definedNames/{*}definedName")
    if (
        book.find("{*}pivotCaches") is not None
        or any("[" in (name.text or "") for name in defined)
        or any(
            draft.archive.getinfo(part).file_size > MOST_BYTES_OF_STYLES for part in draft.related("styles")
        )
    ):
        return [draft.sheets]
    names = {name.get("name", "").casefold() for name in defined}
    alone: list[Sheet] = []
    last: list[Sheet] = []
    for sheet in draft.sheets:
        (alone if _stands_alone(draft, sheet, names) else last).append(sheet)
    groups = [alone[start : start + SIZE] for start in range(0, len(alone), SIZE)]
    return [*groups, last]


def formulas(draft: Draft, sheet: Sheet) -> set[str]:
    """Those of its cells, its rules and its charts."""
    charts = (
        chart
        for drawing in draft.related("drawing", to=sheet.part)
        for chart in draft.related("chart", to=drawing)
    )
    found = {text for part in (sheet.part, *charts) for text in FORMULA.findall(draft.read(part))}
    return {unescape(text.decode(errors="replace")) for text in found}


def readings(draft: Draft, groups: list[list[Sheet]], path: Path) -> Iterator[Path]:
    """Each takes the place of the workbook at `path`, since links are relative to it."""
    archive = draft.archive
    listing, links = archive.listing(archive.main), draft.links(archive.main)
    ids = [relationship_id(sheet) for sheet in archive.parse(archive.main).iterfind("{*}sheets/{*}sheet")]
    unread = set(ids)  # with the sheets that hold only a chart, which no group has
    sheets = {sheet.part for sheet in draft.sheets}
    with zipfile.ZipFile(common := path.with_suffix(".common"), "w") as copy:
        for name in archive.NameToInfo:
            if name != listing and name not in sheets:
                copy.writestr(name, archive.read(name))
    for group in groups:
        own = unread if group is groups[-1] else {ids[sheet.position] for sheet in group}
        others, unread = set(ids) - own, unread - own
        path.unlink()
        with zipfile.ZipFile(shutil.copyfile(common, path), "a") as copy:
            copy.writestr(
                str(listing), write_relationships([link for link in links if link.id not in others])
            )
            for part in {sheet.part for sheet in group}:
                copy.writestr(part, archive.read(part))
        yield path
    common.unlink()


def _stands_alone(draft: Draft, sheet: Sheet, names: set[str]) -> bool:
    text = " ".join(formulas(draft, sheet))
    quoted = "'" + sheet.name.replace("'", "''") + "'"
    text = re.sub(rf"(?<![\w.:'])(?:{re.escape(quoted)}|{re.escape(sheet.name)})!", "", text)
    return not (
        "!" in text
        or UNNAMED_SOURCE.search(text)
        or names.intersection(WORD.findall(text.casefold()))
        or ODD_RULE.search(draft.read(sheet.part))
    )
