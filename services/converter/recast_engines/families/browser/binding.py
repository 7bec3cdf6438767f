"""One PDF of a book's printed chapters, with its bookmarks and the links between them."""

import io
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pikepdf
from pikepdf import Array, Name, OutlineItem

from recast_engines.families.browser.book_site import WITHIN
from recast_engines.shared import excerpts, pages
from recast_engines.shared.epub import Book
from recast_engines.shared.epub.contents import Entry
from recast_engines.task import Target, Task


class Binding(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._pdf = self.enter_context(pikepdf.new())
        self._places: dict[tuple[str | None, str], Array] = {}  # by a chapter's path and a place in it
        self._headings: list[Entry] = []

    def add(self, printed: Path, path: str) -> int:
        """Returns how many pages the book now has."""
        # In memory, since a book may have more chapters than a process may have open files.
        chapter = self.enter_context(pikepdf.open(io.BytesIO(printed.read_bytes())))
        start = len(self._pdf.pages)
        self._pdf.pages.extend(chapter.pages)
        copies = {
            old.obj.objgen: new.obj for old, new in zip(chapter.pages, self._pdf.pages[start:], strict=True)
        }

        def note(place: str, destination: Any) -> None:
            if page := copies.get(destination[0].objgen):
                self._places[path, place] = Array([page, *list(destination)[1:]])

        self._places[path, ""] = Array([self._pdf.pages[start].obj, Name.XYZ, None, None, None])
        for name, destination in chapter.Root.get("/Dests", {}).items():
            note(unquote(name[1:]), destination)
        waiting = [(0, item) for item in reversed(chapter.open_outline().root)]
        while waiting:
            level, item = waiting.pop()
            waiting += [(level + 1, child) for child in reversed(item.children)]
            if isinstance(item.destination, Array):
                note(place := f" heading {len(self._headings)}", item.destination)
                self._headings.append(Entry(level, item.title, path, place))
        return len(self._pdf.pages)

    def finish(self, book: Book, contents: list[Entry]) -> None:
        """Without a table of contents, the headings are the bookmarks."""
        for page in self._pdf.pages:
            if "/StructParents" in page:
                del page["/StructParents"]
            if "/Annots" in page:
                page.Annots = Array([link for link in page.obj.Annots.as_list() if self._connect(link)])
        with self._pdf.open_outline() as outline:
            levels = [outline.root]
            for entry in _leading_somewhere(contents or self._headings):
                del levels[entry.level + 1 :]
                if (destination := self._destination(entry.path, entry.place)) is not None:
                    levels[-1].append(item := OutlineItem(entry.title, destination))
                    levels.append(item.children)
        for name, value in ("/Title", book.title), ("/Author", book.author):
            if value:
                self._pdf.docinfo[name] = value[:4000]

    def save(self, target: Target, task: Task) -> None:
        numbers = pages.select(target.options.pages, len(self._pdf.pages))
        path, pdf = target.new_file(pages=len(numbers)), self._pdf
        if len(numbers) < len(pdf.pages):
            excerpts.write_excerpt(pdf, numbers, path, task)
        else:
            pdf.save(path, object_stream_mode=pikepdf.ObjectStreamMode.generate)

    def _destination(self, path: str | None, place: str) -> Array | None:
        return self._places.get((path, place), self._places.get((path, "")))

    def _connect(self, link: Any) -> bool:
        """Returns whether the link leads anywhere."""
        if "/StructParent" in link:
            del link["/StructParent"]
        address = str(link.A.get("/URI", "")) if "/A" in link else ""
        if not address.startswith(WITHIN):
            return bool(address)
        path, _, place = address.removeprefix(WITHIN).partition("#")
        del link["/A"]
        if (destination := self._destination(unquote(path), unquote(place))) is not None:
            link.Dest = destination
        return destination is not None


def _leading_somewhere(entries: list[Entry]) -> list[Entry]:
    """A mere title leads to the first entry below it."""
    found: list[Entry] = []
    for entry in reversed(entries):
        found.append(
            entry if entry.path or not found else found[-1]._replace(level=entry.level, title=entry.title)
        )
    return found[::-1]
