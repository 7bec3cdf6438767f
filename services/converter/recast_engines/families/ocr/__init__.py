"""The extra step `ocr`: a PDF gains invisible text on the pages that lack their own. No picture changes.

drawing       a page as a picture; `pictures` evens and levels it
reading       its words, whichever way up and in whichever of the `languages` it is
tesseract     the warm processes, which give `lines`
layer         the words as a PDF's text, in the `font`
found         what was read, as a slice of the pages hands it on
"""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import pypdfium2
from PIL.Image import Image

from recast_engines.families.ocr import found, languages, layer, pictures, tesseract
from recast_engines.families.ocr.drawing import Pages, Scan
from recast_engines.families.ocr.found import Found
from recast_engines.families.ocr.lines import solid_letters
from recast_engines.families.ocr.reading import Reader, Way
from recast_engines.families.pdf import damage, partial, views
from recast_engines.families.pdf.source import Source
from recast_engines.shared import page_slices, pages
from recast_engines.shared.pdf_objects import save
from recast_engines.slices import Slice
from recast_engines.task import Target, Task, corrupt

SECONDS_PER_MEGAPIXEL = 0.7  # on one core, for a page full of print
SECONDS_TO_LOOK = 0.02  # at a page, to see whether it needs reading
SAMPLED_PAGES = 2  # at most, for the way in which slices begin to read
TELLING_LETTERS = 200  # show a page's language and which way is up, whichever way it is tried first
READER_MEGABYTES, MEGABYTES_PER_MEGAPIXEL = 150, 25


class Work(NamedTuple):
    target: Target
    numbers: list[int]
    pages: Pages
    scans: list[Scan]  # none in a join


def convert(task: Task) -> None:
    try:
        original, source = views.open_input(task)
        works = [_plan(source, target, task) for target in task.targets]
        readers = _probe(works, task)
        whole = any(len(work.numbers) == len(source.document) for work in works)
        damage.check(task, encrypted=original.encrypted, whole=whole)
        task.progress.begin("pages", [len(work.scans) for work in works])
        for work in works:
            done = list(page_slices.done(task, work.target))
            sliced = (page for _, file in done for page in found.read(file))
            read = sliced if done else task.progress.each(_read(work, readers, _usual_way(work)))
            count = len(work.scans) + sum(len(numbers) for numbers, _ in done)
            _write(source, work, _layers(work, _in_turn(work, read, task), count, task), task)
    except pypdfium2.PdfiumError as error:
        raise corrupt("pdf") from error


def do_slice(task: Task) -> None:
    target, numbers, way = page_slices.asked(task, task.slice)
    try:
        with partial.nothing_missed():
            work = _plan(views.open_input(task)[1], target, task, numbers)
            found.write(filter(None, _read(work, _probe([work], task), Way(*way))), task.slice_file)
    except pypdfium2.PdfiumError as error:
        raise corrupt("pdf") from error


def _plan(source: Source, target: Target, task: Task, only: Sequence[int] = ()) -> Work:
    numbers = [*only] or pages.select(target.options.pages, len(source.document))
    task.check_limit("pages", len(numbers))
    task.extend_budget(len(numbers) * SECONDS_TO_LOOK)
    if source.lacking(numbers):
        raise corrupt("pdf")
    if not task.inputs[0].converted:  # only what a picture of the page would show is read
        as_picture = SimpleNamespace(format="png", hidden=target.options.hidden)
        source = views.for_target(source, numbers, replace(target, options=cast(Any, as_picture)))
    shown = Pages(source)
    scans = [] if task.slices else [scan for number in numbers if (scan := shown.scan(number))]
    if scans or target.options.language:
        languages.check(target.options.language or languages.ENGLISH)
    return Work(target, numbers, shown, scans)


