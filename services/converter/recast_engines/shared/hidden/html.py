"""What a web page does not show on a screen, as far as its own markup and style sheets tell."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from lxml import etree

from recast.errors import ErrorCode, RequestError
from recast_engines.shared.hidden import css
from recast_engines.shared.hidden.css import Setting

Element: TypeAlias = Any  # of lxml's
Rank = tuple[bool, int, tuple[int, ...], int]  # importance, origin, specificity and order
Loader = Callable[[str], bytes | None]  # gives the file at an address in the page, if it came with it
BROWSER, SHEET, ATTRIBUTE = range(3)

# Each starts with a literal, which is found fast.
SIGNS = [
    re.compile(sign)
    for sign in (
        r"display\s*:\s*none",
        r"visibility\s*:\s*(?:hidden|collapse)",
        r"""hidden(?<=[\s"'=]hidden)(?<!type=.hidden)(?<!type=hidden)(?<!: hidden)[\s"'=/>]""",
        r"d-none",
    )
]
# Other ways to hide or add text, which take a layout to judge.
BEYOND_RULES = re.compile(
    r"(?<![\w-])(?:(?:opacity|font-size|height|width|max-height)\s*:\s*0(?![.\d]*[1-9])"
    r"""|(?:left|top|text-indent)\s*:\s*-\d{3}|(?:clip|clip-path|content-visibility)\s*:"""
    r"""|content\s*:(?!\s*(?:["']{2}|none))"""
    r"|(?:text-fill-)?color\s*:\s*transparent|font-size\s*:\s*(?:1|0?\.\d+)px|transform\s*:\s*scale\(0\)"
    r"|(?:display|visibility)\s*:\s*var)"
)
SCRIPT_TYPE = re.compile(r"|module|(?:text|application)/(?:x-)?(?:java|ecma|j|live)script.*")
IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"')\s;]+)["']?\s*\)?([^;{}]{0,200});""", re.IGNORECASE)
MOST_SHEETS = 100  # sheets may import one another in a ring
DEEPEST = 2048  # lxml's limit
# What the common frameworks mean by these classes, for a page whose sheet is in another file.
USUAL_CLASSES = {"hidden", "d-none"}
SHOWN_WHEN_WIDE = re.compile(
    r"\bd-(?:sm|md|lg|xl)-(?!none)|\b(?:sm|md|lg|xl):(?:block|inline|flex|grid|table)"
)
NAME = re.compile(r"[.#]([\w-]+)")
# lxml ends these where a browser does not, as a link at a table, unless their name is strange to it.
ENDED_EARLY = (
    *(
        "a",
        "address",
        "b",
        "big",
        "dd",
        "dl",
        "dt",
        "font",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "i",
        "legend",
    ),
    *("menu", "ol", "p", "pre", "s", "small", "strike", "tt", "u", "ul"),
)
DISGUISE = "recast-"
CONTROLS = bytes(code for code in range(32) if chr(code) not in "\t\n\r")
TO_SPACES = bytes.maketrans(CONTROLS, b" " * len(CONTROLS))
# The tags of a table are the most numerous, so they are ruled out first.
TO_DISGUISE = re.compile(rf"</?+(?!t[dhr])(?=(?:{'|'.join(ENDED_EARLY)})[ >])")
TEMPLATE = re.compile(r"<template[ >](?:[^<]++|<(?!/?template[ >]))*+</template>")
# A cell or a row ends whatever was left open in the one before it, which lxml does not know.
HOLDERS = {"td": ("tr", "table"), "th": ("tr", "table"), "tr": ("thead", "tbody", "tfoot", "table")}


@dataclass
class Finding:
    undisplayed: set[Element] = field(default_factory=set)  # gone, with all that they hold
    invisible: set[Element] = field(
        default_factory=set
    )  # they keep their place, and their own text is unseen
    certain: bool = True  # False if only a browser can tell what these styles show


def may_hide(markup: str) -> bool:
    """False if `find` would find nothing hidden. It spares a page the cost of parsing."""
    lower = markup.lower()
    return any(sign.search(lower) for sign in SIGNS)


def parse(markup: str) -> Element:
    """Lexbor mends tag soup exactly as browsers do, which lxml does not. It is slow on very deep pages."""
    from selectolax.lexbor import LexborHTMLParser

    if (opened := markup.count("<div")) and opened - markup.count("</div") > DEEPEST * 10:
        raise _too_deep()
    tidy = TEMPLATE.sub("", LexborHTMLParser(markup.encode(errors="replace")).html or "")
    tidy = TO_DISGUISE.sub(lambda opening: opening[0] + DISGUISE, tidy)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(_settable(tidy.encode(errors="replace")), parser)
    if parser.error_log.filter_from_fatals():
        raise _too_deep()
    for element in root.iter(*(DISGUISE + name for name in ENDED_EARLY)):
        element.tag = element.tag.removeprefix(DISGUISE)
    for element in root.iter("xmp", "plaintext"):  # a tag in these is text
        element.text = re.sub(f"(</?){DISGUISE}", r"\1", element.text or "").partition("</plaintext>")[0]
    return root


def _settable(text: bytes) -> bytes:
    """lxml reads control characters, but refuses a text with one when the tree is changed."""
    text = text.translate(TO_SPACES)
    for code in "\ufffe\uffff" if b"\xbf" in text else ():  # one byte of both, which is found much faster
        text = text.replace(code.encode(), b"")
    return text


