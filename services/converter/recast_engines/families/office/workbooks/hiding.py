"""The rule for hidden content. Left to itself, LibreOffice prints some of it and can show none on request."""

import re
import struct
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from recast_engines.families.office import packages
from recast_engines.families.office.workbooks import records
from recast_engines.families.office.workbooks.cells import ANY_CELL, ODD_CELL
from recast_engines.families.office.workbooks.columns import MOST_COLUMNS, Columns
from recast_engines.families.office.workbooks.draft import Draft, attributes, column_number, element
from recast_engines.shared.hidden import rule, workbooks
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.workbooks import Hiding
from recast_engines.task import Target, Task, corrupt

ROW = re.compile(rb"<row\b([^>]*?)(?:/>|>(.*?)</row\s*>)", re.DOTALL)
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d++)"[^>]*+(?<!/)>(?!\s*</c)')
CELL_STYLE = re.compile(rb"""^([^>]*?)\ss\s*=\s*["']\d+["']""")
SHEET = re.compile(rb"<sheet\s[^>]*?(?=/?>)")
SHAPE_SWITCH = re.compile(rb"""(cNvPr\s[^<>]*?)\bhidden\s*=\s*["'][1t]\w*["']""")
DEFINED_NAME = re.compile(rb"<definedName(\s[^>]*+)(?<!/)>.*?</definedName\s*>", re.DOTALL)
ANCHOR = re.compile(rb"<((?:\w+:)?(?:twoCell|oneCell|absolute)Anchor)([^>]*+)>.*?</\1\s*>", re.DOTALL)
UNPRINTED = re.compile(rb"""fPrintsWithSheet\s*=\s*["'][0f]""")
CORNER = re.compile(rb"[<:](?:col|row)(?:Off)?>\s*(-?\d+)")
VIEW = re.compile(rb"<workbookView\b[^>]*?(?=/?>)")
HIDDEN_CHART = re.compile(rb"""GraphicFramePr>\s*<(?:\w+:)?cNvPr(\s[^>]*\bhidden=["'][1t][^>]*)""")
ODF_SHEET, ODF_FRAME = re.compile(rb"<\w+:table\s[^>]*"), re.compile(rb"<draw:frame\s[^>]*?(?=/?>)")
PAGE_SETUP = re.compile(rb"<pageSetup\b[^>]*?(?=/?>)")
ODF_COMMENT = re.compile(rb"<([\w.-]+:annotation)\b[^>]*+(?<!/)>.*?</\1\s*>", re.DOTALL)
XLS_COMMENT = 0x1C
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ExpatError, ElementTree.ParseError, struct.error)


def find(targets: list[Target], task: Task) -> list[Hiding]:
    """Also reports it."""
    try:
        sheets = [sheet for sheet in workbooks.find(task.source, task.format) if sheet.kinds]
    except (*DAMAGE, ValueError, LookupError) as error:
        raise corrupt(task.format) from error
    for target in targets:
        for kind in workbooks.kinds(sheets):
            rule.found(kind, target)
    return sheets


def overlook_empty_cells(draft: Draft, sheets: list[Hiding], targets: list[Target]) -> None:
    """Take back the report of hidden rows or columns that hold nothing. Many sheets hide all unused ones."""
    parts = {sheet.position: sheet.part for sheet in draft.sheets}
    shown = [(parts[each.position], each) for each in sheets if each.position in parts and not each.hidden]
    for kind in Hidden.ROWS, Hidden.COLUMNS:
        if not any(
            kind in sheet.kinds and _may_hide_content(draft, part, sheet, kind) for part, sheet in shown
        ):
            for target in targets:
                target.hidden.pop(kind, None)


def _may_hide_content(draft: Draft, part: str, sheet: Hiding, kind: Hidden) -> bool:
    if draft.related("drawing", to=part) or ODD_CELL.search(cells := draft.read(part)):
        return True
    if kind is Hidden.ROWS:
        return any(int(cell[2]) - 1 in sheet.rows for cell in FILLED_CELL.finditer(cells))
    return any(column_number(cell[1]) - 1 in sheet.columns for cell in FILLED_CELL.finditer(cells))


def drop_comments_of_ooxml(draft: Draft) -> None:
    for part in draft.related("worksheet"):
        draft.link(
            part, [link for link in draft.links(part) if link.kind not in ("comments", "threadedComment")]
        )


def drop_comments_of_ods(draft: Draft) -> None:
    if b":annotation" in (content := draft.read("content.xml")):
        draft.write("content.xml", ODF_COMMENT.sub(b"", content))


def drop_comments_of_xls(book: list[records.Record]) -> None:
    book[:] = (record for record in book if record[0] != XLS_COMMENT)


