"""xlsx, streamed a batch at a time. The libraries that write it make several Python calls for each cell."""

import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from html import escape
from itertools import chain, islice

from recast.errors import ErrorCode, RequestError
from recast_engines.families.table import cells
from recast_engines.families.table.cells import EMPTY, MIDNIGHT, SHOWN_DIGITS, Cell, Column
from recast_engines.families.table.table import Sheet, Table
from recast_engines.families.table.writers import xlsx_package as package
from recast_engines.task import Target, Task

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767
COMPRESSION_LEVEL = 4
# Plain zip ends at 2 GiB in Python, and some readers refuse a small file that is marked as zip64.
ZIP64_CELLS, ZIP64_SOURCE_BYTES = 10_000_000, 100_000_000
FIRST_SAFE_DAY = date(1900, 3, 1)  # programs count earlier days differently
UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
TEXT_START = f' s="{package.TEXT}" t="inlineStr"><is><t xml:space="preserve">'
WRAPPED_START = TEXT_START.replace(f's="{package.TEXT}"', f's="{package.WRAPPED}"')
TEXT_END = "</t></is></c>"
HIDDEN = ' hidden="1"'
STYLE = re.compile(r'^(<c r="\w+")(?: s="\d+")?')
STYLES = {date: package.DATE, datetime: package.DATETIME, time: package.TIME, timedelta: package.DURATION}


def write(task: Task, target: Target, tables: list[Table]) -> None:
    for table in tables:
        _check("rows in a sheet", table.height + bool(table.header), MOST_ROWS)
        _check("columns", table.width, MOST_COLUMNS)
    large_source = task.source.stat().st_size > ZIP64_SOURCE_BYTES
    with zipfile.ZipFile(target.new_file(), "w", zipfile.ZIP_DEFLATED, True, COMPRESSION_LEVEL) as archive:
        sheets = [table.sheet for table in tables]
        package.write_index(archive, [sheet.name for sheet in sheets], [_state(sheet) for sheet in sheets])
        for number, table in enumerate(tables, 1):
            large = large_source or table.height * table.width > ZIP64_CELLS
            with archive.open(package.sheet_path(number), "w", force_zip64=large) as part:
                for xml in _sheet(table):
                    part.write(xml.encode())


def _check(what: str, count: int, most: int) -> None:
    if count > most:
        message = f"xlsx holds at most {most:,} {what}, and the table has {count:,}; choose csv or parquet."
        raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)


def _state(sheet: Sheet) -> str:
    return "visible" if not sheet.hiding.hidden else "veryHidden" if sheet.hiding.very_hidden else "hidden"


def _sheet(table: Table) -> Iterator[str]:
    header: list[list[Column]] = [[[cell] for cell in table.header]] if table.header else []
    letters = [cells.column_letters(index) for index in range(table.width)]
    corner = f"{letters[-1]}{table.height + len(header)}" if letters else "A1"
    yield f'{package.DECLARATION}<worksheet xmlns="{package.MAIN}"><dimension ref="A1:{corner}"/>'
    yield _columns(table, [*header, *islice(table.batches(), 1)])
    yield "<sheetData>"
    done = 0
    for columns in chain(header, table.typed_batches()):
        numbers = [str(done + offset) for offset in range(1, len(columns[0]) + 1)]
        xml = [
            [
                f'<c r="{letter}{number}"{rest}' if rest else ""
                for number, rest in zip(numbers, _cells(column), strict=True)
            ]
            for letter, column in zip(letters, columns, strict=True)
        ]
        if blanked := table.sheet.hiding.blanked.by_column:
            for place, column in zip(table.column_places, xml, strict=True):
                for at in range(len(column)) if place in blanked else ():
                    if table.row_places[done + at] in blanked[place]:
                        column[at] = STYLE.sub(rf'\1 s="{package.BLANKED}"', column[at])
        starts, ends = [f'<row r="{number}">' for number in numbers], ["</row>"] * len(numbers)
        if hidden := table.sheet.hiding.rows:
            places = table.row_places[done : done + len(numbers)]
            starts = [
                f'<row r="{number}"{HIDDEN * (place in hidden)}>'
                for number, place in zip(numbers, places, strict=True)
            ]
        yield "".join(chain.from_iterable(zip(starts, *xml, ends, strict=True)))
        done += len(numbers)
    merges = "".join(_merges(table))
    yield f"</sheetData>{merges and f'<mergeCells>{merges}</mergeCells>'}</worksheet>"


