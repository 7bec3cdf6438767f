"""The structure tree, which screen readers follow."""

from pikepdf import Array, Dictionary, Name, Pdf

from recast_engines.families.bundle.merging.part import Feature, Part
from recast_engines.shared.pdf_objects import (
    Identity,
    Node,
    at,
    first_visit,
    has_keys,
    members,
    remove,
    tree,
    tree_entries,
    values,
)

KEYS = ("/StructParents", "/StructParent")  # into the tree that leads from what is drawn to its element


class Tags(Feature):
    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._top = merged.make_indirect(Dictionary(Type=Name.StructTreeRoot))
        self._elements: list[Node] = []
        self._parents: list[tuple[int, Node]] = []
        self._maps: dict[str, dict[str, Node]] = {"/RoleMap": {}, "/ClassMap": {}}
        self._all_tagged = True

    def prepare(self, part: Part) -> None:
        """Its keys are numbered anew, after those of the parts before it."""
        top = part.root.get("/StructTreeRoot")
        self._own = {k: v for k, v in tree_entries(at(top, "/ParentTree"), "/Nums") if isinstance(k, int)}
        if not self._own:
            for holder in (*part.pages, *part.annotations):
                remove(holder, *KEYS)
            return
        keys = {old: new for new, old in enumerate(self._own, len(self._parents))}
        waiting, seen = [*part.pages, *part.annotations], set[Identity]()
        while waiting:
            if has_keys(holder := waiting.pop()) and first_visit(holder, seen):
                waiting += values(at(holder, "/Resources", "/XObject"))
                for key in KEYS:
                    if isinstance(old := holder.get(key), int) and old in keys:
                        holder[key] = keys[old]
                    elif old is not None:
                        del holder[key]

    def add(self, part: Part) -> None:
        self._all_tagged &= bool(self._own)
        if not self._own:
            return
        top, language = part.root.StructTreeRoot, part.root.get("/Lang")
        elements = [each for each in members(top.get("/K")) if isinstance(each, Dictionary)]
        for element in elements:
            remove(element, "/P")
            if language is not None and "/Lang" not in element:
                element.Lang = language
        for element in part.copied(Array(elements)):
            element.P = self._top
            self._elements.append(element)
        self._parents += enumerate(part.copied(Array(self._own.values())), len(self._parents))
        for key, entries in self._maps.items():
            if isinstance(own := top.get(key), Dictionary):
                entries.update({name: v for name, v in part.copied(own).items() if name not in entries})

    def finish(self) -> None:
        if not self._elements:
            return
        top, root = self._top, self.merged.Root
        top.K, top.ParentTreeNextKey = Array(self._elements), len(self._parents)
        top.ParentTree = self.merged.make_indirect(tree(self._parents, "/Nums"))
        for key, entries in self._maps.items():
            top[key] = Dictionary(entries)
        root.StructTreeRoot, root.MarkInfo = top, Dictionary(Marked=self._all_tagged)
