"""A page's words with their places. PDFium is asked only about each word's ends, if those agree."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

import pypdfium2

from recast_engines.families.pdf.reading import characters, scripts
from recast_engines.families.pdf.reading.characters import CUT
from recast_engines.families.pdf.reading.faces import Faces
from recast_engines.families.pdf.reading.scripts import CLUSTERED, RIGHT_TO_LEFT, WIDE
from recast_engines.families.pdf.reading.shapes import LEADER, WORD_GAP, Box, Turn, Word
from recast_engines.shared import pdf_calls

SIGNS = r"!-/:-@\[-`{-~\u2010-\u2027"
TOKEN = re.compile(rf"[^\s0-9{SIGNS}]+|[0-9]+(?:[.,:/-][0-9]+)*|\.(?: ?\.){{7,}}|([{SIGNS}])\1*")
LETTER = re.compile(r"[\ud800-\udbff][\udc00-\udfff]|\S[\u0300-\u036f\ufe0f]*")
UNTELLING = f"{CUT}-"  # after these, as after the end of a line, only the gap shows a space
DOWNWARDS = 270
WIDEST_PADDING = 0.75  # of a cell, in sizes
Range = tuple[int, int]


class Reader:
    def __init__(self, text: pypdfium2.PdfTextPage, cut: set[int], links: Sequence[pdf_calls.Four]) -> None:
        self._handle = pdf_calls.address(text.raw)
        self._faces = Faces(self._handle)
        self.whole = characters.read(text, cut)
        self._strays: dict[int, str] = {}
        if characters.TONES.search(self.whole):
            self.whole, self._strays = characters.without_strays(text, self.whole)
        self._set_off = characters.set_off(text, self.whole) if scripts.EASTERN.search(self.whole) else set()
        self.unpainted = 0  # words
        self._links = links
        self._reach: dict[int, float] = {}
        self._found: defaultdict[int, list[Word]] = defaultdict(list)
        self._skews: defaultdict[int, list[float]] = defaultdict(list)

    def read(self, reach: dict[int, float]) -> list[tuple[Turn, list[Word]]]:
        """For each direction, the fullest first. `reach` has where each cluster ends, by its first object."""
        self._reach = reach
        ranges = self._trimmed(list(map(re.Match.span, TOKEN.finditer(self.whole))))
        if mixed := self._measure(ranges, letters=False):
            letters = [each.span() for bounds in mixed for each in LETTER.finditer(self.whole, *bounds)]
            self._measure(self._trimmed(letters), letters=True)
            for words in self._found.values():
                words.sort(key=attrgetter("order"))
        for word in self._found[0] if self._set_off and not self.unpainted else ():
            if word.order in self._set_off:
                word.spaced = False
        if 0 in self._found and WIDE.search(self.whole):
            self._found[0], downwards = scripts.part_vertical(self._found[0])
            self._found[DOWNWARDS] = sorted(self._found[DOWNWARDS] + downwards, key=attrgetter("order"))
        ranked = list(self._found.items())
        if len(ranked) > 1:
            ranked.sort(key=lambda each: -sum([len(word.text) for word in each[1]]))
        return [self._level(quarter, words) for quarter, words in ranked if words]

    def divide(self, words: list[Word], rules: list[Box], turn: Turn) -> None:
        """A cell's text may run up to the next cell's, so that only a border or a clip parts the two."""
        pieced = self._faces.pieced
        bars = [rule for rule in rules if rule.bottom - rule.top > rule.right - rule.left] if pieced else []
        for at in reversed([at for at, word in enumerate(words) if word.order in pieced] if pieced else []):
            word = words[at]
            if word.text[0].isalnum() and (index := self._next_cell(word, bars, turn)):
                x, _ = turn.point(*pdf_calls.origins(self._handle, [index])[0])
                kept = index - int(word.order)
                words.insert(at + 1, replace(word, text=word.text[kept:], left=x, order=index, spaced=True))
                word.text, word.right = word.text[:kept], x

    def _next_cell(self, word: Word, bars: list[Box], turn: Turn) -> int | None:
        """The index of the character with which it begins, if that is within the word."""
        start = int(word.order)
        things = pdf_calls.objects(self._handle, range(start, start + len(word.text)))
        if len(set(things)) * 2 > len(things) or not self.whole.startswith(word.text, start):
            return None  # some programs draw every letter by itself
        for index, (before, thing) in enumerate(pairwise(things), start + 1):
            if before != thing:
                x, _ = turn.point(*pdf_calls.origins(self._handle, [index])[0])
                near = (bar for bar in bars if -1 < x - bar.left < word.size * WIDEST_PADDING)
                ruled = any(word.left < bar.left and bar.top < word.middle[1] < bar.bottom for bar in near)
                if ruled or pdf_calls.clip_outlines(before) != pdf_calls.clip_outlines(thing):
                    return index
        return None

    def _trimmed(self, ranges: list[Range]) -> list[Range]:
        if CUT not in self.whole:
            return ranges
        parts = [(start, end, self.whole[start:end]) for start, end in ranges]
        return [(b - len(t.lstrip(CUT)), a + len(t.rstrip(CUT))) for a, b, t in parts if t.strip(CUT)]

    def _measure(self, ranges: list[Range], *, letters: bool) -> list[Range]:
        """Gives back what must be measured letter by letter."""
        whole, mixed = self.whole, []
        firsts, lasts = [start for start, _ in ranges], [end - 1 for _, end in ranges]
        faces, last_faces = self._faces.at_ends(firsts, lasts)
        origins, boxes = pdf_calls.origins(self._handle, firsts), pdf_calls.boxes(self._handle, lasts)
        for (start, end), face, last, (x, y), box in zip(
            ranges, faces, last_faces, origins, boxes, strict=True
        ):
            size, style, quarter, angle, unpainted, symbols = face
            text, gap = whole[start:end], whole[start - 1 : start]
            spaced = gap == " " or (
                None if gap in UNTELLING or gap.isspace() or "\u0e00" < gap < "\u0f00" else False
            )
            word = Word(text, x, box[2], -y, size, style, start, spaced)
            alike = face is last or face[:3] == last[:3]
            if quarter:
                _turn(word, box, quarter)
            elif not (box[3] - size / 4 <= y <= box[1] or angle or unpainted):
                alike = False
            alike = alike and 0 <= word.right - word.left <= size * (end - start) * 1.1
            if not text.isascii():
                alike = self._adapt(word, box, end, alike, quarter)
            elif end - start > 7 and text[0] == ".":
                word.text, alike = LEADER, True
            if symbols:
                word.text = word.text.translate(characters.symbols(symbols))
            if not (alike or letters or end - start == 1):
                mixed.append((start, end))
            elif word.text:
                self._found[quarter].append(word)
        if any(face.unpainted or face.angle for face in self._faces.met()):
            for face in faces:
                self.unpainted += face.unpainted
                self._skews[face.quarter].append(face.angle)
        return mixed

    def _adapt(self, word: Word, box: pdf_calls.Four, end: int, alike: bool, quarter: int) -> bool:
        """To its script. Gives whether it can stay whole."""
        left, _, right, _ = box
        text = word.text
        if self._strays:
            text = "".join([each + self._strays.get(at, "") for at, each in enumerate(text, end - len(text))])
        word.text = characters.spelt(text)
        if CLUSTERED.search(text):
            if not quarter:
                word.right = max(right, self._reach.get(pdf_calls.objects(self._handle, [end - 1])[0], right))
            alike, word.spaced = True, None
        elif RIGHT_TO_LEFT.search(text):
            alike, word.spaced = False, None
            if not (quarter or 0 < left - word.left < word.size * WORD_GAP):
                word.left = left  # the letters of a ligature share their origin
        elif WIDE.search(text):
            x, y = word.left, -word.base
            word.spaced = word.spaced and None
            edges = (edge for a, low, b, high in self._links if low < y < high for edge in (a, b))
            alike = alike and not any(x + 2 < edge < right - 2 for edge in edges)
        return alike

    def _level(self, quarter: int, words: list[Word]) -> tuple[Turn, list[Word]]:
        """The lines of a scan slope."""
        skews = sorted(self._skews.get(quarter) or [0])
        skew = skews[len(skews) // 2]
        if abs(skew) < 0.05:
            return Turn.by(quarter), words
        turn = Turn.by(skew)
        for word in words:
            left, word.base = turn.point(word.left, -word.base)
            word.left, word.right = left, left + word.right - word.left
        return Turn.by(quarter + skew), words


def _turn(word: Word, last: pdf_calls.Four, degrees: int) -> None:
    turn = Turn.by(degrees)
    word.left, word.base = turn.point(word.left, -word.base)
    word.right = max(turn.point(x, y)[0] for x in last[::2] for y in last[1::2])
