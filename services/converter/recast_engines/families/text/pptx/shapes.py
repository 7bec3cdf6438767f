"""What a slide holds, and where: text, tables, charts, SmartArt and pictures."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from recast_engines.families.text.pptx import order, templates, unseen
from recast_engines.families.text.pptx.order import Box, Piece
from recast_engines.families.text.pptx.paragraphs import Paragraphs
from recast_engines.families.text.pptx.templates import Inherited, Template
from recast_engines.shared import drawingml
from recast_engines.shared.drawingml import NAMES, Element
from recast_engines.shared.hidden import rule
from recast_engines.shared.hidden.pptx import DEGREE, YES
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.hidden.slides import Slide, covered, misses
from recast_engines.shared.ooxml import Package, Relationship, relationship_id
from recast_engines.shared.placeholders import FURNITURE
from recast_engines.shared.structure import grids, markdown_text
from recast_engines.shared.structure.blocks import PICTURE, Block, Cell, Heading, Paragraph, Span, Table, Text
from recast_engines.task import Target, Task

SHAPES = ("{*}sp", "{*}pic", "{*}graphicFrame", "{*}grpSp", "{*}cxnSp")
EMBEDDED_TEXT = ("Excel.", "Word.", "Equation.", "PowerPoint.", "Visio.", "MSGraph.")
Groups = list[tuple[Box, Box]]  # from the innermost: where each lies, and the same place as its members count


class Shapes:
    def __init__(
        self,
        task: Task,
        target: Target,
        package: Package,
        part: str,
        slide: Slide,
        layout: Template,
        size: list[float],
    ) -> None:
        self._task, self._target, self._package, self._part = task, target, package, part
        self._slide, self._layout, self._size = slide, layout, size
        self._address = partial(_address, package.relationships(part))
        self._left_out = {shape for shape, kind in slide.shapes.items() if not rule.keeps(kind, target)}
        self._hide(Hidden.CROPPED, slide.outside)
        self._hide(Hidden.TEXT, (fill.getparent().getparent() for fill in slide.transparent))
        self._text = Paragraphs(self._address, self._left_out)
        self._titles: list[Block] = []
        self.pictured = False

    def blocks(self) -> list[Block]:
        trees = drawingml.below(self._slide.root, "{*}cSld", "{*}spTree")
        pieces = [piece for tree in trees for piece in self._pieces(tree, [], turned=False)]
        return [*self._titles, *order.in_order(pieces)]

    def _hide(self, kind: Hidden, elements: Iterable[Element]) -> None:
        for element in elements:
            rule.found(kind, self._target)
            if not rule.keeps(kind, self._target):
                self._left_out.add(element)

    def _pieces(self, group: Element, groups: Groups, *, turned: bool) -> Iterator[Piece]:
        for shape in _members(group):
            if shape in self._left_out:
                continue
            frame = templates.frame(shape)
            box, turn = templates.box(frame), 0 if frame is None else int(frame.get("rot", 0))
            if drawingml.name(shape) == "grpSp":
                inner = templates.box(frame, "{*}chOff", "{*}chExt")
                around = [(box, inner), *groups] if box and inner else groups
                moved = turn or (
                    frame is not None and (frame.get("flipH") in YES or frame.get("flipV") in YES)
                )
                if members := list(self._pieces(shape, around, turned=turned or bool(moved))):
                    yield Piece(order.around(members), list(order.in_order(members)))
                continue
            inherited = self._layout.passed_to(shape)
            box = _placed(box, groups) if box else inherited.box
            if inherited.role in FURNITURE:
                continue
            box = covered(box, turn % (360 * DEGREE) / DEGREE) if box and turn else box
            if box and self._size and not turned:
                self._crop(shape, box, upright=not turn)
            if shape in self._left_out or not (blocks := list(self._content(shape, inherited))):
                continue
            if isinstance(blocks[0], Heading):
                self._titles += blocks
            else:
                yield Piece(box or [0, 0, 0, 0], blocks)

    def _crop(self, shape: Element, box: Box, *, upright: bool) -> None:
        if misses(box, *self._size):
            self._hide(Hidden.CROPPED, [shape])
        elif upright and next(shape.iter("{*}ph"), None) is None:  # a placeholder may inherit its fit
            for body in shape.iterchildren("{*}txBody"):
                self._hide(Hidden.CROPPED, unseen.sunken(body, self._size[1] - box[1]))

    def _content(self, shape: Element, inherited: Inherited) -> Iterator[Block]:
        about = next(shape.iter("{*}cNvPr"), shape)
        if drawingml.name(shape) == "graphicFrame":
            yield from self._framed(shape, about)
        elif drawingml.name(shape) == "pic":
            yield from self._picture(about)
        for body in shape.iterchildren("{*}txBody"):
            if inherited.role == "title":
                lines = (self._text.text(line) for line in body.iterchildren("{*}p"))
                yield from _heading(list(filter(None, lines)))
            elif not drawingml.is_a_slide_number(body):
                bullets = inherited.bullets
                for style in body.iterchildren("{*}lstStyle"):
                    bullets = templates.under(style, bullets)
                yield from self._text.blocks(body, bullets, self._address(about))

    def _picture(self, about: Element) -> Iterator[Block]:
        self.pictured = True
        if described := drawingml.description(about):
            yield Paragraph([Span(described, PICTURE, self._address(about))])

    def _framed(self, frame: Element, about: Element) -> Iterator[Block]:
        for content in drawingml.below(frame, "{*}graphic", "{*}graphicData", "*"):
            kind = drawingml.name(content)
            if kind == "tbl":
                plain = self._text.plain_cells(content)
                rows = [list(self._cells(row, plain)) for row in content.iterchildren("{*}tr")]
                yield from [Table(rows)] if any(map(_has_text, chain(*rows))) else []
            elif kind in ("chart", "relIds"):
                from recast_engines.families.text import charts, smartart  # slow to import

                id = relationship_id(content) or drawingml.diagram_id(content)
                if part := self._package.related(self._part, "chart", "chartEx", "diagramData").get(id):
                    yield from (charts if kind == "chart" else smartart).blocks(self._package, part)
                else:
                    self._task.warn("content_dropped", "A chart or a diagram is missing from the file.")
            else:
                yield from self._picture(about)
                if any(
                    each.get("progId", "").startswith(EMBEDDED_TEXT) for each in content.iter("{*}oleObj")
                ):
                    self._task.warn("content_dropped", "The text of an embedded document is left out.")

    def _cells(self, row: Element, plain: dict[Element, str]) -> Iterator[str | Cell]:
        for cell in row.iterchildren("{*}tc"):
            if cell in plain and not cell.keys():
                yield plain[cell]
                continue
            blocks: list[Block] = []
            for body in cell:
                if NAMES[body.tag] == "txBody":
                    blocks += self._text.blocks(body, {})
            if not cell.keys():
                yield grids.cell(blocks)
            elif cell.get("hMerge") not in YES and cell.get("vMerge") not in YES:
                across, down = (max(int(cell.get(span, 1)), 1) for span in ("gridSpan", "rowSpan"))
                yield grids.cell(blocks, min(across, len(row)), down)
            elif blocks:
                rule.found(Hidden.TEXT, self._target, kept=False)


def _address(relationships: dict[str, Relationship], properties: Element) -> str:
    for click in properties.iterchildren("{*}hlinkClick"):
        link = relationships.get(relationship_id(click) or "")
        if link and link.external and not link.target.startswith("#"):
            return link.target
    return ""


def _heading(lines: list[Text]) -> Iterator[Heading]:
    """A title's lines make one."""
    if len(lines) == 1 and isinstance(lines[0], str):
        yield Heading(1, lines[0].replace("\n", " "))
        return
    spans = [span for line in lines for span in (Span(" "), *markdown_text.spans(line))][1:]
    if any(span.style or span.link for span in spans):
        yield Heading(1, [span._replace(text=span.text.replace("\n", " ")) for span in spans])
    elif spans:
        yield Heading(1, "".join(span.text for span in spans).replace("\n", " "))


def _has_text(cell: str | Cell) -> bool:
    return bool(cell.blocks if isinstance(cell, Cell) else cell)


def _members(group: Element) -> Iterator[Element]:
    """A newer kind of shape comes with a stand-in for older programs."""
    for child in group.iterchildren(*SHAPES, "{*}AlternateContent"):
        if drawingml.name(child) == "AlternateContent":
            yield from next(filter(None, (list(_members(choice)) for choice in child)), [])
        else:
            yield child


def _placed(box: Box, groups: Groups) -> Box:
    for outer, inner in groups:
        across, down = (outer[side] / inner[side] if inner[side] else 1 for side in (2, 3))
        left, top = outer[0] + (box[0] - inner[0]) * across, outer[1] + (box[1] - inner[1]) * down
        box = [left, top, box[2] * across, box[3] * down]
    return box
