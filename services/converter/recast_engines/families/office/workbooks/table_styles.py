"""The styles of Excel's tables, such as a coloured header and banded rows.

Only a newer LibreOffice draws them, and none writes them to an ods.
"""

import re

from recast_engines.families.office import kit
from recast_engines.families.office.workbooks import records
from recast_engines.families.office.workbooks.draft import Draft, attributes, column_number, element
from recast_engines.shared import biff
from recast_engines.task import Task

ARE_DRAWN = kit.VERSION >= (26, 2)
TABLE, STYLE_NAME = re.compile(rb"<(?:\w+:)?table\s[^>]*"), re.compile(rb"tableStyleInfo\s[^>]*")
AREA = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
# Of the built-in styles. White text is as unreadable in these in Excel, so it may be meant to be.
PALE_HEADER = re.compile(r"TableStyle(?:Light(?:[1-7]|1[5-9]|2[01])|Medium2[2-8])")
DARK_BODY = re.compile(r"TableStyleDark[1-7]")
STYLED_CELL = re.compile(rb'(<c r="([A-Z]+)(\d+)"[^>]*?\ss=")(\d+)')
WHITE = re.compile(
    rb"""<color\s[^>]*(?:theme=["'][02]["']|indexed=["'][19]["']|rgb=["'](?:\w\w)?(?:[E-Fe-f]\w){3}["'])"""
)
DARK_FILL = b'<fill><patternFill patternType="solid"><fgColor rgb="FF595959"/></patternFill></fill>'
XLSB_STYLE = 513


def stand_in(draft: Draft, sheet: str, task: Task) -> None:
    """For a sheet of an xlsx. White text that counted on the style's fill gets a grey one."""
    for table in map(draft.read, draft.related("table", to=sheet)):
        style, own = (attributes(b"".join(tag.findall(table)[:1])) for tag in (STYLE_NAME, TABLE))
        if not (name := style.get("name")):
            continue
        _warn(task)
        if (area := AREA.fullmatch(own.get("ref", ""))) and not PALE_HEADER.fullmatch(name):
            top, bottom = int(area[2]), int(area[4])
            ends = [top] * (own.get("headerRowCount") != "0") + [bottom] * (own.get("totalsRowCount") == "1")
            columns = range(column_number(area[1].encode()), column_number(area[3].encode()) + 1)
            _darken(draft, sheet, range(top, bottom + 1) if DARK_BODY.fullmatch(name) else ends, columns)


def warn_of_xlsb(draft: Draft, task: Task) -> None:
    for sheet in draft.related("worksheet"):
        for table in map(draft.read, draft.related("table", to=sheet)):
            # A name that is not set has the length -1.
            if any(
                kind == XLSB_STYLE and 0 < biff.short(data, 2) < 0xFFFF
                for kind, data in records.of_xlsb(table)
            ):
                _warn(task)


def _warn(task: Task) -> None:
    task.warn("content_dropped", "A table's style, such as its banded rows, could not be kept.")


def _darken(draft: Draft, sheet: str, rows: range | list[int], columns: range) -> None:
    for part in draft.related("styles")[:1]:
        styles = draft.read(part)
        fonts, fills, looks = (
            _listed(styles, *tags) for tags in ((b"fonts", b"font"), (b"fills", b"fill"), (b"cellXfs", b"xf"))
        )
        white = {str(at) for at, font in enumerate(fonts) if WHITE.search(font)}
        twins: dict[bytes, bytes] = {}
        added: list[bytes] = []
        for at, look in enumerate(looks):
            start, _, rest = look.partition(b">")
            own = attributes(start)
            if own.get("fontId") in white and own.get("fillId", "0") == "0":
                twins[b"%d" % at] = b"%d" % (len(looks) + len(added))
                own |= {"fillId": str(len(fills)), "applyFill": "1"}
                added.append(element("xf", own, end=">" if rest else "/>") + rest)
        if added:
            styles = styles.replace(b"</fills>", DARK_FILL + b"</fills>", 1)
            draft.write(part, styles.replace(b"</cellXfs>", b"".join(added) + b"</cellXfs>", 1))
            _restyle(draft, sheet, rows, columns, twins)


def _restyle(
    draft: Draft, sheet: str, rows: range | list[int], columns: range, twins: dict[bytes, bytes]
) -> None:
    def restyled(cell: re.Match[bytes]) -> bytes:
        inside = cell[4] in twins and int(cell[3]) in rows and column_number(cell[2]) in columns
        return cell[1] + twins[cell[4]] if inside else cell[0]

    draft.write(sheet, STYLED_CELL.sub(restyled, draft.read(sheet)))


def _listed(styles: bytes, group: bytes, tag: bytes) -> list[bytes]:
    inner = styles.partition(b"<" + group)[2].partition(b"</" + group)[0]
    return re.findall(rb"(?s)<%b\b[^>]*?(?:/>|>.*?</%b>)" % (tag, tag), inner)
