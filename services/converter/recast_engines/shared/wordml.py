"""The text of a docx, as trees that are parsed only when a search of their bytes calls for it."""

import copy
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from recast_engines.shared import trees
from recast_engines.shared.ooxml import Package
from recast_engines.shared.trees import Node

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
W = f"{{{NAMESPACE}}}"
KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
OFF = ("0", "false", "off")
PICTURES = (f"{W}drawing", f"{W}pict", f"{W}object")
FIELD_WORD = re.compile(r'"((?:\\.|[^"\\])*)"?|(^\s*=|\\.|[^\s"\\]+)', re.DOTALL)


class Document:
    def __init__(self, archive: Package, changed: dict[str, bytes]) -> None:
        self.archive, self.main = archive, archive.main
        self._bytes = dict(changed)
        self._trees: dict[str, Node] = {}
        self._edited: set[str] = set()

    @cached_property
    def _related(self) -> list[tuple[str, str | None]]:
        listed = self.archive.relationships(self.main).values()
        return [(each.kind, self.archive.resolve(self.main, each)) for each in listed]

    def parts(self, *kinds: str) -> list[str]:
        return list(dict.fromkeys(part for kind, part in self._related if part and kind in kinds))

    @property
    def stories(self) -> list[str]:
        """The parts whose text is printed."""
        return [self.main, *self.parts("header", "footer", "footnotes", "endnotes")]

    def mentions(self, part: str, pattern: re.Pattern[bytes]) -> bool:
        return pattern.search(self.read(part)) is not None

    def read(self, part: str) -> bytes:
        if part not in self._bytes:
            self._bytes[part] = self.archive.read(part)
        self._bytes[part] = trees.as_utf8(self._bytes[part])
        return self._bytes[part]

    def tree(self, part: str) -> Node:
        if part not in self._trees:
            self._trees[part] = parse(self.read(part))
        return self._trees[part]

    def hold(self, part: str, piece: Node, xml: bytes) -> None:
        """Have one piece of a part stand for all of it. The bytes include those of the piece."""
        self._trees[part], self._bytes[part] = piece, xml

    def edit(self, part: str) -> Node:
        """Its tree, which is from now on among the changes."""
        self._edited.add(part)
        return self.tree(part)

    def changes(self) -> dict[str, bytes]:
        return {part: trees.serialise(self._trees[part]) for part in self._edited}


def parse(xml: bytes) -> Node:
    return trees.parse(xml.replace(STRICT, NAMESPACE.encode()))


def value(parent: Node | None, path: str) -> str | None:
    """The `w:val` at a path such as "pPr/pStyle". A switch that has none is on."""
    found = None if parent is None else parent.find(W + path.replace("/", f"/{W}"))
    return None if found is None else str(found.get(f"{W}val", "1"))


def is_on(switch: str | None) -> bool:
    return switch is not None and switch not in OFF


def properties(node: Node, name: str) -> Node:
    """Its `rPr` or the like, made if it has none."""
    if (found := node.find(W + name)) is None:
        node.insert(0, found := node.makeelement(W + name))
    return found


def new_run(parent: Node, text: str) -> Node:
    trees.add(run := trees.add(parent, f"{W}r"), f"{W}t", KEEP_SPACES, text)
    return run


def own_run(node: Node) -> Node:
    """Split the run that holds this child, until it holds nothing else."""
    run = node.getparent()
    content = [child for child in run if child.tag != f"{W}rPr"]
    at = content.index(node)
    for others, place in (content[:at], run.addprevious), (content[at + 1 :], run.addnext):
        if others:
            place(new := run.makeelement(f"{W}r"))
            new.extend([*map(copy.deepcopy, run.findall(f"{W}rPr")), *others])
    return run


def join_with_next(paragraph: Node) -> None:
    """Take a paragraph's mark away. The last one of a cell or a story has to stay."""
    content = [child for child in paragraph if child.tag != f"{W}pPr"]
    following = next(paragraph.itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt"), None)
    if following is not None and following.tag == f"{W}p":
        start = int(following.find(f"{W}pPr") is not None)
        following[start:start] = content
        trees.remove(paragraph)
    elif all(child.tag == f"{W}rPr" for run in paragraph.iter(f"{W}r") for child in run):
        trees.remove(properties(paragraph, "pPr"))  # or it would still show its number
        if following is not None:
            trees.unwrap(paragraph)


@dataclass(eq=False)
class Field:
    """Its lists hold children of runs, and those of the fields inside it too."""

    begin: Node
    outer: "Field | None"
    separator: Node | None = None
    end: Node | None = None
    code: list[Node] = field(default_factory=list)
    result: list[Node] = field(default_factory=list)

    @property
    def marks(self) -> list[Node]:
        return [mark for mark in (self.begin, self.separator, self.end) if mark is not None]

    def dissolve(self) -> None:
        """Leave only its result."""
        last = self.separator if self.separator is not None else self.end
        start, end = (
            None if mark is None else next(mark.iterancestors(f"{W}p"), None) for mark in (self.begin, last)
        )
        for node in self.marks + self.code:
            trees.remove(node)
        if start is None or end is None or start is end or start.getparent() is not end.getparent():
            return
        between = takewhile(lambda node: node is not end, start.itersiblings())
        for paragraph in start, *between:  # their marks were part of the code
            (join_with_next if paragraph.tag == f"{W}p" else trees.remove)(paragraph)


def field_words(code: str) -> list[str]:
    return [bare.strip() or quoted for quoted, bare in FIELD_WORD.findall(code)]


def fields(root: Node) -> list[Field]:
    """In the order of their ends, so an inner one comes first. Simple fields are spelled out."""
    for simple in list(root.iter(f"{W}fldSimple")):
        _spell_out(simple)
    found: list[Field] = []
    by_story: dict[Node, list[Field]] = {}  # a text box has fields of its own
    for run in root.iter(f"{W}r"):
        opened = by_story.setdefault(next(run.iterancestors(f"{W}txbxContent"), root), [])
        for node in run:
            mark = node.get(f"{W}fldCharType") if node.tag == f"{W}fldChar" else None
            if node.tag == f"{W}rPr" or not (opened or mark == "begin"):
                continue
            for each in opened[:-1] if mark in ("separate", "end") else opened:
                (each.code if each.separator is None else each.result).append(node)
            if mark == "begin":
                opened.append(Field(node, opened[-1] if opened else None))
            elif mark == "separate":
                opened[-1].separator = node
            elif mark == "end":
                opened[-1].end = node
                found.append(opened.pop())
    return found


def _spell_out(simple: Node) -> None:
    switches = {name: value for name, value in simple.items() if name != f"{W}instr"}
    look = simple.find(f"{W}r/{W}rPr")
    runs = [trees.add(simple, f"{W}r") for _ in range(4)]
    for run in runs if look is not None else ():
        run.append(copy.deepcopy(look))
    trees.add(runs[0], f"{W}fldChar", {f"{W}fldCharType": "begin", **switches})
    trees.add(runs[1], f"{W}instrText", KEEP_SPACES, simple.get(f"{W}instr", ""))
    trees.add(runs[2], f"{W}fldChar", {f"{W}fldCharType": "separate"})
    trees.add(runs[3], f"{W}fldChar", {f"{W}fldCharType": "end"})
    simple[0:0] = runs[:3]
    trees.unwrap(simple)
