"""The stamp and the page numbers. They are drawn last, as artifacts, which screen readers pass over."""

import math
import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from unicodedata import bidirectional

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name, Stream

from recast import numbering
from recast_engines.families.finish import balance, geometry, spots
from recast_engines.families.finish.font import Font
from recast_engines.families.finish.geometry import Sheet
from recast_engines.families.finish.shaping import Shape, shape, width
from recast_engines.shared import fonts
from recast_engines.shared.pdf_objects import Node, at, identity, members
from recast_engines.task import Task

A4_SIDE = math.sqrt(595 * 842)
NUMBER_POINTS, LEAST_NUMBER_POINTS = 10, 7  # the first on A4, and in proportion on other paper
OPACITY, STAMP_SHARE = 0.4, 0.88  # the second of the page's width and height
PLATE_OPACITY = 0.6
LEADING, MIDDLE = 1.5, 0.35  # in sizes; the second is that of a line, above its baseline
LEAST_EDGED_POINTS = 30  # an edge would fill smaller letters
SHORTEST_WRAP = 20  # sizes
WORDS = re.compile(r"[^ ]+ *")
Line = list[Shape]


def add(
    pdf: pikepdf.Pdf,
    view: Callable[[int], AbstractContextManager[pypdfium2.PdfPage]],
    pages: dict[int, Node],
    stamp: str | None,
    numbers: bool | str | None,
    task: Task,
) -> None:
    """`pages` go by their numbers in the source, by which `view` opens them as they were."""
    # Pages may share their resources, and may have been marked before.
    font, name = Font(), f"/Recast{secrets.token_hex(4)}"
    lines = _wrapped(stamp) if stamp else []
    pattern = numbers if isinstance(numbers, str) else numbering.PLAIN

    @cache
    def stream(content: bytes) -> Stream:
        return pdf.make_stream(content)

    @cache
    def stamped(sheet: Sheet) -> str:
        return _artifact("Watermark", sheet, _stamp(lines, sheet, font, name))

    closed: dict[tuple[object, ...], tuple[list[Node], bytes]] = {}
    for place, (number, page) in enumerate(pages.items(), 1):
        own = [each for each in members(at(page, "/Contents")) if isinstance(each, Stream)]
        if (key := tuple(map(identity, own))) not in closed:
            closed[key] = _closed(pdf, own)
        (own, closing), sheet = closed[key], geometry.sheet(page)
        added = [b"\n" + closing + b" Q\n" + (stamped(sheet).encode() if stamp else b"")]
        if numbers:
            label = shape(numbering.label(pattern, place, len(pages)))
            with view(number) as shown:
                added.append(_artifact("Footer", sheet, _number(label, shown, sheet, font, name)).encode())
        page.Contents = Array([stream(b"q\n"), *own, *map(stream, added)])
    resources = {("/Font", name): font.embed(pdf)}
    for wanted, title, opacity in (stamp, name, OPACITY), (numbers, f"{name}Plate", PLATE_OPACITY):
        if wanted:
            state = Dictionary(Type=Name.ExtGState, ca=opacity, CA=opacity)
            resources["/ExtGState", title] = pdf.make_indirect(state)
    for page in pages.values():
        for (kind, title), resource in resources.items():
            _dictionary(_dictionary(page, "/Resources"), kind)[title] = resource
    fonts.warn_of_characters(font.missing, task)


def _closed(pdf: pikepdf.Pdf, streams: list[Node]) -> tuple[list[Node], bytes]:
    """A page's own content, and what must follow it."""
    try:
        content = b"\n".join(each.read_bytes(pikepdf.StreamDecodeLevel.specialized) for each in streams)
    except (pikepdf.PdfError, pikepdf.DataDecodingError):
        return streams, b""
    closing, mended = balance.of(content)
    return [pdf.make_stream(mended)] if mended else streams, closing


def _dictionary(parent: Node, key: str) -> Node:
    if not isinstance(found := parent.get(key), Dictionary):
        parent[key] = Dictionary()
        return parent[key]
    return found


