"""The files that a page may load. The browser is given these and nothing else."""

from typing import NamedTuple

from recast_engines.shared.wording import listed
from recast_engines.task import Task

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

    def warn_of_losses(self, task: Task) -> None:
        """Once the page has loaded all that it will."""
        if missing := [path for path, found in self.asked.items() if not found]:
            task.warn(
                "link_blocked",
                f"The page refers to files that were not sent with it: {listed(missing)}. "
                "Send their folder too, with `--assets` or `assets=`, or zip them with the page as index.",
            )
