"""SmartArt, as a list that is nested as its text pane is."""

from collections import defaultdict
from collections.abc import Iterator

from recast_engines.shared import drawingml
from recast_engines.shared.ooxml import Package
from recast_engines.shared.structure.blocks import Block, Item, List, Paragraph

DEEPEST = 30


def blocks(package: Package, part: str) -> Iterator[Block]:
    """`part` is the diagram's data, to which the `r:dm` of its `relIds` leads."""
    root = drawingml.read(package, part)
    texts = {
        point.get("modelId"): "\n".join(drawingml.paragraphs(point))
        for point in root.iterfind("{*}ptLst/{*}pt")
        if point.get("type") != "pres"
    }
    children, below = defaultdict[str, list[str]](list), set[str]()
    links = (link for link in root.iterfind("{*}cxnLst/{*}cxn") if link.get("type", "parOf") == "parOf")
    for link in sorted(links, key=lambda link: int(link.get("srcOrd", 0))):
        # The lines to a node and from it may have labels.
        points = [link.get(end) for end in ("parTransId", "destId", "sibTransId")]
        children[link.get("srcId")] += points
        below.update(points)

    def items(points: list[str], depth: int) -> Iterator[Item]:
        for point in points:
            if (text := texts.pop(point, None)) is None:
                continue
            inner = list(items(children[point], depth + 1)) if depth < DEEPEST else []
            if text:
                yield Item([Paragraph(text), List(inner)] if inner else [Paragraph(text)])
            else:
                yield from inner

    found = list(items([point for point in texts if point not in below], 0))
    while texts:  # what is too deep, or linked in a ring
        found += items(list(texts), 0)
    if found:
        yield List(found)
