"""The largest size at which each picture is drawn, on a page or inside anything that a page draws."""

import math
import warnings
from typing import NamedTuple

import pikepdf
from pikepdf import Matrix, Name, Rectangle, Stream

from recast_engines.families.finish import geometry
from recast_engines.shared.pdf_objects import Identity, Node, at, members, numbers_in, values

DEEPEST, MOST_SIZES = 40, 50  # a form that is drawn at more sizes counts as drawn at any
ANY_SIZE = Matrix(1e9, 0, 0, 1e9, 0, 0)


class Use(NamedTuple):
    picture: Stream
    width: float  # in points
    height: float
    is_mask: bool


def of(pages: list[Node]) -> list[Use]:
    walk = _Walk()
    for page in pages:
        points = Matrix().scaled(unit := geometry.unit(page), unit)
        walk.content(page, at(page, "/Resources"), points, 0)
        for annotation in members(at(page, "/Annots")):
            for look in values(at(annotation, "/AP")):
                for form in [look] if isinstance(look, Stream) else values(look):
                    walk.draw(form, None, _fitted(form, annotation) @ points, 0)
    return list(walk.uses.values())


class _Walk:
    def __init__(self) -> None:
        self.uses: dict[Identity, Use] = {}
        self._drawn: dict[Identity, set[tuple[object, ...]]] = {}

    def draw(self, thing: Node, inherited: Node, matrix: Matrix, depth: int) -> None:
        """A picture, a form or a pattern's tile."""
        if not isinstance(thing, Stream):
            return
        if at(thing, "/Subtype") == Name.Image:
            self._note(thing, matrix, is_mask=False)
            if isinstance(mask := at(thing, "/SMask"), Stream):
                self._note(mask, matrix, is_mask=True)
            return
        sizes, own = self._drawn.setdefault(thing.objgen, set()), at(thing, "/Resources")
        vague = len(sizes) > MOST_SIZES or depth > DEEPEST
        matrix = ANY_SIZE if vague else _matrix(at(thing, "/Matrix")) @ matrix
        borrowed = [
            each.objgen
            for each in values(at(inherited, "/XObject"))
            if own is None and isinstance(each, Stream)
        ]
        if (size := (*matrix.shorthand[:4], *borrowed)) not in sizes:
            sizes.add(size)
            self.content(thing, inherited if own is None else own, matrix, depth + 1)

    def content(self, holder: Node, resources: Node, base: Matrix, depth: int) -> None:
        for font in values(at(resources, "/Font")):
            for thing in values(at(font, "/Resources", "/XObject")):
                self.draw(thing, None, ANY_SIZE, depth)
        things, patterns = at(resources, "/XObject"), at(resources, "/Pattern")
        states = at(resources, "/ExtGState")
        masks = [mask for state in values(states) if (mask := at(state, "/SMask", "/G")) is not None]
        if not (values(things) or values(patterns) or masks):
            return
        if (operations := _operations(holder)) is None:
            for thing in *values(things), *values(patterns), *masks:
                self.draw(thing, resources, ANY_SIZE, depth)
        matrix, saved = base, []
        for operands, operator in operations or ():
            name = str(operands[-1]) if operands and isinstance(operands[-1], Name) else "/"
            if operator == "q":
                saved.append(matrix)
            elif operator == "Q":
                matrix = saved.pop() if saved else matrix
            elif operator == "cm":
                matrix = _matrix(pikepdf.Array(operands)) @ matrix
            elif operator == "Do":
                self.draw(at(things, name), resources, matrix, depth)
            elif operator == "gs":
                self.draw(at(states, name, "/SMask", "/G"), resources, matrix, depth)
            else:
                self.draw(at(patterns, name), resources, base, depth)

    def _note(self, picture: Stream, matrix: Matrix, *, is_mask: bool) -> None:
        known = self.uses.get(picture.objgen, Use(picture, 0, 0, is_mask))
        width, height = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        self.uses[picture.objgen] = Use(
            picture, max(known.width, width), max(known.height, height), is_mask or known.is_mask
        )


def _operations(holder: Node) -> list[tuple[list[Node], str]] | None:
    """None if the content is damaged."""
    with warnings.catch_warnings(action="error"):
        try:
            parsed: list[Node] = pikepdf.parse_content_stream(holder, "q Q cm Do gs scn SCN")
            return [(list(each.operands), str(each.operator)) for each in parsed]
        except (pikepdf.PdfError, pikepdf.DataDecodingError, TypeError, Warning):
            return None


def _matrix(node: Node) -> Matrix:
    return Matrix(*numbers) if len(numbers := numbers_in(node)) == 6 else Matrix()


def _fitted(form: Node, annotation: Node) -> Matrix:
    """An appearance is stretched to fill its annotation."""
    own, place = geometry.box(at(form, "/BBox")), geometry.box(at(annotation, "/Rect"))
    if not (own and place):
        return ANY_SIZE
    drawn, wanted = _matrix(at(form, "/Matrix")).transform(Rectangle(*own)), Rectangle(*place)
    return Matrix().scaled(wanted.width / (drawn.width or 1), wanted.height / (drawn.height or 1))
