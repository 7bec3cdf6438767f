"""Office, ODF and plain files to PDF and to each other, in a LibreOffice that stays loaded.

`documents`, `workbooks` and `decks` each hold what is particular to that kind of file, and define:

    def open_for(targets, task) -> kit.Document                 load it as these targets need it
    def pdf_options(document, target, task) -> kit.Options      for LibreOffice's PDF export
    def finish(document, target, task) -> None                  optional: change the file that was written
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast_engines.families.office import (
    cropping,
    decks,
    destinations,
    documents,
    exporting,
    inspection,
    kit,
    links,
    packages,
    probe,
    typefaces,
    undrawable,
    workbooks,
)
from recast_engines.families.office.documents import chunks
from recast_engines.families.office.loading import KINDS, ODF, account, blank
from recast_engines.families.office.preparation import scratch_file
from recast_engines.families.office.typefaces import characters
from recast_engines.shared import decoding, fonts
from recast_engines.task import Target, Task

HANDLERS = {"text": documents, "spreadsheet": workbooks, "presentation": decks}
EXPORT_OPTIONS = ("format", "pages")  # targets that differ only in these share a loaded document
BINARY = ("doc", "xls", "ppt")
PLAIN = ("txt", *formats.DELIMITED)


def warm() -> None:
    """Each application loads its libraries and fonts with its first document."""
    for kind in ODF:
        with closing(blank(kind)) as document:
            document.save(scratch_file("blank.pdf"), {})


def convert(task: Task) -> None:
    probe.forecast(task)
    if task.extra == "chunks":
        for target in task.targets:
            shutil.copyfile(chunks.merged(target, task, documents.open_for), target.new_file())
        return
    by_reading: dict[object, list[Target]] = {}
    for target in task.targets:
        options = target.options
        if target.format != "pdf" and options.pages:
            message = f"`pages` cannot choose pages of a {target.format} file; leave it out, or ask for pdf."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
        # Paper needs the file changed in ways that an editable copy must not show.
        reading = [value for name, value in vars(options).items() if name not in EXPORT_OPTIONS]
        by_reading.setdefault((target.format == "pdf", *reading), []).append(target)

    # LibreOffice exports without the interpreter's lock, so the inspection starts then and runs beside it.
    beside = task.afterwards.enter_context(ThreadPoolExecutor(1))
    inspected = cache(lambda: beside.submit(inspection.read_through, task))
    try:
        for targets in by_reading.values():
            document = HANDLERS[KINDS[task.format]].open_for(targets, task)
            inspected()
            _export(document, targets, task)
            if targets[0].format == "pdf":
                _warn_of_characters(document, inspected().result(), targets[0], task)
    finally:
        inspected().result()


def _export(document: kit.Document, targets: list[Target], task: Task) -> None:
    handler = HANDLERS[KINDS[task.format]]
    printed: set[str] = set()
    for target in targets:
        if target.format == "pdf":
            options = handler.pdf_options(document, target, task)
            printed |= exporting.write_pdf(document, target, options)
            if task.format not in PLAIN:
                destinations.mend(document, target, options)
                cropping.apply(document, target, task)
        else:
            exporting.write_office(document, target, task)
        if finish := getattr(handler, "finish", None):
            finish(document, target, task)
    if task.format not in PLAIN:
        _warn(document, printed, task)


def _warn(document: kit.Document, printed: set[str], task: Task) -> None:
    if task.format in BINARY:
        has_links = links.warn_of_any(account(document), task)
        undrawable.warn_of_binary(account(document), task, has_links=has_links)
    elif task.format == "rtf":
        undrawable.warn_of_rtf(task)
    if typefaces.may_be_stand_ins(printed):
        missing = typefaces.plainly_missing(task.source, task.format, printed)
        if not missing:
            odf = task.source if task.format in ODF.values() else account(document)
            missing = typefaces.missing(odf, printed)
        fonts.warn_of_substitutes(missing, task)


def _warn_of_characters(document: kit.Document, in_xml: set[str], target: Target, task: Task) -> None:
    """LibreOffice's account says which text is visible, but is costly, so the source is searched first."""
    if task.format in PLAIN:
        missing = fonts.lacking(decoding.read_text(task, target.options.encoding))
    else:
        if task.format == "rtf":
            anywhere = characters.in_rtf(task.source)
        elif task.format in packages.ZIPPED and task.format != "xlsb":
            anywhere = in_xml
        else:
            anywhere = characters.in_account(account(document))
        if missing := fonts.lacking(anywhere):
            missing = characters.shown(missing, account(document), task.source)
    fonts.warn_of_characters(missing, task)
