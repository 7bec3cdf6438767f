"""Reading and patching the zip that an OOXML or ODF file is."""

import re
import zipfile
from pathlib import Path

from recast_engines.shared.ooxml import opened as opened
from recast_engines.task import MEGA, Task

ZIPPED = ("docx", "xlsx", "xlsb", "pptx", "odt", "ods", "odp")
LARGEST_UNPACKED = 8 * MEGA  # packing a part takes time, but on Cloud Run a file takes memory


def write_changed(
    archive: zipfile.ZipFile, changed: dict[str, bytes], path: Path, packed: bool = False
) -> None:
    """An output should be `packed`. A copy for LibreOffice need not be."""
    with zipfile.ZipFile(path, "w", compresslevel=1) as copy:
        for name in archive.NameToInfo | changed:
            part = changed.get(name) or archive.read(name)
            pack = (packed and name != "mimetype") or (name.endswith(".xml") and len(part) > LARGEST_UNPACKED)
            copy.writestr(name, part, zipfile.ZIP_DEFLATED if pack else zipfile.ZIP_STORED)


def with_regular_names(source: Path, copy: Path, task: Task) -> Path:
    """The source, or else a copy. LibreOffice 26.8 refuses a name that is repeated or starts with a slash."""
    with opened(source, task) as archive:
        regular = {name.replace("\\", "/").lstrip("/"): name for name in archive.NameToInfo}
        if list(regular) == archive.namelist():
            return source
        with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as written:
            for name, as_given in regular.items():
                written.writestr(name or "unnamed", archive.read(as_given))
    return copy


def tags(name: str, xml: bytes) -> list[dict[str, str]]:
    """The attributes of each tag of this name. A parser would take as long as LibreOffice does."""
    found = re.findall(rb"%b(?<=[<:]%b)(\s[^>]*)" % (name.encode(), name.encode()), xml)
    return [dict(re.findall(r"""([\w:]+)=["']([^"']*)""", tag.decode(errors="replace"))) for tag in found]
