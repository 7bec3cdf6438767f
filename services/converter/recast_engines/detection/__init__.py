"""What a file is, by its content. This runs in a sandboxed worker, like an engine.

To add a format, add its signature to `signatures.py`, or its test to `containers.py` or `text.py`.
"""

import re
from contextlib import suppress
from dataclasses import replace

from recast import formats
from recast.errors import ErrorCode, RequestError
from recast_engines.detection import containers, mail, portfolio, signatures, text, wordperfect
from recast_engines.task import BY_NAME, Task, corrupt

HEAD_BYTES = 1 << 16
# What web applications export under an Office name. Such a file is sound, but Recast does not read it.
OFFICE_XML = re.compile(rb"\W{0,9}\?xml[^>]*>\s*<(\?mso-|(\w+:)?(Workbook|wordDocument))", re.IGNORECASE)
# These are what they are under any name. Text, zips, TIFF and media containers underlie other formats.
UNMISTAKABLE = (
    *("pdf", "portfolio", "jpg", "png", "gif", "webp", "heic", "avif", "epub"),
    *(*formats.DOCUMENTS, *formats.READABLE_WORKBOOKS, *formats.SLIDES),
)
BUILT_ON_THOSE = ("ai", "apng", "mpo")


def convert(task: Task) -> None:
    """Replace the extension's claim in `task.format`. An encrypted Office file also gets a decrypted copy."""
    with task.source.open("rb") as file:
        head = file.read(HEAD_BYTES)
        head += file.read(min(signatures.tag_length(head), signatures.LONGEST_TAG))
    if not head:
        raise RequestError(ErrorCode.CORRUPT_INPUT, "The file is empty; save or upload it again.")
    if task.extra != BY_NAME:
        _by_content(head, task)
    elif (claimed := task.format) not in BUILT_ON_THOSE:
        with suppress(RequestError):
            _by_content(head, task)
        if task.format not in UNMISTAKABLE:
            task.format, task.targets, task.warnings = claimed, [], {}


def confirms(task: Task) -> bool:
    """Whether the source is of `task.format`, with nothing to decrypt or to warn of."""
    found = replace(task, targets=[], warnings={})
    try:
        convert(found)
    except RequestError:
        return False
    return found.format == task.format and not (found.targets or found.warnings)


def _by_content(head: bytes, task: Task) -> None:
    if task.format in formats.ALSO_SOURCE_CODE and b"\0" not in head:
        task.format = ""
    letter = mail.detect(head, task)
    is_old_xml = task.format in ("doc", "docx", "xls", "xlsx") and OFFICE_XML.match(head)
    if is_old_xml or (letter == "mhtml" and task.format in ("xls", "xlsx")):
        kind = "Office 2003 XML" if is_old_xml else "a web archive (MHTML)"
        message = f"The file is named as {task.format} but holds {kind}; save it as {task.format[:3]}x."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    found = (
        containers.detect(head, task)
        or letter
        or wordperfect.detect(head, task)
        or signatures.detect(head, task.format)
        or text.detect(head, task.format)
    )
    if not found and task.format == "wpd":
        wordperfect.refuse_an_old_one(head)
    other_zip = task.format == "zip" and head.startswith(containers.ZIP)
    if not found and task.format in formats.SOURCES and not other_zip:
        raise corrupt(task.format)
    if not found:
        message = "The file is in no format that Recast reads; `recast formats` lists them."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    task.format = "portfolio" if found == "pdf" and portfolio.is_one(task) else found


def warm() -> None:
    import olefile  # noqa: F401

    import recast_engines.shared.archive
    import recast_engines.shared.ooxml  # noqa: F401
