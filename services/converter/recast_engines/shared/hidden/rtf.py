"""What an RTF file hides. Its text is left to `odt`, which finds it once LibreOffice has made an odt."""

import re

from recast_engines.shared import rtf
from recast_engines.shared.hidden import documents
from recast_engines.task import Target, Task

MARKED = re.compile(rb"\\(?:v|deleted|revised|annotation|[cp]rauth|old[cp]props)(?![a-z0])")
MOVE = re.compile(rb"\\mv(?<!\\\\mv)([ft])(?![a-z])")
HIDDEN_SHAPE = re.compile(rb"\\sn\s+fHidden\s*\}\s*\{\\sv\s+1\b")
GROUP = re.compile(rb"(?s)\{\s*\\shpgrp\b.*?(?=\{\s*\\shp(?:grp)?\b)")  # up to its first member


def may_hide(text: bytes) -> bool:
    return MARKED.search(text) is not None


def with_moves_as_changes(text: bytes) -> bytes:
    """LibreOffice would print moved text in both places."""
    return MOVE.sub(lambda found: b"\\deleted" if found[1] == b"f" else b"\\revised", text)


def apply_to_shapes(text: bytes, targets: list[Target], task: Task) -> bytes:
    """LibreOffice would draw a hidden shape like any other."""
    if not (HIDDEN_SHAPE.search(text) and documents.shapes_must_go(targets, task)):
        return text
    for group in reversed(list(GROUP.finditer(text))):
        if HIDDEN_SHAPE.search(group[0]):
            text = text[: group.start()] + text[rtf.group_end(text, group.start() + 1) + 1 :]
    for word in b"shp", b"shppict", b"pict":
        for start, end in reversed(list(rtf.groups(text, word))):
            if HIDDEN_SHAPE.search(text, start, end):
                text = text[:start] + text[end:]
    return text
