"""Take what is cropped away out of a PDF. LibreOffice embeds a whole picture, and only clips it.

It also writes the text that runs off a slide, and the text that has no fill.

The work is done on the PDF, so it is the same for every kind of file and of picture.
"""

from recast import formats
from recast_engines.families.office import decks, kit
from recast_engines.families.office.cropping import unseen_text
from recast_engines.families.office.loading import account
from recast_engines.families.office.packages import ZIPPED
from recast_engines.shared.hidden import crops, rule
from recast_engines.task import Target, Task


def apply(document: kit.Document, target: Target, task: Task) -> None:
    if task.format == "rtf":
        found = crops.in_rtf(task.source)
    else:
        found = crops.in_package(task.source if task.format in ZIPPED else account(document))
    path, is_deck = target.files[-1][0], task.format in formats.SLIDES
    hides = not rule.keeps(rule.Hidden.TEXT, target)
    transparent = hides and unseen_text.may_be_transparent(path)
    overflowing = unseen_text.overflowing_pages(path) if hides and is_deck else set()
    if not (found or transparent or overflowing or (is_deck and decks.overhangs(document))):
        return
    import pikepdf

    from recast_engines.families.office.cropping import pixels, survey

    with pikepdf.open(path, allow_overwriting_input=True) as pdf:
        drawings = found is crops.Crops.DRAWINGS
        seen = survey.Survey(pdf, drawings=drawings, overflowing=overflowing, transparent=transparent)
        cuts = [pixels.cut(pdf, pdf.get_object(id), views) for id, views in seen.pictures.items()]
        if kinds := seen.erase_unseen() | ({rule.Hidden.CROPPED} if any(cuts) else set()):
            pdf.save(fix_metadata_version=False)
        for kind in sorted(kinds):
            rule.found(kind, target, kept=False)
