"""Page labels. Page iv stays page iv, and a page with no label has its number in the bundle."""

from pikepdf import Dictionary, Name, Pdf

from recast_engines.families.bundle.merging.part import Feature, Part
from recast_engines.shared.pdf_objects import Node, tree, tree_entries


class Labels(Feature):
    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._styles: dict[int, Node] = {}
        self._needed = False

    def add(self, part: Part) -> None:
        self._styles[part.start] = Dictionary(S=Name.D, St=part.start + 1)
        for start, style in tree_entries(part.root.get("/PageLabels"), "/Nums"):
            if isinstance(start, int) and 0 <= start < len(part.pages) and isinstance(style, Dictionary):
                self._styles[part.start + start] = part.copied(style)
                self._needed = True

    def finish(self) -> None:
        if self._needed:
            self.merged.Root.PageLabels = tree(self._styles.items(), "/Nums")
