"""The rows in the XML of an xlsx sheet.

Most rows of a table are spelt alike but for their values. So one pattern is built for a sheet's usual row,
and its values are then converted a column at a time. Any other row is read cell by cell.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count, islice, pairwise, repeat
from operator import itemgetter

from recast_engines.families.table.cells import Cell, Row, column_letters
from recast_engines.families.table.readers import xlsx_values as values
from recast_engines.families.table.table import NotPlain
from recast_engines.shared import xlsx_xml

ANY_ROW = rb"<row\b[^>]*+(?:(?<=/)>|>.*?</row\s*>|>.*)"
ROW = re.compile(ANY_ROW, re.DOTALL)
# The row's own, or else that of its first cell that has one.
ROW_NUMBER = re.compile(rb"""<(?:row|c)\b[^>]*?\sr\s*=\s*["'][A-Za-z]*([0-9]+)""")
FORMULA = rb"(?:<f[^>]*+(?:(?<=/)>|>[^<]*+</f>)|)"
INLINE_START = b"<is>" + values.TEXT_START
# A cell as nearly every producer writes it, or one in any other spelling, unless it is only formatted
# and the next cell says where it is.
CELL = re.compile(
    rb'<c(?: r="([A-Z]++)[0-9]++"([^>/]*+)>'
    + FORMULA
    + rb"(?:<v>|"
    + INLINE_START
    + rb")([^<]++)</(?:v|t></is)></c>"
    rb'|\b(?! r="\w++"[^>]*+(?<=/)><(?:c r="|/row))([^>]*+(?:(?<=/)>|>.*?(?:</c\s*>|\Z))))',
    re.DOTALL,
)
VALUE = re.compile(rb"<v(?:\s[^>]*)?(?<!/)>(.*?)</v\s*>", re.DOTALL)
MOST_ROWS = 1 << 24
# Compiling a pattern pays off only for a long sheet, and matching slows with the square of its width.
FEWEST_BYTES_FOR_A_PATTERN, MOST_COLUMNS_IN_A_PATTERN, MOST_PATTERNS = 50_000, 120, 8
ROWS_SAMPLED, ROWS_IN_A_BLOCK = 10, 500


