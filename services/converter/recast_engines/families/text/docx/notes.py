"""Footnotes, endnotes and comments, in the order in which the text cites them."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from recast_engines.families.text.docx import body
from recast_engines.families.text.docx.styles import number
from recast_engines.shared import numerals, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, value

REFERENCES = {f"{W}{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}
FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}
Key = tuple[str, str]  # the kind and the id


class Counting(NamedTuple):
    """How a section numbers one kind of note."""

    format: str
    start: int = 1
    series: int = 0  # the section's own number, if it starts anew


class Notes:
    def __init__(self, document: wordml.Document) -> None:
        self._document = document
        self._labels: dict[Key, str] = {}
        self._counts = Counter[tuple[str, int]]()  # by kind and series
        self._uses = Counter[str]()
        self._waiting: dict[str, deque[tuple[str, str, Node]]] = {
            kind: deque() for kind in REFERENCES.values()
        }

    def cite(self, reference: Node, own_mark: str) -> str:
        """Its label, unless the note is missing."""
        kind, _ = key = _key(reference)
        if key in self._notes and key not in self._labels:
            self._labels[key] = self._unique(own_mark or self._next(key))
            self._waiting[kind].append((self._labels[key], *self._notes[key]))
        return self._labels.get(key, "")

    def cited(self) -> Iterator[tuple[str, str, Node]]:
        """The label, part and element of each, including those that are cited while this goes on."""
        while waiting := next(filter(None, self._waiting.values()), None):
            yield waiting.popleft()

    def _next(self, key: Key) -> str:
        kind, _ = key
        if kind == "comment":
            self._counts[kind, 0] += 1
            return f"comment-{self._counts[kind, 0]}"
        format, start, series = self._countings.get(key) or Counting(FORMATS[kind])
        self._counts[kind, series] += 1
        count = start + self._counts[kind, series] - 1
        return numerals.spell(count, format) or str(count)

    def _unique(self, mark: str) -> str:
        """Markdown's labels know no letter case."""
        self._uses[mark.casefold()] += 1
        return mark if (uses := self._uses[mark.casefold()]) == 1 else self._unique(f"{mark}-{uses}")

    @cached_property
    def _countings(self) -> dict[Key, Counting]:
        """A section's settings come after its text, so this takes a pass of its own."""
        settings = [self._document.tree(part) for part in self._document.parts("settings")]
        found, sections, cited = dict[Key, Counting](), 0, list[Key]()
        for piece, _ in body.pieces(self._document):
            for node in piece:
                cited += map(_key, node.iter(*(f"{W}{kind}Reference" for kind in FORMATS)))
                if (section := next(node.iter(f"{W}sectPr"), None)) is not None:
                    sections += 1
                    own = {kind: _counting(kind, sections, [section, *settings]) for kind in FORMATS}
                    found |= {key: own[key[0]] for key in cited}
                    cited = []
        return found

    @cached_property
    def _notes(self) -> dict[Key, tuple[str, Node]]:
        return {
            (kind, note.get(f"{W}id", "")): (part, note)
            for kind in REFERENCES.values()
            for part in self._document.parts(f"{kind}s")
            for note in self._document.tree(part).iterchildren(W + kind)
        }


def _key(reference: Node) -> Key:
    return REFERENCES[reference.tag], reference.get(f"{W}id", "")


def _counting(kind: str, section: int, holders: list[Node]) -> Counting:
    format, start, restart = (
        next(filter(None, (value(holder, f"{kind}Pr/{name}") for holder in holders)), None)
        for name in ("numFmt", "numStart", "numRestart")
    )
    return Counting(format or FORMATS[kind], number(start, 1), section if restart == "eachSect" else 0)
