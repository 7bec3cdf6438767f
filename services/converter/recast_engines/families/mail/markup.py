"""A body of HTML as a piece of the mail's page: it runs nothing, and its styles stay inside it."""

import re
from functools import partial

import nh3
from lxml import etree

from recast_engines.families.mail import charsets, sizes, styles
from recast_engines.families.mail.model import Html
from recast_engines.families.mail.pictures import Pictures, absolute
from recast_engines.shared.hidden import html as hiding
from recast_engines.shared.hidden.html import Element
from recast_engines.task import Task

FRAMES = ("iframe", "frame", "embed")
REMOVED = {"script", "style", "title", "template", "xml", "noembed", *FRAMES}
UNWRAPPED = {"html", "head", "body", "meta", "link", "base", "object", "frameset", "noframes", "noscript"}
AS_PRE = ("xmp", "plaintext", "listing")
TAG = re.compile(r"<([A-Za-z][\w-]*)")
ATTRIBUTE = re.compile(r' (?!on|srcset|popover|data-recast)([\w-]+)="')
SCHEMES = {"http", "https", "ftp", "file", "mailto", "tel", "data"}
BODY_COLOURS = {"bgcolor": "background-color", "text": "color"}
WIDTH = re.compile(r"(?<![\w-])width\s*:\s*(\d{1,5})(?:\.\d*)?px", re.IGNORECASE)
PREVIEW = ";max-height:100mm;object-fit:contain;object-position:left top"
# Word writes a shape for Outlook alone, with the uncropped picture, and then an <img> for other programs.
SHAPES = re.compile(r"<!--\[if gte vml 1\]>(.*?)(?:-->|\Z)(\s*<!(?:--)?\[if !vml\])?", re.DOTALL)
SHAPE_PICTURE = re.compile(r"""\ssrc=["'](cid:[^"']+)""")
MOST_SHEETS = 200  # they may import one another in a ring
SECONDS_PER_CHARACTER = 3e-6


