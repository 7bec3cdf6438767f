"""A chapter is XML, in which `<a/>` is empty. One that is not well-formed is read as a browser reads HTML."""

import re
from html.entities import html5
from urllib.parse import quote

from lxml import etree

from recast_engines.shared import decoding, trees
from recast_engines.shared.hidden import html
from recast_engines.shared.trees import Node

XHTML = "http://www.w3.org/1999/xhtml"
PAGE = f'<html xmlns="{XHTML}"><head><title></title></head><body></body></html>'.encode()
ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:lt|gt|amp|quot|apos);)(\w{2,32};)", re.DOTALL)
SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)((?:\s[^<>]*)?)/>")
# A book may declare entities of its own. Those that name a file are never read.
PARSER = etree.XMLParser(**trees.SETTINGS | {"resolve_entities": "internal"})


def with_characters(xml: bytes) -> bytes:
    """HTML's entities are declared in a file that is not loaded."""

    def spelt(found: re.Match[bytes]) -> bytes:
        text = html5.get((found[1] or b"").decode())
        return b"".join(b"&#%d;" % ord(each) for each in text) if text else found[0]

    return ENTITY.sub(spelt, xml.lstrip())


def parse(content: bytes) -> Node:
    try:
        root = etree.fromstring(with_characters(content), PARSER)
    except etree.XMLSyntaxError:
        root = None
    if root is not None and root.tag == f"{{{XHTML}}}html":
        return root
    if root is not None and root.tag.endswith("}svg"):
        page = trees.parse(PAGE)
        page[1].append(root)
        return page
    text = content.decode(decoding.encoding_of(content), "replace").lstrip("\ufeff")
    return html.parse(SELF_CLOSED.sub(r"<\1\2></\1>", text))


def of_picture(name: str) -> Node:
    page = trees.parse(PAGE)
    trees.add(page[1], f"{{{XHTML}}}img", {"src": quote(name)})
    return page
