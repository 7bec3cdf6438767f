"""A book in EPUB 2 or 3: its title, its chapters in order and its files.

chapters     a chapter's tree         contents    the table of contents         protection   fonts and DRM
"""

import posixpath
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from recast_engines.shared import trees
from recast_engines.shared.archive import Archive
from recast_engines.shared.epub import chapters
from recast_engines.shared.epub.protection import Protection
from recast_engines.shared.page_zip import ELSEWHERE, content_type
from recast_engines.shared.trees import Node
from recast_engines.shared.wording import listed
from recast_engines.task import Task, corrupt

PAGES = (
    "application/xhtml+xml",
    "text/html",
    "image/svg+xml",
    "application/x-dtbook+xml",
    "text/x-oeb1-document",
)
FIXED = "pre-paginated"
FORGIVING = etree.XMLParser(**trees.SETTINGS, recover=True)


class Chapter(NamedTuple):
    path: str
    content_type: str
    is_fixed: bool  # a page of a set size, as in a comic


class Book:
    def __init__(self, task: Task) -> None:
        self._task, self._archive = task, Archive(task)
        self._protection: Protection | None = None
        container = self.xml("META-INF/container.xml")
        path = next((each.get("full-path") for each in container.iter("{*}rootfile")), None) or ""
        self._package = package = self.xml(path := self.locate("", path) or "")
        self.title, self.author = " ".join(self._said("title")[:1]), ", ".join(self._said("creator"))
        if self._archive.find("META-INF/encryption.xml"):
            named = (
                each.text or ""
                for each in package.iter("{*}identifier")
                if each.get("id") == package.get("unique-identifier")
            )
            identifiers = [*named, *self._said("identifier")]
            self._protection = Protection(self.xml("META-INF/encryption.xml"), identifiers, self.locate)
        self._items = {item.get("id"): item for item in package.iterfind("{*}manifest//{*}item")}
        self._paths = {name: self.locate(path, item.get("href", "")) for name, item in self._items.items()}
        self._types = {self._paths[name]: item.get("media-type") for name, item in self._items.items()}
        self.chapters = self._spine()

    def locate(self, origin: str, address: str) -> str | None:
        """The file that an address in the file `origin` leads to, if the book has it."""
        if ELSEWHERE.match(address):
            return None
        if not (path := address.strip().partition("#")[0].partition("?")[0]):
            return origin
        spellings = (posixpath.join("/", posixpath.dirname(origin), each) for each in (unquote(path), path))
        return next(
            filter(None, (self._archive.find(posixpath.normpath(each).lstrip("/")) for each in spellings)),
            None,
        )

    def read(self, path: str) -> bytes:
        content = self._archive.read(path)
        return self._protection.reveal(path, content) if self._protection else content

    def content_type(self, path: str, content: bytes) -> str:
        return self._types.get(path) or content_type(path, content)

    def xml(self, path: str) -> Node:
        if not (found := self._archive.find(path)):
            raise corrupt("epub")
        try:
            root = etree.fromstring(chapters.with_characters(self.read(found)), FORGIVING)
        except etree.XMLSyntaxError as error:
            raise corrupt("epub") from error
        if root is None:
            raise corrupt("epub")
        return root

    def tree(self, chapter: Chapter) -> Node:
        """In XHTML's namespace, or in none if it had to be read as HTML."""
        if chapter.content_type in PAGES:
            return chapters.parse(self.read(chapter.path))
        return chapters.of_picture(posixpath.basename(chapter.path))

    def navigation(self) -> list[str]:
        """The files that hold the table of contents, the newer kind first."""
        newer = [name for name, item in self._items.items() if "nav" in item.get("properties", "").split()]
        older = [spine.get("toc") for spine in self._package.iterfind("{*}spine")]
        return [path for name in (*newer, *older) if (path := self._paths.get(name))]

    def _said(self, name: str) -> list[str]:
        found = self._package.iterfind(f"{{*}}metadata//{{*}}{name}")
        return [text for each in found if (text := " ".join((each.text or "").split()))]

    def _spine(self) -> list[Chapter]:
        said = {
            each.get("property") or each.get("name"): each.text or each.get("content", "")
            for each in self._package.iter("{*}meta")
        }
        all_fixed = said.get("rendition:layout", "").strip() == FIXED or said.get("fixed-layout") == "true"
        found: dict[str, Chapter] = {}
        lost = []
        for entry in self._package.iterfind("{*}spine/{*}itemref"):
            own = entry.get("properties", "")
            if chapter := self._chapter(
                name := entry.get("idref"), FIXED in own or (all_fixed and "reflowable" not in own)
            ):
                found.setdefault(chapter.path, chapter)
            else:
                lost.append(self._items[name].get("href", "") if name in self._items else str(name))
        if not found:
            raise corrupt("epub")
        if lost:
            message = f"These chapters are missing from the book, or are not pages: {listed(lost)}."
            self._task.warn("content_dropped", message)
        return list(found.values())

    def _chapter(self, name: str, is_fixed: bool) -> Chapter | None:
        """An item that is not a page names another to show in its place."""
        ways = []
        while name in self._items and name not in ways:
            ways.append(name)
            name = self._items[name].get("fallback")
        found = [
            Chapter(path, self._types[path] or PAGES[0], is_fixed)
            for way in ways
            if (path := self._paths[way])
        ]
        pages = (each for each in found if each.content_type in PAGES)
        return next(pages, None) or next(
            (each for each in found if each.content_type.startswith("image/")), None
        )
