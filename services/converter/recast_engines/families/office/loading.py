"""The LibreOffice of this worker, and opening a file in it."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from recast import formats
from recast_engines.families.office import kit, profile, windowless
from recast_engines.families.office.preparation import scratch_file
from recast_engines.shared import fonts
from recast_engines.task import Task, corrupt

KINDS = {
    **dict.fromkeys((*formats.DOCUMENTS, "txt"), "text"),
    **dict.fromkeys((*formats.READABLE_WORKBOOKS, *formats.DELIMITED), "spreadsheet"),
    **dict.fromkeys(formats.SLIDES, "presentation"),
}
ODF = {"text": "odt", "spreadsheet": "ods", "presentation": "odp"}
EMPTY_DOCUMENT = (
    '<?xml version="1.0"?><office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{0}">'
    "<office:body><office:{0}/></office:body></office:document>"
)

# LibreOffice 7.4 leaves a gap in a PDF for each coloured emoji.
# 26.8 asks for a serif in place of most fonts that a Word file lacks, even Aptos, Verdana and Consolas.
fonts.configure(colour=kit.VERSION >= (7, 5), serif_hints=False)
office = kit.Office(profile.create(Path.home() / "libreoffice"))


def load(path: Path, task: Task, locale: str | None = None) -> kit.Windowed:
    try:
        document = office.load(path, task.password, locale)
    except kit.Locked:
        raise task.locked() from None
    except kit.KitError as error:
        raise corrupt(task.format) from error
    task.afterwards.callback(document.close)
    # Rather than refuse a file, LibreOffice may open its bytes as plain text.
    if document.kind != KINDS[task.format]:
        raise corrupt(task.format)
    return document


def load_to_print(readings: Iterator[Path], task: Task, locale: str | None) -> windowless.Workbook:
    """An xlsx, whole or in groups of sheets. It needs `windowless.AVAILABLE`."""
    if office.locale != (locale or kit.USUAL_LOCALE):
        blank("spreadsheet", locale).close()  # only a load with a window changes it
    try:
        document = windowless.Workbook(readings, office.locale)
    except kit.KitError as error:
        raise corrupt(task.format) from error
    task.afterwards.callback(lambda: windowless.make_spare(office.locale))
    task.afterwards.callback(document.close)
    return document


def blank(kind: str, locale: str | None = None) -> kit.Document:
    (path := scratch_file(f"blank.f{ODF[kind]}")).write_text(EMPTY_DOCUMENT.format(kind))
    return office.load(path, locale=locale)


@lru_cache(maxsize=1)
def account(document: kit.Document) -> Path:
    """What the file holds as LibreOffice sees it, in ODF, which is the same for every format."""
    document.save(odf := scratch_file(f"account.{ODF[document.kind]}"), {})
    return odf
