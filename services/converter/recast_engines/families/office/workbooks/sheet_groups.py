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

from recast_engines.families.office.workbooks.draft import Draft, Sheet, attributes
from recast_engines.shared.ooxml import relationship_id, write_relationships

SIZE = 50
MOST_BYTES = {"styles": 1_000_000, "sharedStrings": 2_000_000}  # of the parts that each reading reads again
FORMULA = re.compile(rb"<(?:\w+:)?(?:f|formula\d?)(?:\s[^>]*)?(?<!/)>(<!\[CDATA|[^<]*)")
# All that a formula may hold and be sure to need no other sheet. Any other word may be a name or a table.
SELF_CONTAINED = re.compile(
    r"""(?:
    "[^"]*" | [-+*/^&=<>%,;:(){}\s] | (?!INDIRECT)(?:_xl\w+\.)*[A-Z][A-Z\d.]*\(
    | (?:\$?[A-Z]{1,2}\$?\d{1,6} | \$?[A-Z]{1,2}:\$?[A-Z]{1,2} | \$?[\d.]+ | TRUE | FALSE)(?![\w.!])
)*+""",
    re.VERBOSE,
)
# LibreOffice numbers these rules' styles anew in each reading, and takes these scales' limits from anywhere.
ODD_RULE = re.compile(rb"""<\w+:dxf[\s>]|<cfvo\s[^>]*val=["'](?![-\d.]*["'])""")
LINKED_CONTROL = re.compile(rb"[Ff]mla(?:Link|Range)")
NAME = re.compile(rb"<definedName(\s[^>]*)(?<!/)>.*?</definedName\s*>", re.DOTALL)


def divide(draft: Draft) -> list[list[Sheet]]:
    """The sheets that may need others are read last, together: a formula is calculated as it is read."""
    if draft.related("pivotCacheDefinition") or any(
        draft.archive.getinfo(part).file_size > most
        for kind, most in MOST_BYTES.items()
        for part in draft.related(kind)
    ):
        return [draft.sheets]
    alone: list[Sheet] = []
    last: list[Sheet] = []
    for sheet in draft.sheets:
        (alone if _stands_alone(draft, sheet) else last).append(sheet)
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
    if len(groups) == 1:
        yield path
        return
    archive, book = draft.archive, draft.read(draft.archive.main)
    listing, links = archive.listing(archive.main), draft.links(archive.main)
    ids = [relationship_id(sheet) for sheet in archive.parse(archive.main).iterfind("{*}sheets/{*}sheet")]
    unread = set(ids)  # with the sheets that hold only a chart, which no group has
    sheets = {sheet.part for sheet in draft.sheets}
    with zipfile.ZipFile(common := path.with_suffix(".common"), "w") as copy:
        for name in archive.NameToInfo:
            if name not in (listing, archive.main) and name not in sheets:
                copy.writestr(name, archive.read(name))
    for group in groups:
        is_last = group is groups[-1]
        own = unread if is_last else {ids[sheet.position] for sheet in group}
        others, unread = set(ids) - own, unread - own
        path.unlink()
        with zipfile.ZipFile(shutil.copyfile(common, path), "a") as copy:
            copy.writestr(
                str(listing), write_relationships([link for link in links if link.id not in others])
            )
            copy.writestr(archive.main, book if is_last else _without_names(book, group))
            for part in {sheet.part for sheet in group}:
                copy.writestr(part, archive.read(part))
        yield path
    common.unlink()


def _without_names(book: bytes, group: list[Sheet]) -> bytes:
    """Each reading would add them again, ever more slowly. A sheet needs only that of its filter's range."""
    needed = {("_xlnm._FilterDatabase", str(sheet.position)) for sheet in group}

    def kept(name: re.Match[bytes]) -> bytes:
        values = attributes(name[1])
        return name[0] if (values.get("name"), values.get("localSheetId")) in needed else b""

    return NAME.sub(kept, book)


def _stands_alone(draft: Draft, sheet: Sheet) -> bool:
    controls = draft.related("vmlDrawing", "ctrlProp", to=sheet.part)
    if ODD_RULE.search(draft.read(sheet.part)) or any(LINKED_CONTROL.search(draft.read(c)) for c in controls):
        return False
    quoted = "'" + sheet.name.replace("'", "''") + "'"
    own = re.compile(rf"(?<![^-+*/^&=<>,;(\s])(?:{re.escape(quoted)}|{re.escape(sheet.name)})!")
    return all(SELF_CONTAINED.fullmatch(own.sub("", text)) for text in formulas(draft, sheet))
