"""Rectangles on a page of a PDF."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

TILES_ALONG_A_PAGE = 24


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def meets(self, other: "Box") -> bool:
        across = max(self.left, other.left) <= min(self.right, other.right)
        return across and max(self.bottom, other.bottom) <= min(self.top, other.top)

    def tiles(self, page: "Box") -> Iterator[tuple[int, int]]:
        """The parts of the page that it touches, so that it is compared only with its neighbours."""
        left, bottom, right, top = self.within(page)
        side = max(page.right - page.left, page.top - page.bottom, 1) / TILES_ALONG_A_PAGE
        spans = (left, right), (bottom, top)
        columns, rows = (range(int(low // side), int(high // side) + 1) for low, high in spans)
        return itertools.product(columns, rows) if self.meets(page) else iter(())

    @property
    def thickness(self) -> float:
        return min(self.right - self.left, self.top - self.bottom)

    def overhang(self, window: "Box") -> float:
        """How far it reaches beyond the window."""
        return max(window[0] - self[0], window[1] - self[1], self[2] - window[2], self[3] - window[3])

    def widened(self, by: float) -> "Box":
        return Box(self.left - by, self.bottom - by, self.right + by, self.top + by)


class Boxes:
    """Many boxes on one page."""

    def __init__(self, page: Box, boxes: Iterable[Box] = ()) -> None:
        self._page, self._by_tile = page, defaultdict[tuple[int, int], list[Box]](list)
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        for tile in box.tiles(self._page):
            self._by_tile[tile].append(box)

    def meet(self, box: Box) -> bool:
        return any(box.meets(other) for tile in box.tiles(self._page) for other in self._by_tile[tile])
