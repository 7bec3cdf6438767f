"""A book, read as one web page that holds its chapters, so that links and notes lead from one to another."""

from urllib.parse import quote, unquote

from lxml import etree

from recast_engines.families.text import html
from recast_engines.families.text.html import looks, showing
from recast_engines.families.text.html.flow import Reading
from recast_engines.shared.epub import Book, Chapter
from recast_engines.shared.hidden.html import Element
from recast_engines.shared.page_zip import ELSEWHERE
from recast_engines.shared.structure import plain
from recast_engines.shared.structure.blocks import Block, Heading
from recast_engines.task import MEGA, Target, Task

KIND = "{http://www.idpf.org/2007/ops}type"
NOTES = {"footnote", "endnote", "rearnote", "doc-footnote", "doc-endnote"}
PAGE_NUMBERS = {"pagebreak", "doc-pagebreak"}  # of the printed book, in the middle of sentences
PACKED_BY = 4


def read(task: Task, target: Target) -> list[Block]:
    book, whole = Book(task), etree.HTMLParser().makeelement("html")
    task.expect(seconds=task.source.stat().st_size * PACKED_BY / MEGA * html.SECONDS_PER_MEGABYTE)
    for chapter in book.chapters:
        whole.append(_shown(book, chapter, bool(target.options.hidden)))
    reading = Reading(whole, task)
    blocks = reading.blocks()
    if not reading.has_text:
        html.explain_no_text(reading, target, task, can_print=reading.has_pictures)
    first = next((plain.spelt(block.text).strip() for block in blocks if isinstance(block, Heading)), "")
    return blocks if first.casefold() == book.title.casefold() else [Heading(1, book.title), *blocks]


def _shown(book: Book, chapter: Chapter, everything: bool) -> Element:
    def load(address: str) -> bytes | None:
        return book.read(path) if (path := book.locate(chapter.path, address)) else None

    root = book.tree(chapter)
    for element in root.iter("*"):
        element.tag = element.tag.rpartition("}")[2].lower()
        if kind := element.get(KIND) or element.get("epub:type"):
            element.set("role", f"{element.get('role', '')} {kind}")
    etree.strip_elements(root, "case", with_tail=False)  # a switch has a default for any reader
    for role in root.xpath("//@role"):
        element = role.getparent()
        if NOTES.intersection(role.split()):  # hidden until its mark is touched
            element.set("style", "display:block!important")
        elif PAGE_NUMBERS.intersection(role.split()) and len("".join(element.itertext())) < 12:
            element.text, element[:] = None, []
    showing.prune(root, load, everything=everything, scripts=False)
    looks.spread_classes(root)
    etree.strip_elements(root, "head", "style", with_tail=False)
    for name in root.xpath("//@id | //a/@name"):
        name.getparent().set(name.attrname, f"{chapter.path}/{name}")
    root.set("id", f"{chapter.path}/")
    for address in root.xpath("//a/@href | //img/@src"):
        if not ELSEWHERE.match(address):
            path = book.locate(chapter.path, address) if address.attrname == "href" else None
            place = quote(f"{path}/{unquote(address.partition('#')[2])}")
            address.getparent().set(address.attrname, f"#{place}" if path else "")
    return root
