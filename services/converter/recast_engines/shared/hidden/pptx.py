"""What a pptx hides."""

from collections.abc import Iterator

from recast_engines.shared import drawingml
from recast_engines.shared.hidden.pptx_fills import Fills
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.slides import Element, Slide, covered, fits, misses, parse
from recast_engines.shared.ooxml import Package, relationship_id
from recast_engines.shared.placeholders import PLACEHOLDER as PLACEHOLDER

DEGREE = 60_000
YES, NO = ("1", "true"), ("0", "false")


def slides(archive: Package) -> dict[str, Slide]:
    """By part, in the order of the show."""
    return dict(each_slide(archive, size(archive)))


def each_slide(archive: Package, size: list[float]) -> Iterator[tuple[str, Slide]]:
    main, parts = parse(archive.read(archive.main)), archive.related(archive.main, "slide")
    listed = (parts.get(relationship_id(each) or "") for each in main.iterfind("{*}sldIdLst/{*}sldId"))
    fills = Fills(archive)
    return ((part, _slide(archive, part, size, fills)) for part in dict.fromkeys(listed) if part)


def size(archive: Package) -> list[float]:
    """A slide's width and height, if the file says."""
    stated = parse(archive.read(archive.main)).iterfind("{*}sldSz")
    return [float(each.get(side, "inf")) for each in stated for side in ("cx", "cy")]


def switched_off(root: Element) -> list[Element]:
    """The hidden shapes and groups of a slide, a layout or a master."""
    marks = (each for each in root.iter("{*}cNvPr") if each.get("hidden") in YES)
    return [mark.getparent().getparent() for mark in marks]


def _slide(archive: Package, part: str, size: list[float], fills: Fills) -> Slide:
    root = parse(xml := archive.read(part))
    slide = Slide(root, skipped=root.get("show") in NO)
    slide.shapes = dict.fromkeys(switched_off(root), Hidden.OBJECTS)
    for shape, box in _boxes(root) if size else ():
        if box and misses(box, *size):
            slide.outside.append(shape)
        elif not (box and fits(box, *size)) and shape.find(".//{*}blip") is not None:
            slide.overhangs = True
    fills.find(slide, part, xml)
    slide.trimmed = [shape for trim in root.iter("{*}trim") for shape in trim.iterancestors("{*}pic")]
    for relationship in archive.relationships(part).values():
        if relationship.kind in ("notesSlide", "comments") and (name := archive.resolve(part, relationship)):
            if relationship.kind == "comments":
                slide.comments += _comments(parse(archive.read(name)))
            else:
                slide.notes = _notes(parse(archive.read(name)))
    return slide


def _boxes(root: Element) -> Iterator[tuple[Element, list[float] | None]]:
    """Each shape that states its place, with the left, top, width and height that it covers."""
    for shape in drawingml.below(root, "{*}cSld", "{*}spTree", "*"):
        for frame in shape.iter("{*}xfrm"):
            if (holder := frame.getparent()) is not shape and holder.getparent() is not shape:
                continue
            at, extent = next(frame.iterchildren("{*}off"), None), next(frame.iterchildren("{*}ext"), None)
            if at is not None and extent is not None:
                box = [at.get("x", ""), at.get("y", ""), extent.get("cx", ""), extent.get("cy", "")]
                turn = frame.get("rot", "0")
                plain = all(each.removeprefix("-").isdecimal() for each in (*box, turn))
                yield (
                    shape,
                    covered(list(map(float, box)), int(turn) % (360 * DEGREE) / DEGREE) if plain else None,
                )


def _notes(root: Element) -> str:
    """The page's header, date and number are no notes."""
    texts = (
        _text(shape)
        for shape in root.iter("{*}sp")
        if (role := shape.find(PLACEHOLDER)) is None or role.get("type", "body") == "body"
        if not drawingml.is_a_slide_number(shape)
    )
    return "\n".join(filter(None, texts))


def _comments(root: Element) -> list[str]:
    """The old kind has plain text. The threaded kind has paragraphs, and its replies come before them."""
    texts = [each.text for each in root.iterfind("{*}cm/{*}text")]
    for thread in root.iterfind("{*}cm"):
        texts += map(_text, [*thread.iterfind("{*}txBody"), *thread.iterfind("{*}replyLst/*/{*}txBody")])
    return list(filter(None, texts))


def _text(shape: Element) -> str:
    lines = (
        "".join("\n" if each.tag.endswith("br") else each.text or "" for each in line.iter("{*}t", "{*}br"))
        for line in shape.iter("{*}p")
    )
    return "\n".join(lines).strip()
