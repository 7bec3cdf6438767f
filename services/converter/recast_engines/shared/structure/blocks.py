"""What a document is made of. All text is as a reader sees it: the writers escape it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

# A span's style is a sum of these. They are plain numbers, since an enum's operators are slow.
BOLD, ITALIC, STRUCK, RAISED, LOWERED, CODE = 1, 2, 4, 8, 16, 32
FORMULA = 64  # the text is TeX
NOTE = 128  # the text is the label of a `Note`
PICTURE = 256  # the text describes it
# Only html shows these, and a reader gives them only for that.
UNDERLINED = 512
ANCHOR = 1024  # a place that a link to "#" and its source leads to


class Span(NamedTuple):
    text: str
    style: int = 0
    link: str = ""
    source: str = ""  # of a picture, if it has an address
    width: int = 0  # of a picture, in a page's pixels


Text = str | Sequence[Span]  # "\n" in it breaks the line


class Division(NamedTuple):
    """The start of a page, a slide, a sheet, or a source in a bundle."""

    kind: Literal["page", "slide", "sheet", "source"]
    name: int | str


class Heading(NamedTuple):
    level: int  # from 1
    text: Text
    align: str = ""
    right_to_left: bool = False


class Paragraph(NamedTuple):
    text: Text
    align: str = ""  # "center" or "end"
    right_to_left: bool = False


class Item(NamedTuple):
    blocks: Sequence[Block]
    label: str = ""  # as it is shown, such as "3." or "(b)"; none for a bullet
    checked: bool | None = None


class List(NamedTuple):
    items: Sequence[Item]


class Quote(NamedTuple):
    blocks: Sequence[Block]


class Code(NamedTuple):
    text: str
    language: str = ""  # "math" is a formula in TeX


class Cell(NamedTuple):
    blocks: Sequence[Block]
    across: int = 1
    down: int = 1


class Table(NamedTuple):
    """The first row is the header. As in HTML, a row has no cell where a merged one reaches into it."""

    rows: Iterable[Sequence[str | Cell]]
    columns: int = 0  # if it is known, the rows need not be held
    headed: bool = True  # Markdown has no table without a header, but html has
    right_to_left: bool = False


class Note(NamedTuple):
    """A footnote, an endnote or a comment."""

    label: str
    blocks: Sequence[Block]


class Rule(NamedTuple):
    pass


Block = Division | Heading | Paragraph | List | Quote | Code | Table | Note | Rule
