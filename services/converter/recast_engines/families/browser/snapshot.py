"""Write down what a page shows on a screen as static HTML, for the engines that read a page's structure.

Shadow trees and frames are in their places, generated content is text, and fields have their current values.
"""

import html
import re
from collections.abc import Iterator
from typing import Any

from recast_engines.families.browser.page import Page
from recast_engines.families.browser.site import Site
from recast_engines.shared.hidden.css import SCREEN
from recast_engines.task import Target, Task

INHERITED = ("white-space", "font-weight", "font-style", "font-family", "list-style-type")
OWN = ("display", "text-decoration-line", "vertical-align")
HIDING = ("visibility", "opacity", "font-size", "overflow-x", "overflow-y", "clip", "clip-path", "position")
INK = ("-webkit-text-fill-color", "-webkit-text-stroke-width", "text-shadow", "background-clip")
STYLES = (*INHERITED, *OWN, *HIDING, *INK, "direction", "writing-mode")
ELEMENT, TEXT = 1, 3
ATTRIBUTES = {
    *(
        "id",
        "name",
        "class",
        "role",
        "rel",
        "href",
        "src",
        "alt",
        "aria-label",
        "type",
        "value",
        "label",
        "max",
    ),
    *(
        "start",
        "reversed",
        "colspan",
        "rowspan",
        "open",
        "multiple",
        "disabled",
        "data-lang",
        "data-language",
    ),
    *("display", "encoding", "alttext", "linethickness", "mathvariant", "close", "separators", "notation"),
    *("y", "dy", "srcdoc", "epub:type"),
}
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
LEFT_OUT = {
    "script",
    "style",
    "template",
    "title",
    "link",
    "meta",
    "::marker",
    "::first-letter",
    "::backdrop",
}
DRAWN_WHOLE = ("select", "math", "textarea")  # their parts have no boxes
BOLD_BY_KIND = {"th", "h1", "h2", "h3", "h4", "h5", "h6"}
RENAMED = {
    "::before": "span",
    "::after": "span",
    "noscript": "span",
    "q": "span",
    "xmp": "pre",
    "plaintext": "pre",
}
FRAMES = ("iframe", "frame", "object", "embed", "frameset")
NOTHING_LEFT = re.compile(r"rect\((?:[01]px,? ?){4}\)|inset\((?:50|100)%\)")
CLEAR = re.compile(r"rgba\(.*, 0\)")
WORD_LIST = re.compile(r"mso-list\s*:[^;]*", re.IGNORECASE)
BULLETS = "•·▪■●◦-\u2013\u2014\u203a»/|"
ICONS = re.compile("[\ue000-\uf8ff]")
# What is far down the page may be put off until someone scrolls to it.
# The page as a whole is never hidden: where it says so, it waits for a script.
LAY_OUT_ALL = """for (const each of document.querySelectorAll("*")) {
  if (getComputedStyle(each).contentVisibility === "auto") each.style.contentVisibility = "visible"
}
for (const each of [document.documentElement, document.body]) {
  each?.style?.setProperty("visibility", "visible", "important");
  if (each?.checkVisibility() === false) each.style.setProperty("display", "block", "important");
}"""
UNUSED = """;document.querySelectorAll("noscript").forEach((each) => each.remove())"""


def prepare(page: Page, site: Site, target: Target, task: Task) -> None:
    page.call("Emulation.setEmulatedMedia", media="screen")
    page.call("Emulation.setDeviceMetricsOverride", **SCREEN, deviceScaleFactor=0, mobile=False)


def write(page: Page, site: Site, target: Target, task: Task) -> None:
    # A link to a missing sheet tells the reader to guess what the usual classes hide.
    lacks_sheets = "Stylesheet" in page.gate.refused
    page.evaluate(LAY_OUT_ALL + UNUSED * page.scripts)
    taken = page.call("DOMSnapshot.captureSnapshot", computedStyles=STYLES)
    with target.new_file().open("w", encoding="utf-8", errors="replace") as file:
        file.write("<!DOCTYPE html>" + '<link rel="stylesheet" href="//missing">' * lacks_sheets)
        file.writelines(_Document(taken, 0, bool(target.options.hidden)).pieces())


