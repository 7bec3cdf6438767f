"""Formats that are text. They have no signature, so the extension's claim may break a tie."""

import json
import re

from recast import formats
from recast_engines.shared import decoding, delimited

# Any declaration, comments and doctype.
PROLOGUE = r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(\[.*?\]\s*)?>)*+"
FLAGS = re.DOTALL | re.IGNORECASE
SVG = re.compile(PROLOGUE + r"<(\w+:)?svg[\s>]", FLAGS)
HTML_PAGE = re.compile(r"\s*<!DOCTYPE\s+html|" + PROLOGUE + r"<(html|head|body)[\s>]", FLAGS)
HTML_FRAGMENT = re.compile(
    PROLOGUE + r"<(meta|title|style|link|script|div|p|h[1-6]|table|[uo]l|section|article|main"
    r"|center|br|font|form)[\s>/]",
    FLAGS,
)
# Text that is the source of a format which Recast does not read: nobody wants it printed as it is.
FOREIGN = re.compile(r"\s*(<\?xml|%!PS|MIME-Version:|#EXTM3U|ffconcat )", FLAGS)
MARKDOWN = re.compile(r"^(#{1,6} \S|```|\|? ?:?-{3,}:? ?\|)|\]\(https?://|\*\*\w", re.MULTILINE)
CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1A), *range(0x1C, 0x1F)])


def detect(head: bytes, claimed: str) -> str | None:
    text = head.decode(decoding.encoding_of(head), errors="replace").removeprefix("\ufeff")
    named_as_text = claimed in ("txt", "md", "html", *formats.DELIMITED, *formats.RECORDS)
    # Exports do hold a stray control character now and then; binary data has one in ten.
    spelt = text.encode(errors="replace")
    if len(spelt) - len(spelt.translate(None, CONTROLS)) > (len(text) // 25 if named_as_text else 0):
        return None
    if HTML_PAGE.match(text):
        return "html"
    if SVG.match(text) and claimed != "md":
        return "svg"
    if claimed in ("txt", "md", "html"):  # any text is valid as these
        return claimed
    if HTML_FRAGMENT.match(text):
        return "html"
    if FOREIGN.match(text):
        return None
    if table := table_format(text):
        kind = formats.RECORDS if table in formats.RECORDS else formats.DELIMITED
        broken_json = claimed in formats.RECORDS and text.lstrip().startswith(("[", "{"))
        return claimed if claimed in kind or broken_json else table
    if named_as_text:
        return claimed
    if claimed in formats.SOURCES and claimed != "doc":  # Word opens plain text of that name
        return None
    return "md" if MARKDOWN.search(text) else "txt"


def table_format(text: str) -> str | None:
    """The format of a text that is clearly a table, from its start."""
    if records := _json_format(text.strip()):
        return records
    if delimited.EXCEL_HINT.match(text):
        return "csv"
    for split in delimited.splits(text)[:1]:
        prose = split.spaced or any(map(MARKDOWN.match, text.splitlines()[:2]))
        if len(split.rows) > 1 and split.regularity > 0.7 and not prose:
            return "tsv" if split.delimiter == "\t" else "csv"
    return None


def _json_format(text: str) -> str | None:
    if not text.startswith(("[", "{")):
        return None
    try:
        _, end = json.JSONDecoder(parse_int=str).raw_decode(text)
    except (ValueError, RecursionError):
        # Longer than the head, or damaged, which its reader will explain.
        return "json" if re.match(r'[\[\s]*\{\s*"|\[\s*\[', text) else None
    rest = text[end:].lstrip()
    return "json" if not rest else "jsonl" if rest.startswith(("[", "{")) else None
