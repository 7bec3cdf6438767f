"""One chapter of a book, as a site."""

import re
from collections.abc import Collection
from urllib.parse import quote, unquote

from lxml import etree

from recast_engines.families.browser.site import HTML, Resource, Site
from recast_engines.shared import trees
from recast_engines.shared.epub import Book, Chapter
from recast_engines.shared.trees import Node
from recast_engines.task import Task

XHTML = "application/xhtml+xml; charset=utf-8"
# A link within the book leads here until the chapters are bound.
WITHIN = "https://book.invalid/"
VIEWPORT = re.compile(r"(width|height)\s*=\s*(\d{1,5})")
# A cover fills its page, and no more.
COVER = """html, body { margin: 0 }
svg, img { display: block; margin: auto; max-width: 100%; max-height: 99vh }"""
FIXED = "html {{ width: {0}px; height: {1}px; contain: strict; zoom: {2} }} body {{ margin: 0 }}"
OWN_PAPER = "@page {{ size: {0}px {1}px; margin: 0 }}"


def links(root: Node, chapter: Chapter, book: Book) -> list[tuple[Node, str, str]]:
    """Each link within the book, with the file and the place that it leads to."""
    addresses = ((link, link.get("href")) for link in root.iter("{*}a") if link.get("href"))
    found = ((link, book.locate(chapter.path, to), unquote(to.partition("#")[2])) for link, to in addresses)
    return [(link, path, place) for link, path, place in found if path]


def fixed_size(root: Node) -> tuple[int, int] | None:
    for meta in root.iter("{*}meta"):
        said = dict(VIEWPORT.findall(meta.get("content", ""))) if meta.get("name") == "viewport" else {}
        if len(said) == 2 and all(map(int, said.values())):
            return int(said["width"]), int(said["height"])
    for box in root.xpath("//*[local-name()='svg']/@viewBox")[:1]:
        if len(numbers := re.findall(r"(\d{1,5})(?:\.\d*)?", box)) == 4 and all(map(int, numbers[2:])):
            return int(numbers[2]), int(numbers[3])
    return None


class ChapterSite(Site):
    def __init__(
        self, book: Book, chapter: Chapter, places: Collection[str], area: tuple[float, float] | None
    ) -> None:
        """Links and bookmarks lead to `places`. `area` is that of the paper, if one was chosen."""
        root = book.tree(chapter)
        space = root.tag.removesuffix("html")
        for link, path, place in links(root, chapter, book):
            link.set("href", f"{WITHIN}{quote(path)}#{quote(place, safe='')}")
        etree.strip_elements(root, "{*}script", "{*}base", "{*}case", with_tail=False)
        if (head := root.find("{*}head")) is None:
            root.insert(0, head := root.makeelement(f"{space}head"))
        # Chromium notes where a place is only if the page links to it.
        for place in sorted(filter(None, places)):
            trees.add(root, f"{space}a", {"href": f"#{quote(place, safe='')}", "style": "display:none"})
        if size := chapter.is_fixed and fixed_size(root):
            scale = min(area[0] / size[0], (area[1] - 1) / size[1]) if area else 1
            trees.add(head, f"{space}style", text=(FIXED if area else FIXED + OWN_PAPER).format(*size, scale))
        elif not any("".join(body.itertext()).strip() for body in root.iterfind("{*}body")):
            trees.add(head, f"{space}style", text=COVER)
        super().__init__(etree.tostring(root, encoding=str, method="xml" if space else "html"))
        self.entry, self._book, self._type = chapter.path, book, XHTML if space else HTML
        if not space:
            self.text = f"<!DOCTYPE html>{self.text}"

    def get(self, path: str) -> Resource | None:
        if path == self.entry:
            self.asked[path] = True
            return Resource(self.text.encode(errors="replace"), self._type)
        found = self._book.locate("", quote(path))
        self.asked[path] = bool(found)
        if not found:
            return None
        content = self._book.read(found)
        return Resource(content, self._book.content_type(found, content))

    def warn_of_losses(self, task: Task) -> None:
        """The book has one warning for all its chapters."""
