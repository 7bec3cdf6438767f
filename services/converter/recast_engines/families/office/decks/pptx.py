"""The changes that a pptx needs before LibreOffice reads it."""

from copy import deepcopy

from lxml import etree

from recast_engines.families.office.decks import equations, jumps
from recast_engines.shared.hidden import pptx, rule
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.slides import Element, Slide, parse, shown
from recast_engines.shared.ooxml import Package, parse_relationships, write_relationships
from recast_engines.task import Target, Task

P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
THREADS = "http://schemas.microsoft.com/office/2018/10/relationships/comments"
TITLES = ("title", "ctrTitle")
# The faces and arrows that PowerPoint makes of ":)" and "-->" as one types, and the usual ticks.
WINGDINGS = {
    0xF000 + ord(code): symbol for code, symbol in zip("JKLßàáâçèïðóûüýþ", "☺😐☹←→↑↓⬅➔⇦⇨⇔✗✓☒☑", strict=True)
}


def patch(
    archive: Package, changed: dict[str, bytes], target: Target, task: Task
) -> tuple[list[Slide], dict[str, bytes]]:
    """The slides, and the parts to change."""
    slides = pptx.slides(archive)
    parts: dict[str, bytes] = {}
    layouts = {layout for part in slides for layout in archive.related(part, "slideLayout").values()}
    masters = {master for part in layouts for master in archive.related(part, "slideMaster").values()}
    roots = {part: parse(archive.read(part)) for part in layouts | masters}
    edited = {part for part, root in roots.items() if _fix_fields(root, template=True)}
    first = int(parse(archive.read(archive.main)).get("firstSlideNum", 1))
    for number, (part, slide) in enumerate(slides.items(), first):
        roots[part] = slide.root
        # LibreOffice always counts from 1.
        fields = _fix_fields(slide.root, number=None if first == 1 else number)
        if any([fields, _fix_symbols(slide.root)]):
            edited.add(part)
        if target.format == "pdf" and any([_apply_rule(slide, target), _drop_blank_videos(slide.root)]):
            edited.add(part)
        elif slide.trimmed:
            task.warn("content_dropped", f"A trimmed recording plays in full in the {target.format}.")
        if equations.replace(slide.root, target, task):
            edited.add(part)
        if target.format != "pdf":
            parts |= _plain_comments(archive, changed, part, slide, task)
    if target.format == "pdf":
        order, numbers = list(slides), shown(list(slides.values()), target)
        for part, root in roots.items():
            if listing := jumps.in_pptx(archive, changed, part, root, order, numbers):
                parts |= listing
                edited.add(part)
    return list(slides.values()), parts | {part: etree.tostring(roots[part]) for part in edited}


def _apply_rule(slide: Slide, target: Target) -> bool:
    """LibreOffice draws no such shape, but it makes a bookmark of a title wherever that is."""
    titles = [shape for shape in slide.outside if _role(shape) in TITLES]
    if rule.keeps(Hidden.OBJECTS, target):
        for shape in slide.shapes:
            del shape.find("*/{*}cNvPr").attrib["hidden"]
        for fill in slide.transparent:
            _make_solid(fill, etree.Element(f"{A}schemeClr", val="tx1"))
    else:
        for fill in slide.transparent:
            if any(_role(shape) in TITLES for shape in fill.iterancestors("{*}sp")):
                text = fill.getparent().getparent().find("{*}t")
                text.text = "\N{EN SPACE}" * len(text.text)
        for shape in {*slide.shapes, *titles}:
            shape.getparent().remove(shape)
    for fill, colour in slide.faint.items():
        _make_solid(fill, deepcopy(colour))
    for shape in slide.trimmed:  # the PDF would hold the whole recording, so it gets only the poster
        shape.find("*/{*}nvPr").clear()
    return bool(slide.shapes or titles or slide.trimmed or slide.transparent or slide.faint)


def _drop_blank_videos(root: Element) -> bool:
    """LibreOffice 7 would wait 20 s for a frame to stand in for the poster, and get none."""
    holders = root.findall(".//{*}nvPicPr/{*}nvPr/{*}videoFile/..")
    blank = [each for each in holders if each.find("../../{*}blipFill/{*}blip") is None]
    for holder in blank:
        holder.clear()
    return bool(blank)


def _make_solid(fill: Element, colour: Element) -> None:
    fill.clear()
    fill.tag = f"{A}solidFill"
    fill.append(colour)


def _fix_fields(root: Element, *, template: bool = False, number: int | None = None) -> bool:
    """Turn dates, times and file names into the text that was saved for them."""
    counters = [] if number is None else root.findall(".//{*}fld[@type='slidenum']/{*}t/..")
    for field in counters:
        field.find("{*}t").text = str(number)
    fields = counters + [
        field
        for field in root.iter("{*}fld")
        if field.get("type", "").startswith(("datetime", "file", "author"))
        and field.findtext("{*}t")
        # A template's placeholder is never shown: a slide has its own copy.
        and not (template and any(map(_role, field.iterancestors("{*}sp"))))
    ]
    for field in fields:
        field.tag = field.tag.removesuffix("fld") + "r"
        field.attrib.clear()
        etree.strip_elements(field, "{*}pPr")
    return bool(fields)


def _fix_symbols(root: Element) -> bool:
    """LibreOffice 7 draws a box for Wingdings among text, and no version gives them a meaning in a PDF."""
    texts = root.iterfind(".//{*}rPr/{*}sym[@typeface='Wingdings']/../../{*}t")
    symbols = [each for each in texts if WINGDINGS.keys() & map(ord, each.text or "")]
    for each in symbols:
        each.text = each.text.translate(WINGDINGS)
    return bool(symbols)


def _plain_comments(
    archive: Package, changed: dict[str, bytes], part: str, slide: Slide, task: Task
) -> dict[str, bytes]:
    """Threaded comments as the old kind, which is the only one that LibreOffice reads."""
    threads = [each for each in archive.relationships(part).values() if each.type == THREADS]
    if not (threads and (name := archive.resolve(part, threads[0])) and (listing := archive.listing(part))):
        return {}
    task.warn("content_dropped", "Threaded comments are kept as plain ones, without their authors.")
    root = etree.Element(f"{P}cmLst")
    for text in slide.comments:
        etree.SubElement(etree.SubElement(root, f"{P}cm"), f"{P}text").text = text
    others = [
        each
        for each in parse_relationships(changed.get(listing) or archive.read(listing))
        if each.kind != "comments"
    ]
    plain = threads[0]._replace(type=f"{jumps.OOXML}/comments")
    return {name: etree.tostring(root), listing: write_relationships([*others, plain])}


def _role(shape: Element) -> str | None:
    placeholder = shape.find(pptx.PLACEHOLDER)
    return None if placeholder is None else str(placeholder.get("type", "body"))
