"""One of the PDFs that are merged, and what each of their features does about it."""

from collections.abc import Collection, Iterator
from itertools import count

from pikepdf import Array, Dictionary, Object, Pdf

from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, members, values
from recast_engines.task import Origin, Task

INHERITED = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")


class Part:
    def __init__(self, pdf: Pdf, origin: Origin, merged: Pdf, start: int, task: Task) -> None:
        self.pdf, self.root, self.origin, self.task = pdf, pdf.Root, origin, task
        self._merged, self.start = merged, start  # where its first page goes
        self.pages: list[Node] = [page.obj for page in pdf.pages]
        _hand_down(self.pages, pdf)
        every = (each for page in self.pages for each in members(page.get("/Annots")))
        self.annotations: list[Node] = [each for each in every if isinstance(each, Dictionary)]

    def copy_pages(self) -> list[Node]:
        return [self._merged.copy_foreign(page) for page in self.pages]

    def copied(self, node: Node) -> Node:
        """The merged file's counterpart. What has been copied before, such as a page, is not copied again."""
        if not isinstance(node, Object):
            return node
        return self._merged.copy_foreign(self.pdf.make_indirect(Array([node])))[0]


def _hand_down(pages: list[Node], pdf: Pdf) -> None:
    """Give each page what it inherits, since it is about to leave its tree."""
    waiting, seen = [(pdf.Root.Pages, dict[str, Node]())], {page.objgen for page in pages}
    while waiting:
        node, above = waiting.pop()
        own = {key: value for key in INHERITED if (value := at(node, key)) is not None}
        if isinstance(own.get("/Resources"), Dictionary) and not own["/Resources"].is_indirect:
            own["/Resources"] = pdf.make_indirect(own["/Resources"])  # so that the pages share it
        inherited = above | own
        for kid in members(at(node, "/Kids")):
            if first_visit(kid, seen):
                waiting.append((kid, inherited))
                continue
            for key, value in inherited.items():
                if key not in kid:
                    kid[key] = value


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


def actions_of(holders: list[Node]) -> Iterator[Node]:
    """What these pages, annotations, fields or bookmarks do, each action once."""
    waiting, seen = list[Node](), set[Identity]()
    for holder in holders:
        if ("/A" in holder or "/AA" in holder) and first_visit(holder, seen):
            waiting += holder.get("/A"), *values(holder.get("/AA"))
    while waiting:
        if isinstance(action := waiting.pop(), Dictionary) and first_visit(action, seen):
            yield action
            waiting += members(action.get("/Next"))


def unused(name: str, *taken: Collection[str]) -> str:
    choices = (f"{name}_{number}" for number in count(2))
    return next(choice for choice in choices if not any(choice in each for each in taken))
