"""Named destinations, and the links and bookmarks that lead to them."""

from collections.abc import Iterator

from pikepdf import Array, Dictionary, Name, Pdf, String

from recast_engines.families.bundle.merging.part import Feature, Part, actions_of, unused
from recast_engines.shared.pdf_objects import (
    Identity,
    Node,
    at,
    first_visit,
    tree,
    tree_entries,
)


class Destinations(Feature):
    """Both kinds of name become strings. One keeps its spelling unless an earlier part has it."""

    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._places: dict[str, Node] = {}  # by the name's bytes, as Latin-1

    def prepare(self, part: Part) -> None:
        named = tree_entries(at(part.root, "/Names", "/Dests"), "/Names")
        own = {_spelt(key): place for key, place in named if isinstance(key, String)}
        if isinstance(old_style := part.root.get("/Dests"), Dictionary):
            spelt = ((key[1:].encode(errors="surrogateescape"), place) for key, place in old_style.items())
            own = {name.decode("latin-1"): place for name, place in spelt} | own
        self._renamed = {name: unused(name, self._places, own) for name in own if name in self._places}
        self._own = own
        for place in own.values():
            _settle(place.get("/D") if isinstance(place, Dictionary) else place, part)
        for holder, key in _references(part):
            if isinstance(place := holder.get(key), Name | String):
                name = _spelt(place)
                if name not in own and name not in self._renamed:  # it must lead into no other part
                    self._renamed[name] = f"missing {part.start} {name}"
                if name in self._renamed or isinstance(place, Name):
                    holder[key] = String(self._renamed.get(name, name).encode("latin-1"))
            else:
                _settle(place, part)

    def add(self, part: Part) -> None:
        if self._own:
            places = part.copied(Array(self._own.values()))
            self._places.update(
                zip((self._renamed.get(name, name) for name in self._own), places, strict=True)
            )

    def finish(self) -> None:
        if self._places:
            entries = ((String(name.encode("latin-1")), place) for name, place in self._places.items())
            self.merged.Root.Names = Dictionary(Dests=self.merged.make_indirect(tree(entries, "/Names")))


def _spelt(name: Node) -> str:
    return bytes(name)[isinstance(name, Name) :].decode("latin-1")


def _settle(place: Node, part: Part) -> None:
    """Some producers give the page's position, which is about to change."""
    if isinstance(place, Array) and len(place) and isinstance(at_page := place[0], int):
        place[0] = part.pages[at_page] if 0 <= at_page < len(part.pages) else None


def _references(part: Part) -> Iterator[tuple[Node, str]]:
    """Each dictionary that has a destination, with its key."""
    holders, seen = [*part.annotations], set[Identity]()
    waiting = [at(part.root, "/Outlines", "/First")]
    while waiting:
        if isinstance(bookmark := waiting.pop(), Dictionary) and first_visit(bookmark, seen):
            holders.append(bookmark)
            waiting += bookmark.get("/Next"), bookmark.get("/First")
    seen.clear()
    yield from ((holder, "/Dest") for holder in holders if "/Dest" in holder and first_visit(holder, seen))
    yield from (
        (action, "/D") for action in actions_of(holders + part.pages) if action.get("/S") == Name.GoTo
    )
