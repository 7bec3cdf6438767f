"""The invisible text of a page: each word lies on its picture, in the order in which it was read."""

import cmath
import math
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from statistics import median
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name

from recast_engines.families.ocr import font
from recast_engines.families.ocr.drawing import Scan
from recast_engines.families.ocr.lines import Line, Word
from recast_engines.families.ocr.reading import Reading
from recast_engines.shared.pdf_objects import at, members

FONT_NAME = "/RecastOcr"
# A line whose size differs by less from that of its paragraph, or of the page, is in the same type.
AS_PARAGRAPH, AS_PAGE = 1.3, 1.15
LEVEL_SLOPE = 0.003
MOST_CLIMB, MOST_OFFSET = 0.45, 0.45  # in sizes: from end to end of a line, and away from its words
LEFT_TO_RIGHT = re.compile(r"[0-9A-Za-z٠-٩۰-۹]+(?:[.,:/@-][0-9A-Za-z٠-٩۰-۹]+)*|.")


class Layer(NamedTuple):
    packed: bytes  # a content stream
    turn: int  # counterclockwise, to show the page upright
    characters: str  # each that it has, once


class Run(NamedTuple):
    """A word, with its ends measured along its line."""

    text: str
    start: float
    end: float


def make(reading: Reading, scan: Scan, *, for_others: bool) -> Layer:
    """`for_others` says that other programs than Recast will read it."""
    operations, characters = ["q BT 3 Tr"], set[str]()
    for line, size in zip(reading.lines, _sizes(reading.lines), strict=True):
        origin, direction = _baseline(line)
        start = _on_page(origin, reading, scan)
        unit = _on_page(origin + direction, reading, scan) - start
        scale, heading = abs(unit), unit / abs(unit)
        runs = _runs(line, origin, direction)
        if for_others:
            start, heading = _eased(start, heading, runs[-1].end * scale, size * scale)
        matrix = heading.real, heading.imag, -heading.imag, heading.real, start.real, start.imag
        operations.append(f"{FONT_NAME} {size * scale:.2f} Tf {' '.join(f'{n:.5f}' for n in matrix)} Tm")
        position = 0.0
        for run in runs:
            stretch = 100 * max(run.end - run.start, 1) / (len(run.text.rstrip()) * font.ADVANCE * size)
            move, position = (run.start - position) * scale, run.start
            operations.append(f"{move:.2f} 0 Td {stretch:.1f} Tz <{font.encode(run.text)}> Tj")
            characters.update(run.text)
    packed = zlib.compress("\n".join([*operations, "ET Q\n"]).encode())
    return Layer(packed, reading.way.turn, "".join(sorted(characters)))


def add(pdf: pikepdf.Pdf, layers: dict[int, Layer]) -> None:
    """A layer goes first, where no state that the page's own drawing leaves behind can move it."""
    embedded = font.embed(pdf, {each for layer in layers.values() for each in layer.characters})
    for number, page in enumerate(pdf.pages, 1):
        if layer := layers.get(number):
            stream = pdf.make_stream(layer.packed, Filter=Name.FlateDecode)
            page.obj.Contents = Array([stream, *members(at(page.obj, "/Contents"))])
            # Copies, because other pages may share them.
            page.obj.Resources = resources = _copy(at(page.obj, "/Resources"))
            resources.Font = _copy(at(resources, "/Font"))
            resources.Font[FONT_NAME] = embedded
            if layer.turn:
                page.obj.Rotate = (_rotation(page) - layer.turn) % 360


def _rotation(page: pikepdf.Page) -> int:
    stated = at(page.obj, "/Rotate")
    return int(float(stated) / 90) * 90 if isinstance(stated, int | Decimal) else 0


def _copy(node: object) -> Dictionary:
    return Dictionary(dict(node.items()) if isinstance(node, Dictionary) else {})


def _sizes(lines: list[Line]) -> Iterator[float]:
    """Measured sizes waver from line to line, which readers of the text would take for headings."""
    paragraphs = defaultdict(list)
    for line in lines:
        paragraphs[line.paragraph].append(line.size)
    body = median(line.size for line in lines for _ in line.words)
    for line in lines:
        size = line.size
        for usual, factor in (median(paragraphs[line.paragraph]), AS_PARAGRAPH), (body, AS_PAGE):
            size = usual if 1 / factor < size / usual < factor else size
        yield size


def _baseline(line: Line) -> tuple[complex, complex]:
    """Where it starts in the picture, and its direction."""
    left, top, right, bottom = line.box
    if line.angle:
        starts = {90: complex(right, bottom), 180: complex(right, top), 270: complex(left, top)}
        return starts[line.angle], cmath.rect(1, -math.radians(line.angle))
    if abs(line.slope) < LEVEL_SLOPE:
        return complex(left, line.baseline + line.slope * (right - left) / 2), 1
    return complex(left, line.baseline), cmath.rect(1, math.atan(line.slope))


def _eased(start: complex, heading: complex, length: float, size: float) -> tuple[complex, complex]:
    """Poppler cuts a line that climbs too far, so a slight skew is eased, around the line's middle."""
    level = 1j ** round(cmath.phase(heading) / (math.pi / 2))
    climb = (heading / level).imag * length
    if not MOST_CLIMB * size < abs(climb) <= (MOST_CLIMB + 2 * MOST_OFFSET) * size:
        return start, heading
    eased = level * cmath.rect(1, math.copysign(MOST_CLIMB * size / length, climb))
    return start + (heading - eased) * length / 2, eased


def _on_page(point: complex, reading: Reading, scan: Scan) -> complex:
    from_centre = (point - complex(*reading.picture.size) / 2) * cmath.rect(1, math.radians(reading.degrees))
    drawn = from_centre / reading.zoom + complex(scan.width, scan.height) / 2
    return complex(*scan.to_page.on_point(drawn.real, drawn.imag))


def _runs(line: Line, origin: complex, direction: complex) -> list[Run]:
    """From left to right in every script, as in any PDF: readers put Arabic and Hebrew back in order."""
    runs = [Run(word.text, *_ends(word, origin, direction)) for word in line.words]
    if any(_is_right_to_left(run.text) for run in runs):
        runs = sorted((run._replace(text=_as_seen(run.text)) for run in runs), key=lambda run: run.start)
    # Tesseract's boxes may overlap, and readers would then join or reorder the words.
    limits = [after.start - line.size / 5 for after in runs[1:]]
    spaced = [Run(f"{a.text} ", a.start, min(a.end, limit)) for a, limit in zip(runs, limits, strict=False)]
    return [*spaced, runs[-1]]


def _ends(word: Word, origin: complex, direction: complex) -> list[float]:
    left, top, right, bottom = word.box
    return sorted(
        ((corner - origin) / direction).real for corner in (complex(left, top), complex(right, bottom))
    )


def _is_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(each) in ("R", "AL") for each in text)


def _as_seen(text: str) -> str:
    text = text.replace("\u200e", "").replace("\u200f", "") or text  # marks that Tesseract adds
    return "".join(reversed(LEFT_TO_RIGHT.findall(text))) if _is_right_to_left(text) else text
