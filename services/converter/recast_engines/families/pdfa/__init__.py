"""The extra step `pdfa`: a PDF as PDF/A-2b, or a refusal that says why. Only a checked file gets the label.

repairs       entries that the standard forbids or asks for, and that change no page
removals      what cannot stay: scripts, attachments and signatures
annotations   their looks, and those of a form's fields
stand_ins     fonts for those that are not embedded, with the `outlines` of installed ones
embedded      corrections to the fonts that are, most of them `truetype`
gaps          in the place of characters that a font lacks
cmyk          a profile for such colours
colours       unusable profiles and transfer curves
signed        which files must stay as they are
reasons       the words of a refusal
checking      the verdict, which passes over `free_entries` and looks into `jpeg2000` itself
"""

import shutil
from collections.abc import Callable
from pathlib import Path

import pikepdf
from pikepdf import pdfa
from pypdfium2 import raw

from recast.errors import ErrorCode, RequestError
from recast_engines.families.pdf.missing_looks import with_looks
from recast_engines.families.pdf.source import Source, scratch_file
from recast_engines.families.pdfa import (
    annotations,
    checking,
    cmyk,
    colours,
    embedded,
    gaps,
    reasons,
    removals,
    repairs,
    signed,
    stand_ins,
)
from recast_engines.families.pdfa.checking import Obstacle
from recast_engines.shared import pages
from recast_engines.shared.excerpts import write_excerpt
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_PAGE, SECONDS_PER_MEGABYTE = 0.05, 0.2
# These are costly, so they wait until a check finds the rule broken.
REMEDIES: dict[str, Callable[[pikepdf.Pdf, Task], None]] = {
    "ISO_19005_2:6.2.11.6-3": embedded.drop_needless_encodings,
    "ISO_19005_2:6.2.11.5-1": embedded.correct_widths,
    "ISO_19005_2:6.2.11.8-1": gaps.leave,
    "ISO_19005_2:6.2.5-1": colours.drop_curves,
    "ISO_19005_2:6.2.5-2": colours.drop_curves,
    "ISO_19005_2:6.2.4.2-1": colours.drop_unusable_profiles,
    "pikepdf:icc": colours.drop_unusable_profiles,
    "pikepdf:icc-components": colours.drop_unusable_profiles,
    "ISO_19005_2:6.2.4.3-3": cmyk.give_profile,
}


def convert(task: Task) -> None:
    whole = Source(task.source, task)
    count, megabytes = len(whole.document), task.source.stat().st_size / MEGA
    task.expect(seconds=len(task.targets) * (count * SECONDS_PER_PAGE + megabytes * SECONDS_PER_MEGABYTE))
    if whole.document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise _refusal(Obstacle("", "it is a dynamic (XFA) form, whose pages a script makes"), None)
    for target in task.targets:
        source, numbers = whole, pages.select(target.options.pages, count)
        if len(numbers) < count:
            with whole.objects() as pdf:
                write_excerpt(pdf, numbers, excerpt := scratch_file(), task)
            source = Source(excerpt, task)
        elif signed.can_stay(whole, task):
            shutil.copyfile(task.source, target.new_file(pages=count))
            continue
        source.warn_if_signed(task)
        if obstacles := _conform(source, draft := scratch_file(), task):
            first = min(obstacles, key=lambda each: (reasons.rank(each), not each.certain))
            raise _refusal(first, _place(first, numbers, target, task))
        shutil.move(draft, target.new_file(pages=len(numbers)))


def _conform(source: Source, draft: Path, task: Task) -> list[Obstacle]:
    """Write the draft, and return what still stands in its way."""
    with with_looks(source) as pdf:
        removals.apply(pdf, task)
        annotations.settle(pdf)
        repairs.apply(pdf)
        if pdfa.prepare(pdf, checking.FLAVOUR).annotations_removed:
            task.warn("content_dropped", "PDF/A allows no hidden annotations, so they were left out.")
        stand_ins.embed(pdf, task)
        untried = dict(REMEDIES)
        while True:
            obstacles = checking.save_and_check(pdf, draft)
            if not (broken := [rule for rule in untried if any(each.rule == rule for each in obstacles)]):
                return obstacles
            for rule in broken:
                untried.pop(rule)(pdf, task)


def _place(obstacle: Obstacle, numbers: list[int], target: Target, task: Task) -> str | None:
    if not obstacle.page:
        return None
    number = pages.original(numbers[obstacle.page - 1], pages.spans(target.held_pages))
    part = task.source_of_page(number)
    return f"{part} (page {number} of the bundle)" if part else f"Page {number}"


def _refusal(obstacle: Obstacle, place: str | None) -> RequestError:
    reason = reasons.explain(obstacle)
    verdict = "cannot be made" if obstacle.certain else "cannot be shown to be"
    message = f"{place or 'The PDF'} {verdict} PDF/A: {reason}. Change the source, or leave out `pdfa`."
    return RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