def apply(draft: Draft, sheets: list[Hiding], target: Target) -> None:
    """To the source as an xlsx."""
    parts = {sheet.position: sheet.part for sheet in draft.sheets}
    shows = target.format == "pdf" and rule.keeps(Hidden.SHEETS, target)
    if positions := {sheet.position for sheet in sheets if sheet.hidden}:
        if shows:
            _set_states(draft, dict.fromkeys(positions, "visible"))
        else:
            hide_sheets(draft, positions, target)
    empty = empties_grid(sheets, target)
    for sheet in sheets:
        if not (part := parts.get(sheet.position)):
            continue
        if shows:
            _show(draft, part, sheet)
        elif (sheet.rows or sheet.columns or empty) and not (sheet.hidden and target.format == "pdf"):
            _hide(draft, part, sheet, empty=empty)
    if not rule.keeps(Hidden.ROWS, target):
        hidings = {sheet.position: sheet for sheet in sheets}
        for position, part in parts.items():
            for drawing in draft.related("drawing", to=part):
                _drop_unseen_shapes(draft, drawing, hidings.get(position, Hiding()), target)


def hide_sheets(draft: Draft, positions: set[int], target: Target) -> None:
    """LibreOffice shows a hidden sheet that is the active one, and prints one that has a print area."""
    main = draft.archive.main
    listed = list(map(attributes, SHEET.findall(draft.read(main))))
    _set_states(
        draft,
        {
            at: "hidden"
            for at, own in enumerate(listed)
            if at in positions and "idden" not in own.get("state", "")
        },
    )

    def with_active(view: re.Match[bytes]) -> bytes:
        own, shown = attributes(view[0]), [at for at in range(len(listed)) if at not in positions]
        if int(own.get("activeTab") or 0) not in positions or not shown:
            return view[0]
        return element("workbookView", own | {"activeTab": str(shown[0])}, end="")

    def kept(name: re.Match[bytes]) -> bytes:
        own = attributes(name[1])
        is_area = (
            "print_area" in own.get("name", "").lower() and int(own.get("localSheetId", -1)) in positions
        )
        return b"" if is_area and target.format == "pdf" else name[0]

    if not VIEW.search(book := draft.read(main)):
        book = book.replace(b"<sheets", b"<bookViews><workbookView/></bookViews><sheets", 1)
    draft.write(main, DEFINED_NAME.sub(kept, VIEW.sub(with_active, book)))


def unprinted_of_ods(draft: Draft) -> set[int]:
    """An xlsx has no way to say that a sheet shows and is not printed."""
    if b":print=" not in (content := draft.read("content.xml")):
        return set()
    sheets = (tag for tag in ODF_SHEET.findall(content) if b"local-table" not in tag)
    return {at for at, tag in enumerate(sheets) if re.search(rb""":print=["']false""", tag)}


def empties_grid(sheets: list[Hiding], target: Target) -> bool:
    """Whether an editable copy must lose the values in hidden rows, columns and cells."""
    has_any = any(sheet.rows or sheet.columns or sheet.blanked for sheet in sheets)
    return has_any and target.format != "pdf" and not rule.keeps(Hidden.ROWS, target)


def hide_again(output: Path, task: Task) -> None:
    """What LibreOffice writes of an xls has no very hidden sheets, and of an xlsx no hidden charts."""
    with packages.opened(output, task) as archive:
        draft = Draft(archive, {})
        if task.format == "xlsx" and output.suffix == ".ods":
            _hide_charts(draft, task)
        elif output.suffix == ".xlsx":
            sheets = workbooks.find(task.source, task.format)
            _set_states(draft, {sheet.position: "veryHidden" for sheet in sheets if sheet.very_hidden})
        if draft.changed:
            packages.write_changed(archive, draft.changed, copy := output.with_suffix(".new"), packed=True)
            copy.replace(output)


def _hide_charts(ods: Draft, task: Task) -> None:
    with packages.opened(task.source, task) as archive:
        source = Draft(archive, {})
        names = {
            sheet.position: {
                attributes(tag).get("name")
                for drawing in source.related("drawing", to=sheet.part)
                for tag in HIDDEN_CHART.findall(source.read(drawing))
            }
            for sheet in source.sheets
        }
    head, *tables = ods.read("content.xml").split(mark := b"<table:table table:name=")
    for position, table in enumerate(tables):
        for frame in ODF_FRAME.findall(table):
            if attributes(frame).get("draw:name") in names.get(position, ()) and b":display=" not in frame:
                tables[position] = tables[position].replace(frame, frame + b' drawooo:display="none"')
    ods.write("content.xml", mark.join([head, *tables]))


def _set_states(draft: Draft, states: dict[int, str]) -> None:
    positions = iter(range(len(book := draft.read(draft.archive.main))))

    def with_state(sheet: re.Match[bytes]) -> bytes:
        state = states.get(next(positions))
        return element("sheet", attributes(sheet[0]) | {"state": state}, end="") if state else sheet[0]

    draft.write(draft.archive.main, SHEET.sub(with_state, book))


