"""Spreadsheets: xlsx, xlsb, xls, ods, csv and tsv.

What a cell says is put right in the source's own format. What shows, and how it lies on paper, is put right
in an xlsx, which LibreOffice first makes of any other format.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from weakref import WeakSet

from recast import formats
from recast_engines.families.office import kit, packages, windowless
from recast_engines.families.office.loading import load, load_to_print
from recast_engines.families.office.preparation import prepare
from recast_engines.families.office.workbooks import (
    cell_pictures,
    dates,
    early_dates,
    footers,
    hiding,
    losses,
    pivots,
    records,
    sheet_costs,
    sheet_groups,
    table_styles,
    wide_sheets,
)
from recast_engines.families.office.workbooks.draft import Draft, Sheet
from recast_engines.families.office.workbooks.results import new_errors, ods, xls, xlsb, xlsx
from recast_engines.families.office.workbooks.results.rule import Fate
from recast_engines.families.office.workbooks.whole_values import Enlarger
from recast_engines.shared import biff
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.number_formats import Calendar
from recast_engines.shared.ooxml import Package
from recast_engines.shared.xls_records import Book
from recast_engines.task import Target, Task

_calculated: WeakSet[kit.Document] = WeakSet()


def open_for(targets: list[Target], task: Task) -> kit.Document:
    if task.format in formats.DELIMITED:
        return load(prepare(targets, task), task)
    document = (reading := Reading(targets, task)).open()
    if Fate.CALCULATE in reading.fates:
        _calculated.add(document)
    return document


def pdf_options(document: kit.Document, target: Target, task: Task) -> kit.Options:
    return {}


def finish(document: kit.Document, target: Target, task: Task) -> None:
    if target.format == "pdf" and document in _calculated and losses.shows_an_error(target.files[-1][0]):
        losses.warn_of_circles(document, task)
    if target.format != "pdf" and target.hidden.keys() & {Hidden.SHEETS, Hidden.OBJECTS}:
        hiding.hide_again(target.files[-1][0], task)


class Reading:
    """The source as some targets need it, which differ only in how they are exported."""

    def __init__(self, targets: list[Target], task: Task, *, frozen: bool = False) -> None:
        self._targets, self._task = targets, task
        self._target, self._locale = targets[0], targets[0].options.locale
        self._printed = self._target.format == "pdf"
        sheets = sheet_costs.count(task)
        self._has_many_sheets = sheets > sheet_groups.SIZE
        if not self._is_windowless(task.format):
            sheet_costs.forecast(task, sheets, at_once=sheets, with_formulas=sheets)
        self._hidden = hiding.find(targets, task)
        has_comments = any(sheet.comments for sheet in self._hidden)
        self._drops_comments = has_comments and not rule.keeps(Hidden.COMMENTS, self._target)
        self._empties_grid = hiding.empties_grid(self._hidden, self._target)
        self._keeps_formulas = not (self._printed or self._empties_grid or frozen)
        self.fates = set[Fate]()
        self._unprinted: set[int] = set()
        self._counts_as_excel = task.format == "xlsb"  # the days of early 1900

    def open(self) -> kit.Document:
        task = self._task
        document, path = self._load()
        hides_cells = self._empties_grid or any(sheet.rows or sheet.columns for sheet in self._hidden)
        arranges = task.format != "xlsx" and (self._printed or hides_cells)
        calculates = self._keeps_formulas and bool(self.fates)
        if not (arranges or calculates):
            return document

        with self._as_xlsx(document, path) as draft:
            if calculates and new_errors.any_in(draft):
                if Fate.CALCULATE in self.fates:
                    losses.warn_of_circles(document, task)
                twin = Reading(self._targets, replace(task, stem=f"{task.stem}.saved"), frozen=True)
                with twin._as_xlsx(*twin._load()) as saved:
                    new_errors.undo(draft, saved, task)
            if arranges:
                self._arrange(draft)
            # Straight from an xls, LibreOffice prints TRUE as 1.
            if not (draft.changed or (self._printed and task.format == "xls" and _has_booleans(draft))):
                return document
            xlsx.apply(draft, task, editable=self._keeps_formulas)
            if self._printed:
                footers.in_xlsx(draft, {"F": path.name})
                pivots.in_ooxml(draft)
                hiding.hide_sheets(draft, self._unprinted, self._target)
            packages.write_changed(draft.archive, draft.changed, arranged := path.with_suffix(".again.xlsx"))
        return self._open(arranged)

    def _load(self) -> tuple[kit.Document, Path]:
        path = prepare(self._targets, self._task, self._patch)
        if self._task.format == "xls":
            self._correct_xls(path)
        return self._open(path), path

    def _is_windowless(self, format: str) -> bool:
        """An editable copy takes its active sheet and frozen rows from the window, so it needs one."""
        return self._printed and format == "xlsx" and windowless.AVAILABLE

    def _open(self, path: Path) -> kit.Document:
        task = self._task
        if not self._is_windowless(path.suffix[1:]):
            return load(path, task, self._locale)
        if not self._has_many_sheets:
            return load_to_print(iter([path]), task, self._locale)
        with packages.opened(path, task) as archive:
            groups = sheet_groups.divide(draft := Draft(archive, {}))
            watched = sum(bool(sheet_groups.formulas(draft, sheet)) for sheet in draft.sheets)
            sheet_costs.forecast(
                task, len(draft.sheets), at_once=max(map(len, groups)), with_formulas=watched
            )
            workbook = load_to_print(sheet_groups.readings(draft, groups, path), task, self._locale)
        workbook.flatten_empty_rows()
        return workbook

    @contextmanager
    def _as_xlsx(self, document: kit.Document, path: Path) -> Iterator[Draft]:
        document.save(as_xlsx := path.with_suffix(".plain.xlsx"), {})
        with packages.opened(as_xlsx, self._task) as archive:
            yield Draft(archive, {})

    def _patch(self, archive: Package, changed: dict[str, bytes]) -> dict[str, bytes]:
        correct = {"xlsx": self._correct_xlsx, "xlsb": self._correct_xlsb, "ods": self._correct_ods}
        correct[self._task.format](draft := Draft(archive, dict(changed)))
        return draft.changed

    def _correct_xlsx(self, draft: Draft) -> None:
        losses.warn_of_header_pictures(draft, self._task)
        for sheet in self._sheets_in_output(draft):
            losses.warn_of_far_cells(draft.read(sheet.part), self._task)
        cell_pictures.in_xlsx(draft, self._task)
        self.fates = xlsx.apply(draft, self._task, editable=self._keeps_formulas)
        if self._drops_comments:
            hiding.drop_comments_of_ooxml(draft)
        if not (self._printed and table_styles.ARE_DRAWN):
            for sheet in self._sheets_in_output(draft):
                table_styles.stand_in(draft, sheet.part, self._task)
        if self._printed or self._task.extra:  # or the short date would be saved in the American order
            dates.in_xlsx(draft, self._locale)
        if self._printed:
            self._counts_as_excel = b'appName="Calc"' not in draft.read(draft.archive.main)
            pivots.in_ooxml(draft)
            footers.in_xlsx(draft, {"F": f"{self._task.stem}.xlsx"})  # or R&D would print as R%26D
        self._arrange(draft)

    def _correct_xlsb(self, draft: Draft) -> None:
        losses.warn_of_header_pictures(draft, self._task)
        cell_pictures.in_xlsb(draft, self._task)
        table_styles.warn_of_xlsb(draft, self._task)
        xlsb.apply(draft)
        if self._drops_comments:
            hiding.drop_comments_of_ooxml(draft)
        pivots.in_ooxml(draft)
        footers.in_xlsb(draft)
        dates.in_xlsb(draft, self._locale)

    def _correct_ods(self, draft: Draft) -> None:
        self.fates = ods.apply(draft, self._task, editable=self._keeps_formulas)
        if self._drops_comments:
            hiding.drop_comments_of_ods(draft)
        if self._printed:
            if not rule.keeps(Hidden.SHEETS, self._target):
                self._unprinted = hiding.unprinted_of_ods(draft)
            footers.in_ods(draft)
            dates.in_ods(draft, self._locale)

    def _correct_xls(self, path: Path) -> None:
        book = records.Xls(self._task.source)
        losses.warn_of_header_pictures_of_xls(book.records, self._task)
        self.fates = xls.apply(book.records, self._task, editable=self._keeps_formulas)
        if self._drops_comments:
            hiding.drop_comments_of_xls(book.records)
        if self._printed:
            self._counts_as_excel = Book(biff.xls_stream(self._task.source)).calendar() is Calendar.EXCEL
            pivots.in_xls(book.records)
            footers.in_xls(book.records)
            dates.in_xls(book.records, self._locale)
        if book.is_changed:
            path.unlink()  # a link to the source
            path.write_bytes(book.content())

    def _arrange(self, draft: Draft) -> None:
        if self._printed:
            hiding.overlook_empty_cells(draft, self._hidden, self._targets)
        hiding.apply(draft, self._hidden, self._target)
        if not self._printed:
            return
        today = {} if self._locale else {"D": datetime.now(UTC).date().isoformat()}
        footers.in_xlsx(draft, {"Z": "", **today})
        enlarger, fit = Enlarger(draft, self._locale), self._target.options.fit_width
        for sheet in self._sheets_in_output(draft):
            losses.warn_of_sparklines(draft.read(sheet.part), self._task)
            reach = enlarger.enlarge(sheet.part)
            if self._counts_as_excel:
                early_dates.spell_out(draft, sheet.part, enlarger.styles, self._locale)
            if fit is not False:
                wide_sheets.fit(draft, sheet, reach, fit)

    def _sheets_in_output(self, draft: Draft) -> list[Sheet]:
        left_out = {
            each.position for each in self._hidden if each.hidden and not self._target.hidden[Hidden.SHEETS]
        }
        return [sheet for sheet in draft.sheets if sheet.position not in left_out]


def _has_booleans(draft: Draft) -> bool:
    return any(b' t="b"' in draft.read(sheet.part) for sheet in draft.sheets)
