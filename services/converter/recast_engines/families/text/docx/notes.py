"""Footnotes, endnotes and comments, in the order in which the text cites them."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property

from recast_engines.shared import numerals, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W

REFERENCES = {f"{W}{kind}Reference": kind for kind in ("footnote", "endnote", "comment")}


class Notes:
    def __init__(self, document: wordml.Document) -> None:
        self._document = document
        self._labels: dict[tuple[str, str], str] = {}
        self._counts = Counter[str]()
        self._taken: set[str] = set()
        self._waiting: dict[str, deque[tuple[str, str, Node]]] = {
            kind: deque() for kind in REFERENCES.values()
        }

    def cite(self, reference: Node, own_mark: str) -> str:
        """Its label, unless the note is missing."""
        kind, _ = key = REFERENCES[reference.tag], reference.get(f"{W}id", "")
        if key in self._notes and key not in self._labels:
            label = own_mark or self._next(kind)
            while label in self._taken:
                label = f"{own_mark}-{self._next('repeated')}" if own_mark else self._next(kind)
            self._taken.add(label)
            self._labels[key] = label
            self._waiting[kind].append((label, *self._notes[key]))
        return self._labels.get(key, "")

    def cited(self) -> Iterator[tuple[str, str, Node]]:
        """The label, part and element of each, including those that are cited while this goes on."""
        while waiting := next(filter(None, self._waiting.values()), None):
            yield waiting.popleft()

    def _next(self, kind: str) -> str:
        self._counts[kind] += 1
        count = numerals.spell(self._counts[kind], "lowerRoman" if kind == "endnote" else "decimal")
        return f"comment-{count}" if kind == "comment" else count

    @cached_property
    def _notes(self) -> dict[tuple[str, str], tuple[str, Node]]:
        return {
            (kind, note.get(f"{W}id", "")): (part, note)
            for kind in REFERENCES.values()
            for part in self._document.parts(f"{kind}s")
            for note in self._document.tree(part).iterchildren(W + kind)
        }
