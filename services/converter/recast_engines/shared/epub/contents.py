"""A book's table of contents."""

from typing import NamedTuple
from urllib.parse import unquote

from recast.errors import RequestError
from recast_engines.shared.epub import Book
from recast_engines.shared.trees import Node

KIND = "{http://www.idpf.org/2007/ops}type"


class Entry(NamedTuple):
    level: int  # from 0
    title: str
    path: str | None  # a mere title over others leads nowhere
    place: str


def entries(book: Book) -> list[Entry]:
    for path in book.navigation():
        try:
            root = book.xml(path)
        except RequestError:  # the book reads well without it
            continue
        lists = [nav for nav in root.iter("{*}nav") if "toc" in nav.get(KIND, "toc").split()]
        points = lists[0].iter("{*}li") if lists else root.iter("{*}navPoint")
        if found := [_entry(point, path, book) for point in points if len(point)]:
            return found
    return []


def _entry(point: Node, origin: str, book: Book) -> Entry:
    level = sum(1 for _ in point.iterancestors(point.tag))
    addresses = [each.get("href") or each.get("src") for each in point.iterchildren("{*}a", "{*}content")]
    address = next(filter(None, addresses), "")
    title = " ".join("".join(point[0].itertext()).split())
    return Entry(
        level, title, book.locate(origin, address) if address else None, unquote(address.partition("#")[2])
    )
