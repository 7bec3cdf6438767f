"""The files that a page may load. The browser is given these and nothing else."""

from typing import NamedTuple

HTML = "text/html; charset=utf-8"


class Resource(NamedTuple):
    content: bytes
    content_type: str


class Site:
    """A lone page."""

    def __init__(self, text: str) -> None:
        self.text = text  # of the page, as HTML
        self.entry = "index.html"  # the page's own path
        self.asked: dict[str, bool] = {}  # each path, and whether it was there

    def get(self, path: str) -> Resource | None:
        """`path` is decoded, and has no leading slash, query or fragment."""
        found = Resource(self.text.encode(errors="replace"), HTML) if path == self.entry else None
        self.asked[path] = found is not None
        return found
