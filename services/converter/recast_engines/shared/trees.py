"""Editing XML with lxml, which keeps the namespace prefixes that office files refer to by name."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from lxml import etree

Node: TypeAlias = Any  # an element of lxml's

SETTINGS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "huge_tree": True}
PARSER = etree.XMLParser(**SETTINGS)


def parse(xml: bytes) -> Node:
    try:
        return etree.fromstring(xml, PARSER)
    except etree.XMLSyntaxError as error:
        raise ValueError("a part is not well-formed") from error


def serialise(root: Node) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8"))


def as_utf8(xml: bytes) -> bytes:
    """So that a search of its bytes finds what it holds."""
    return serialise(parse(xml)) if b"\0" in xml[:4] else xml


def add(parent: Node, tag: str, attributes: dict[str, str] | None = None, text: str | None = None) -> Node:
    child = etree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def lineage(node: Node) -> Iterator[Node]:
    yield node
    yield from node.iterancestors()


def remove(node: Node) -> None:
    """The text that follows it stays."""
    if (parent := node.getparent()) is not None:
        _write_before(node, node.tail)
        node.tail = None
        parent.remove(node)


def unwrap(node: Node) -> None:
    """Put what it holds in its place."""
    if node.getparent() is not None:
        _write_before(node, node.text)
        for child in list(node):
            node.addprevious(child)
        remove(node)


def _write_before(node: Node, text: str | None) -> None:
    if not text:
        return
    if (previous := node.getprevious()) is not None:
        previous.tail = (previous.tail or "") + text
    else:
        node.getparent().text = (node.getparent().text or "") + text