def _artifact(kind: str, sheet: Sheet, drawing: str) -> str:
    return (
        f"/Artifact <</Type/Pagination/Subtype/{kind}>> BDC q {_spelt(*sheet.to_page)} cm {drawing} Q EMC\n"
    )


def _number(label: Line, page: pypdfium2.PdfPage, sheet: Sheet, font: Font, name: str) -> str:
    """Where the page is dark or busy, it is on a white plate through which the page shows."""
    usual = max(NUMBER_POINTS * math.sqrt(sheet.width * sheet.height) / A4_SIDE, LEAST_NUMBER_POINTS)
    length = width(label)
    size = min(usual, sheet.width / (length + 4), sheet.height / 6)
    spot = spots.find(page, sheet, size, length)
    place = _spelt(size, 0, 0, size, spot.x * size, spot.y * size)
    box = _spelt(-0.3, -spots.BELOW, length + 0.6, spots.HIGH)
    plate = "" if spot.is_light else f"q {name}Plate gs 1 g {box} re f Q"
    return f"{place} cm {plate} 0 g BT {name} 1 Tf <{font.encode(label)}> Tj ET"


def _stamp(lines: list[Line], sheet: Sheet, font: Font, name: str) -> str:
    """Along the diagonal, as large as fits. A dark edge shows its grey on a photo too."""
    # Poppler takes slanted text apart unless it is spelt out, and readers disagree on how to spell Arabic.
    level = any(bidirectional(each.text[0]) in ("R", "AL") for line in lines for each in line)
    angle = 0 if level else math.atan2(sheet.height, sheet.width)
    cos, sin = math.cos(angle), math.sin(angle)
    long, high = max(map(width, lines)), len(lines) * LEADING
    size = STAMP_SHARE * min(
        sheet.width / (long * cos + high * sin), sheet.height / (long * sin + high * cos)
    )
    place = _spelt(size * cos, size * sin, -size * sin, size * cos, sheet.width / 2, sheet.height / 2)
    top = (high - LEADING) / 2 - MIDDLE
    shown = " ".join(
        f"1 0 0 1 {_spelt(-width(line) / 2, top - row * LEADING)} Tm {_shown(line, font, spelt=not level)}"
        for row, line in enumerate(lines)
        if line
    )
    ink = "0.7 g 0 G 0.012 w 1 j 2 Tr" if size >= LEAST_EDGED_POINTS else "0.55 g"
    return f"{place} cm {name} gs BT {ink} {name} 1 Tf {shown} ET"


def _shown(line: Line, font: Font, *, spelt: bool) -> str:
    glyphs, text = f"<{font.encode(line)}> Tj", "".join(each.text for each in line).encode("utf-16-be")
    return f"/Span <</ActualText <FEFF{text.hex()}>>> BDC {glyphs} EMC" if spelt else glyphs


def _wrapped(text: str) -> list[Line]:
    """Long text becomes a block about three times as wide as it is high."""
    paragraphs = text.split("\n")
    most = max(SHORTEST_WRAP, math.sqrt(3 * LEADING * sum(width(shape(each)) for each in paragraphs)))
    lines: list[Line] = []
    for paragraph in paragraphs:
        texts, length = [""], 0.0
        for word in WORDS.findall(paragraph):
            for piece in [word] if width(shape(word)) <= most else _syllables(word):
                if (length := length + (more := width(shape(piece)))) > most and texts[-1]:
                    texts, length = [*texts, ""], more
                texts[-1] += piece
        lines += [shape(each.strip(), paragraph) for each in texts]
    return lines


def _syllables(word: str) -> list[str]:
    """Where text with no spaces may break. That which runs from right to left does not."""
    pieces = [each.text for each in shape(word)]
    return pieces if "".join(pieces) == word else [word]


def _spelt(*numbers: float) -> str:
    return " ".join(f"{each:.6f}".rstrip("0").rstrip(".") for each in numbers)
