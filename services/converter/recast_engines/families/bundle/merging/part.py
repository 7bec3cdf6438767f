"""One of the PDFs that are merged, and what each of their features does about it."""

from collections.abc import Collection
from itertools import count

from pikepdf import Array, Dictionary, Object, Pdf

from recast_engines.shared.pdf_objects import Node, members
from recast_engines.task import Origin, Task


class Part:
    def __init__(self, pdf: Pdf, origin: Origin, merged: Pdf, task: Task) -> None:
        self.pdf, self.root, self.origin, self.task = pdf, pdf.Root, origin, task
        self._merged, self._listed = merged, list(pdf.pages)
        self.start = len(merged.pages)  # where its first page goes
        self.pages: list[Node] = [page.obj for page in self._listed]
        every = (each for page in self.pages for each in members(page.get("/Annots")))
        self.annotations: list[Node] = [each for each in every if isinstance(each, Dictionary)]

    def copy_pages(self) -> None:
        pages = self._merged.pages
        for page in self._listed:
            pages.append(page)

    def copied(self, node: Node) -> Node:
        """The merged file's counterpart. What has been copied before, such as a page, is not copied again."""
        if not isinstance(node, Object):
            return node
        return self._merged.copy_foreign(self.pdf.make_indirect(Array([node])))[0]


class Feature:
    """Something that a PDF keeps for the whole document, and not with its pages."""

    def __init__(self, merged: Pdf) -> None:
        self.merged = merged

    def prepare(self, part: Part) -> None:
        """Change the part, before its pages are copied."""

    def add(self, part: Part) -> None:
        """Take over what it has, after its pages are copied."""

    def finish(self) -> None:
        """Write what all the parts have together."""


def unused(name: str, *taken: Collection[str]) -> str:
    choices = (f"{name}_{number}" for number in count(2))
    return next(choice for choice in choices if not any(choice in each for each in taken))
