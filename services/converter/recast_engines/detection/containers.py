"""Formats that are told apart by what a zip or an OLE compound file holds."""

import re
from pathlib import Path

from recast import formats
from recast.errors import RequestError
from recast.files.collisions import claimed_format
from recast_engines.task import MEGA, Task, corrupt

ZIP = (b"PK\x03\x04", b"PK\x05\x06")  # the second is an empty one
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# Excel 2 to 4, and many exports, have no compound file around their records.
BARE_XLS = re.compile(rb"\x09[\x00\x02\x04\x08][\x04-\x14]\x00..([\x05\x10\x20\x40]\x00|\x00\x01)", re.DOTALL)

# By the content type of the main part, whose name varies between producers.
OOXML_TYPES = {
    "docx": (b"wordprocessingml.document.main", b"wordprocessingml.template.main", b"ms-word.document.macro"
             b"Enabled.main", b"ms-word.template.macroEnabledTemplate.main"),
    "pptx": (b"presentationml.presentation.main", b"presentationml.slideshow.main",
             b"presentationml.template.main", b"ms-powerpoint.presentation.macroEnabled.main",
             b"ms-powerpoint.slideshow.macroEnabled.main"),
    "xlsx": (b"spreadsheetml.sheet.main", b"spreadsheetml.template.main", b"ms-excel.sheet.macroEnabled.main",
             b"ms-excel.template.macroEnabled.main"),
    "xlsb": (b"ms-excel.sheet.binary.macroEnabled.main",),
}  # fmt: skip
ODF_TYPES = {
    b"opendocument.text": "odt",
    b"opendocument.spreadsheet": "ods",
    b"opendocument.presentation": "odp",
    b"vnd.sun.xml.calc": "sxc",
    b"vnd.sun.xml.writer": "sxw",
}
OLE_STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}
# Recast reads none of these, but they are not damaged.
OTHER_ZIPS = {"Index/Document.iwa": "iwork", "Index.zip": "iwork"}
OTHER_STREAMS = {
    "NativeContent_MAIN": "qpw",
    "WksSSWorkBook": "wks",
    "StarCalcDocument": "sdc",
    "StarWriterDocument": "sdw",
    "MN0": "wps",
    "CONTENTS": "wps",
    "FileHeader": "hwp",
    "PerfectOffice_MAIN": "WordPerfect in a compound file",
}

INDEX_BYTES = 16 * MEGA


def detect(head: bytes, task: Task) -> str | None:
    try:
        if head.startswith(ZIP):
            return _zip(task.source, task)
        if head.startswith(OLE):
            return _ole(task)
        if BARE_XLS.match(head):
            return _bare_xls(task)
    except (RequestError, ImportError):
        raise
    except Exception as error:  # on damaged files these parsers raise nearly anything
        raise corrupt(task.format) from error
    return None


def _zip(path: Path, task: Task) -> str | None:
    from recast_engines.shared.archive import check_count, check_members
    from recast_engines.shared.ooxml import Package

    check_count(path, task)
    with Package(path) as archive:

        def read(name: str) -> bytes:
            if not (found := archive.find(name)):
                return b""
            with archive.open(found) as part:
                return part.read(INDEX_BYTES)

        check_members(archive, task)
        if types := read("[Content_Types].xml").replace(b"\0", b""):  # it may be in UTF-16
            return next(
                (format for format, marks in OOXML_TYPES.items() if any(m in types for m in marks)), None
            )
        if other := next((format for part, format in OTHER_ZIPS.items() if archive.find(part)), None):
            return other
        if b"application/epub+zip" in read("mimetype") or b"oebps-package" in read("META-INF/container.xml"):
            return "epub"
        manifest = read("META-INF/manifest.xml")
        if b":encryption-data" in manifest:
            from recast_engines.detection.odf_decryption import decrypt

            return _zip(decrypt(archive, task), task)
        if mimetype := read("mimetype") or manifest:
            return next((format for mark, format in ODF_TYPES.items() if mark in mimetype), None)
    return _packed_by_hand(task)


def _packed_by_hand(task: Task) -> str:
    from recast_engines.shared import page_zip
    from recast_engines.shared.archive import Archive

    if index := page_zip.index_of(Archive(task)):
        return formats.ZIPPED_PAGES[claimed_format(index)]
    if task.format in formats.SOURCES and task.format != "zip":
        raise corrupt(task.format)  # what is named as a docx, say, has lost its parts
    return "zip"


def _bare_xls(task: Task) -> str:
    from recast_engines.shared import biff

    if not biff.is_whole(task.source.read_bytes()):
        raise corrupt("xls")
    return "xls"


def _ole(task: Task) -> str | None:
    import olefile

    from recast_engines.detection.microsoft_decryption import decrypt

    with olefile.OleFileIO(str(task.source)) as file:
        # A chain of sectors that leads past the end: the engines would read zeros there, and say nothing.
        if any(file.nb_sect <= sector <= olefile.MAXREGSECT for sector in file.fat):
            raise corrupt(task.format)
        other = next((format for stream, format in OTHER_STREAMS.items() if file.exists(stream)), None)
        if file.exists("__properties_version1.0") or file.exists("__nameid_version1.0"):
            return "msg"
        wrapped = file.exists("EncryptedPackage")
        format = next((format for stream, format in OLE_STREAMS.items() if file.exists(stream)), None)
    if wrapped:
        return _zip(decrypt(task), task)
    if format:
        decrypt(task)
    return format or other
