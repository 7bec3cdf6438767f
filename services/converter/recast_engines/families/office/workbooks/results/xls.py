"""The saved results of an xls. The numbers are those of [MS-XLS]."""

from collections.abc import Iterator
from functools import cache

from recast_engines.families.office.workbooks.records import Record
from recast_engines.families.office.workbooks.results import functions
from recast_engines.families.office.workbooks.results.rule import (
    CHANGING_CALL,
    Fate,
    Rule,
    Saved,
    none_calculated,
)
from recast_engines.shared.biff import short
from recast_engines.task import Task

FORMULAS = (0x6, 0x206, 0x406)
SHARED, ARRAY, TABLE, STRING, CONTINUE = 0x4BC, 0x221, 0x236, 0x207, 0x3C
NUMBER, LABEL, FLAG_OR_ERROR, BLANK = 0x203, 0x204, 0x205, 0x201
NAME, OTHER_BOOK, OTHER_NAME, SHEET_LINKS, UNCALCULATED = 0x18, 0x1AE, 0x23, 0x17, 0x5E
EXCEL_2, EXCEL_97 = 0x9, b"\x00\x06"
CODE_AT = {0x6: 20, SHARED: 8, ARRAY: 12}
TEXT_RESULT, FLAG_RESULT, ERROR_RESULT, EMPTY_RESULT = range(4)
NOT_A_NUMBER = b"\xff\xff"

# A formula is a run of tokens: a byte for the kind, and then so many more.
TOKEN_BYTES = {
    **{0x01: 4, 0x02: 4, 0x19: 3, 0x1C: 1, 0x1D: 1, 0x1E: 2, 0x1F: 8, 0x20: 7, 0x21: 2, 0x22: 3, 0x23: 4},
    **{0x24: 4, 0x25: 8, 0x26: 6, 0x27: 6, 0x28: 6, 0x29: 2, 0x2A: 4, 0x2B: 8, 0x2C: 4, 0x2D: 8},
    **{0x39: 6, 0x3A: 6, 0x3B: 10, 0x3C: 6, 0x3D: 10},
}
GROUP, TEXT, ATTRIBUTE, CALL, VARYING_CALL, OWN_NAME, LINKED_NAME = 0x01, 0x17, 0x19, 0x21, 0x22, 0x23, 0x39
HYPERLINK = b"\x67\x01"  # as the last token ends
IS_FUNCTION = 0x2
CELL, INFO, BY_NAME = 125, 244, 255


def apply(book: list[Record], task: Task, *, editable: bool) -> set[Fate]:
    """Returns what became of its formulas."""
    if book[0][0] == EXCEL_2:
        return set()
    saved = {at: _saved(data) for at, (kind, data) in enumerate(book) if kind in FORMULAS and len(data) > 16}
    rule = Rule(
        task,
        editable,
        marked=any(kind == UNCALCULATED for kind, _ in book),
        never_calculated=none_calculated(saved.values()),
    )

    @cache
    def foreign() -> set[int]:
        return _foreign(book) if book[0][1].startswith(EXCEL_97) else set()

    def fate(at: int) -> Fate:
        code = book[at][1][CODE_AT[0x6] :]
        is_link = code.endswith(HYPERLINK) and not CHANGING_CALL.search(code)
        return rule.fate(saved[at], lambda: at in foreign(), is_link=is_link)

    chosen = set[Fate]()
    for at in reversed(saved):  # so that the others stay where they are
        # Calculating a foreign one could give the worker's path.
        chosen.add(own := fate(at))
        if own is Fate.FREEZE or (own is Fate.CALCULATE and at in foreign()):
            _freeze(book, at)
    return chosen


def _saved(formula: bytes) -> Saved:
    result = formula[6:14]
    is_blank = not any(result) or (result[0] == EMPTY_RESULT and result.endswith(NOT_A_NUMBER))
    return Saved.BLANK if is_blank else Saved.RESULT


