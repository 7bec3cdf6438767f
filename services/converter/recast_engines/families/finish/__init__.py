"""The extra step `finish`: a PDF's pictures shrink, and its pages gain a stamp and numbers.

uses          how large each picture is drawn
shrinking     which pictures change; `stored` reads one, and `encoding` makes it smaller
marks         the stamp and the numbers, drawn once `balance` has closed what a page leaves open
spots         where a number covers nothing
shaping       their text in the installed `faces`, which is embedded as one `font`
"""

import shutil
from contextlib import closing
from dataclasses import replace

import pikepdf
import pypdfium2

from recast_engines.families.finish import marks, shrinking
from recast_engines.families.pdf import damage, views
from recast_engines.families.pdf.source import Source
from recast_engines.shared import pages
from recast_engines.shared.excerpts import write_excerpt
from recast_engines.shared.pdf_objects import at, members, save
from recast_engines.task import MEGA, Target, Task, corrupt

SECONDS_PER_PAGE, SECONDS_PER_MEGABYTE = 0.005, 0.02
SLOWNESS_OF_NUMBERS = 4  # each page is looked at
LABEL = "{http://www.aiim.org/pdfa/ns/id/}"


def convert(task: Task) -> None:
    try:
        original, source = views.open_input(task)
        count = len(source.document)
        choices = [pages.select(target.options.pages, count) for target in task.targets]
        if any(map(source.lacking, choices)):
            raise corrupt("pdf")
        reading = task.source.stat().st_size / MEGA * SECONDS_PER_MEGABYTE
        slowness = SLOWNESS_OF_NUMBERS if any(each.options.page_numbers for each in task.targets) else 1
        task.expect(seconds=slowness * sum(reading + len(numbers) * SECONDS_PER_PAGE for numbers in choices))
        if any(target.interim for target in task.targets):  # only then may no engine have checked it yet
            damage.check(task, encrypted=original.encrypted, whole=count in map(len, choices))
        for target, numbers in zip(task.targets, choices, strict=True):
            _write(source, numbers, target, task)
    except pypdfium2.PdfiumError as error:
        raise corrupt("pdf") from error


def _write(source: Source, numbers: list[int], target: Target, task: Task) -> None:
    options, path = target.options, target.new_file(pages=len(numbers))
    of_the_file = replace(task, warnings={}) if target.interim else task
    with source.objects() as pdf:
        every = [page.obj for page in pdf.pages]
        chosen = [every[number - 1] for number in numbers]
        shrunk = options.quality and shrinking.shrink(chosen, options.quality, task)
        if marked := bool(options.stamp or options.page_numbers):
            marks.add(
                pdf,
                source.page,
                dict(zip(numbers, chosen, strict=True)),
                options.stamp,
                options.page_numbers,
                task,
            )
            _drop_broken_label(pdf, of_the_file)
        if len(numbers) < len(source.document):
            write_excerpt(pdf, numbers, path, of_the_file)
        else:
            if marked or shrunk:
                save(pdf, path)
            if marked or (shrunk and path.stat().st_size < task.source.stat().st_size):
                source.warn_if_signed(of_the_file)
            else:
                shutil.copyfile(task.source, path)
    with closing(pypdfium2.PdfDocument(path)) as written:
        if len(written) != len(numbers):
            raise ValueError("the written PDF has the wrong number of pages")


def _drop_broken_label(pdf: pikepdf.Pdf, task: Task) -> None:
    """The marks conform to PDF/A-2 and PDF/A-3, in a file that says what its greys mean."""
    stream = at(pdf.Root, "/Metadata")
    if not isinstance(stream, pikepdf.Stream) or b"pdfa/ns/id" not in stream.read_bytes():
        return
    metadata = pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False)
    part = metadata.get(f"{LABEL}part")
    has_profile = any(
        at(each, "/DestOutputProfile") is not None for each in members(at(pdf.Root, "/OutputIntents"))
    )
    if part and not (part in ("2", "3") and has_profile):
        with metadata:
            for key in [key for key in metadata if key.startswith(LABEL)]:
                del metadata[key]
        message = (
            "With a stamp or page numbers the PDF no longer meets its kind of PDF/A, so it lost that label."
        )
        task.warn("content_dropped", f"{message} `pdfa` gives PDF/A-2b.")