class _Document:
    """One frame of the protocol's snapshot. Its nodes are numbered in the order of the page."""

    def __init__(self, taken: Any, number: int, everything: bool) -> None:
        self._taken, self._everything = taken, everything
        self._strings = [*taken["strings"], ""]  # -1 stands for none
        self._nodes, layout = (taken["documents"][number][part] for part in ("nodes", "layout"))
        self._names = [self._strings[name].lower() for name in self._nodes["nodeName"]]
        self._parents = self._nodes["parentIndex"]
        self._children: list[list[int]] = [[] for _ in self._parents]
        for node, parent in enumerate(self._parents):
            if parent >= 0:
                self._children[parent].append(node)
        self._styles: dict[int, dict[str, str]] = {}
        self._bounds: dict[int, list[float]] = {}
        self._generated: dict[int, str] = {}
        known: dict[tuple[int, ...], dict[str, str]] = {}
        boxes = zip(
            layout["nodeIndex"], map(tuple, layout["styles"]), layout["bounds"], layout["text"], strict=True
        )
        for node, style, bounds, text in boxes:
            if style and node not in self._styles:
                if style not in known:
                    known[style] = {name: self._strings[at] for name, at in zip(STYLES, style, strict=True)}
                self._styles[node], self._bounds[node] = known[style], bounds
            if self._names[node].startswith("::") and not self._is_ornament(node, self._strings[text]):
                self._generated[node] = self._generated.get(node, "") + self._strings[text]
        self._boxed = set(self._styles)  # with those that hold a box and have none of their own
        for node in reversed(range(len(self._parents))):
            if node in self._boxed:
                self._boxed.add(self._parents[node])
        self._values, self._texts, self._frames = (
            dict(zip(self._nodes[name]["index"], self._nodes[name]["value"], strict=True))
            for name in ("inputValue", "textValue", "contentDocumentIndex")
        )
        # A page that is written from right to left scrolls to the left of its origin.
        body = self._styles.get(self._names.index("body"), {}) if "body" in self._names else {}
        leftwards = body.get("direction") == "rtl" or body.get("writing-mode") == "vertical-rl"
        self._leftmost = -taken["documents"][number]["contentWidth"] if leftwards else 0
        self._on = {*self._nodes["inputChecked"]["index"], *self._nodes["optionSelected"]["index"]}

    def pieces(self) -> Iterator[str]:
        waiting: list[str | tuple[int, bool]] = [(node, self._everything) for node in self._children[0][::-1]]
        while waiting:
            if isinstance(entry := waiting.pop(), str):
                yield entry
                continue
            node, whole = entry
            name, kind = self._names[node], self._nodes["nodeType"][node]
            if kind == TEXT:
                text = self._strings[self._nodes["nodeValue"][node]]
                if whole or not text.strip() or self._is_visible(node):
                    yield html.escape(text, quote=False)
            elif name == "script" and self._attributes(node).get("type", "").startswith("math/tex"):
                yield f"<math>{html.escape(self._typed(node))}</math>"
            elif kind == ELEMENT and name not in LEFT_OUT and (whole or self._is_shown(node)):
                is_replaced = node in self._frames and name in FRAMES
                tag = (
                    "div"
                    if is_replaced or name in ("html", "head", "body", "frameset")
                    else RENAMED.get(name, name)
                )
                yield self._opening(node, tag)
                if is_replaced:
                    yield from _Document(self._taken, self._frames[node], self._everything).pieces()
                elif name == "textarea":
                    yield html.escape(self._strings[self._texts.get(node, -1)])
                elif node in self._generated and self._is_visible(node):
                    text = self._generated[node]
                    is_icon = ICONS.search(text) and "dings" not in self._styles[node]["font-family"].lower()
                    yield html.escape(ICONS.sub("", text) if is_icon else text)
                if tag not in VOID:
                    waiting.append(f"</{tag}>")
                if name not in ("textarea", *FRAMES[:2]) and not is_replaced:
                    children = sorted(self._children[node], key=lambda child: self._names[child] == "::after")
                    waiting += ((child, whole or name in DRAWN_WHOLE) for child in reversed(children))

    def _is_ornament(self, node: int, text: str) -> bool:
        """A bullet, which the reader supplies itself, or the number of a line of code."""
        near = [node := self._parents[node], node := self._parents[node], self._parents[node]]
        is_bullet = self._names[near[0]] == "li" and len(text.strip()) == 1 and text.strip() in BULLETS
        return is_bullet or any(self._names[each] == "pre" for each in near)

    def _typed(self, node: int) -> str:
        return "".join(self._strings[self._nodes["nodeValue"][child]] for child in self._children[node])

    def _is_visible(self, node: int) -> bool:
        """Of what draws something itself."""
        if not (style := self._styles.get(node)):
            return False
        left, top, width, height = self._bounds[node]
        is_parked = left + width < self._leftmost or top + height < 0
        size = float(style["font-size"].removesuffix("px"))  # which a drawing may enlarge
        is_speck = not size or (size < 2 and height < 4) or width == height == 0
        return style["visibility"] == "visible" and not (is_parked or is_speck or self._is_clear(node))

    def _is_clear(self, node: int) -> bool:
        """Letters with no colour still show by an outline, a shadow, or a background that is cut to them."""
        fill, *others = (self._styles[node][name] for name in INK[:3])
        if not (CLEAR.fullmatch(fill) and others == ["0px", "none"]):
            return False
        while node >= 0 and "text" not in self._styles.get(node, {}).get("background-clip", ""):
            node = self._parents[node]
        return node < 0

    def _is_shown(self, node: int) -> bool:
        name = self._names[node]
        if name in ("html", "head", "base", "body", "br"):
            return name != "br" or node in self._boxed
        if not (style := self._styles.get(node)):
            return node in self._boxed or (name == "a" and not self._children[node])
        if name in ("img", "input", "iframe", *DRAWN_WHOLE) and style["visibility"] != "visible":
            return False
        # A drawn checkbox covers the real one, and a drawn formula its MathML.
        if name in ("input", "td", "th") or any(
            self._names[child] == "math" for child in self._children[node]
        ):
            return True
        _, _, width, height = self._bounds[node]
        is_shut = (width <= 1 and style["overflow-x"] != "visible") or (
            height <= 1 and style["overflow-y"] != "visible"
        )
        # What is fixed or absolute may lie outside a box that has no size.
        inner = (self._styles.get(child, {}).get("position") for child in self._children[node])
        escapes = {"fixed", "absolute" if style["position"] == "static" else "fixed"}
        is_shut = is_shut and style["display"] != "inline" and escapes.isdisjoint(inner)
        clip = style["clip"] if style["position"] in ("absolute", "fixed") else ""
        return not (is_shut or style["opacity"] == "0" or NOTHING_LEFT.search(clip + style["clip-path"]))

    def _attributes(self, node: int) -> dict[str, str]:
        words = [self._strings[at] for at in self._nodes["attributes"][node]]
        return dict(zip(words[::2], words[1::2], strict=True))

    def _opening(self, node: int, tag: str) -> str:
        given = self._attributes(node)
        kept = {name: value for name, value in given.items() if name in ATTRIBUTES}
        if tag == "input":
            if kept.get("type", "").strip().lower() in ("password", "hidden"):
                kept.pop("value", None)
            elif value := self._strings[self._values.get(node, -1)]:
                kept["value"] = value
            elif kept.get("type") not in ("submit", "reset"):
                kept.pop("value", None)
        if node in self._on:
            kept["checked" if tag == "input" else "selected"] = ""
        if tag != "iframe":
            kept.pop("srcdoc", None)
        if kept.get("src", "").startswith("data:"):
            kept["src"] = "data:"
        if style := ";".join([*self._declarations(node, tag), *WORD_LIST.findall(given.get("style", ""))]):
            kept["style"] = style
        spelt = "".join(f' {name}="{html.escape(value)}"' for name, value in kept.items())
        return f"<{tag}{spelt}>"

    def _declarations(self, node: int, tag: str) -> Iterator[str]:
        """Only what the reader could not tell from the tags."""
        if not (style := self._styles.get(node)) or tag in ("tr", "tbody", "thead", "table", "ul"):
            return
        outer = self._styles.get(self._parents[node], {})
        for name in INHERITED:
            if style[name] != outer.get(name, style[name]) and not (
                name == "font-weight" and tag in BOLD_BY_KIND
            ):
                yield f"{name}:{style[name]}"
        # The browser calls every child of a flexible box a block, though they lie side by side.
        if tag not in ("td", "th") and not outer.get("display", "").endswith(("flex", "grid")):
            yield f"display:{style['display']}"
        if "line-through" in style["text-decoration-line"]:
            yield "text-decoration:line-through"
        if style["vertical-align"] in ("super", "sub"):
            yield f"vertical-align:{style['vertical-align']}"
