"""PDF to page images, to text and to a choice of its pages."""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import pypdfium2
from pypdfium2 import raw

from recast.errors import RequestError
from recast_engines.families.pdf import annotation_text, damage, partial, views
from recast_engines.families.pdf.source import Source
from recast_engines.shared import covering, page_slices, pages
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.pdf import HiddenText
from recast_engines.slices import Slice
from recast_engines.task import MEGA, Target, Task, corrupt

if TYPE_CHECKING:
    from recast_engines.families.pdf.rendering import Picture

DEFAULT_DPI = 150
POINTS_PER_INCH = 72
SECONDS_PER_PAGE = 0.01
SECONDS_PER_MEGAPIXEL = 0.03
SLICE_MEGAPIXELS = 300  # so that a slice's file, which is held in memory, is under a gigabyte


class Work(NamedTuple):
    target: Target
    source: Source  # as this target should show it
    numbers: list[int]
    pictures: list["Picture"]


def warm() -> None:
    """A worker that is started for one task loads only the half that it needs."""
    for half in "rendering", "text":
        import_module(f"{__name__}.{half}")


def convert(task: Task) -> None:
    try:
        original, source = views.open_input(task)
        works = [_plan(source, target, task) for target in task.targets]
        _probe(works, task)
        whole = any(len(work.numbers) == len(source.document) for work in works)
        damage.check(task, encrypted=original.encrypted, whole=whole)
        if source.document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            task.warn(
                "content_dropped", "The PDF is a dynamic (XFA) form, of which only a stand-in can be read."
            )
        for work in works:
            if work.pictures:
                _write_images(work, task)
            elif work.target.format in rule.TEXT:
                from recast_engines.families.pdf import text

                text.write(work.source, work.numbers, work.target, task)
            else:
                _write_pdf(work, original, task)
    except pypdfium2.PdfiumError as error:
        raise corrupt("pdf") from error


def do_slice(task: Task) -> None:
    from recast_engines.families.pdf import packing

    target, numbers, _ = page_slices.asked(task, task.slice)
    try:
        with partial.nothing_missed():
            work = _plan(views.open_input(task)[1], target, task, numbers)
            _probe([work], task)
            _draw(work, task)
    except pypdfium2.PdfiumError as error:
        raise corrupt("pdf") from error
    packing.pack([picture.path for picture in work.pictures], task.slice_file)


def survey(task: Task) -> None:
    from recast_engines.families.pdf import surveying

    surveying.survey(task)


def _plan(source: Source, target: Target, task: Task, only: Sequence[int] = ()) -> Work:
    numbers = [*only] or pages.select(target.options.pages, len(source.document))
    if target.format != "pdf":
        task.check_limit("pages", len(numbers))
    if source.lacking(numbers):
        raise corrupt("pdf")
    if not task.inputs[0].converted:
        source = views.for_target(source, numbers, target)
    if target.format == "pdf" or target.format in rule.TEXT:
        return Work(target, source, numbers, [])
    from recast_engines.families.pdf import rendering

    wanted = []
    for number, size in zip(numbers, source.sizes(numbers), strict=True):
        box = covering.box(target)
        width, height = box or _pixels(size, target, task)
        whole = covering.whole(size, box) if box else (width, height)
        path = target.new_file(number, width=width, height=height)
        _check_size(width * height, number, target, task)
        wanted.append(rendering.Picture(number, width, height, whole, size[0], path))
    return Work(target, source, numbers, wanted)


def _check_size(pixels: int, number: int, target: Target, task: Task) -> None:
    try:
        task.check_limit("megapixels", pixels / MEGA)
    except RequestError as error:
        part = task.source_of_page(pages.original(number, pages.spans(target.held_pages)))
        raise RequestError(error.code, f"{part}: {error.message}" if part else error.message) from None


def _probe(works: list[Work], task: Task) -> None:
    megapixels = [0.0] + [each.width * each.height / MEGA for work in works for each in work.pictures]
    count = sum(len(work.numbers) for work in works)
    seconds = count * SECONDS_PER_PAGE + sum(megapixels) * SECONDS_PER_MEGAPIXEL
    if task.slicing:
        _offer([work for work in works if work.pictures], task)
    task.expect(seconds=seconds, megabytes=max(megapixels) * 8)
    task.progress.begin("pages", [len(work.numbers) for work in works if work.target.format != "pdf"])


def _offer(works: list[Work], task: Task) -> None:
    cores = len(os.sched_getaffinity(0))

    def forecast(work: Work) -> dict[int, float]:
        return {
            each.number: (SECONDS_PER_PAGE + each.width * each.height / MEGA * SECONDS_PER_MEGAPIXEL) / cores
            for each in work.pictures
        }

    def cut(_: float) -> list[Slice]:
        from recast_engines.families.pdf import byte_ranges

        damage.check_end(task)
        longest = SLICE_MEGAPIXELS * SECONDS_PER_MEGAPIXEL / cores
        cuts = [(page_slices.cut(forecast(w), task, w.target, longest=longest), w.source) for w in works]
        return byte_ranges.added(cuts, task)

    task.offer("pages", sum(sum(forecast(work).values()) for work in works), cut)


def _pixels(size: tuple[float, float], target: Target, task: Task) -> tuple[int, int]:
    from recast_engines.shared import pictures

    options = target.options
    per_point = (options.dpi or DEFAULT_DPI) / POINTS_PER_INCH
    width, height = (max(1, points * per_point) for points in size)
    scale = pictures.scale_to_fit(width, height, target.format, (options.width, options.height), task)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _draw(work: Work, task: Task) -> None:
    from recast_engines.families.pdf import rendering

    source = work.source
    rendering.write(work.pictures, work.target.options.quality, source.document, source.reopen, task.progress)


def _write_images(work: Work, task: Task) -> None:
    target, source = work.target, work.source
    if task.slices:
        from recast_engines.families.pdf import packing

        files = (file for _, file in page_slices.done(task, target))
        packing.unpack(files, [picture.path for picture in work.pictures], task.release)
    else:
        _draw(work, task)
    if task.inputs[0].converted or not rule.keeps(rule.Hidden.TEXT, target):
        return
    for number in work.numbers:  # what is still hidden, no picture can show
        with closing(source.document[number - 1]) as page:
            hidden = HiddenText(page, layered=False, masks=source.may_have_masks)
            hidden.characters(page.get_textpage())
            notes = annotation_text.read(source.document, page)
            for kind in hidden.kinds | {note.why_hidden for note in notes if note.why_hidden}:
                rule.found(kind, target, kept=False)


def _write_pdf(work: Work, original: Source, task: Task) -> None:
    """The result opens without a password, like every other output."""
    source, path = work.source, work.target.new_file(pages=len(work.numbers))
    if len(work.numbers) < len(source.document):
        from recast_engines.shared.excerpts import write_excerpt

        with source.objects() as pdf:
            write_excerpt(pdf, work.numbers, path, task)
    else:
        if source.encrypted:
            source.document.save(path, flags=raw.FPDF_REMOVE_SECURITY)
        else:
            shutil.copyfile(source.path, path)
        if source.encrypted or source is not original:
            source.warn_if_signed(task)
    with closing(pypdfium2.PdfDocument(path)) as written:
        if len(written) != len(work.numbers):
            raise ValueError("the written PDF has the wrong number of pages")
