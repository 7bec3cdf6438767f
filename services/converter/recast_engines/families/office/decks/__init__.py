"""Presentations: pptx, ppt and odp."""

import dataclasses
from weakref import WeakKeyDictionary

from recast.errors import ErrorCode, RequestError
from recast_engines.families.office import kit, links, packages
from recast_engines.families.office.decks import jumps, odp, pptx, remarks
from recast_engines.families.office.loading import account, load
from recast_engines.families.office.preparation import prepare, scratch_file
from recast_engines.shared import pages
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.slides import Slide, shown
from recast_engines.shared.ooxml import Package
from recast_engines.task import Target, Task

_slides: WeakKeyDictionary[kit.Document, list[Slide]] = WeakKeyDictionary()


def open_for(targets: list[Target], task: Task) -> kit.Document:
    slides: list[Slide] = []

    def patch(archive: Package, changed: dict[str, bytes]) -> dict[str, bytes]:
        patcher = pptx.patch if task.format == "pptx" else odp.patch
        found, parts = patcher(archive, changed, targets[0], task)
        slides.extend(found)
        return parts

    document = load(prepare(targets, task, patch), task)
    if task.format == "ppt":
        with packages.opened(account(document), task) as archive:
            cut = links.cut(archive, dataclasses.replace(task, format="odp"))
            if changed := patch(archive, cut):
                path = scratch_file(f"patched-{task.targets.index(targets[0])}/{task.stem}.odp")
                packages.write_changed(archive, cut | changed, path)
                document = load(path, task)
    for target in targets:
        for kind in (kind for slide in slides for kind in slide.kinds):
            beyond_paper = kind is Hidden.CROPPED and target.format == "pdf"
            removed = kind in (Hidden.LAYERS, Hidden.OBJECTS) and odp.leads_to_what_shows(target)
            rule.found(kind, target, kept=False if beyond_paper or removed else None)
    if slides:
        unread = odp.leads_to_what_shows(targets[0])
        task.describe(pages=sum(not (unread and slides[n - 1].skipped) for n in shown(slides, targets[0])))
    _slides[document] = slides
    return document


def pdf_options(document: kit.Document, target: Target, task: Task) -> kit.Options:
    if (slides := _slides[document]) and not shown(slides, target):
        message = "Every slide is hidden; set `hidden` to true to print them."
        raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
    options: kit.Options = {"ExportHiddenSlides": rule.keeps(Hidden.SLIDES, target), "ExportNotes": False}
    if target.options.pages:  # LibreOffice's own range counts hidden slides too
        options["PageRange"] = ",".join(map(str, _printed(document, target)))
    return options


def overhangs(document: kit.Document) -> bool:
    """Whether the edge of a slide may cut a picture."""
    return any(slide.overhangs for slide in _slides[document])


def finish(document: kit.Document, target: Target, task: Task) -> None:
    path = target.files[-1][0]
    if target.format == "pdf":
        printed = _printed(document, target)
        jumps.finish(path, list(printed), chosen=bool(target.options.pages))
        if rule.keeps(Hidden.NOTES, target):
            remarks.add(path, list(printed.values()))
    elif target.format == "pptx" and any(slide.shapes for slide in _slides[document]):
        odp.hide_again(path)


def _printed(document: kit.Document, target: Target) -> dict[int, Slide]:
    """By their numbers among all slides."""
    numbers = shown(slides := _slides[document], target)
    if wanted := target.options.pages:
        numbers = [numbers[page - 1] for page in pages.select(wanted, len(numbers))]
    return {number: slides[number - 1] for number in numbers}
