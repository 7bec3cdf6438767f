"""What LibreOffice passes over in silence: damage and macros."""

import re
import zipfile
from xml.parsers import expat

from recast_engines.families.office import undrawable
from recast_engines.families.office.packages import ZIPPED, opened
from recast_engines.families.office.typefaces import characters
from recast_engines.shared.ooxml import Package, relationship_id
from recast_engines.task import Task, corrupt

CHUNK_BYTES = 1 << 18

MACRO_PART = re.compile(r"vbaProject\.bin$|^Basic/.+/(?!script-l)[^/]+\.xml$|^Scripts/.*[^/]$")
PPT_MACROS = re.compile(rb"\x02\x00\x00\x04\x0c\x00\x00\x00....\x01\x00\x00\x00", re.DOTALL)  # a VBAInfoAtom


def has_macros(task: Task) -> bool:
    if task.format in ZIPPED:
        with zipfile.ZipFile(task.source) as archive:
            return any(map(MACRO_PART.search, archive.namelist()))
    if task.format not in ("doc", "xls", "ppt"):
        return False
    import olefile

    if not olefile.isOleFile(str(task.source)):  # an xls that is a bare stream
        return False
    with olefile.OleFileIO(str(task.source)) as file:
        if task.format == "ppt":
            return PPT_MACROS.search(file.openstream("PowerPoint Document").read()) is not None
        return bool(file.exists("Macros/VBA") or file.exists("_VBA_PROJECT_CUR/VBA"))


def read_through(task: Task) -> set[str]:
    """Check a zipped file for damage and what cannot be drawn. Returns its XML's characters beyond ASCII."""
    found: set[str] = set()
    if task.format not in ZIPPED:
        return found
    with opened(task.source, task) as archive:
        # LibreOffice prints what it could read of these, and stops without a word at the first error.
        if _lacks_a_part(archive, task.format):
            raise corrupt(task.format)
        content = content_parts(archive, task.format)
        for name in archive.namelist():
            parser = expat.ParserCreate() if name in content else None
            # Reading a part to its end also verifies its checksum.
            with archive.open(name) as part:
                tail = b""
                while chunk := part.read(CHUNK_BYTES):
                    if name.lower().endswith(".xml"):
                        found |= characters.in_xml(tail + chunk)
                        tail = chunk[-characters.LONGEST_REFERENCE :]
                    if parser:
                        parser.Parse(chunk)
            if parser:
                parser.Parse(b"", True)
        undrawable.warn(archive, task)
    return found


def _lacks_a_part(archive: Package, format: str) -> bool:
    """Whether a sheet or a slide is listed but missing. LibreOffice would leave it out, or blank."""
    if format not in ("xlsx", "xlsb", "pptx"):
        return False
    missing = {
        id
        for id, each in archive.relationships(archive.main).items()
        if each.kind in ("worksheet", "chartsheet", "slide") and not archive.resolve(archive.main, each)
    }
    if not missing or format == "xlsb":
        return bool(missing)
    return any(relationship_id(each) in missing for each in archive.parse(archive.main).iter())


def content_parts(archive: Package, format: str) -> set[str]:
    """The parts that hold an OOXML file's cells or slides, or an ODF file's body."""
    if format in ("xlsx", "pptx"):
        return set(archive.related(archive.main, "worksheet", "sharedStrings", "slide").values())
    return {"content.xml"} & archive.NameToInfo.keys()
