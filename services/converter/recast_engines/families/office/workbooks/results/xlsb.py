"""The saved results of an xlsb, which is only ever printed. The numbers are those of [MS-XLSB]."""

from recast_engines.families.office.workbooks import records
from recast_engines.families.office.workbooks.draft import Draft
from recast_engines.families.office.workbooks.results.rule import CHANGING_CALL

# The record of a formula; that of a plain cell of the same type, and the size of its value.
PLAIN = {8: (6, 4), 9: (5, 8), 10: (4, 1), 11: (3, 1)}
TEXT_FORMULA = 8
GROUP_FORMULAS = (426, 427, 428)  # of an array, of shared cells and of a data table
CALCULATION, FLAGS_AT, ON_LOAD = 157, 24, 1
VALUE_AT = 8
HYPERLINK = b"\x67\x01\0\0\0\0"  # as the record of such a formula ends; a link needs its formula


def apply(draft: Draft) -> None:
    """Nothing tells which of its formulas LibreOffice can calculate, so a mark counts only for blanks."""
    book = records.of_xlsb(draft.read(draft.archive.main))
    marked = any(kind == CALCULATION and sum(data[FLAGS_AT:][:1]) & ON_LOAD for kind, data in book)
    for part in draft.related("worksheet"):
        kept, frozen = [], False
        for kind, data in records.of_xlsb(draft.read(part)):
            if kind in PLAIN:
                plain, size = PLAIN[kind]
                if kind == TEXT_FORMULA:
                    size += 2 * int.from_bytes(data[VALUE_AT : VALUE_AT + size], "little")
                is_link = data.endswith(HYPERLINK) and not CHANGING_CALL.search(data, VALUE_AT + size)
                if frozen := not is_link and (not marked or any(data[VALUE_AT : VALUE_AT + size])):
                    kind, data = plain, data[: VALUE_AT + size]
            elif frozen and kind in GROUP_FORMULAS and not marked:
                continue
            kept.append((kind, data))
        draft.write(part, records.as_xlsb(kept))
