"""The source as a target should show it. That is the source itself for an ordinary file, and else a copy."""

from recast_engines.families.pdf.source import Source, Telltale
from recast_engines.shared.hidden import rule
from recast_engines.task import Target, Task

OFTEN_NOT_DRAWN: tuple[Telltale, ...] = ("Line", "Polygon", "PolyLine", "Stamp")  # see `appearances`


def open_input(task: Task) -> tuple[Source, Source]:
    """The task's file as it is stored, and with every page. The task learns how many those are."""
    stored = Source(task.source, task)
    source = stored if task.inputs[0].converted else with_every_page(stored)
    task.describe(pages=len(source.document))
    return stored, source


def with_every_page(source: Source) -> Source:
    """PDFium believes a count of the pages that is too low, and never shows the rest."""
    if not source.may_have("Page", times=len(source.document) + 1):
        return source
    with source.objects() as pdf:
        if len(pdf.pages) == len(source.document):
            return source
        from recast_engines.shared.pdf_objects import list_pages

        list_pages(pdf, [page.obj for page in pdf.pages])
        return source.copy(pdf)


def for_target(source: Source, numbers: list[int], target: Target) -> Source:
    reveal, stays_pdf = rule.keeps(rule.Hidden.LAYERS, target), target.format == "pdf"
    if not reveal and (stays_pdf or not _may_mislead(source)):
        return source
    from recast_engines.families.pdf import appearances
    from recast_engines.shared.hidden import pdf_layers

    with source.objects() as pdf:
        supplied = not stays_pdf and appearances.supply(pdf, numbers)
        changed = (pdf_layers.reveal if reveal else pdf_layers.settle_layers)(pdf, numbers)
        return source.copy(pdf, layered=changed and not reveal) if supplied or changed else source


def _may_mislead(source: Source) -> bool:
    lost_its_form = not source.document.formenv and source.may_have("Widget")
    return lost_its_form or source.may_have("OCProperties") or any(map(source.may_have, OFTEN_NOT_DRAWN))