def _drop_unseen_shapes(draft: Draft, drawing: str, hiding: Hiding, target: Target) -> None:
    """One that is sized by its cells vanishes with them. LibreOffice also prints those set not to print."""

    def kept(anchor: re.Match[bytes]) -> bytes:
        if target.format == "pdf" and UNPRINTED.search(anchor[0]):
            return b""
        corners = [int(number) for number in CORNER.findall(anchor[0])[:8]]
        if len(corners) < 8 or attributes(anchor[2]).get("editAs", "twoCell") != "twoCell":
            return anchor[0]
        left, _, top, _, right, past_right, bottom, past_bottom = corners
        sides = (
            (hiding.columns, left, right - (not past_right)),
            (hiding.rows, top, bottom - (not past_bottom)),
        )
        gone = any(first in span and last in span for spans, first, last in sides for span in spans)
        return b"" if gone else anchor[0]

    draft.write(drawing, ANCHOR.sub(kept, draft.read(drawing)))


def _show(draft: Draft, part: str, hiding: Hiding) -> None:
    number = column = 0

    def unblanked(cell: re.Match[bytes]) -> bytes:
        nonlocal column
        column = _column_of(attributes(cell[1]), after=column)
        return CELL_STYLE.sub(rb"\1", cell[0]) if (number - 1, column - 1) in hiding.blanked else cell[0]

    def shown(row: re.Match[bytes]) -> bytes:
        nonlocal number, column
        own = attributes(row[1])
        number, column = int(own.get("r") or number + 1), 0
        dropped = ["hidden", "collapsed"]
        if number - 1 in hiding.rows and float(own.get("ht", 0)) < 1:
            dropped += "ht", "customHeight"
        cells = ANY_CELL.sub(unblanked, row[2] or b"") if hiding.blanked else row[2]
        return _row({key: value for key, value in own.items() if key not in dropped}, cells)

    sheet = ROW.sub(shown, draft.read(part)) if hiding.rows or hiding.blanked else draft.read(part)
    if hiding.columns:
        columns = Columns(sheet)
        for column in _columns(hiding):
            columns.change(column, hidden="0")
            if columns.width(column) < 1:
                columns.change(column, width=str(columns.usual), customWidth="0")
        sheet = columns.written_to(sheet)
    if hiding.comments:
        if not PAGE_SETUP.search(sheet):
            sheet = sheet.replace(b"</worksheet>", b"<pageSetup/></worksheet>")
        listed = {"cellComments": "asDisplayed"}  # which LibreOffice prints as a list after the sheet
        sheet = PAGE_SETUP.sub(lambda own: element("pageSetup", attributes(own[0]) | listed, end=""), sheet)
    draft.write(part, sheet)
    for drawing in draft.related("drawing", to=part) if hiding.shapes else ():
        draft.write(drawing, SHAPE_SWITCH.sub(rb"\1", draft.read(drawing)))


def _hide(draft: Draft, part: str, hiding: Hiding, *, empty: bool) -> None:
    """LibreOffice may give a row or column of no size a little, and print its text there."""
    number = column = 0

    def emptied(cell: re.Match[bytes]) -> bytes:
        nonlocal column
        own = attributes(cell[1])
        column = _column_of(own, after=column)
        if (
            number - 1 in hiding.rows
            or column - 1 in hiding.columns
            or (number - 1, column - 1) in hiding.blanked
        ):
            return element("c", {key: value for key, value in own.items() if key in ("r", "s")})
        return cell[0]

    def hidden(row: re.Match[bytes]) -> bytes:
        nonlocal number, column
        own = attributes(row[1])
        number, column = int(own.get("r") or number + 1), 0
        if number - 1 in hiding.rows and own.get("hidden") not in ("1", "true"):
            own["hidden"] = "1"
        elif not empty:
            return row[0]
        return _row(own, ANY_CELL.sub(emptied, row[2] or b"") if empty else row[2])

    sheet = ROW.sub(hidden, draft.read(part)) if hiding.rows or empty else draft.read(part)
    columns = Columns(sheet)
    if still_shown := [column for column in _columns(hiding) if not columns.is_hidden(column)]:
        for each in still_shown:
            columns.change(each, hidden="1")
        sheet = columns.written_to(sheet)
    draft.write(part, sheet)


def _column_of(cell: dict[str, str], *, after: int) -> int:
    return column_number(cell.get("r", "").rstrip("0123456789").encode()) or after + 1


def _row(own: dict[str, str], cells: bytes | None) -> bytes:
    return element("row", own, end=">") + (cells or b"") + b"</row>"


def _columns(hiding: Hiding) -> list[int]:
    return [index + 1 for span in hiding.columns for index in range(span.start, min(span.stop, MOST_COLUMNS))]
