"""What a drawing holds: pictures, text boxes, charts and SmartArt."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from recast_engines.families.text.docx.styles import number
from recast_engines.shared import drawingml
from recast_engines.shared.structure.blocks import PICTURE, Block, Paragraph, Span
from recast_engines.shared.trees import Node

if TYPE_CHECKING:
    from recast_engines.families.text.docx.story import Story

EMU_PER_PIXEL, TWIPS_PER_PIXEL = 9525, 15
LARGE = 450  # pixels a side, which is 12 cm: such a picture may be a scanned page
CSS_LENGTH = re.compile(r"([\w-]+):\s*([\d.]+[a-z]{2})")
READABLE = tuple(f"{{*}}{name}" for name in ("t", "blip", "wsp", "wgp", "wpc", "chart", "relIds"))
OUTLINES = ("wsp", "sp", "cxnSp", "line", "polyline", "oval", "arc", "curve", "contentPart")


def chosen(alternatives: Node) -> Node:
    """One of the spellings of the same content. It is the last if no other can be read."""
    readable = (each for each in alternatives if next(each.iter(*READABLE), None) is not None)
    return next(readable, alternatives[-1] if len(alternatives) else alternatives)


def content(node: Node, story: Story, described: str = "", link: str = "") -> Iterator[Span | Block]:
    """A picture is part of its line. Anything else follows its paragraph."""
    reading = story.reading
    for child in node:
        match name := drawingml.name(child):
            case "docPr" | "nvPicPr":
                for about in child.iter("{*}docPr", "{*}cNvPr"):
                    described = described or drawingml.description(about)
                    link = next(map(story.address, about.iterchildren("{*}hlinkClick")), link)
            case "blipFill" | "imagedata":
                yield _picture(child, story, described or drawingml.description(node))._replace(link=link)
                described = ""
            case "txbxContent":
                yield from story.boxed(child)
            case "txBody":
                yield from _said(map(Paragraph, drawingml.paragraphs(child)), story)
            case "textpath" if child.get("string"):
                yield from _said(iter([Paragraph(child.get("string"))]), story)
            case "chart" | "relIds":
                yield from _said(_diagram(child, story, chart=name == "chart"), story)
            case "OLEObject" | "objectEmbed" | "control":
                message = (
                    "The file has an embedded object, such as a sheet or a formula, whose text was not read."
                )
                reading.task.warn("content_dropped", message)
            case "AlternateContent":
                yield from content(chosen(child), story, described, link)
            case "wgp" | "wpc" | "group":
                yield from [Span(described, PICTURE)] if described else []
                yield from content(child, story, "", link)
            case _:
                if reading.as_page and name in OUTLINES and next(child.iter("{*}t", "{*}blip"), None) is None:
                    reading.task.warn(
                        "content_dropped", "The file has drawn shapes, which the html cannot show."
                    )
                yield from content(child, story, described, link)


def _said(blocks: Iterator[Block], story: Story) -> Iterator[Block]:
    for block in blocks:
        story.count(1)
        yield block


def _picture(holder: Node, story: Story, described: str) -> Span:
    width, height = _size(holder.getparent())
    large = min(width, height) >= LARGE
    story.count(0 if large else len(described), 1, large)
    if not story.reading.as_page:
        return Span(described, PICTURE)
    from recast_engines.families.text.docx import pictures  # slow to import

    return pictures.embedded(holder, _part(holder, story, "embed", "id"), story.reading, width)._replace(
        text=described
    )


def _size(shape: Node) -> list[int]:
    """In a page's pixels, or 0 where it is not known."""
    if css := dict(CSS_LENGTH.findall(shape.get("style", ""))):
        return [number(css.get(side)) // TWIPS_PER_PIXEL for side in ("width", "height")]
    frames = (frame.find("{*}extent") for frame in shape.iterancestors("{*}inline", "{*}anchor"))
    grouped = next(shape.iterancestors("{*}wgp", "{*}wpc"), None) is not None
    size = shape.find("{*}spPr/{*}xfrm/{*}ext") if grouped else next(frames, None)
    return [0 if size is None else number(size.get(side)) // EMU_PER_PIXEL for side in ("cx", "cy")]


def _diagram(pointer: Node, story: Story, *, chart: bool) -> Iterator[Block]:
    from recast_engines.families.text import charts, smartart

    task, what = story.reading.task, "a chart" if chart else "SmartArt"
    if not (part := _part(pointer, story, "id", "dm")):
        task.warn("content_dropped", f"The file has {what} whose data is missing.")
        return
    if story.reading.as_page:
        task.warn(
            "content_dropped", f"The file has {what}, of which the html has only the text and the data."
        )
    yield from (charts if chart else smartart).blocks(story.reading.document.archive, part)


def _part(pointer: Node, story: Story, *names: str) -> str | None:
    """The one that it, or its first child that points anywhere, points to."""
    endings = tuple(f"/relationships}}{name}" for name in names)
    ids = (id for node in pointer.iter("*") for name, id in node.items() if name.endswith(endings))
    relationship = story.relationships.get(next(ids, ""))
    return relationship and story.reading.document.archive.resolve(story.part, relationship)
