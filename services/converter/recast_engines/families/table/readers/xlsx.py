"""xlsx, streamed. Only the shared strings are held in memory.

calamine would hold a whole sheet as a full rectangle, and cannot tell a formula with no result from an empty
cell. An XML parser that calls Python for each tag is several times slower than the patterns here.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial

from recast_engines.families.table.cells import Row
from recast_engines.families.table.readers import ooxml_remarks
from recast_engines.families.table.readers import xlsx_values as values
from recast_engines.families.table.readers.rich_values import RichValues
from recast_engines.families.table.readers.workbooks import (
    damage_reported,
    warn_of_formulas,
    warn_of_pictures,
)
from recast_engines.families.table.readers.xlsx_rows import RowReader, are_in_order, in_order
from recast_engines.families.table.remarks import Remarks, Showing
from recast_engines.families.table.table import NotPlain, Sheet
from recast_engines.shared import display, number_formats, xlsx_xml
from recast_engines.shared.hidden.workbooks import Hiding, ooxml
from recast_engines.shared.number_formats import Calendar
from recast_engines.shared.ooxml import Package, relationship_id
from recast_engines.task import MEGA, Task

SHARED_STRING = re.compile(
    rb"<si>\s*+%s([^<]*+)</t>\s*+</si>|<si\b[^>]*+(?:(?<=/)>|>(.*?)</si\s*>)" % values.TEXT_START, re.DOTALL
)
PLAIN_STRING = re.compile(f"<si>{values.TEXT_START.decode()}([^<]++)</t></si>")
# ="004417", with no result saved
CONSTANT = re.compile(
    rb"""(<c r="\w+")[^>]*+><f>(?:"|&quot;)([^<"&]*)(?:"|&quot;)</f>(?:<v>0?</v>|<v ?/>|)</c>"""
)
CONSTANT_SIGN = re.compile(rb'<f>["&]')
EMPTY_CELL = re.compile(rb"<c [^>]*/>")  # as those that a merged cell covers are
SHORT_SHEET_BYTES = 4 * MEGA
SECONDS_PER_MEGABYTE = 0.08
MEMORY_PER_MEGABYTE_OF_STRINGS = 4


def sheets(task: Task, showing: Showing | None) -> Iterator[Sheet]:
    with damage_reported(task), xlsx_xml.BoundedPackage(task.source) as package:
        yield from Workbook(task, package, showing).sheets()


