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
        start = self.merged.pages[part.start].obj
        for _, title in part.origin.trail[shared:]:
            bookmark = Dictionary(Title=String(title), Dest=Array([start, Name.Fit]))
            self._append(made := self.merged.make_indirect(bookmark), showing=1)
            self._open.append(made)
        if isinstance(first := at(part.root, "/Outlines", "/First"), Dictionary):
            if "/First" not in self._open[-1]:
                self._open[-1].Count = -1
            self._adopt(part.copied(first))

    def _adopt(self, bookmark: Node) -> None:
        own, seen = [], set[Identity]()
        while isinstance(bookmark, Dictionary) and first_visit(bookmark, seen):
            own.append(bookmark if bookmark.is_indirect else self.merged.make_indirect(bookmark))
            bookmark = bookmark.get("/Next")
        for place, each in enumerate(own):
            remove(each, "/Next", "/Prev")
            below = count if isinstance(count := each.get("/Count"), int) and count > 0 else 0
            self._append(each, showing=below + bool(place))  # the first was counted to close its parent

    def _append(self, bookmark: Node, showing: int) -> None:
        bookmark.Parent = parent = self._open[-1]
        if "/Last" in parent:
            parent.Last.Next, bookmark.Prev = bookmark, parent.Last
        else:
            parent.First = bookmark
        parent.Last = bookmark
        for above in reversed(self._open):
            count = above.get("/Count", 0)
            above.Count = count - showing if count < 0 else count + showing
            if count < 0:
                break