def in_order(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same rows by their numbers, which some programs write in the order in which they were filled."""
    with tempfile.TemporaryFile() as file:
        number, places = 0, []
        for row in (row for block in blocks for row in ROW.findall(block)):
            number = int(stated[1]) if (stated := ROW_NUMBER.search(row)) else number
            places.append((number, file.tell(), file.write(row)))
        places.sort()
        for first in range(0, len(places), ROWS_IN_A_BLOCK):
            rows = []
            for _, start, size in places[first : first + ROWS_IN_A_BLOCK]:
                file.seek(start)
                rows.append(file.read(size))
            yield b"".join(rows)


def are_in_order(blocks: Iterator[bytes]) -> bool:
    stated = (ROW_NUMBER.search(b"<row" + rest) for block in blocks for rest in block.split(b"<row")[1:])
    return all(before <= after for before, after in pairwise(int(each[1]) for each in stated if each))


class RowReader:
    def __init__(self, reader_for: Callable[[bytes], values.Reader], no_result: Callable[[], None]) -> None:
        """`reader_for` takes a cell's attributes. `no_result` is called for a formula that has none."""
        self._reader_for, self._no_result = reader_for, no_result
        self._usual_row: re.Pattern[bytes] | None = None
        self._usual_readers: list[values.Reader] = []
        self._patterns_left = MOST_PATTERNS
        self._last = self._stated = 0  # the number of the latest row, and of the latest that said its own

    def rows(self, blocks: Iterator[bytes]) -> Iterator[Row]:
        """Every row from the first, a blank one being empty. Each block holds whole rows."""
        for block in blocks:
            if not self._usual_row and self._patterns_left and len(block) > FEWEST_BYTES_FOR_A_PATTERN:
                self._learn_usual_row(block)
            if not self._usual_row or not (matches := self._usual_row.findall(block)):
                yield from self._placed(map(self._any_row, ROW.findall(block)))
                continue
            numbers, rows = self._matched_rows(matches)
            following = range(self._last + 1, self._last + 1 + len(rows))
            if all(map(any, rows)) and all(numbers) and list(map(int, numbers)) == list(following):
                self._last = self._stated = following[-1]
                yield from rows
            else:
                yield from self._placed(zip(numbers, rows, strict=True))

    def _placed(self, numbered: Iterable[tuple[bytes, Row]]) -> Iterator[Row]:
        for literal, row in numbered:
            self._last += 1
            if literal:
                if (number := int(literal)) > self._last:
                    yield from repeat((), min(number - self._last, MOST_ROWS))
                    self._last = number
                elif number < self._stated:
                    raise NotPlain
                self._stated = number
            yield row if any(row) or row.count(None) < len(row) else ()

    def _matched_rows(self, matches: list[tuple[bytes, ...]]) -> tuple[Sequence[bytes], list[Row]]:
        """Their numbers, and their cells. A match's last group is the whole row, if that is unusual."""
        unusual = {place: matches[place][-1] for place in compress(count(), map(itemgetter(-1), matches))}
        if len(unusual) > len(matches) // 2:
            self._usual_row = None
        for place in reversed(unusual):  # a column with no gap is read faster
            del matches[place]
        stated, *columns, _ = zip(*matches, strict=True) if matches else ((), ())
        numbers = list(stated)
        rows: list[Row] = list(zip(*map(values.read_column, self._usual_readers, columns), strict=True))
        for place, xml in unusual.items():
            number, row = self._any_row(xml)
            numbers.insert(place, number)
            rows.insert(place, row)
        return numbers, rows

    def _learn_usual_row(self, block: bytes) -> None:
        self._patterns_left -= 1
        sample = b"".join(row[0] for row in islice(ROW.finditer(block, len(block) // 2), ROWS_SAMPLED))
        seen = Counter(map(itemgetter(0, 1), CELL.findall(sample)))
        usual = {
            xlsx_xml.column_index(letters): attributes
            for (letters, attributes), _ in reversed(seen.most_common())
            if letters
        }
        if not usual or max(usual) >= MOST_COLUMNS_IN_A_PATTERN:
            return
        columns = tuple(usual.get(index, b"") for index in range(max(usual) + 1))
        self._usual_row = _row_pattern(columns, FORMULA if b"<f" in sample else b"")
        self._usual_readers = list(map(self._reader_for, columns))

    def _any_row(self, xml: bytes) -> tuple[bytes, Row]:
        row: list[Cell] = []
        position = 0
        for letters, attributes, value, other in CELL.findall(xml):
            if letters:
                position, cell = xlsx_xml.column_index(letters), self._reader_for(attributes)(value)
            else:
                position, cell = self._any_cell(other, position)
            if position == len(row):
                row.append(cell)
            elif cell is not None:
                row += [None] * (position + 1 - len(row))
                row[position] = cell
            position += 1
        return number[1] if (number := ROW_NUMBER.search(xml)) else b"", row

    def _any_cell(self, xml: bytes, position: int) -> tuple[int, Cell]:
        tag, _, content = xml.partition(b">")
        attributes = xlsx_xml.attributes(tag)
        if reference := attributes.get(b"r"):
            position = xlsx_xml.column_index(reference.rstrip(b"0123456789").upper())
        if b"<is" in content:
            return position, values.rich_text(content) or None
        kind = attributes.get(b"t", b"n")
        if (value := VALUE.search(content)) and value[1]:
            named = (
                b' %s="%s"' % (name, attributes[name]) for name in (b"t", b"s", b"vm") if name in attributes
            )
            return position, self._reader_for(b"".join(named))(value[1])
        if b"<f" in content and not (kind == b"str" and b"<v" in content):
            self._no_result()
        return position, None


def _row_pattern(columns: Sequence[bytes], formula: bytes) -> re.Pattern[bytes]:
    """`columns` has the attributes of each one's usual cell."""
    cells = b"".join(_cell_pattern(index, attributes, formula) for index, attributes in enumerate(columns))
    row = rb'<row r="([0-9]++)"[^>]*+(?<!/)>' + cells + rb"(?:<c [^>]*+(?<=/)>)*</row>"
    return re.compile(b"%s|(%s)" % (row, ANY_ROW), re.DOTALL)


def _cell_pattern(index: int, attributes: bytes, formula: bytes) -> bytes:
    """The usual cell of a column, or one that is only formatted, or none."""
    inline = b"inlineStr" in attributes
    content = INLINE_START + b"([^<]++)</t></is>" if inline else formula + b"<v>([^<]++)</v>"
    start = rb'<c r="%s\1"' % column_letters(index).encode()  # the row's number is found faster than any
    # The three exclude each other, or a row that does not match would be tried in every combination.
    return b"(?:%s%s>%s</c>|%s[^>]*+(?<=/)>|(?!%s))" % (start, re.escape(attributes), content, start, start)