class Piece:
    def __init__(self, body: Html, id: str, pictures: Pictures, task: Task) -> None:
        self._id, self._pictures, self._task = id, pictures, task
        self._sheets_left = MOST_SHEETS
        task.extend_budget(len(body.markup) * SECONDS_PER_CHARACTER)
        pictures.prefer(body.files)
        root = hiding.parse(body.markup)
        self._base = absolute(next(iter(root.xpath("//base/@href")), ""), body.base)
        self.css = "".join(self._own_sheet(element) for element in root.iter("style", "link"))
        if (inner := root.find("body")) is None:
            inner = etree.SubElement(root, "body")
        self._style_body(inner)
        self._rewrite_addresses(root, _undisplayed(root) if hiding.may_hide(body.markup) else set())
        self._pass_over_twins(body.markup)
        for element in root.iter(*AS_PRE):
            element.tag = "pre"
        root.tag, inner.tag = styles.ROOTS["html"], styles.ROOTS["body"]
        etree.strip_elements(root, "head", *REMOVED, with_tail=False)
        direction = "rtl" if inner.get("dir", root.get("dir", "")).lower() == "rtl" else "ltr"
        box = f'<div class="recast-body" id="{id}" dir="{direction}" data-recast-confined>'
        self.html = f"{box}{_cleaned(root)}</div>"

    def _own_sheet(self, element: Element) -> str:
        if element.tag == "style":
            sheet = self._scoped(element.text or "", self._base)
        elif element.get("rel", "").lower().split() == ["stylesheet"]:
            sheet = self._imported(element.get("href", ""), self._base)
        else:
            return ""
        return styles.under_media(sheet, element.get("media", "").strip())

    def _scoped(self, sheet: str, base: str) -> str:
        css = styles.scoped(sheet, f"#{self._id}", partial(self._imported, base=base))
        return styles.with_addresses(css, partial(self._address, base=base, shown=True))

    def _imported(self, address: str, base: str) -> str:
        self._sheets_left -= 1
        if not (file := self._pictures.find(address, base)) or self._sheets_left < 0:
            self._task.warn(
                "link_blocked", "The mail links to a style sheet outside it, which was not loaded."
            )
            return ""
        self._pictures.shown.add(file)
        return self._scoped(charsets.decode(file.content, self._task), file.location or base)

    def _style_body(self, body: Element) -> None:
        """Only a real <body> obeys these attributes."""
        css = [f"{name}:{body.get(old)}" for old, name in BODY_COLOURS.items() if body.get(old)]
        if picture := body.attrib.pop("background", ""):
            css.append(f'background-image:url("{picture}")')
        body.set("style", ";".join([*css, body.get("style", "")]))

    def _pass_over_twins(self, markup: str) -> None:
        for shapes, has_twin in SHAPES.findall(markup):
            addresses = SHAPE_PICTURE.findall(shapes) if has_twin else ()
            self._pictures.shown.update(filter(None, (self._pictures.find(each, "") for each in addresses)))

    def _set_apart(self, picture: Element) -> None:
        style, address = picture.get("style", ""), picture.get("src", "")
        width = WIDTH.search(style) or re.fullmatch(r"(\d{1,5})(?:px)?", picture.get("width", ""))
        if file := self._pictures.set_apart(address, self._base, int(width[1]) if width else None):
            if sizes.is_photo(file.content):
                picture.set("style", style + PREVIEW)
            if path := self._pictures.path(file, shown=True):
                picture.set("src", path)

    def _rewrite_addresses(self, root: Element, undisplayed: set[Element]) -> None:
        for element in root.iter("*"):
            address = partial(self._address, base=self._base, shown=element not in undisplayed)
            if element.tag in FRAMES:
                if not self._pictures.find(element.get("src", ""), self._base):  # which is an attachment
                    self._task.warn("link_blocked", "The mail has a frame, which was not loaded.")
                continue
            if (
                element.tag == "object"
                and (data := element.get("data", ""))[:4] == "cid:"
                and not len(element)
            ):
                element.attrib.clear()  # Apple Mail marks an attachment's place so
                element.tag = "img"
                element.set("src", data)
            if element.tag == "img" and element not in undisplayed:
                self._set_apart(element)
            if "url(" in (style := element.get("style", "")).lower():
                element.set("style", styles.with_addresses(style, address))
            for name in ("src", "background") if element.tag != "script" else ():
                if (old := element.get(name)) and (new := address(old)):
                    element.set(name, new)
                elif old:
                    del element.attrib[name]
                    if file := self._pictures.find(old, self._base):
                        element.tag, element.text = "span", f"[{file.name}]"
            if element.tag == "a" and (link := element.get("href", "#"))[:1] != "#":
                element.set("href", absolute(link, self._base))

    def _address(self, address: str, base: str, shown: bool) -> str | None:
        """One that leads outside the mail stays, for the browser to refuse and warn of."""
        if address.startswith(("data:", "#")) or address in self._pictures.paths.values():
            return address
        if file := self._pictures.find(address, base):
            return self._pictures.path(file, shown=shown)
        if not address.strip().lower().startswith("cid:"):
            return absolute(address, base) if address else None
        if shown:
            self._task.warn("content_dropped", "The mail's body shows a picture that the mail does not hold.")
        return None


def _undisplayed(root: Element) -> set[Element]:
    return {inner for element in hiding.find(root).undisplayed for inner in element.iter("img", "td", "div")}


def _cleaned(root: Element) -> str:
    """nh3 writes markup that a browser reads back the same way, so that none gets out of its place."""
    markup = etree.tostring(root, encoding="unicode", method="html")
    names = set(TAG.findall(markup)) | {"tbody", "linearGradient", "radialGradient", "clipPath"}
    return nh3.clean(
        markup,
        tags={name for name in names if name.lower() not in {*REMOVED, *UNWRAPPED, *AS_PRE}},
        clean_content_tags=REMOVED,
        attributes={"*": {*ATTRIBUTE.findall(markup), "viewBox"}},
        url_schemes=SCHEMES,
        link_rel=None,
    )
