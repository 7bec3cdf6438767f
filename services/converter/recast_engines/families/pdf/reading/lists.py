"""Passages that begin with a bullet or a label, as lists that nest by their indents."""

from collections.abc import Iterator

from recast_engines.families.pdf.reading.footnotes import without_indent
from recast_engines.families.pdf.reading.lines import LABEL
from recast_engines.families.pdf.reading.shapes import Draft, Passage
from recast_engines.shared.structure.blocks import Block, Item, List, Paragraph, Span


def blocks(drafts: list[Draft]) -> Iterator[Block]:
    """Of one page."""
    labels = [draft.label for draft in drafts if isinstance(draft, Passage) and draft.label]
    at = 0
    while at < len(drafts):
        block, at = _next(drafts, at, labels, depth=0)
        yield block


def _next(drafts: list[Draft], at: int, labels: list[str], depth: int) -> tuple[Block, int]:
    """The block that begins here, and where the next does."""
    first = drafts[at]
    if not isinstance(first, Passage):
        return first, at + 1
    if not (kind := _kind(first, labels)):
        return Paragraph(first.spans), at + 1
    items = []
    while (
        (item := _passage(drafts, at))
        and _kind(item, labels) == kind
        and item.left > first.left - item.size * 1.2
    ):
        inner: list[Block] = [Paragraph(_unlabelled(item))]
        at += 1
        while depth < 8 and (under := _passage(drafts, at)) and _is_under(under, item):
            block, at = _next(drafts, at, labels, depth + 1)
            inner.append(block)
        label = item.label or ""
        items.append(Item(inner, label if kind == "label" else "", label != "☐" if kind == "box" else None))
    return List(items), at


def _passage(drafts: list[Draft], at: int) -> Passage | None:
    return draft if at < len(drafts) and isinstance(draft := drafts[at], Passage) else None


def _is_under(passage: Passage, item: Passage) -> bool:
    indent = (passage.left - item.left) / item.size
    return 0.7 < indent < 7 and (
        passage.label is not None or (indent < 3 and passage.rest_left >= passage.left - 1)
    )


def _kind(passage: Passage, labels: list[str]) -> str:
    found = LABEL.fullmatch(passage.label or "")
    if not found:
        return ""
    if found["bullet"] or found["box"]:
        speech = found[0] in "\u2014\u2212" or (found[0] in "*\u2013" and labels.count(found[0]) < 2)
        return "" if speech else "bullet" if found["bullet"] else "box"
    initial = found[0][0].isupper() and not any(
        abs(ord(other[0]) - ord(found[0][0])) == 1 or other == "II." for other in labels
    )
    return "" if initial else "label"


def _unlabelled(item: Passage) -> list[Span]:
    spans, count = list(item.spans), len(item.label or "")
    for at, span in enumerate(spans):
        spans[at], count = span._replace(text=span.text[count:]), count - len(span.text)
        if count <= 0:
            break
    return without_indent(spans)
