"""One embedded font with a glyph for each shape that is used, whichever face it came from.

A shaped glyph may stand for several letters or for none. A whole shape has one meaning, so its text is found.
"""

import hashlib
import io
from typing import Any

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Name

from recast_engines.families.finish import faces
from recast_engines.families.finish.shaping import Shape
from recast_engines.shared import pdf_fonts

ASCENT, DESCENT = 900, -250
BOX = ((80, 0), (80, 700), (520, 700), (520, 0)), ((130, 50), (470, 50), (470, 650), (130, 650))


class Font:
    def __init__(self) -> None:
        self._codes: dict[Shape, int] = {}

    @property
    def missing(self) -> set[str]:
        return {shape.text for shape in self._codes if not shape.face}

    def encode(self, shapes: list[Shape]) -> str:
        return "".join(f"{self._codes.setdefault(each, len(self._codes) + 1):04X}" for each in shapes)

    def embed(self, pdf: pikepdf.Pdf) -> pikepdf.Object:
        shapes = [Shape("", 0, None), *self._codes]
        tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(_fingerprint(shapes)).digest()[:6])
        name = f"{tag}+RecastMarks"
        glyphs = {f"g{code}" if code else ".notdef": _glyph(shape) for code, shape in enumerate(shapes)}
        builder = FontBuilder(faces.UNITS)
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({})
        builder.setupGlyf(glyphs)
        pairs = zip(glyphs.items(), shapes, strict=True)
        builder.setupHorizontalMetrics({key: (shape.width, glyph.xMin) for (key, glyph), shape in pairs})
        builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
        builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
        builder.setupPost(keepGlyphNames=False)
        builder.save(program := io.BytesIO())
        head = builder.font["head"]
        return pdf_fonts.embed(
            pdf,
            name,
            program.getvalue(),
            {code: shape.text for code, shape in enumerate(self._codes, 1)},
            box=[head.xMin, head.yMin, head.xMax, head.yMax],
            heights=(ASCENT, DESCENT),
            CIDToGIDMap=Name.Identity,
            W=[0, [shape.width for shape in shapes]],
        )


def _fingerprint(shapes: list[Shape]) -> bytes:
    return repr([(shape.text, shape.glyphs) for shape in shapes]).encode()


def _glyph(shape: Shape) -> Any:
    pen = TTGlyphPen(None)
    if shape.face:
        for glyph, x, y in shape.glyphs:
            moved = TransformPen(Cu2QuPen(pen, max_err=1), (1, 0, 0, 1, x, y))
            faces.loaded(shape.face).draw_glyph_with_pen(glyph, moved)
    else:
        for first, *corners in BOX:
            pen.moveTo(first)
            for corner in corners:
                pen.lineTo(corner)
            pen.closePath()
    return pen.glyph()
