"""What a sheet has besides its values. Only md and txt show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from recast_engines.shared.hidden.workbooks import Merge
from recast_engines.shared.structure.blocks import Paragraph, Span

MOST_CELLS_IN_A_LINK = 256
ByPlace = defaultdict[int, dict[int, str]]  # by row and column, from 0


class Showing(NamedTuple):
    """Asks a workbook's reader for each value as the text that its cell shows, and for the remarks."""

    locale: str | None
    hidden: bool


@dataclass
class Remarks:
    """Those of a row are here by the time that the row is given."""

    links: ByPlace = field(default_factory=lambda: defaultdict(dict))
    comments: ByPlace = field(default_factory=lambda: defaultdict(dict))
    drawn: list[Paragraph] = field(default_factory=list)  # text boxes, charts' titles and pictures
    unfilled: bool = False  # some of their text cannot be seen

    def link(self, area: Merge, address: str) -> None:
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        places = ((row, column) for row in rows for column in columns)
        for row, column in islice(places, MOST_CELLS_IN_A_LINK) if address and columns else ():
            self.links[row][column] = address


class Marked(str):
    """A cell's text, which has a link or a comment."""

    spans: Sequence[Span]
