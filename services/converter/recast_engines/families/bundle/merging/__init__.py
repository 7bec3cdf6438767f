"""Several PDFs as one. Each is changed in memory so that its names clash with no other's, and is then copied.

Only the copies stay in memory. Beyond the first few megabytes, a stream's data stays in its file until the
result is written.
"""

import os
import resource
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pikepdf
from pikepdf import Name, Pdf, StreamDecodeLevel

from recast.errors import RequestError
from recast_engines.families.bundle.merging.attachments import Attachments
from recast_engines.families.bundle.merging.bookmarks import Bookmarks
from recast_engines.families.bundle.merging.destinations import Destinations
from recast_engines.families.bundle.merging.forms import Forms, needs_looks
from recast_engines.families.bundle.merging.labels import Labels
from recast_engines.families.bundle.merging.layers import Layers
from recast_engines.families.bundle.merging.part import Part
from recast_engines.families.bundle.merging.tags import Tags
from recast_engines.families.pdf.missing_looks import with_looks
from recast_engines.families.pdf.source import Source, scratch_file
from recast_engines.shared import pages
from recast_engines.shared.excerpts import write_excerpt
from recast_engines.shared.pdf_objects import Node, list_pages
from recast_engines.task import MEGA, InputFile, InputRefused, Target, Task, corrupt

SECONDS_PER_PAGE = 0.001
MEGABYTES_PER_PAGE = 0.02
BYTES_IN_MEMORY = 16 * MEGA
BYTES_FREED_LATER = MEGA  # the first parts are freed only once the caller has its answer
# What pikepdf raises when an object is not what its place calls for.
OF_FLAWED_OBJECTS = (pikepdf.PdfError, RuntimeError, TypeError, ValueError, LookupError, AttributeError)

_, _most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
with suppress(OSError, ValueError):
    resource.setrlimit(resource.RLIMIT_NOFILE, (_most_files, _most_files))  # the parts stay open


def join(task: Task, target: Target) -> None:
    """Files whose pages nobody has counted yet are taken whole, and the caller compares the counts."""
    wanted = []
    if count := sum(file.origins[0].pages for file in task.inputs):
        wanted = pages.select(target.options.pages, count)
        task.expect(seconds=len(wanted) * SECONDS_PER_PAGE, megabytes=len(wanted) * MEGABYTES_PER_PAGE)
    files = task.afterwards.enter_context(ExitStack())
    merged = files.enter_context(pikepdf.new())
    features = [kind(merged) for kind in (Destinations, Bookmarks, Forms, Layers, Labels, Tags, Attachments)]
    start, chosen, versions, copies = 0, set(wanted), ["1.4"], list[Node]()
    room = BYTES_IN_MEMORY
    for position, file in enumerate(task.inputs):
        [origin] = file.origins
        numbers = [number for number in range(1, origin.pages + 1) if start + number in chosen]
        start += origin.pages
        if count and not numbers:
            continue
        own = replace(task, warnings={})
        room -= file.path.stat().st_size
        try:
            part = Part(
                _opened(file, numbers, own, files, in_memory=room > 0), origin, merged, len(copies), own
            )
            if count and len(part.pages) != len(numbers):
                raise corrupt("pdf")
            for feature in features:
                feature.prepare(part)
            copies += part.copy_pages()
            for feature in features:
                feature.add(part)
        except (RequestError, *OF_FLAWED_OBJECTS) as error:
            verdict = error if isinstance(error, RequestError) else corrupt("pdf")
            raise InputRefused(verdict.code, verdict.message, position) from error
        task.sound_pages.append(len(part.pages))
        if room > BYTES_IN_MEMORY - BYTES_FREED_LATER:
            files.enter_context(part.pdf)
        versions.append(part.pdf.pdf_version)
        for code, message in own.warnings if not target.interim else ():
            task.warn(code, f"{origin.label}: {message}")
    for feature in features:
        feature.finish()
    list_pages(merged, copies)
    merged.Root.PageMode = Name.UseOutlines
    with target.new_file(pages=len(copies)).open(
        "wb"
    ) as result:  # given a path, pikepdf writes beside it first
        merged.save(
            result,
            min_version=max(versions),
            fix_metadata_version=False,
            stream_decode_level=StreamDecodeLevel.none,
            compress_streams=False,
        )


def _opened(file: InputFile, numbers: list[int], task: Task, files: ExitStack, *, in_memory: bool) -> Pdf:
    path = file.path
    if len(numbers) < file.origins[0].pages:
        with Source(path, task).objects() as whole:
            write_excerpt(whole, numbers, path := scratch_file(), task)
    with suppress(pikepdf.PdfError, pikepdf.PasswordError):
        pdf = _mapped(path) if in_memory else _left_on_disk(path)
        if (not numbers or len(pdf.pages) == len(numbers)) and not needs_looks(pdf.Root):
            return pdf
    # It is mended as PDFium mends it, and its fields are drawn now, since no viewer may be asked to.
    return files.enter_context(with_looks(Source(path, task)))


def _mapped(path: Path) -> Pdf:
    """This is the quickest, but what is copied from it has its streams' data read into memory."""
    return pikepdf.open(path, access_mode=pikepdf.AccessMode.mmap, inherit_page_attributes=False)


def _left_on_disk(path: Path) -> Pdf:
    return pikepdf.Job({"inputFile": str(path), "outputFile": os.devnull, "noWarn": ""}).create_pdf()
