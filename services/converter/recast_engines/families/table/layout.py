"""Which rows of a sheet are blank, a title or the header, and what its columns are called."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from statistics import median_high

from recast.errors import ErrorCode, RequestError
from recast_engines.families.table import cells, merged
from recast_engines.families.table.cells import EMPTY, Row, is_label, is_year
from recast_engines.families.table.grid import Grid, Placed
from recast_engines.families.table.table import LONGEST_GAP, Sheet, Store, Table
from recast_engines.task import Task

ROWS_LOOKED_AT = 40
MOST_TITLE_ROWS = 10
COMMENT = re.compile(r"#[# ]")
END_OF_FILE = "\x1a"  # as DOS programs and their heirs mark it


def arrange(task: Task, sheet: Sheet, store: Store, header: int | None, *, needs_names: bool) -> Table:
    """`header` is the option of that name. Only a target that `needs_names` must have a header."""
    table, rows = Table(store, sheet), sheet.rows
    names: Row | None = None
    merging = sheet.grid if needs_names and sheet.grid and sheet.grid.hiding.merged else None
    if sheet.keys is not None:
        pass
    elif sheet.laid_out and not needs_names and not header:
        rows = _trimmed(rows)
    else:
        if header is None:
            names, rows = _find_header(task, sheet, needs_names, merging)
        elif header:
            names = _given_header(sheet, header)
        rows = filter(has_content, rows)
        if merging:
            names, rows = _unmerged(task, sheet, merging, names, rows, may_guess=header is None)
    table.load(names, rows)
    if header and table.height and names is None and sheet.keys is None:
        message = f"Row {header}{_of(sheet)} is empty, so it cannot be the `header`."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    if header and header > 1 and not table.width and not sheet.laid_out and sheet.keys is None:
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, f"The table ends before `header` row {header}.")
    return table


def column_names(task: Task, table: Table) -> list[str]:
    """A name for each column, no two alike."""
    given = [cells.text(cell) for cell in table.header or [None] * table.width]
    if table.sheet.keys is not None:
        return given
    names = unique(name if name.strip() else f"column_{index}" for index, name in enumerate(given, 1))
    if table.header and (new := [name for name, old in zip(names, given, strict=True) if name != old]):
        message = f"Columns{_of(table.sheet)} with no name or a repeated one became {_listed(new)}."
        task.warn("columns_renamed", message)
    return names


def unique(names: Iterable[str]) -> list[str]:
    """A second `a` becomes `a_2`, unless that is taken too."""
    result = list(names)
    taken, copies = set(result), dict[str, int]()
    for index, name in enumerate(result):
        if name in copies:
            while result[index] in taken:
                copies[name] += 1
                result[index] = f"{name}_{copies[name]}"
            taken.add(result[index])
        copies.setdefault(name, 1)
    return result


def has_content(row: Row) -> bool:
    for cell in row:
        if cell not in EMPTY and not (isinstance(cell, str) and (cell.isspace() or cell == END_OF_FILE)):
            return True
    return False


def _trimmed(rows: Iterator[Row]) -> Iterator[Row]:
    """From the first row with a value to the last. Workbook readers give a blank row as an empty list."""
    gap: list[Row] = [()] * (LONGEST_GAP + 1)
    for row in rows:
        if row:
            if gap:
                yield from gap if len(gap) <= LONGEST_GAP else ()
                gap = []
            yield row
        elif len(gap) <= LONGEST_GAP and not (isinstance(row, Placed) and row.left_out):
            gap.append(row)


def _unmerged(
    task: Task, sheet: Sheet, grid: Grid, names: Row | None, rows: Iterator[Row], *, may_guess: bool
) -> tuple[Row | None, Iterator[Row]]:
    top = [*([names] if names else []), *islice(rows, ROWS_LOOKED_AT)]
    count = merged.header_rows(top, may_guess=may_guess) if names else 0
    width = max(map(len, top), default=0)
    names = names and merged.names(grid, top[:count], width)
    if names and count > 1:
        joined = _listed([cells.text(name) for name in names if name])
        task.warn(
            "columns_renamed", f"The header{_of(sheet)} has {count} rows, which were joined as {joined}."
        )
    return names, merged.records(grid, top[:count], chain(top[count:], rows), width)


def _given_header(sheet: Sheet, number: int) -> Row | None:
    row = next(islice(sheet.rows, min(number, 2**31) - 1, None), ())
    return row if has_content(row) else None


def _find_header(
    task: Task, sheet: Sheet, needs_names: bool, merging: Grid | None
) -> tuple[Row | None, Iterator[Row]]:
    numbered = ((number, row) for number, row in enumerate(sheet.rows, 1) if has_content(row))
    top = list(islice(numbered, ROWS_LOOKED_AT))
    if not top:
        return None, sheet.rows
    start = _comment_rows(top) or _title_rows(top, merging)
    number, names = top[start]
    if start:
        title = _listed([cells.text(cell) for _, row in top[:start] for cell in row if cell not in EMPTY])
        task.warn(
            "rows_skipped",
            f"Row {number}{_of(sheet)} was taken as the header, and the title above it left out: {title}. "
            "Set `header` to another row, or to 0 to keep every row.",
        )
    if not any(map(is_label, names)):
        if needs_names:
            message = (
                f"Row {number}{_of(sheet)} has no words and was read as data; set `header` if it has names."
            )
            task.warn("header_guessed", message)
        return None, chain((row for _, row in top[start:]), sheet.rows)
    if needs_names and _looks_like_data(names, [row for _, row in top[start + 1 :]]):
        message = (
            f"Row {number}{_of(sheet)} has figures, but was read as names; if it is data, set `header` to 0."
        )
        task.warn("header_guessed", message)
    return names, chain((row for _, row in top[start + 1 :]), sheet.rows)


def _looks_like_data(names: Row, below: list[Row]) -> bool:
    """A figure heads a column of figures, and no word does. Years and dates are common as names."""
    figures = [
        name
        for name, *column in zip(names, *below, strict=False)
        if any(cell not in EMPTY for cell in column) and not any(map(is_label, column))
    ]
    return not any(map(is_label, figures)) and not _are_years(figures, _filled(figures))


def _comment_rows(top: list[tuple[int, Row]]) -> int:
    """The `# ...` lines above a row of labels. A single one that is as wide may be the header."""
    comments = list(takewhile(lambda row: row and COMMENT.match(cells.text(row[0])), (row for _, row in top)))
    if not comments or len(comments) >= len(top) - 1:
        return 0
    row = top[len(comments)][1]
    return (
        len(comments)
        if all(map(is_label, row)) and (len(comments) > 1 or len(comments[0]) != len(row))
        else 0
    )


def _title_rows(top: list[tuple[int, Row]], merging: Grid | None) -> int:
    """A title is a few lone cells, or narrow rows and then a blank one, above a full row of labels."""
    filled = spanned = [_filled(row) for _, row in top]
    if merging:
        width = max(len(row) for _, row in top)
        top = [(number, merging.repeated(row, width)) for number, row in top]
        spanned = [_filled(row) for _, row in top]
    usual = median_high(map(len, spanned[len(spanned) // 2 :]))
    for start in range(1, min(MOST_TITLE_ROWS + 1, len(top) - 1)):
        (number, row), columns = top[start], spanned[start]
        above = max(map(len, filled[:start]))
        if above >= usual:
            break
        if len(columns) < usual:
            continue
        labels = [is_label(row[index]) for index in columns]
        set_apart = number - top[start - 1][0] > 1
        # `,total` above `north,5` is a header whose first column has no name.
        lone = above == 1 and (usual > 2 or filled[0][0] <= columns[0])
        is_header = all(labels) or (labels[0] and (set_apart or _are_years(row, columns[1:])))
        return start if is_header and (lone or set_apart) else 0
    return 0


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if cell not in EMPTY]


def _are_years(row: Row, columns: list[int]) -> bool:
    return all(is_label(row[index]) or is_year(row[index]) for index in columns)


def _of(sheet: Sheet) -> str:
    return f" of sheet {sheet.name[:40]!r}" if sheet.name else ""


def _listed(texts: list[str]) -> str:
    return ", ".join(repr(text[:100]) for text in texts[:10]) + (" and more" if len(texts) > 10 else "")
