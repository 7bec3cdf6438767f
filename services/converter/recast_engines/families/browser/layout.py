"""Put a page on paper. The work inside the page is done by the scripts in `fitting/`."""

import copy
import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from recast.errors import ErrorCode, RequestError
from recast_engines.families.browser import covering, finishing, long_pages, pictures, print_css
from recast_engines.families.browser.devtools import Refused
from recast_engines.families.browser.gate import ORIGIN
from recast_engines.families.browser.page import Page
from recast_engines.families.browser.site import Site
from recast_engines.shared import css_fonts, fonts, pages, paper, symbol_fonts
from recast_engines.shared.paper import Paper
from recast_engines.task import MEGA, Target, Task

FOLDER = Path(__file__).parent
DEFAULTS = (FOLDER / "layout.css").read_text()
SCRIPT = "".join(path.read_text() for path in sorted(FOLDER.glob("fitting/*.js")))
SYMBOLS = json.dumps({name: symbol_fonts.table(name) for name in symbol_fonts.FAMILIES})
LINK = re.compile(r"""<link\s[^<>]{0,200}?href=["']?([^"'<>?:]{1,200}\.css)""")
OPENING = re.compile(
    r"(?:\s+|<!--.*?-->|<(?:!doctype|\?xml|html|head)\b[^<>]*>)*+", re.IGNORECASE | re.DOTALL
)
CLOSED_SHADOW = re.compile(r"""(<template\s[^<>]{0,200}?shadowrootmode=["']?)closed""")
PAGE_COUNT = re.compile(rb" 0 obj\n<</Type /Pages\n/Count (\d+)\n")
LANGUAGE = re.compile(r"<\w[^<>]{0,200}\slang\s*=", re.IGNORECASE)
# Tags double the time and the memory of a print. Chromium makes its bookmarks from them.
MOST_TAGGED = 50_000  # elements
MOST_UNPACKED = 3000  # it writes some 300 bytes for the tag of each, which compress to a tenth
LOSSES = {
    "cut": "Part of the page does not fit its box or the paper, and is cut off.",
    "wide": "The page is far wider than the paper, so part of it is cut off.",
    "sandbox": "A frame with the attribute `sandbox` cannot grow, so its end may be cut off.",
    "attachment": 'Files that the page marks with rel="attachment" are not attached to the PDF.',
    "player": "Videos, sounds and embedded documents are not printed.",
}


def prepare(page: Page, site: Site, target: Target, task: Task) -> None:
    """Before the page loads: its scripts and media queries are to see the paper, and not a screen."""
    pictures.check_embedded(site.text, task)
    site.text = CLOSED_SHADOW.sub(r"\1open", site.text)  # as prelude.js does, so that it can be fitted
    page.call("Emulation.setEmulatedMedia", media="print")
    declared = print_css.first_page_rule("".join([*_linked_sheets(site), site.text]))
    guess = paper.choose(target.options.page_size, target.options.margin, declared)
    page.resize(*guess.area)
    # Defaults that come later cost a second layout, but a script must not take them for its own first sheet.
    if "<script" not in site.text and (start := OPENING.match(site.text)):
        style = f"<style data-recast=''>{_defaults(guess, target)}</style>"
        site.text = start[0] + style + site.text[start.end() :]