def _merges(table: Table) -> Iterator[str]:
    """What is left of each merged cell among the rows and columns that are written."""
    rows, columns = table.row_places, table.column_places
    for area in dict.fromkeys(table.sheet.hiding.merged):
        top, bottom = bisect_left(rows, area.top), bisect_right(rows, area.bottom) - 1
        left, right = bisect_left(columns, area.left), bisect_right(columns, area.right) - 1
        if top <= bottom and left <= right and (top, left) != (bottom, right):
            first, last = cells.column_letters(left), cells.column_letters(right)
            yield f'<mergeCell ref="{first}{top + 1}:{last}{bottom + 1}"/>'


def _columns(table: Table, batches: list[list[Column]]) -> str:
    """Wide enough for the first rows: a date or a number that does not fit shows as ####."""
    longest = [
        max(len(text) for column in parts for text in cells.texts(column[:200]))
        for parts in zip(*batches, strict=True)
    ]
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{min(max(length + 2, 11), 60)}" customWidth="1"'
        f"{HIDDEN * (table.column_places[number - 1] in table.sheet.hiding.columns)}/>"
        for number, length in enumerate(longest, 1)
    )
    return columns and f"<cols>{columns}</cols>"


def _cells(column: Column) -> list[str]:
    """The XML of each cell after its reference, or "" for an empty one."""
    kinds = set(map(type, column))
    if kinds == {bytes} and max(map(len, column)) <= SHOWN_DIGITS and b"e" not in b"".join(column).lower():
        return [f"><v>{literal}</v></c>" for literal in cells.texts(column)]
    if kinds == {str} and max(map(len, column)) <= MOST_CHARACTERS // 2:
        together = "".join(column)
        if "\n" not in together and _escaped(together) == together:
            return [text and f"{TEXT_START}{text}{TEXT_END}" for text in column]
    return list(map(_cell, column))


def _cell(cell: Cell) -> str:
    if cell in EMPTY:
        return ""
    if isinstance(cell, bytes) and cells.fits_double(cell):
        is_long = len(cell) > SHOWN_DIGITS and cell.lstrip(b"-").isdigit()
        return f' s="{package.WHOLE if is_long else 0}"><v>{cell.decode()}</v></c>'
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v></c>'
    if (span := _since_day_zero(cell)) is not None:
        return f' s="{STYLES[type(cell)]}"><v>{span / timedelta(1)!r}</v></c>'
    text = cells.text(cell)
    if len(text) > MOST_CHARACTERS // 2:
        _check("characters in a cell", len(text.encode("utf-16-le", "surrogatepass")) // 2, MOST_CHARACTERS)
    return (WRAPPED_START if "\n" in text else TEXT_START) + _escaped(text) + TEXT_END


def _since_day_zero(cell: Cell) -> timedelta | None:
    """None for what Excel cannot show as a date or a time."""
    if isinstance(cell, date) and cell.toordinal() >= FIRST_SAFE_DAY.toordinal():
        return (cell if isinstance(cell, datetime) else datetime.combine(cell, time())) - MIDNIGHT
    if isinstance(cell, time):
        return datetime.combine(MIDNIGHT, cell) - MIDNIGHT
    return cell if isinstance(cell, timedelta) and cell.days >= 0 else None


def _escaped(text: str) -> str:
    xml = escape(text, quote=False).replace("\r", "&#13;")
    return UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", xml)
