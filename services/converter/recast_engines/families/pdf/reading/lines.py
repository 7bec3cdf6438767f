"""Words into pieces of lines, pieces into rows, and rows into styled text."""

import re
from itertools import pairwise
from operator import attrgetter

from recast_engines.families.pdf.reading import scripts
from recast_engines.families.pdf.reading.shapes import LEADER, WORD_GAP, Piece, Row, Word
from recast_engines.shared.structure.blocks import CODE, ITALIC, LOWERED, RAISED, Span

WIDE_GAP = 0.75  # of the size: more than a space between words, except in a loose line
# The last ranges are the ornaments, shapes and arrows that Wingdings becomes.
BULLETS = "•◦▪▫■□●○‣⁃∙·►▶▸➢➤➔→✓✔❖◆◇♦★❑❒⧫\ue000-\uf8ff\U0001f650-\U0001f67f\U0001f780-\U0001f8ff⬧⬥⮚⮞"
LABEL = re.compile(
    rf"(?P<bullet>[{BULLETS}*\u2013\u2014\u2212-])|(?P<box>[☐☑☒])"
    r"|\(?(\d{1,3}|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})\)|(\d{1,3}|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})\.|\[\d{1,3}\]"
)
SECTION = re.compile(r"\d+(\.\d+)*\.?")
VOWEL = re.compile("[aeiouyäöüéаеиоуыя]")
LEFT = attrgetter("left")


def pieces(words: list[Word]) -> list[Piece]:
    found: list[Piece] = []
    for row in rows([Piece.of(_unspread(run)) for run in _runs(words)]):
        found += _mended(row) if len(row) > 1 else row
    return found


def rows(parts: list[Piece]) -> list[Row]:
    """From the top. What is level with a row's tallest piece is in that row."""
    if len(parts) == 1:
        return [parts[:]]
    found: list[Row] = []
    top = bottom = 0.0
    for piece in sorted(parts, key=lambda piece: piece.top if piece.table else piece.base - piece.size * 0.4):
        high, low = piece.top, piece.bottom
        height, tallest = low - high, bottom - top
        # Calls of `min` and `max` would take much of the time of this loop.
        shared = (low if low < bottom else bottom) - (high if high > top else top)
        overlaps = shared > (height if height < tallest else tallest) * 0.55
        level = overlaps and found and not (piece.table or found[-1][0].table)
        sloping = level and piece.base - found[-1][0].base > piece.size * 0.8
        if level and not (sloping and any(_stacked(piece, other) for other in found[-1])):
            found[-1].append(piece)
            if height <= tallest:
                continue
        else:
            found.append([piece])
        top, bottom = high, low
    for row in found:
        row.sort(key=LEFT)
    return found


def joined(row: Row) -> Piece:
    if len(row) == 1:
        return row[0]
    for piece in row[1:]:
        piece.words[0].spaced = True
    line = Piece.of([word for piece in row for word in piece.words])
    line.right = max([piece.right for piece in row])
    return line


def spans(line: Piece, *, leftwards: bool = False, level: bool = False) -> list[Span]:
    """`level` says that no word is raised or lowered."""
    words, small = line.words, 0 if level else line.size * 0.9
    if leftwards or (not line.text.isascii() and scripts.RIGHT_TO_LEFT.search(line.text)):
        words = scripts.as_typed(words, leftwards)
    found: list[Span] = []
    text, style, link = "", 0, ""
    for word in words:
        own = word.style
        if word.size < small:
            rise = (line.base - word.base) / line.size
            own |= RAISED if rise > 0.2 else LOWERED if rise < -0.08 else 0
        if not text:
            text, style, link = word.text, own, word.link
        elif own == style and word.link == link:
            text += " " + word.text if word.spaced else word.text
        else:
            found.append(Span(text, style, link))
            if word.spaced:
                found.append(Span(" ", style & own & ~CODE, link if link == word.link else ""))
            text, style, link = word.text, own, word.link
    return [*found, Span(text, style, link)]


def _runs(words: list[Word]) -> list[list[Word]]:
    """Of words that are drawn one after the other, each close behind the last."""
    runs: list[list[Word]] = []
    last = None
    for word in words:
        if last:
            size = word.size if word.size > last.size else last.size
            gap = (word.left - last.right) / size
            near = -0.3 < gap < WIDE_GAP and word.left >= last.left
            alike = size < word.size * 2.2 and size < last.size * 2.2
            if near and alike and abs(word.base - last.base) < size * 0.55 and last.text != LEADER:
                if not word.spaced and (word.spaced is None or gap > 0.3):
                    word.spaced = gap > WORD_GAP
                runs[-1].append(last := word)
                continue
        runs.append([last := word])
    return runs


def _unspread(run: list[Word]) -> list[Word]:
    """A title whose letters are set wide apart, as in I N V O I C E, has spaces only at its wider gaps."""
    if len(run) < 5 or len(run[0].text) > 2 or len(run[1].text) > 2 or run[0].style & (CODE | ITALIC):
        return run
    letters = "".join([word.text for word in run if len(word.text) == 1 and word.text.isalpha()]).lower()
    alphabet = sum(ord(b) - ord(a) == 1 for a, b in pairwise(letters)) * 2 > len(letters)
    spoken = len(set(letters)) > 2 and 0.2 <= len(VOWEL.findall(letters)) / len(letters) <= 0.7
    if len(letters) >= max(5, len(run) * 0.8) and spoken and not alphabet:
        gaps = [b.left - a.right for a, b in pairwise(run)]
        usual = sorted(gaps)[len(gaps) // 3]
        for word, gap in zip(run[1:], gaps, strict=True):
            word.spaced = word.spaced and gap > usual + word.size * WORD_GAP
    return run


def _mended(row: Row) -> Row:
    """Joins what was drawn out of order, as the characters of a second font are, or from the right."""
    groups, right = [[row[0]]], row[0].right
    for piece in row[1:]:
        last = groups[-1][-1]
        size = max(piece.size, last.size)
        near = piece.left - right < size * WIDE_GAP and last.words[-1].text != LEADER
        if near and abs(piece.base - last.base) < size * 0.55:
            groups[-1].append(piece)
            right = max(right, piece.right)
        else:
            groups.append([piece])
            right = piece.right
    return [piece for group in groups for piece in (_interleaved(group) if len(group) > 1 else group)]


def _interleaved(group: Row) -> Row:
    heads = {id(piece.words[0]) for piece in group}
    before = {id(b): a for piece in group for a, b in pairwise(piece.words)}
    words = sorted(
        [word for piece in group for word in piece.words], key=lambda w: (w.left + w.right, w.order)
    )
    if any(a.right - b.left > b.size * 0.6 and len(a.text) + len(b.text) > 2 for a, b in pairwise(words)):
        return group  # one is printed over another
    right = words[0].right
    for last, word in pairwise(words):
        if id(word) in heads or before[id(word)] is not last:
            word.spaced = word.added or last.added or word.left - right > word.size * WORD_GAP
        right = max(right, word.right)
    return [Piece.of(words)]


def _stacked(one: Piece, other: Piece) -> bool:
    """Whether they are two lines, beside something tall."""
    return (
        abs(one.base - other.base) > max(one.size, other.size) * 0.8
        and one.left < other.right
        and other.left < one.right
    )
