"""Small paragraphs that begin with a mark which the text above has raised."""

import re

from recast_engines.families.pdf.reading.shapes import Draft, Passage
from recast_engines.shared.structure.blocks import NOTE, RAISED, Note, Paragraph, Span

MARK = re.compile(r"(\d{1,3}(?!\d)|[*†‡§¶∗]{1,3})[.)]?\s*")


def gather(drafts: list[Draft], number: int, used: set[str]) -> list[Draft]:
    """The notes go to the end of the page. `used` has the labels of the pages before."""
    raised: dict[str, tuple[Passage, int]] = {}
    found: list[Draft] = []
    notes: list[Draft] = []
    for draft in drafts:
        if isinstance(draft, Passage):
            first = draft.spans[0]
            start = MARK.match(first.text) if raised else None
            label = start[1] if start else first.text if first.style & RAISED else ""
            citing, at = raised.get(label, (None, 0))
            if (
                citing
                and (first.style & RAISED or draft.size < citing.size * 0.95)
                and draft.size <= citing.size
            ):
                del raised[label]
                rest = [first._replace(text=first.text[start.end() :] if start else ""), *draft.spans[1:]]
                while label in used:
                    label += f"-{number}"
                used.add(label)
                citing.spans[at] = Span(label, NOTE)
                notes.append(Note(label, [Paragraph(without_indent(rest))]))
                continue
            for at, span in enumerate(draft.spans):
                if span.style & RAISED and at and 0 < len(span.text.strip()) <= 3:
                    raised[span.text.strip()] = draft, at
        found.append(draft)
    return found + notes


def without_indent(spans: list[Span]) -> list[Span]:
    while spans and not spans[0].text.strip():
        spans = spans[1:]
    return [spans[0]._replace(text=spans[0].text.lstrip()), *spans[1:]] if spans else []
