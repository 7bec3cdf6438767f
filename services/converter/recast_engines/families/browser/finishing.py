"""What Chromium's PDF lacks, or should not have. Most pages need none of this, and are not opened again."""

import mmap
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from recast_engines.families.browser.gate import ORIGIN

if TYPE_CHECKING:
    from pikepdf import Pdf

HOST = str(urlsplit(ORIGIN).hostname).encode()
SCRIPT = b"javascript:"
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


def finish(
    path: Path,
    headings: list[str],
    bookmarks: list[tuple[int, str, str]],
    properties: Mapping[str, str],
    *,
    pack: bool,
) -> None:
    """`headings` are those whose bookmarks may lack spaces, and `properties` are such as the author.

    `bookmarks` are for a PDF that has none: the level, text and id of each heading.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # Chromium does not compress addresses or the title.
        has_dead_links = content.find(HOST) >= 0 or content.find(b"(" + SCRIPT) >= 0
    if not (has_dead_links or headings or bookmarks or any(properties.values()) or pack):
        return
    import pikepdf

    with pikepdf.open(printed := path.rename(path.with_suffix(".printed"))) as pdf:
        printed.unlink()  # it stays open
        if has_dead_links:
            _remove_dead_links(pdf)
        _respell_bookmarks(pdf, headings)
        if bookmarks:
            _add_bookmarks(pdf, bookmarks)
        for name, value in properties.items():
            if value:
                pdf.docinfo[f"/{name}"] = value[:4000]
        pdf.save(path, object_stream_mode=pikepdf.ObjectStreamMode.generate)


def _remove_dead_links(pdf: "Pdf") -> None:
    """A relative link leads to the address that was made up for the page."""
    if HOST.decode() in str(pdf.docinfo.get("/Title", "")):
        del pdf.docinfo["/Title"]
    for page in pdf.pages:
        for link in page.get("/Annots", ()):
            address = bytes(link.A.get("/URI", b"")) if "/A" in link else b""
            if HOST in address or address.startswith(SCRIPT):
                del link["/A"]  # the annotation stays, because the tags refer to it


def _respell_bookmarks(pdf: "Pdf", headings: Iterable[str]) -> None:
    def letters(text: str) -> str:
        """Those of a right-to-left heading are drawn in another order."""
        joined = "".join(text.split())
        return "".join(sorted(joined)) if RIGHT_TO_LEFT.search(joined) else joined

    spelled = {letters(heading): " ".join(heading.split()) for heading in headings}
    waiting = [pdf.Root.Outlines] if spelled and "/Outlines" in pdf.Root else []
    while waiting:
        bookmark = waiting.pop()
        waiting += [bookmark[key] for key in ("/First", "/Next") if key in bookmark]
        if title := spelled.get(letters(str(bookmark.get("/Title", "")))):
            bookmark.Title = title


def _add_bookmarks(pdf: "Pdf", bookmarks: Iterable[tuple[int, str, str]]) -> None:
    from pikepdf import Array, OutlineItem

    places = {unquote(name[1:]): Array(place) for name, place in dict(pdf.Root.get("/Dests", {})).items()}
    with pdf.open_outline() as outline:
        parents = [(0, outline.root)]
        for level, text, name in bookmarks:
            if name in places:  # or its page was not asked for
                while parents[1:] and parents[-1][0] >= level:
                    parents.pop()
                parents[-1][1].append(item := OutlineItem(" ".join(text.split()), places[name]))
                parents.append((level, item.children))