def _freeze(book: list[Record], at: int) -> None:
    cell, result = book[at][1][:6], book[at][1][6:14]
    end = at + 1
    while end < len(book) and book[end][0] in (SHARED, ARRAY, TABLE, CONTINUE):
        end += 1
    # Other cells may still need a shared formula. The plain cell comes after it and so takes its place.
    start = end if end > at + 1 and book[at + 1][0] == SHARED else at
    if not result.endswith(NOT_A_NUMBER):
        plain = NUMBER, cell + result
    elif result[0] in (FLAG_RESULT, ERROR_RESULT):
        plain = FLAG_OR_ERROR, cell + bytes([result[2], result[0] == ERROR_RESULT])
    elif result[0] == TEXT_RESULT and end < len(book) and book[end][0] == STRING:
        plain, end = (LABEL, cell + book[end][1]), end + 1
    else:
        plain = BLANK, cell
    book[start:end] = [plain]


def _foreign(book: list[Record]) -> set[int]:
    """Where the formulas are that call an unknown function, ask about the machine or need another file."""
    names: list[str] = []
    books: list[tuple[bool, list[str]]] = []  # whether it is another file, and its names
    links: list[int] = []
    codes: dict[int, list[tuple[int, bytes]]] = {}
    for at, (kind, data) in enumerate(book):
        if kind == NAME:
            name = _name(sum(data[3:4]), data[14:])
            names.append(name if short(data) & IS_FUNCTION or name.startswith("_XL") else "")
        elif kind == OTHER_BOOK:
            books.append((len(data) > 4, []))
        elif kind == OTHER_NAME and books:
            books[-1][1].append(_name(sum(data[6:7]), data[7:]))
        elif kind == SHEET_LINKS:
            links = [short(data[start:]) for start in range(2, len(data), 6)]
        elif kind in CODE_AT:
            rest = data[CODE_AT[kind] :]
            # A shared formula follows its first cell.
            codes[at if kind in FORMULAS else at - 1] = list(_tokens(rest[2 : 2 + short(rest)]))

    def needs(code: list[tuple[int, bytes]]) -> Iterator[str]:
        called = {short(data[-2:]) for kind, data in code if kind in (CALL, VARYING_CALL)}
        texts = {_name(data[0], data[1:]) for kind, data in code if kind == TEXT and data}
        if INFO in called or (CELL in called and ("FILENAME" in texts or not texts)):
            yield "INFO"
        for kind, data in code:
            if kind >= LINKED_NAME and (link := links[short(data) :][:1]) and link[0] < len(books):
                is_other_file, its_names = books[link[0]]
                if is_other_file:
                    yield "DDE"
                elif kind == LINKED_NAME and BY_NAME in called:
                    yield from (its_names or names)[short(data[2:]) - 1 :][:1]
            elif kind == OWN_NAME and BY_NAME in called:
                yield from names[short(data) - 1 :][:1]

    needed = {at: set(needs(code)) - {""} for at, code in codes.items()}
    lacking = functions.unknown(set().union(*needed.values()))
    found, groups = set(), {}
    for at, code in codes.items():
        groups[book[at][1][:4]] = at  # by row and column, so a later sheet's cells replace an earlier one's
        first = groups.get(code[0][1], at) if code and code[0][0] == GROUP else at
        if needed[first] & lacking:
            found.add(at)
    return found


def _tokens(code: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(code):
        kind = code[at] if code[at] < 0x20 else code[at] & 0x1F | 0x20  # without its class
        size, head = TOKEN_BYTES.get(kind, 0), code[at + 1 : at + 4].ljust(3, b"\0")
        if kind == TEXT:
            size = 2 + head[0] * (1 + head[1] % 2)
        elif kind == ATTRIBUTE and head[0] & 4:  # the jumps of CHOOSE
            size += 2 * short(head[1:]) + 2
        yield kind, code[at + 1 : (at := at + 1 + size)]


def _name(length: int, text: bytes) -> str:
    wide = sum(text[:1]) & 1
    return text[1 : 1 + length * (1 + wide)].decode("utf-16-le" if wide else "latin-1", "replace").upper()
