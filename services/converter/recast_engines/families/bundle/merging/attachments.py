"""The files that are attached to a whole PDF, and the scripts that its form fields call."""

from pikepdf import Dictionary, Pdf, String

from recast_engines.families.bundle.merging.part import Feature, Part, unused
from recast_engines.shared.pdf_objects import Node, at, members, tree, tree_entries


class Attachments(Feature):
    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._trees: dict[str, dict[str, Node]] = {"/EmbeddedFiles": {}, "/JavaScript": {}}

    def add(self, part: Part) -> None:
        for key, entries in self._trees.items():
            if key == "/JavaScript" and not members(at(part.root, "/AcroForm", "/Fields")):
                continue
            for name, value in tree_entries(at(part.root, "/Names", key), "/Names"):
                entries[unused(str(name), entries) if str(name) in entries else str(name)] = part.copied(
                    value
                )

    def finish(self) -> None:
        root = self.merged.Root
        for key, entries in self._trees.items():
            if entries:
                root.Names = root.get("/Names", Dictionary())
                root.Names[key] = tree(((String(name), value) for name, value in entries.items()), "/Names")
