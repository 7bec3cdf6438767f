"""Layers, each in the state that it had."""

from pikepdf import Array, Dictionary, Name, Pdf, String

from recast_engines.families.bundle.merging.part import Feature, Part
from recast_engines.shared.pdf_objects import Node, at, identity, members


class Layers(Feature):
    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._groups: list[Node] = []
        self._lists: dict[str, list[Node]] = {
            key: [] for key in ("/OFF", "/Order", "/AS", "/RBGroups", "/Locked")
        }

    def add(self, part: Part) -> None:
        if not isinstance(layers := part.root.get("/OCProperties"), Dictionary):
            return
        layers = part.copied(layers)
        groups, shown = members(layers.get("/OCGs")), layers.get("/D")
        _, title = part.origin.trail[-1]
        self._groups += groups
        for key, entries in self._lists.items():
            own = members(at(shown, key))
            entries += [Array([String(title), *own])] if own and key == "/Order" else own
        if at(shown, "/BaseState") == Name.OFF:
            settled = {identity(group) for key in ("/ON", "/OFF") for group in members(at(shown, key))}
            self._lists["/OFF"] += [group for group in groups if identity(group) not in settled]

    def finish(self) -> None:
        if self._groups:
            shown = Dictionary({key: Array(entries) for key, entries in self._lists.items() if entries})
            shown.Name = String("Default")
            self.merged.Root.OCProperties = Dictionary(OCGs=Array(self._groups), D=shown)
