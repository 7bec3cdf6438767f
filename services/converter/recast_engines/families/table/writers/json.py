"""An array of records, or JSON Lines. Both have a record on each line."""

from datetime import date
from json.encoder import encode_basestring

from recast_engines.families.table import cells, layout
from recast_engines.families.table.cells import Cell, Column, Nested
from recast_engines.families.table.table import Table
from recast_engines.families.table.writers import create_text, files
from recast_engines.task import Target, Task


def write(task: Task, target: Target, tables: list[Table]) -> None:
    opening, between, closing = ("[\n", ",\n", "\n]\n") if target.format == "json" else ("", "\n", "\n")
    for table, path in files(target, tables):
        keys = [f"{encode_basestring(name)}:" for name in layout.column_names(task, table)]
        with create_text(path) as file:
            for columns in table.batches():
                members = [_members(table, key, column) for key, column in zip(keys, columns, strict=True)]
                records = [f"{{{','.join(filter(None, row))}}}" for row in zip(*members, strict=True)]
                file.write((between if file.tell() else opening) + between.join(records))
            if file.tell():
                file.write(closing)
            elif target.format == "json":
                file.write("[]\n")


def _members(table: Table, key: str, column: Column) -> list[str]:
    if table.sheet.untyped:
        return [key + (encode_basestring(field) if field else "null") for field in column]
    if (kinds := set(map(type, column))) == {bytes}:
        return [key + literal for literal in cells.texts(column)]
    if kinds <= {str, date}:
        return [key + encode_basestring(text) for text in cells.texts(column)]
    return ["" if cell is ... else key + _value(cell) for cell in column]


def _value(cell: Cell) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    if cell is None:
        return "null"
    return cells.text(cell) if isinstance(cell, bool | Nested) else encode_basestring(cells.text(cell))
