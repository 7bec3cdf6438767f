"""What a browser sets apart, and which white space it shows."""

import re

BLOCKS = {
    *("html", "body", "p", "div", "section", "article", "aside", "nav", "header", "footer", "main"),
    *("address", "figure", "figcaption", "center", "form", "fieldset", "legend", "details", "summary"),
    *("dialog", "hgroup", "search", "dl", "dd", "li", "tr", "td", "th", "caption", "marquee"),
    *("foreignobject", "text"),
}
BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row", "flow-root")
KEEPING_SPACES = ("pre", "pre-wrap", "break-spaces")
SPACES = re.compile(r"[ \t\n\r\f]{2,}|[\t\n\r\f]")
SPACES_IN_A_LINE = re.compile(r"[ \t]+")
UNSEEN = " \n\t\xa0\u200b\u200c\u034f\ufeff\u2007"  # e-mail pads its previews with these


def collapsed(text: str) -> str:
    return text if "  " not in text and text.isprintable() else SPACES.sub(" ", text)
