"""Which of many files are sound, ordinary PDFs. One task for all costs far less than two for each.

The checks are those of detection and of this engine. A file in any doubt goes to them for its verdict.
"""

from contextlib import suppress
from dataclasses import replace

from pypdfium2 import PdfiumError, raw

from recast.errors import RequestError
from recast_engines import detection
from recast_engines.families.pdf import damage, views
from recast_engines.families.pdf.source import Source
from recast_engines.task import Task


def survey(task: Task) -> None:
    for file in task.inputs:
        own = replace(task, source=file.path, format=file.format, inputs=[file], targets=[], warnings={})
        count = 0
        with suppress(RequestError, PdfiumError), own.afterwards:
            count = _sound_pages(own)
        task.sound_pages.append(0 if own.warnings else count)


def _sound_pages(task: Task) -> int:
    detection.convert(task)
    if task.format != "pdf":
        return 0
    source = Source(task.source, task)
    count = len(source.document)
    if (
        source.encrypted
        or source.document.get_formtype() == raw.FORMTYPE_XFA_FULL
        or views.with_every_page(source) is not source
        or source.lacking(range(1, count + 1))
    ):
        return 0
    damage.check(task, encrypted=False, whole=True)
    return count