def write(page: Page, site: Site, target: Target, task: Task) -> None:
    for content in _loaded(site, pictures.SUFFIXES):
        pictures.check(content, task)
    sheets = [content.decode(errors="replace") for content in _loaded(site, (".css",))]
    pictures.check_embedded("".join(sheets), task)
    css = print_css.of_page(site.text, sheets)
    chosen = _choose_paper(page, target)
    report = _fit(page, chosen, css, target)
    _check(report, site, task)
    if not report["isPaginated"]:  # by Paged.js, which supplies what Chromium lacks
        print_css.warn_of_unsupported(css, "hyphens" in css and bool(LANGUAGE.search(site.text)), task)

    parameters = chosen.for_printing() | {"printBackground": True}
    if boxes := report["overlays"]:
        covers = covering.covers_text(page, chosen, boxes, report["shrinking"], parameters)
        page.evaluate(f"placeOverlays({json.dumps(covers)})")
    if target.options.pages:
        parameters["pageRanges"] = pages.spell(pages.spans(target.options.pages))
    is_tagged = report["elements"] <= MOST_TAGGED
    bookmarks = [] if is_tagged else page.evaluate("markHeadings()")
    if report["elements"] > MOST_UNPACKED:
        page.evaluate("divideLongTables()")
    parameters |= {"generateTaggedPDF": is_tagged, "generateDocumentOutline": is_tagged}
    if not is_tagged:
        message = f"The page has more than {MOST_TAGGED:,} elements, so the PDF has no tags."
        task.warn("quality_reduced", message)
        long_pages.lay_out_only_on_paper(page, chosen)
    try:
        page.print(path := target.new_file(), **parameters)
    except Refused as error:
        if "exceeds page count" in str(error):
            raise pages.no_such_pages() from None
        raise
    if counts := PAGE_COUNT.findall(path.read_bytes()):  # or the worker imports a PDF library to count them
        target.describe(pages=max(map(int, counts)))
    pack = MOST_UNPACKED < report["elements"] <= MOST_TAGGED
    finishing.finish(path, report["headings"], bookmarks, report["properties"], pack=pack)


def _linked_sheets(site: Site) -> list[str]:
    """This only looks ahead: a link in a comment must not count as one that the page uses."""
    ahead = copy.copy(site)
    ahead.asked = {}
    paths = (posixpath.join(posixpath.dirname(site.entry), link) for link in LINK.findall(site.text))
    sheets = (ahead.get(posixpath.normpath(unquote(path)).lstrip("/")) for path in paths)
    return [sheet.content.decode(errors="replace") for sheet in sheets if sheet]


def _loaded(site: Site, suffixes: tuple[str, ...]) -> Iterator[bytes]:
    names = [name for name, exists in site.asked.items() if exists and name.lower().endswith(suffixes)]
    return (found.content for found in map(site.get, names) if found)


def _choose_paper(page: Page, target: Target) -> Paper:
    size, margin = target.options.page_size, target.options.margin
    overruled = [name for name, value in (("size", size), ("margin", margin)) if value]
    declared, window = page.evaluate(
        f"{SCRIPT}; [declaredPaper({json.dumps(overruled)}), [innerWidth, innerHeight]]"
    )
    chosen = paper.choose(size, margin, declared)
    if window != [round(length) for length in chosen.area]:
        page.resize(*chosen.area)
    return chosen


def _defaults(chosen: Paper, target: Target) -> str:
    margin = target.options.margin or (f"{paper.DEFAULT_MARGIN}px" if chosen.has_room_for_margins else "0")
    return f"{DEFAULTS} @page {{ size: {target.options.page_size or 'A4'}; margin: {margin} }}"


def _fit(page: Page, chosen: Paper, css: str, target: Target) -> Any:
    settings = {
        "defaults": _defaults(chosen, target),
        "margins": chosen._asdict(),
        "namesSymbolFont": any(name in css for name in symbol_fonts.FAMILIES),
    }
    return page.evaluate(f"fit({{...{json.dumps(settings)}, symbols: {SYMBOLS}}})")


def _check(report: Any, site: Site, task: Task) -> None:
    if report.get("isTooDeep"):
        message = "The page's tags are nested too deeply; check that they are closed."
        raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)
    task.check_limit("megapixels", report["pixels"] / MEGA)
    for loss in report["losses"]:
        task.warn("content_dropped", LOSSES[loss])
    if any(_was_loaded(address, site) for address in report["undrawn"]):
        task.warn("content_dropped", pictures.DAMAGED)
    lists = ([name.strip('" ') for name in families.split(",")] for families in report["families"])
    css_fonts.warn_of_missing(lists, task, report["ownFamilies"])
    fonts.warn_of_characters(fonts.lacking(report["characters"]), task)


def _was_loaded(address: str, site: Site) -> bool:
    """A picture that was not has a warning of its own."""
    if not address.startswith(f"{ORIGIN}/"):
        return address.startswith("data:image/")
    path = unquote(urlsplit(address).path[1:])
    return path != site.entry and site.asked.get(path, False)
