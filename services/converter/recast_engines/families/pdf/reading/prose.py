"""Lines into paragraphs, items and code."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from recast_engines.families.pdf.reading import lines, scripts
from recast_engines.families.pdf.reading.hyphens import BROKEN
from recast_engines.families.pdf.reading.shapes import LEADER, Draft, Passage, Piece
from recast_engines.shared.structure.blocks import BOLD, CODE, RAISED, Code, Span, Table

ENDS_SENTENCE = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
ADDRESS = re.compile(r"(://|www\.)\S*[/.?=&_-]$")


class Setting(NamedTuple):
    right: float  # where a line would end if nothing showed otherwise
    leftwards: bool = False
    scanned: bool = False


class Line(NamedTuple):
    piece: Piece
    spans: list[Span]
    text: str
    start: float  # which is the right end, negated, in a right-to-left script
    end: float
    bold: bool
    code: bool
    label: re.Match[str] | None


def drafts(pieces: list[Piece], setting: Setting) -> Iterator[Draft]:
    """Of one column."""
    for is_text, group in groupby(pieces, lambda piece: piece.table is None):
        if not is_text:
            yield from (Table(piece.table.rows) for piece in group if piece.table)
            continue
        found = [_line(piece, setting) for piece in group]
        edge, leading = _edge(found, setting), _leading(found)
        held = found[:1]
        for line in found[1:]:
            if _parts(held, line, edge, leading):
                yield _draft(held, edge)
                held = []
            held.append(line)
        yield _draft(held, edge)


def cell(pieces: list[Piece], level: bool) -> list[Span]:
    if len(pieces) == 1:
        return lines.spans(pieces[0], leftwards=scripts.runs_leftwards(pieces[0].text), level=level)
    leftwards = scripts.runs_leftwards("".join(piece.text for piece in pieces))
    found = [_line(lines.joined(row), Setting(0, leftwards, level)) for row in lines.rows(pieces)]
    spans = list(found[0].spans)
    for line in found[1:]:
        spans = [*spans, Span("\n"), *line.spans] if line.label else run_on(spans, line.spans)
    return spans


def first_word(piece: Piece) -> float:
    """Its width."""
    last = piece.words[0]
    if scripts.UNSPACED.match(last.text):
        return piece.size * 2
    for word in piece.words[1:]:
        if word.spaced:
            break
        last = word
    return last.right - piece.left


def run_on(spans: list[Span], more: list[Span]) -> list[Span]:
    """As one line."""
    last, first = spans[-1], more[0]
    end = "".join([span.text for span in spans[-3:]])[-200:]
    if end[-1] in "-\u2010\xad" and end[-2:-1].strip():
        broken = end[-1] == "\xad" or (
            end[-2].isalpha() and first.text[0].isalpha() and not ADDRESS.search(end)
        )
        text = last.text[:-1] + BROKEN * (end[-1] != "\xad") if broken else last.text
        return [*spans[:-1], last._replace(text=text), *more]
    unspaced = not (end[-1].isascii() or first.text[0].isascii()) and (
        scripts.UNSPACED.match(end[-1]) or scripts.UNSPACED.match(first.text)
    )
    if (
        unspaced
        or (end[-1] in "\u2014\u2013/" and end[-2:-1].strip())
        or (end[-1] in ".?=&_" and first.text[0].islower() and ADDRESS.search(end))
    ):
        return spans + more
    return [*spans, Span(" ", last.style & first.style, last.link if last.link == first.link else ""), *more]


def _line(piece: Piece, setting: Setting) -> Line:
    leftwards = scripts.runs_leftwards(piece.text, likely=setting.leftwards)
    spans = lines.spans(piece, leftwards=leftwards, level=setting.scanned)
    text, code, bold = "", True, True
    for span in spans:
        text += span.text
        if span.text != " " and not span.style & RAISED:
            code, bold = code and span.style & CODE > 0, bold and span.style & (BOLD | CODE) > 0
    start, end = (-piece.right, -piece.left) if setting.leftwards else (piece.left, piece.right)
    head, _, rest = text.partition(" ")
    label = lines.LABEL.fullmatch(head) if rest and not code else None
    return Line(piece, spans, text, start, end, bold and not code, code, label)


def _edge(found: list[Line], setting: Setting) -> float:
    """Where lines wrap. The longest line shows that only if others come near it, or a sentence runs on."""
    wrapped = sorted(a.end for a, b in pairwise(found) if a.text.count(" ") > 4 and _runs_on(a, b))
    if len(wrapped) > 3:
        return wrapped[len(wrapped) * 4 // 5]
    longest = max(found, key=lambda line: line.end)
    size, start = longest.piece.size, min(line.start for line in found)
    near = [(a, b) for a, b in pairwise(found) if a.end > longest.end - size * 5 and a.end - start > size * 7]
    doubtful = longest.end - start < size * 14 and setting.right > longest.end + size * 14
    running = sum(_runs_on(a, b) for a, b in near) > doubtful
    if running or (len(near) > 2 and longest.end - start > size * 18):
        ends = sorted(line.end for line in found if line.end > longest.end - size * 8)
        return ends[len(ends) * 3 // 4]
    return max(longest.end, setting.right, start + size * 22)


def _runs_on(last: Line, line: Line) -> bool:
    """Whether the words alone show that a sentence goes on."""
    if scripts.UNSPACED.match(last.text[-1]):
        return len(last.text) > 11 and not line.label and not ENDS_SENTENCE.search(last.text)
    return line.text[0].islower() and last.text.count(" ") > 1 and not (line.code or line.label)


def _leading(found: list[Line]) -> float:
    """From one line of a paragraph to the next, in sizes."""
    pairs = [(a, b) for a, b in pairwise(found) if a.piece.size == b.piece.size and not b.code]
    steps = [((b.piece.base - a.piece.base) / b.piece.size, _runs_on(a, b)) for a, b in pairs]
    running = sorted(step for step, runs in steps if runs and 0.9 < step < 2.6)
    if len(running) > 1:
        return running[len(running) // 3]
    return min([1.5, *(step for step, _ in steps if step > 1)])


def _wraps(last: Line, line: Line, edge: float) -> bool:
    room, size = edge - last.end, line.piece.size
    if room > size * 25 or LEADER in last.text:
        return False
    if line.text[0].islower() and not ENDS_SENTENCE.search(last.text) and room < (edge - last.start) * 0.35:
        return True
    word = (
        first_word(line.piece)
        if line.start == line.piece.left
        else size * 0.55 * len(line.text.partition(" ")[0])
    )
    return room < word + size * 0.6 or (last.text[-1] == "-" and line.text[0].islower())


def _parts(held: list[Line], line: Line, edge: float, leading: float) -> bool:
    """Whether the line begins something new."""
    first, last, size = held[0], held[-1], line.piece.size
    step = (line.piece.base - last.piece.base) / size
    if first.code and line.code:
        return step > 3.2
    wraps = _wraps(last, line, edge)
    runs_on = wraps and not ENDS_SENTENCE.search(last.text)
    alike = abs(size - last.piece.size) < size * 0.2
    if (
        runs_on
        and alike
        and step < 1.75
        and not first.code
        and _runs_on(last, line)
        and last.bold == line.bold
    ):
        return False
    if abs(size - last.piece.size) > size * 0.08 and not (
        runs_on and alike and step < 1.5 and last.bold == line.bold
    ):
        return True
    if step > max(leading, 1.15) * 1.17 + 0.03 or (first.code and not wraps) or (line.code and not runs_on):
        return True
    if line.spans[0].style & RAISED and not runs_on:
        return True
    if line.label and (
        not runs_on
        or line.label["box"]
        or (first.label and line.start < first.start + size / 2)
        or (line.label["bullet"] and line.label[0] not in "-\u2013\u2014\u2212*")
    ):
        return True
    if last.bold != line.bold and (
        not wraps
        or (last.bold and len(held) == 1 and not line.text[0].islower() and not line.spans[0].style & BOLD)
    ):
        return True
    shift = (line.start - last.start) / size
    centred = abs(line.start + line.end - last.start - last.end) < size
    if (
        centred
        and abs(shift) > 0.5
        and not (len(held) > 1 and last.end > edge - size and ENDS_SENTENCE.search(last.text))
    ):
        return False
    if shift > 0.7:
        return not (first.label or wraps) if len(held) == 1 else not (runs_on and line.text[0].islower())
    if shift < -0.7 and (len(held) > 1 or not wraps or (first.label and not runs_on)):
        return not (runs_on and line.text[0].islower())
    if first.label and not wraps and len(held) == 1:
        return True
    return not wraps and len(held) > 1 and _wraps(held[-2], last, edge)


def _draft(held: list[Line], edge: float) -> Draft:
    first = held[0]
    if all(line.code for line in held):
        return Code(_code([line.piece for line in held]))
    spans = first.spans
    large = first.bold or first.piece.size > 13
    for last, line in pairwise(held):
        centred = (
            abs(line.start + line.end - last.start - last.end) < line.piece.size
            and abs(line.start - last.start) > 2
        )
        if _wraps(last, line, edge) or (large and centred):
            spans = run_on(spans, line.spans)
        else:
            spans = [*spans, Span("\n"), *line.spans]
    passage = Passage(
        spans,
        first.piece.size,
        len(held),
        all(line.bold for line in held),
        left=first.start,
        rest_left=held[-1].start,
    )
    passage.full = edge - held[-1].end < first.piece.size * 5
    if label := first.label:
        passage.label = label[0]
    return passage


def _code(pieces: list[Piece]) -> str:
    """With its indents, its columns and its empty lines."""
    widest = max((word for piece in pieces for word in piece.words), key=lambda word: len(word.text))
    pitch, left = (widest.right - widest.left) / len(widest.text) or 1, min(piece.left for piece in pieces)
    steps = [b.base - a.base for a, b in pairwise(pieces)]
    text = ""
    for piece, step in zip(pieces, [0, *steps], strict=True):
        text += "\n" * (step > min([piece.size * 1.4, *steps]) * 1.6)
        end = left
        for word in piece.words:
            spaces = min(round((word.left - end) / pitch), 200)
            text += " " * max(spaces, bool(word.spaced) and end != left) + word.text
            end = word.right
        text += "\n"
    return text
