"""Which passages are headings, and of what level. The same look gives the same level on every page."""

import re
from collections import Counter, defaultdict

import pypdfium2

from recast_engines.families.pdf.reading.shapes import LEADER, Passage, weighted_median

NUMBERED = re.compile(r"(\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.?\s+(?=[^\W\d])")
CAPTION = re.compile(r"(fig(ure|\.)|tab(le|elle|leau|\.)|abb(ildung|\.)|listing)\s*[\dIVX]", re.IGNORECASE)
LARGER = 1.12
LONGEST = 200
Look = tuple[float, bool]  # size and weight


class Headings:
    def __init__(self, document: pypdfium2.PdfDocument) -> None:
        self._outline: dict[tuple[int, str], int] = {}
        for mark in document.get_toc():
            if (place := mark.get_dest()) and (index := place.get_index()) is not None:
                self._outline.setdefault((index + 1, _key(mark.get_title())), mark.level + 1)
        self._outlined = {page for page, _ in self._outline}
        self._letters: Counter[Look] = Counter()
        self._prose: Counter[Look] = Counter()  # the letters of what cannot be a heading
        self._depths: defaultdict[Look, Counter[int]] = defaultdict(Counter)
        self._levels: dict[Look, int] = {}
        self._body, self._offset = 0.0, 0

    def learn(self, passage: Passage, page: int) -> None:
        text = passage.text
        self._letters[_look(passage)] += len(text)
        if _could_be(passage, text):
            self._depths[_look(passage)][self._depth(text, page)] += 1
        else:
            self._prose[_look(passage)] += len(text)

    def learn_table(self, size: float) -> None:
        """Its text is the body only where there is hardly any other."""
        self._letters[round(size * 2) / 2, False] += LONGEST // 2

    def settle(self) -> None:
        """Once every page has been learnt."""
        self._body = weighted_median([(size, count) for (size, _), count in self._letters.items()])
        level, anchored = 0, False
        looks = sorted(filter(self._stands_out, self._depths), reverse=True)
        depths = {look: _usual_depth(self._depths[look]) for look in looks}
        for look in looks:
            if depth := depths[look]:
                if not anchored:
                    self._offset, anchored = max(0, min(level, 1) + 1 - depth), True
                level = self._levels[look] = depth + self._offset
            elif anchored:
                self._levels[look] = level + 1
            else:
                level = self._levels[look] = min(level + 1, 2 if any(depths.values()) else 6)

    def level(self, passage: Passage, page: int) -> int:
        """0 if it is no heading."""
        text, look = passage.text, _look(passage)
        if not ((look in self._levels or page in self._outlined) and _could_be(passage, text)):
            return 0
        depth, large = self._depth(text, page), look[0] >= self._body * LARGER
        if (
            (page, _key(text)) in self._outline
            and (look in self._levels or passage.lines == 1)
            and text[-1] != "."
        ):
            return depth + self._offset
        sentence = text[-1] in ".,;:" and not (large and text.count(" ") < 8)
        if (
            look not in self._levels
            or sentence
            or CAPTION.match(text)
            or (not large and (passage.lines > 2 or "\n" in text))
        ):
            return 0
        return depth + self._offset if depth > 1 else self._levels[look]

    def _stands_out(self, look: Look) -> bool:
        size, bold = look
        rare = self._letters[look] * 2 < self._letters.total()
        leads = self._prose[look] * 2 > self._letters[look] and size < self._body * 1.5 and not bold
        return (size >= self._body * LARGER and not leads) or (bold and rare and size >= self._body * 0.95)

    def _depth(self, text: str, page: int) -> int:
        """What the outline or its number says, or 0."""
        numbered = NUMBERED.match(text)
        listed = page in self._outlined and self._outline.get((page, _key(text)))
        return listed or (numbered[2].count(".") + 1 if numbered else 0)


def _usual_depth(depths: Counter[int]) -> int:
    known = [depth for depth in depths if depth]
    return min(known) if (depths.total() - depths[0]) * 3 >= depths.total() else 0


def _look(passage: Passage) -> Look:
    return round(passage.size * 2) / 2, passage.bold


def _could_be(passage: Passage, text: str) -> bool:
    listed = passage.label is not None and not passage.label[0].isalnum()
    short = passage.lines <= 3 and len(text) <= LONGEST
    runs_on = text[:1].islower() and (text[-1] in ".!," or text.count(" ") > 10)
    return short and not (listed or runs_on) and sum(map(str.isalpha, text)) > 1 and LEADER not in text


def _key(title: str) -> str:
    """An outline often leaves out the number."""
    unnumbered = re.sub(r"^(?i:chapter |appendix )?(\d+|[A-Z])(\.\d+)*\.?\s", "", title.strip())
    return "".join(filter(str.isalnum, unnumbered.casefold()))
