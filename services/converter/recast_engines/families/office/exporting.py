"""Write a loaded document, and check it: LibreOffice can report success and leave nothing."""

import mmap
import re
import zipfile
from contextlib import closing
from pathlib import Path

import pypdfium2

from recast.errors import ErrorCode, RequestError
from recast_engines.families.office import kit
from recast_engines.families.office.inspection import has_macros
from recast_engines.shared import pages
from recast_engines.task import Target, Task

EMBEDDED_FONT = re.compile(rb"/BaseFont ?/(?:[A-Z]{6}\+)?([^\s/>]+)")


def write_pdf(document: kit.Document, target: Target, own_options: kit.Options) -> set[str]:
    """Returns the PostScript names of the fonts in it."""
    path, wanted = target.new_file(), target.options.pages
    options: kit.Options = {"ExportLinksRelativeFsys": True}
    if wanted:
        options["PageRange"] = wanted
    try:
        document.save(path, options | own_options)
        with closing(pypdfium2.PdfDocument(path)) as written:
            target.describe(pages=len(written))
    except (kit.KitError, pypdfium2.PdfiumError, FileNotFoundError) as error:
        if pages.spans(wanted)[0][0] > 1:
            raise pages.no_such_pages() from error
        message = "The file opened, but no PDF could be made of it; check that it has something to print."
        raise RequestError(ErrorCode.CONVERSION_FAILED, message) from error
    _restore_absolute_links(path, document.folder)
    return _fonts(path)


def write_office(document: kit.Document, target: Target, task: Task) -> None:
    document.save(path := target.new_file(), {})
    with zipfile.ZipFile(path) as archive:
        if archive.testzip() or not {"content.xml", "[Content_Types].xml"} & set(archive.namelist()):
            raise ValueError("the written file is incomplete")
    if not target.interim and has_macros(task):
        task.warn("content_dropped", f"The file's macros were left out of the {target.format}.")


def _restore_absolute_links(pdf: Path, folder: Path) -> None:
    """Every link to a file was made relative to `folder`. One that climbs to the root was absolute."""
    climb = b"(" + b"../" * len(folder.parents)
    with pdf.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        at = 0
        while (at := content.find(climb, at + 1)) > 0:
            if content[at - 5 : at].rstrip().endswith(b"/URI"):
                content[at : at + len(climb)] = b"(file:///".rjust(len(climb))


def _fonts(pdf: Path) -> set[str]:
    with pdf.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return {name.decode("latin-1") for name in EMBEDDED_FONT.findall(content)}