def no_files(address: str) -> None:
    """The `Loader` of a page that came alone."""


def is_code(script: Element) -> bool:
    return bool(SCRIPT_TYPE.fullmatch(script.get("type", "").strip().lower()))


def embed_sheets(root: Element, load: Loader) -> None:
    """Put the style sheets that came with the page into it, for `find`."""
    left = MOST_SHEETS

    def sheet(address: str) -> str | None:
        nonlocal left
        left -= 1
        if left < 0 or (content := load(address)) is None:
            return None
        return with_imports(_settable(content).decode("utf-8-sig", "replace"), posixpath.dirname(address))

    def with_imports(text: str, folder: str) -> str:
        def imported(found: re.Match[str]) -> str:
            inner = sheet(posixpath.join(folder, found[1]))
            return (
                found[0] if inner is None else f"@media {found[2]}{{{inner}}}" if found[2].strip() else inner
            )

        return IMPORT.sub(imported, text)

    for element in root.iter("link", "style") if load is not no_files else ():
        if element.tag == "style":
            element.text = with_imports(element.text or "", "")
        elif element.get("rel", "").lower().split() == ["stylesheet"]:
            href = element.get("href")
            if href and (text := sheet(href)) is not None:
                element.tag, element.text = "style", text


def _too_deep() -> RequestError:
    message = "The page's elements are nested too deeply to tell what it shows; close its open tags."
    return RequestError(ErrorCode.LIMIT_EXCEEDED, message)


def find(root: Element) -> Finding:
    """The page as a whole is never hidden: where it says so, a script shows it once it has loaded."""
    sheets = [
        (sheet.text or "", sheet.get("media", ""))
        for sheet in root.iter("style")
        if next(sheet.iterancestors("template", "noscript"), None) is None
    ]
    inline = root.xpath("//@style")
    text = ";".join([*(sheet for sheet, _ in sheets), *set(inline)]).lower()
    linked = "@import" in text or any(
        "stylesheet" in each.get("rel", "").lower() for each in root.iter("link")
    )
    cascade = Cascade(root, certain=not BEYOND_RULES.search(text))
    for element in [each.getparent() for each in root.xpath("//@hidden")] + (
        list(_usually_hidden(root)) if linked else []
    ):
        cascade.offer(element, Setting("display", "none", False), BROWSER)
    if cascade.winners or may_hide(text):
        read = cache(css.settings)
        for style in inline:
            for setting in read(style):
                cascade.offer(style.getparent(), setting, ATTRIBUTE)
        cascade.apply(sheets)
    return cascade.finding()


class Cascade:
    def __init__(self, root: Element, *, certain: bool) -> None:
        self._root, self._certain = root, certain
        self.winners: dict[tuple[Element, str], tuple[Rank, Setting]] = {}
        self._offers = 0

    def offer(
        self, element: Element, setting: Setting, origin: int, specificity: tuple[int, ...] = ()
    ) -> None:
        self._offers += 1
        rank, key = (setting.important, origin, specificity, self._offers), (element, setting.name)
        if element.tag not in ("html", "body") and (key not in self.winners or self.winners[key][0] < rank):
            self.winners[key] = rank, setting

    def apply(self, sheets: list[tuple[str, str]]) -> None:
        styles = css.Styles()
        for sheet, media in sheets:
            styles.read(sheet, media)
        self._certain &= styles.complete
        values = set(self._root.xpath("//@class | //@id", smart_strings=False)) if styles.rules else ()
        names = {name for value in values for name in value.split()}
        for rule in styles.rules:
            for selector in rule.selectors:
                # A framework has hundreds of rules, and a page uses few of them.
                if any(mark in selector for mark in "\\([") or names.issuperset(NAME.findall(selector)):
                    self._apply_rule(selector, rule.settings)

    def _apply_rule(self, selector: str, settings: list[Setting]) -> None:
        import cssselect  # slow to import, and most pages have no rule that hides

        try:
            [parsed] = cssselect.parse(selector)
            path = cssselect.HTMLTranslator().selector_to_xpath(parsed)
            elements = [] if parsed.pseudo_element else self._root.xpath(path)
        except (cssselect.SelectorError, etree.XPathError, ValueError):
            self._certain = False
            return
        specificity = parsed.specificity()
        for element in elements:
            for setting in settings:
                self.offer(element, setting, SHEET, specificity)

    def finding(self) -> Finding:
        found, visibility = Finding(certain=self._certain), {}
        for (element, name), (_, setting) in self.winners.items():
            if name == "visibility" and setting.value not in ("inherit", "unset"):
                visibility[element] = setting.hides
                found.certain &= not (setting.hides and element.tag in ("col", "colgroup"))
            elif setting.hides:
                found.undisplayed.add(element)
        for element in self._root.iter("*") if any(visibility.values()) else ():
            holder = next(element.iterancestors(*HOLDERS.get(element.tag, ())), None)
            if visibility.get(element, holder in found.invisible):
                found.invisible.add(element)
        return found


def _usually_hidden(root: Element) -> Iterator[Element]:
    for classes in root.xpath("//@class"):
        if USUAL_CLASSES.intersection(classes.split()) and not SHOWN_WHEN_WIDE.search(classes):
            yield classes.getparent()
