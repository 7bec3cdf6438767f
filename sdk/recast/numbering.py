"""The patterns of `page_numbers`. They look like Python's, but a user's text never reaches `str.format`."""

import re

PLAIN = "{page}"
PART = re.compile(r"\{\{|\}\}|\{(?P<name>pages?)(?::0(?P<digits>[1-9]|1[0-9])d?)?\}|(?P<odd>\{[^{}]*\}?|\})")


def check(pattern: str) -> None:
    parts = list(PART.finditer(pattern))
    if odd := next((part["odd"] for part in parts if part["odd"]), None):
        raise ValueError(
            f"{odd[:40]!r} is not {{page}}, {{pages}} or a padded number like {{page:06}}; "
            "write a brace itself twice"
        )
    if not any(part["name"] == "page" for part in parts):
        raise ValueError('must be true, or hold {page}, like "Page {page} of {pages}" or "ACME-{page:06}"')


def label(pattern: str, page: int, pages: int) -> str:
    def filled(part: re.Match[str]) -> str:
        if not part["name"]:
            return part[0][0]
        return str(page if part["name"] == "page" else pages).zfill(int(part["digits"] or 0))

    return PART.sub(filled, pattern)
