"""A body of plain text as HTML that keeps its lines."""

import itertools
import re
from collections.abc import Iterator
from html import escape

from recast_engines.families.mail.model import UNPRINTABLE, Text

LINE_END = re.compile(r"\r*\n|[\r\f\v]")
PARAGRAPH = '<p style="white-space:pre-wrap">'  # the reader of text sees only an element's own style
DEEPEST_QUOTE = 12  # no reader tells more levels apart


def to_html(body: Text) -> str:
    lines = [UNPRINTABLE.sub("", line) for line in LINE_END.split(body.text.strip("\r\n").rstrip())]
    levelled = _flowed(lines, body.deletes_space) if body.flowed else ((0, line) for line in lines)
    pieces, depth = [], 0
    for level, group in itertools.groupby(levelled, lambda line: min(line[0], DEEPEST_QUOTE)):
        pieces.append("<blockquote>" * (level - depth) + "</blockquote>" * (depth - level))
        for has_text, paragraph in itertools.groupby((line.rstrip() for _, line in group), bool):
            if has_text:
                pieces.append(f"{PARAGRAPH}{'<br>'.join(map(escape, paragraph))}</p>")
        depth = level
    return f'<div class="recast-plain">{"".join(pieces)}{"</blockquote>" * depth}</div>'


def _flowed(lines: list[str], deletes_space: bool) -> Iterator[tuple[int, str]]:
    """Each line with its depth of quotation. One that ends in a space goes on in the next (RFC 3676)."""
    held, held_level = list[str](), 0
    for line in lines:
        level = len(line) - len(line := line.lstrip(">"))
        line = line.removeprefix(" ")
        is_signature = line == "-- "
        if held and (level != held_level or is_signature or not line):
            yield held_level, "".join(held)
            held = []
        if line.endswith(" ") and not is_signature:
            held.append(line[:-1] if deletes_space else line)
            held_level = level
        else:
            yield level, "".join([*held, line])
            held = []
    if held:
        yield held_level, "".join(held)