class Workbook:
    def __init__(self, task: Task, package: Package, showing: Showing | None) -> None:
        self._task, self._package, self._showing = task, package, showing
        self._taken_for_plain: set[str] = set()
        self._out_of_order: set[str | None] = set()
        self._unpacked: dict[str | None, list[bytes]] = {}  # the latest sheet, if it is short
        self._index = package.parse(package.main)
        self._strings_part = package.first_related(package.main, "sharedStrings")

    def sheets(self) -> Iterator[Sheet]:
        package = self._package
        xml_bytes = sum(part.file_size for part in package.filelist if part.filename.lower().endswith(".xml"))
        string_bytes = package.getinfo(self._strings_part).file_size if self._strings_part else 0
        self._task.expect(
            seconds=xml_bytes / MEGA * SECONDS_PER_MEGABYTE,
            megabytes=string_bytes / MEGA * MEMORY_PER_MEGABYTE_OF_STRINGS,
        )
        kinds = ("worksheet", "chartsheet") if self._showing else ("worksheet",)
        others = {id for id, each in package.relationships(package.main).items() if each.kind not in kinds}
        ids = [relationship_id(sheet) for sheet in self._index.iterfind("{*}sheets/{*}sheet")]
        for hiding, id in zip(ooxml.listed(package, self._index), ids, strict=True):
            if id and id not in others:  # a module of macros has no id
                remarks = Remarks()
                yield Sheet(
                    rows=self._rows(hiding.part, hiding.name, remarks),
                    name=hiding.name,
                    hiding=hiding,
                    remarks=remarks,
                    survey=partial(self._survey, hiding, remarks),
                    laid_out=True,
                )

    def _survey(self, hiding: Hiding, remarks: Remarks, hasty: bool) -> None:
        """Merges are listed after the last row, and unpacking a long sheet twice would add an eighth."""
        with damage_reported(self._task):
            self._unpacked.clear()
            if part := hiding.part:
                if self._package.getinfo(part).file_size <= SHORT_SHEET_BYTES:
                    self._unpacked[part] = list(self._row_blocks(part))
                elif hasty and not _may_hide_or_merge(next(self._row_blocks(part))):
                    self._taken_for_plain.add(part)
            if not hasty and not are_in_order(self._row_blocks(part)):
                self._out_of_order.add(part)
            ooxml.look_into(self._package, hiding, grid=False)
            if part and part not in self._taken_for_plain:
                ooxml.look_through(self._row_blocks(part), hiding)
            ooxml.find_blanked(self._package, hiding, self._formats)
            if self._showing:
                ooxml_remarks.gather(self._package, hiding, self._showing, remarks)

    def _rows(self, part: str | None, name: str, remarks: Remarks) -> Iterator[Row]:
        no_result = partial(warn_of_formulas, self._task, name)
        # XlsxWriter and its like store 0 for every formula, and ask for a recalculation.
        uncalculated = self._flag("calcPr", "fullCalcOnLoad")

        def blocks() -> Iterator[bytes]:
            stored = self._row_blocks(part)
            for block in in_order(stored) if part in self._out_of_order else stored:
                if part in self._taken_for_plain and ooxml.has_a_sign(block):
                    raise NotPlain
                if uncalculated and b"f" in block and b"</f>" in block:
                    block = (
                        CONSTANT.sub(rb'\1 t="str"><v>\2</v></c>', block)
                        if CONSTANT_SIGN.search(block)
                        else block
                    )
                    if b"</f><v>0</v>" in block:
                        no_result()
                if self._showing:
                    ooxml_remarks.gather_link_formulas(block, remarks)
                yield block

        with damage_reported(self._task):
            reader = partial(self._shown_reader, self._showing.locale) if self._showing else self._reader
            yield from RowReader(cache(partial(reader, name)), no_result).rows(blocks())

    def _shown_reader(self, locale: str | None, sheet: str, attributes: bytes) -> values.Reader:
        found = xlsx_xml.attributes(attributes)
        kind, code = found.get(b"t", b"n"), self._formats.get(int(found.get(b"s") or 0), "")
        if kind == b"n":
            show = display.of_numbers(code, locale, self._calendar)
            return partial(values.shown_number if code not in ("", "General") else values.shown_general, show)
        if kind == b"d" and code:
            return partial(values.shown_moment, display.of_numbers(code, locale, Calendar.LIBREOFFICE))
        if kind == b"b":
            return lambda literal: "TRUE" if values.boolean(literal) else "FALSE"
        read = self._reader(sheet, attributes)
        if kind == b"e" or not (dress := display.of_text(code)):
            return read
        return lambda literal: dress(text) if isinstance(text := read(literal), str) else text

    def _reader(self, sheet: str, attributes: bytes) -> values.Reader:
        found = xlsx_xml.attributes(attributes)
        kind, style = found.get(b"t", b"n"), int(found.get(b"s") or 0)
        if (kind == b"e" and b"vm" in found) or (kind == b"str" and self._rich_values.has_picture_formulas):
            dropped = partial(warn_of_pictures, self._task, sheet)
            return partial(self._rich_values.read, int(found.get(b"vm") or 0), dropped)
        if kind == b"s":
            return values.SharedStrings(self._strings)
        if kind == b"n":
            return values.number_reader(self._formats.get(style, ""), self._calendar)
        return values.boolean if kind == b"b" else values.iso_moment if kind == b"d" else values.text

    @cached_property
    def _rich_values(self) -> RichValues:
        return RichValues(self._package)

    @cached_property
    def _formats(self) -> number_formats.Codes:
        return number_formats.of_xlsx(self._package)

    @cached_property
    def _calendar(self) -> Calendar:
        if self._flag("workbookPr", "date1904"):
            return Calendar.FROM_1904
        by_calc = self._index.find("{*}fileVersion[@appName='Calc']") is not None
        return Calendar.LIBREOFFICE if by_calc else Calendar.EXCEL

    @cached_property
    def _strings(self) -> list[str | None]:
        strings: list[str | None] = []
        for block in self._blocks(self._strings_part, b"<si"):
            plain = values.text if values.has_escapes(block) else bytes.decode
            if plain is bytes.decode and len(texts := PLAIN_STRING.findall(block.decode())) == block.count(
                b"<si"
            ):
                strings += texts
                continue
            found = SHARED_STRING.findall(block)
            strings += [(values.rich_text(rich) if rich else plain(xml)) or None for xml, rich in found]
        return strings

    def _row_blocks(self, part: str | None) -> Iterator[bytes]:
        return iter(self._unpacked.get(part) or self._blocks(part, b"<row"))

    def _blocks(self, part: str | None, start: bytes) -> Iterator[bytes]:
        if not part:
            raise ValueError("a sheet or the list of strings is missing")
        return xlsx_xml.blocks(self._package, part, start)

    def _flag(self, tag: str, name: str) -> bool:
        return any(element.get(name) in ("1", "true") for element in self._index.iterfind("{*}" + tag))


def _may_hide_or_merge(start: bytes) -> bool:
    return ooxml.has_a_sign(start) or bool(EMPTY_CELL.search(start))
