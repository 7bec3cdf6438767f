"""Everything that is taken from PDFium for one page."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import pairwise

import pypdfium2

from recast_engines.families.pdf.reading.drawing import Drawing
from recast_engines.families.pdf.reading.scripts import CLUSTERED, RIGHT_TO_LEFT
from recast_engines.families.pdf.reading.shapes import WORD_GAP, Box, Sheet, Turn, Word, weighted_median
from recast_engines.families.pdf.reading.words import Reader
from recast_engines.shared.hidden.pdf import HiddenText
from recast_engines.shared.pdf_calls import Four

FIELD_SIZE = 10
MOST_BULLETS = 150  # more are the dots of a chart


def read(
    page: pypdfium2.PdfPage, number: int, hidden: HiddenText | None, links: Sequence[tuple[Four, str]] = ()
) -> Sheet:
    drawing = Drawing(page)
    drawing.outline_blank_glyphs()
    with ExitStack() as opened:

        def begin() -> Reader:
            text = opened.enter_context(closing(page.get_textpage()))
            return Reader(text, hidden.characters(text) if hidden else set(), [box for box, _ in links])

        reader = begin()
        if reach := drawing.clusters() if CLUSTERED.search(reader.whole) else {}:
            reader = begin()
        (turn, words), *asides = reader.read(reach) or [(Turn.by(page.get_rotation()), [])]
        if words:
            drawing.trace(turn)
            reader.divide(words, drawing.rules, turn)
    sheet = Sheet(number, turn.box(*page.get_bbox()), turn, words, asides=asides)
    if words:
        sheet.rules, sheet.shades = drawing.rules, drawing.shades
        sheet.scanned = reader.unpainted * 2 > len(words)
        if not reader.unpainted:
            _close_up(words)
        _link(words, [(turn.box(*box), address) for box, address in links])
        if len(drawing.dots) <= MOST_BULLETS:
            words += [bullet for dot in drawing.dots if (bullet := _bullet(dot, words))]
        if len(drawing.dashes) <= MOST_BULLETS:
            words += [mark for dash in drawing.dashes if (mark := _underscore(dash, words))]
    return sheet


def fill_in(sheet: Sheet, values: list[tuple[Four, str]]) -> None:
    """Puts the values of fields, and the like, among the words that stand around them."""
    printed = list(sheet.words)
    usual = weighted_median([(word.size, 1) for word in printed]) or FIELD_SIZE
    for number, (place, value) in enumerate(values):
        box, lines = sheet.turn.box(*place), [line.strip() for line in value.splitlines() if line.strip()]
        if not lines:
            continue
        beside = [word for word in printed if box.top <= word.middle[1] <= box.bottom]
        near = min(beside, key=lambda word: (abs(word.right - box.left), word.base), default=None)
        size = near.size if near else min(usual, max(box.bottom - box.top, 1))
        above = (word for word in printed if word.base < box.top)
        before = near or max(above, key=lambda word: word.base, default=None)
        order = (before.order if before else -1) + (number + 1) / (len(values) + 1)
        right = min(box.right, box.left + max(map(len, lines)) * size / 2)
        base = near.base if near else box.top + size
        sheet.words.append(Word("\n".join(lines), box.left, right, base, size, 0, order, True, added=True))


def _close_up(words: list[Word]) -> None:
    """Some programs put a space of no width where a word may be hyphenated."""
    touching = [(a, b) for a, b in pairwise(words) if b.spaced and -0.15 < b.left - a.right < 0.15]
    for a, b in touching if len(touching) * 10 < len(words) else ():  # or the font's widths are wrong
        if a.text.isalpha() and b.text.islower() and (a.base, a.style) == (b.base, b.style):
            b.spaced = False


def _link(words: list[Word], links: list[tuple[Box, str]]) -> None:
    for box, address in links:
        for word in [word for word in words if box.top <= word.base <= box.bottom + word.size]:
            if box.holds(*word.middle):
                word.link = address


def _bullet(dot: Box, words: list[Word]) -> Word | None:
    """A browser draws its bullets as shapes, with text on one side."""
    x, y = (dot.left + dot.right) / 2, (dot.top + dot.bottom) / 2
    line = [word for word in words if word.base - word.size * 0.6 < y < word.base - word.size * 0.1]
    after = [word for word in line if x < word.right and word.left < dot.right + word.size * 1.5]
    before = [word for word in line if word.left < x and word.right > dot.left - word.size * 1.5]
    if bool(after) == bool(before) or (before and not any(RIGHT_TO_LEFT.match(w.text) for w in before)):
        return None
    first = min(after or before, key=lambda word: abs(word.middle[0] - x))
    if dot.right - dot.left > first.size / 2:
        return None
    return Word("•", dot.left, dot.right, first.base, first.size, 0, first.order - 0.5)


def _underscore(dash: Box, words: list[Word]) -> Word | None:
    """TeX draws it as a rule on the baseline, in a gap of its own."""
    x, y = (dash.left + dash.right) / 2, (dash.top + dash.bottom) / 2
    line = [word for word in words if abs(word.base - y) < word.size * 0.08]
    near = min(line, key=lambda word: max(word.left - dash.right, dash.left - word.right), default=None)
    if not near or near.left < x < near.right or not 0.25 < (dash.right - dash.left) / near.size < 0.65:
        return None
    if max(near.left - dash.right, dash.left - near.right) > near.size * WORD_GAP:
        return None
    return replace(near, text="_", left=dash.left, right=dash.right, order=near.order + 0.5, spaced=None)
