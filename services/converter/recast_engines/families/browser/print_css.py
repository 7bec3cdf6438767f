"""CSS for print that Chromium does not have. It drops such a rule as it reads it, so the text is searched."""

import re
from collections.abc import Iterable

from recast_engines.task import Task

STYLES = re.compile(r"""<style\b[^<>]*>([^<]*(?:<(?!/style)[^<]*)*)|\sstyle\s*=\s*("[^"]*"|'[^']*')""")
COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
LOST, IGNORED = "content_dropped", "style_ignored"
# A feature's name, a word that is quick to look for, its pattern, its code, and what happens without it.
FEATURES = (
    ("float: footnote", "footnote", r"float\s*:\s*footnote", IGNORED, "each note stays in its sentence"),
    ("position: running()", "running(", r":\s*running\(", LOST, "the element is not repeated in the margin"),
    ("string-set", "string(", r"(?<![\w-])string\(", LOST, "the text that string() would show is missing"),
    ("target-counter()", "target-counter", r"target-counters?\(", LOST, "those numbers are missing"),
    ("target-text()", "target-text", r"target-text\(", LOST, "that text is missing"),
    ("leader()", "leader(", r"(?<![\w-])leader\(", LOST, "the content that uses it is missing"),
    ("content()", "content(", r"(?<![\w-])content\s*:[^;{}]{0,200}(?<![\w-])content\(", LOST,
     "it is missing"),
    ("bookmark-*", "bookmark-", r"[{;\s\"']bookmark-(level|label|state)\s*:", IGNORED,
     "headings are the bookmarks"),
    ("@page :nth() or :blank", "@page", r"@page[^{]{0,99}:(nth\(|blank)", IGNORED, "that rule is not used"),
    ("bleed or marks", "@page", r"[{;\s](bleed\s*:\s*[\d.]*[1-9]|marks\s*:\s*cro)", IGNORED,
     "the paper has neither"),
    ("a break to a left or right page", "break-", r"break-(before|after)\s*:\s*(left|right|recto|verso)",
     IGNORED, "no blank page is added"),
    ("image-resolution", "image-resolution", r"image-resolution\s*:", IGNORED,
     "pictures have 96 pixels an inch"),
    ("-weasy-*", "-weasy-", r"[{;\s\"']-weasy-[\w-]+\s*:", IGNORED, "those properties have no effect"),
)  # fmt: skip
MARGIN_BOX = re.compile(r"@(?:top|bottom|left|right)-[\w-]+\s*\{[^{}]*\}")
PAGE_RULE = re.compile(r"@page\s*\{([^{}]{0,2000})")
PROPERTY = re.compile(r"([\w-]+)\s*:([^;!]+)")
PAGE_COUNTER = re.compile(r"(?<![\w-])counter\(\s*(pages?)\s*[,)]")


def first_page_rule(html: str) -> dict[str, str]:
    """A guess at the properties of `@page`, for the time before the browser has read the page."""
    bodies = PAGE_RULE.findall(html) if "@page" in html else ()
    return {name: value.strip() for body in bodies for name, value in PROPERTY.findall(body.lower())}


def of_page(html: str, sheets: Iterable[str]) -> str:
    """All of a page's CSS, in lower case."""
    html = html.lower()
    own = (block or attribute for block, attribute in STYLES.findall(html)) if "style" in html else ()
    return COMMENT.sub("", "\n".join([*dict.fromkeys(own), *map(str.lower, sheets)]))


def warn_of_unsupported(css: str, has_language: bool, task: Task) -> None:
    def warn(name: str, code: str, result: str) -> None:
        task.warn(code, f"The page's CSS uses {name}, which is not supported, so {result}.")

    for name, word, pattern, code, result in FEATURES:
        if word in css and re.search(pattern, css):
            warn(name, code, result)
    # Without a language, no engine hyphenates.
    if has_language and "hyphens" in css and re.search(r"hyphens\s*:\s*auto", css):
        warn("hyphens: auto", IGNORED, "words break only at &shy;")
    for name in set(PAGE_COUNTER.findall(MARGIN_BOX.sub("", css))) if "counter(" in css else ():
        if not re.search(rf"counter-increment\s*:\s*{name}(?![\w-])", css):  # or it is the page's own counter
            warn("a page counter outside the margin boxes of @page", LOST, "it shows 0")
