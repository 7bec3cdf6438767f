"""Cut a page's tree down to what is displayed."""

import re

from lxml import etree

from recast_engines.shared.hidden import html as hiding
from recast_engines.shared.hidden.html import Element, Loader

# Not even `hidden` brings these out. What a player or a canvas holds is for browsers that have none.
NEVER_SHOWN = (
    "script",
    "template",
    "title",
    "datalist",
    "noembed",
    "noframes",
    "xml",
    "rp",
    "desc",
    "metadata",
)
FALLBACKS = ("video", "audio", "canvas")
# Second drawings of a formula, and the marks of Excel's comments.
DOUBLES = {"katex-html", "msocomanch", "MathJax_Preview"}
LINE_NUMBERS = {"linenos", "lineno"}  # beside code
# The handlers that run with nobody at the page.
AT_LOADING = re.compile(r"on(?:load|error|pageshow|toggle|focus|animation\w{3,9})\s*=")
# Statements that only fill the queue of an analytics script, once their strings are emptied.
STRING = re.compile(r"""'[^'\\\n]*'|"[^"\\\n]*"|//[ -~]*$""", re.MULTILINE)
QUEUE = r"(?:window\.)?(?:dataLayer|_paq|_gaq|_mtm|_hsq)"
VALUES = r"(?:''|[\d.,:\[{}]|\](?![\['])|\w+:|true|false|newDate\(\)|arguments)*+"
QUEUEING = re.compile(
    rf"(?:(?:var)?(?:{QUEUE}=)+(?:{QUEUE}\|\|)?\[{VALUES}|(?:gtag|{QUEUE}\.push)\({VALUES}\)"
    r"|functiongtag\(\)\{|[;}])*+"
)
GONE = "recast-gone"


def needs_browser(markup: str, root: Element, load: Loader, *, scripts: bool) -> bool:
    """For any reason but its styles. A file that cannot be loaded changes nothing."""
    lower = markup.lower()
    if "shadowrootmode" in lower:
        return True
    for frame in root.iter("iframe", "frame", "object", "embed"):
        address = frame.get("src") or frame.get("data") or ""
        if address.startswith("data:text/") or load(address) or "<script" in frame.get("srcdoc", "").lower():
            return True
    if not scripts:
        return False
    for script in root.iter("script"):
        if hiding.is_code(script):
            address = script.get("src")
            if (
                not _only_counts_visits(script.text or "")
                if address is None
                else address.startswith("data:") or load(address)
            ):
                return True
    return bool(AT_LOADING.search(lower))


def _only_counts_visits(code: str) -> bool:
    bare = STRING.sub(lambda found: "" if found[0][0] == "/" else "''", code)
    return bool(QUEUEING.fullmatch("".join(bare.split())))


def prune(root: Element, load: Loader, *, everything: bool, scripts: bool) -> bool:
    """Returns whether the result is certain. `everything` keeps what the page hides."""
    hiding.embed_sheets(root, load)
    gone, certain = [], True
    if not everything:
        found = hiding.find(root)
        gone, certain = list(found.undisplayed), found.certain
        for element in found.invisible:
            _blank(element)
        gone += (each for each in root.iter("dialog") if each.get("open") is None)
        gone += (each.getparent() for each in root.xpath("//@popover") if each.getparent().tag != "dialog")
        for details in root.iter("details"):
            if details.get("open") is None:
                summary = details.find("summary")
                _blank(details)
                gone += (child for child in details if child is not summary)
    for element in root.iter(*FALLBACKS):
        _blank(element)
        gone += element
    for script in root.iter("script"):
        if (kind := script.get("type", "")).startswith("math/tex"):  # MathJax's
            script.tag = "math"
            script.attrib.update({"alttext": script.text or "", "display": "block" * ("display" in kind)})
    for classes in root.xpath("//@class"):
        element, names = classes.getparent(), classes.split()
        if DOUBLES.intersection(names) or (
            LINE_NUMBERS.intersection(names) and element.xpath("ancestor::pre | .//pre")
        ):
            gone.append(element)
    for element in gone:
        if element.tag != "style":
            element.tag = GONE
    etree.strip_elements(root, GONE, *NEVER_SHOWN, *["noscript"] * scripts, with_tail=False)
    for frame in [each for each in root.iter("iframe") if "srcdoc" in each.attrib]:
        inner = hiding.parse(frame.attrib.pop("srcdoc"))
        certain &= prune(inner, load, everything=everything, scripts=scripts)
        frame.tag, frame.text, frame[:] = "div", None, [inner]
    return certain


def _blank(element: Element) -> None:
    """It keeps its place, as a cell must, and its children."""
    element.text = None
    for child in element:
        child.tail = None
    if element.tag in ("img", "input", "select", "math", "iframe"):
        element.tag = GONE
