"""An xlsx loaded with no window, to be printed. The window takes a fifth of a small workbook's time.

LibreOfficeKit cannot do that, so this speaks to the same LibreOffice through its Python bridge, UNO.
"""

import builtins
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from recast_engines.families.office import kit

SYSTEM_PACKAGES = "/usr/lib/python3/dist-packages"
# The bridge is built for the version of Python that the system has.
BUILT_FOR = Path("/usr/bin/python3").resolve().name
AVAILABLE = (kit.PROGRAM / "pyuno.so").exists() and BUILT_FOR.endswith(f"3.{sys.version_info.minor}")

FILTERS = {".xlsx": "Calc MS Excel 2007 XML", ".ods": "calc8", ".pdf": "calc_pdf_Export"}
NEVER = 0  # in both `MacroExecMode` and `UpdateDocMode`
ERRORS = 4  # in `FormulaResult`
SPARE_ROWS = 1000
LEAST_HEIGHT = 2  # in hundredths of a millimetre


# An empty model for the next workbook, under the locale that it was made in and keeps.
_spare: dict[str, Any] = {}


def make_spare(locale: str) -> None:
    """Call between tasks. A model's printer, which measures its pages, opens every font in 26.8."""
    if locale == kit.USUAL_LOCALE and not _spare:
        model = _spare[locale] = _new_model()
        # This is its usual value. Setting it is what makes the printer.
        model.createInstance("com.sun.star.sheet.DocumentSettings").PrinterPaperFromSetup = False


class Workbook(kit.Document):
    def __init__(self, readings: Iterator[Path], locale: str) -> None:
        """Later readings add sheets to the first. `locale` is the one that LibreOffice has now."""
        super().__init__((path := next(readings)).parent)
        self._model = _spare.pop(locale) if locale in _spare else _new_model()
        # Silent, because no one could answer a dialog.
        how = _properties(path, URL=path.as_uri(), Silent=True, MacroExecutionMode=NEVER, UpdateDocMode=NEVER)
        try:
            with _as_kit_error():
                self._model.load(how)
                for path in readings:
                    self._add(path)
                self._calculate()
        except kit.KitError:
            self.close()
            raise

    def _add(self, path: Path) -> None:
        reader = _service("com.sun.star.comp.oox.xls.ExcelFilter")
        with kit.main_lock():
            reader.setTargetDocument(self._model)
            was_read = reader.filter(_properties(path, URL=path.as_uri()))
            del reader
        if not was_read:
            raise kit.KitError("a group of sheets could not be read")

    def _calculate(self) -> None:
        """Asking for errors calculates what has no result. Left until it is printed, TRUE would be 1."""
        for sheet in self._model.Sheets:
            sheet.queryFormulaCells(ERRORS)

    def flatten_empty_rows(self) -> None:
        """To print a sheet, LibreOffice divides its million rows into pages, and keeps a megabyte of breaks.

        The rows far below all that it prints get the least height. Hiding them would change charts.
        """
        for sheet in self._model.Sheets:
            bottom = sheet.RangeAddress.EndRow
            used = sheet.createCursor()
            used.gotoStartOfUsedArea(False)
            used.gotoEndOfUsedArea(True)
            used.collapseToMergedArea()
            # An area of whole columns ends where the cells do.
            areas = [area for area in sheet.PrintAreas if (area.StartRow, area.EndRow) != (0, bottom)]
            if (top := max(area.EndRow for area in (used.RangeAddress, *areas)) + SPARE_ROWS) < bottom:
                rest = sheet.getCellRangeByPosition(0, top, 0, bottom)
                if all(shape.Position.Y + shape.Size.Height < rest.Position.Y for shape in sheet.DrawPage):
                    rest.Rows.Height = LEAST_HEIGHT

    @property
    def kind(self) -> str:
        return "spreadsheet"

    def _export(self, path: Path, options: str) -> None:
        with _as_kit_error():
            self._model.storeToURL(path.as_uri(), _properties(path, FilterOptions=options))

    def close(self) -> None:
        self._model.close(True)
        del self._model  # its memory goes with the last reference


@cache
def _uno() -> Any:
    """Imported without its hook on every later import, and without the system's other packages."""
    path, plain_import = sys.path, builtins.__import__
    sys.path = [*path, SYSTEM_PACKAGES, str(kit.PROGRAM)]
    try:
        return importlib.import_module("uno")
    finally:
        sys.path, builtins.__import__ = path, plain_import


def _new_model() -> Any:
    return _service("com.sun.star.sheet.SpreadsheetDocument")


def _service(name: str) -> Any:
    return _uno().getComponentContext().ServiceManager.createInstance(name)


def _properties(file: Path, **values: str | int) -> tuple[Any, ...]:
    return tuple(
        _uno().createUnoStruct("com.sun.star.beans.PropertyValue", Name=name, Value=value)
        for name, value in {"FilterName": FILTERS[file.suffix], **values}.items()
    )


@contextmanager
def _as_kit_error() -> Iterator[None]:
    try:
        yield
    except _uno().getClass("com.sun.star.uno.Exception") as error:
        raise kit.KitError(str(error)) from None
