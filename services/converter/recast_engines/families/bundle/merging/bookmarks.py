"""A bookmark for each part, folder and container, with the part's own bookmarks under it."""

from pikepdf import Array, Dictionary, Name, Pdf, String

from recast_engines.families.bundle.merging.part import Feature, Part
from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, remove
from recast_engines.task import Origin


class Bookmarks(Feature):
    """Those of the bundle's tree are open, and those that hold a part's own are closed."""

    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        merged.Root.Outlines = merged.make_indirect(Dictionary(Type=Name.Outlines, Count=0))
        self._open: list[Node] = [merged.Root.Outlines]  # and the latest bookmark of each level
        self._before: Origin | None = None

    def add(self, part: Part) -> None:
        shared = part.origin.shared_levels(self._before)
        self._before = part.origin
        del self._open[1 + shared :]
        start = self.merged.copy_foreign(part.pages[0])
        for _, title in part.origin.trail[shared:]:
            bookmark = Dictionary(Title=String(title), Dest=Array([start, Name.Fit]))
            self._append([made := self.merged.make_indirect(bookmark)])
            self._open.append(made)
        if isinstance(first := at(part.root, "/Outlines", "/First"), Dictionary):
            self._append(self._siblings(part.copied(first)), closed=True)

    def _siblings(self, bookmark: Node) -> list[Node]:
        found, seen = [], set[Identity]()
        while isinstance(bookmark, Dictionary) and first_visit(bookmark, seen):
            found.append(bookmark if bookmark.is_indirect else self.merged.make_indirect(bookmark))
            bookmark = bookmark.get("/Next")
        remove(found[0], "/Prev")
        remove(found[-1], "/Next")
        return found

    def _append(self, bookmarks: list[Node], *, closed: bool = False) -> None:
        """Under the latest bookmark. A count is of those that show below, and is negative if closed."""
        parent, showing = self._open[-1], len(bookmarks)
        last = parent.get("/Last")
        for bookmark in bookmarks:
            bookmark.Parent = parent
            if last is None:
                parent.First = bookmark
            else:
                last.Next, bookmark.Prev = bookmark, last
            last = bookmark
            showing += max(count, 0) if isinstance(count := bookmark.get("/Count"), int) else 0
        parent.Last = last
        if closed:
            parent.Count = -showing
            return
        if (own := parent.get("/Count", 0)) < 0:  # a container's page closed it, but its parts should show
            parent.Count, showing = 0, showing - own
        for above in self._open:
            above.Count = above.get("/Count", 0) + showing
