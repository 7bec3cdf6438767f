"""A web page as structure, as the screen of a desktop computer shows it.

showing     what of the page is displayed, and whether it takes a browser to tell
flow        paragraphs, lists and the other blocks     looks      what tags and styles do to text
tables      tables of data, and those for layout       controls   the fields of a form
links       addresses, and places within the page      notes      footnotes
mathml      formulas as TeX
"""

from recast_engines.families.text.html import showing
from recast_engines.families.text.html.flow import Reading
from recast_engines.shared import decoding
from recast_engines.shared.hidden import html as hiding
from recast_engines.shared.structure.blocks import Block
from recast_engines.task import MEGA, Target, Task

SECONDS_PER_MEGABYTE = 1.5
MEMORY_PER_MEGABYTE = 60


def read(task: Task, target: Target) -> list[Block]:
    options, zip = target.options, None
    was_shown = "shown" in task.inputs[0].extras  # then it is the browser's record, even of a zip
    if task.format == "html-zip" and not was_shown:
        from recast_engines.shared.page_zip import PageZip

        zip = PageZip(task)
    source = zip.page if zip else task
    expect(source.source.stat().st_size, task)
    markup = decoding.read_text(source, options.encoding)
    root, load = hiding.parse(markup), zip.linked if zip else hiding.no_files
    scripts = options.scripts is not False and task.inputs[0].may_run_scripts
    if showing.needs_browser(markup, root, load, scripts=scripts):
        task.need("shown", [target])
    if scripts and any(hiding.is_code(each) and each.get("src") for each in root.iter("script")):
        message = "The page's scripts are in files that were not sent with it, so what they add is missing."
        task.warn("link_blocked", message)
    if not showing.prune(root, load, everything=bool(options.hidden), scripts=scripts):
        task.need("shown", [target])
    reading = Reading(root, task)
    blocks = reading.blocks()
    if zip:
        zip.warn_of_unused()
    if not reading.has_text:
        pictures = root.xpath("//img/@src")
        can_print = not was_shown and any(each.startswith("data:") or load(each) for each in pictures)
        explain_no_text(reading, target, task, can_print=can_print)
    return blocks


def expect(size: int, task: Task) -> None:
    task.expect(seconds=size / MEGA * SECONDS_PER_MEGABYTE, megabytes=size / MEGA * MEMORY_PER_MEGABYTE)


def explain_no_text(reading: Reading, target: Target, task: Task, *, can_print: bool) -> None:
    """`can_print` says that its pictures came with it, so that OCR can read them."""
    if can_print and target.options.ocr is not False:
        task.need("ocr", [target])
    why = (
        "only pictures"
        if reading.has_pictures
        else "nothing, or only what scripts that did not run would add"
    )
    task.warn("no_text_layer", f"The file has no text: it shows {why}.")
