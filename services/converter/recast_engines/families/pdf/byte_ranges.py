"""Which bytes of a PDF the slices of its pages need.

All of them need its structure, which is everything but the insides of its large streams. Of those, each needs
the ones that its pages refer to. A mistake here costs only time: see `partial`.
"""

import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from recast.errors import RequestError
from recast_engines.families.pdf.source import Source
from recast_engines.shared import page_slices
from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, has_keys, members
from recast_engines.slices import Slice, all_but, united
from recast_engines.task import Task

MARGIN_BYTES = 600  # at each end of a stream, since the libraries read a little ahead
LEAST_BYTES = 4096
END_BYTES = 4096 + MARGIN_BYTES  # in which PDFium looks for the table of objects
HEAD = re.compile(rb"\s*(\d+)\s+\d+\s+obj\b.{0,8192}?>>\s*stream", re.DOTALL)
NAME = re.compile(rb"/[^\s\0/\[\]<>(){}%]+")
LEADING_AWAY = ("/Parent", "/P", "/Dest", "/A", "/AA", "/PieceInfo", "/Metadata", "/FS")


def added(cuts: list[tuple[list[Slice], Source]], task: Task) -> list[Slice]:
    """The slices of each view of the input, with their ranges if that spares them most of the file."""
    slices = [each for some, _ in cuts for each in some]
    if not slices or any(view.path != task.source for _, view in cuts):  # a copy is made of the whole file
        return slices
    with suppress(RequestError, ValueError), cuts[0][1].objects() as pdf:  # PDFium forgives more flaws
        return _with_ranges(slices, pdf, task)
    return slices


def _with_ranges(slices: list[Slice], pdf: pikepdf.Pdf, task: Task) -> list[Slice]:
    with task.source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        insides, size = dict(_insides(pdf, content)), len(content)
    for key in _reached([at(pdf.Root, "/AcroForm", "/DR")]):  # any field may be drawn with these fonts
        insides.pop(key, None)
    common = united([*all_but(insides.values(), size), (max(0, size - END_BYTES), size)])
    if sum(end - start for start, end in common) > size / 2:
        return slices
    pages, ranged = [page.obj for page in pdf.pages], list[Slice]()
    for each in slices:
        _, numbers, _ = page_slices.asked(task, each.what)
        reached = _reached(node for number in numbers for node in _drawn(pages[number - 1]))
        ranges = united(insides[key] for key in reached if key in insides) or common[:1]  # none means all
        ranged.append(each._replace(ranges=ranges, common=() if ranged else common))
    return ranged


def _insides(pdf: pikepdf.Pdf, content: mmap.mmap) -> Iterator[tuple[Identity, tuple[int, int]]]:
    for key, entry in pdf.get_xref_table().items():
        if entry.offset is None or not isinstance(stream := pdf.get_object(key), Stream):
            continue
        length = stream.get("/Length")
        if (
            isinstance(length, int)
            and length > LEAST_BYTES
            and at(stream, "/Type") not in (Name.ObjStm, Name.XRef)
        ):
            head = HEAD.match(content, entry.offset)
            if head and int(head[1]) == key[0]:
                yield key, (head.end() + MARGIN_BYTES, head.end() + length - MARGIN_BYTES)


def _drawn(page: Node) -> list[Node]:
    """Some programs give every page the pictures of all, so only those that it names count."""
    contents, resources = at(page, "/Contents"), at(page, "/Resources")
    own = [contents, at(page, "/Annots"), at(page, "/Group")]
    if isinstance(pictures := at(resources, "/XObject"), Dictionary) and len(pictures) > 1:
        with suppress(pikepdf.PdfError, pikepdf.DataDecodingError):
            streams = (each.read_bytes() for each in members(contents) if isinstance(each, Stream))
            names = {name for stream in streams for name in NAME.findall(stream)}
            named = [pictures.get(name.decode("latin-1")) for name in names]
            return own + named + [value for key, value in resources.items() if key != "/XObject"]
    return [*own, resources]


def _reached(nodes: Iterable[Node]) -> set[Identity]:
    waiting, seen = list(nodes), set[Identity]()
    while waiting:
        node = waiting.pop()
        if isinstance(node, Array) and first_visit(node, seen):
            waiting += members(node)
        elif has_keys(node) and at(node, "/Type") != Name.Page and first_visit(node, seen):
            waiting += (value for key, value in node.items() if key not in LEADING_AWAY)
    return seen