def _probe(works: list[Work], task: Task) -> int:
    """Returns how many pages to read side by side."""
    if not (scans := [scan for work in works for scan in work.scans]):
        return 1
    stored = max(scan.stored_megapixels for scan in scans)
    task.check_limit("megapixels", stored)
    each = READER_MEGABYTES + max(scan.megapixels for scan in scans) * MEGABYTES_PER_MEGAPIXEL
    room = min(task.limits.memory_megabytes, task.spare_megabytes) * 0.6
    readers = max(1, min(len(os.sched_getaffinity(0)), len(scans), int(room // each)))
    seconds = sum(scan.megapixels for scan in scans) * SECONDS_PER_MEGAPIXEL / readers
    task.offer("pages", seconds, lambda _: _cut([work for work in works if work.scans], readers, task))
    task.expect(seconds=seconds, megabytes=readers * each + stored * 4)
    return readers


def _cut(works: list[Work], readers: int, task: Task) -> list[Slice]:
    from recast_engines.families.pdf import byte_ranges

    damage.check_end(task)
    cuts = []
    for work in works:
        seconds = {scan.number: scan.megapixels * SECONDS_PER_MEGAPIXEL / readers for scan in work.scans}
        slices = page_slices.cut(
            seconds, task, work.target, side_by_side=readers, hint=_likely_way(work, task)
        )
        cuts.append((slices, work.pages.source))
    return byte_ranges.added(cuts, task)


def _usual_way(work: Work) -> Way:
    return Way(work.target.options.language or languages.ENGLISH)


def _likely_way(work: Work, task: Task) -> Way:
    """It spares each slice from reading its first pages twice. All tasks wait for it, so a part must do."""
    for scan in work.scans[len(work.scans) // 2 :][:SAMPLED_PAGES]:
        task.extend_budget(scan.megapixels * SECONDS_PER_MEGAPIXEL)
        reading = _reader(work, scan, pictures.excerpt).read(_usual_way(work))
        if reading and reading.lines:
            return reading.way
    return _usual_way(work)


def _reader(work: Work, scan: Scan, part: Callable[[Image], Image] = lambda page: page) -> Reader:
    detect = not work.target.options.language
    return Reader(lambda zoom: part(work.pages.draw(scan, zoom)), scan.most_zoom, detect=detect)


def _read_page(work: Work, scan: Scan, way: Way) -> Found | None:
    """None for a blank page."""
    if not (reading := _reader(work, scan).read(way)):
        return None
    text = layer.make(reading, scan, for_others=not work.target.interim) if reading.lines else None
    guess = way if solid_letters(reading.lines) < TELLING_LETTERS else None
    return Found(scan.number, text, reading.doubtful, reading.way, guess)


def _read(work: Work, readers: int, way: Way) -> Iterator[Found | None]:
    """In order. Each page is first tried in the way of the latest that has been handed on."""
    tesseract.pool.readers = readers
    waiting, begun = deque(work.scans), deque[Future[Found | None]]()
    ahead = readers  # at first no more, since the way is not known yet
    with ThreadPoolExecutor(readers) as threads:
        while waiting or begun:
            while waiting and len(begun) < ahead:
                begun.append(threads.submit(_read_page, work, waiting.popleft(), way))
            if (page := begun.popleft().result()) and page.layer:
                way = page.way
            ahead = readers * 2
            yield page


def _in_turn(work: Work, read: Iterable[Found | None], task: Task) -> Iterator[Found]:
    """As if one reader had read them all, however many cores or slices did.

    A page with few words relies on the way of the page before it, so it is read again if it began in another.
    """
    way = _usual_way(work)
    for page in filter(None, read):
        if page.guess not in (None, way) and (scan := work.pages.scan(page.number)):
            task.extend_budget(scan.megapixels * SECONDS_PER_MEGAPIXEL)
            page = _read_page(work, scan, way) or page
        if page.layer:
            way = page.way
        yield page


def _layers(work: Work, read: Iterable[Found], scans: int, task: Task) -> dict[int, layer.Layer]:
    layers, doubtful, empty = {}, [], []
    for page in read:
        work.target.ocr_pages.append(page.number)
        if page.layer:
            layers[page.number] = page.layer
        else:
            empty.append(page.number)
        if page.doubtful:
            doubtful.append(page.number)
    if not layers and scans == len(work.numbers):
        empty = work.numbers  # blank pages are worth a word only if there is nothing else
    if doubtful:
        advice = "check the text, and try a sharper scan or `language`"
        task.warn("ocr_uncertain", f"OCR is unsure of much of {_named(doubtful, work.target)}; {advice}.")
    if empty:
        task.warn("no_text_found", f"OCR found no text that it can read on {_named(empty, work.target)}.")
    return layers


def _named(numbers: list[int], target: Target) -> str:
    held = pages.spans(target.held_pages)
    runs = pages.united((original := pages.original(number, held), original) for number in numbers)
    return f"page{'s' if len(numbers) > 1 else ''} {pages.spell(runs)}"


def _write(source: Source, work: Work, layers: dict[int, layer.Layer], task: Task) -> None:
    path, whole = work.target.new_file(pages=len(work.numbers)), len(work.numbers) == len(source.document)
    if whole and not layers:
        shutil.copyfile(task.source, path)
        return
    if work.target.interim:
        task = replace(task, warnings={})
    with source.objects() as pdf:
        if layers:
            layer.add(pdf, layers)
        if whole:
            save(pdf, path, pack=False)
            source.warn_if_signed(task)
        else:
            from recast_engines.shared.excerpts import write_excerpt

            write_excerpt(pdf, work.numbers, path, task)
    with closing(pypdfium2.PdfDocument(path)) as written:
        if len(written) != len(work.numbers):
            raise ValueError("the written PDF has the wrong number of pages")
