"""What tags and styles do to the text within them."""

import re
from functools import lru_cache
from typing import NamedTuple

from recast_engines.shared import symbol_fonts
from recast_engines.shared.hidden.html import Element
from recast_engines.shared.structure.blocks import BOLD, CODE, ITALIC, LOWERED, RAISED, STRUCK

STYLES = {
    **dict.fromkeys(("b", "strong"), BOLD),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), ITALIC),
    **dict.fromkeys(("s", "strike", "del"), STRUCK),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
    **{"sup": RAISED, "sub": LOWERED},
}
DECLARATION = re.compile(
    r"(?<![\w-])(display|white-space|font-weight|font-style|font-family|text-decoration(?:-line)?"
    r"|vertical-align|list-style(?:-type)?|mso-list)\s*:\s*([^;!]*)"
)
COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
BRACE = re.compile(r"([{}])")
SIMPLE_SELECTOR = re.compile(r"(\w*)\.([\w-]+)")
WORD_LEVEL = re.compile(r"level(\d)")


class Look(NamedTuple):
    """What text inherits."""

    style: int = 0
    link: str = ""
    spaces: str = "normal"  # as CSS's white-space
    font: str = ""  # if it is one of symbols


class Declared(NamedTuple):
    """What an element's own styles say."""

    on: int = 0
    off: int = 0
    display: str = ""
    spaces: str = ""
    font: str | None = None
    marker: str = ""  # of a list's items
    word_level: int = 0  # Word writes an item as a paragraph, with its label in a span
    is_word_label: bool = False

    def upon(self, look: Look) -> Look:
        font = look.font if self.font is None else self.font
        return Look(look.style & ~self.off | self.on, look.link, self.spaces or look.spaces, font)


NOTHING_DECLARED = Declared()


def spread_classes(root: Element) -> None:
    """Copy the rules for a single class, which is how editors style text, into `style` attributes."""
    rules: dict[str, list[tuple[int, str, str]]] = {}
    sheets = (each.text or "" for each in root.iter("style") if "print" not in each.get("media", ""))
    parts, depth = BRACE.split(COMMENT.sub("", "\n".join(sheets))), 0
    for at in range(1, len(parts), 2):
        depth = depth + 1 if parts[at] == "{" else max(depth - 1, 0)
        if parts[at] == "{" and depth == 1 and DECLARATION.search(body := parts[at + 1].lower()):
            for selector in parts[at - 1].rpartition(";")[2].split(","):
                if simple := SIMPLE_SELECTOR.fullmatch(selector.strip()):
                    rules.setdefault(simple[2], []).append((at, simple[1].lower(), body))
    for classes in root.xpath("//@class") if rules else ():
        if found := sorted(rule for name in classes.split() for rule in rules.get(name, ())):
            element = classes.getparent()
            bodies = [body for _, tag, body in found if tag in ("", element.tag)]
            element.set("style", ";".join([*bodies, element.get("style", "")]))


@lru_cache(maxsize=1024)
def declared(style: str) -> Declared | None:
    if not (said := {name: value.strip() for name, value in DECLARATION.findall(style.lower())}):
        return None
    weight, line = (
        said.get("font-weight", ""),
        said.get("text-decoration-line") or said.get("text-decoration", ""),
    )
    slant, height = said.get("font-style", ""), said.get("vertical-align")
    on = (
        BOLD * (weight.startswith("bold") or weight in ("600", "700", "800", "900"))
        | ITALIC * slant.startswith(("italic", "oblique"))
        | STRUCK * ("line-through" in line)
        | RAISED * (height == "super")
        | LOWERED * (height == "sub")
    )
    off = BOLD * (weight in ("normal", "300", "400")) | ITALIC * (slant == "normal")
    font = said["font-family"].partition(",")[0].strip("\"' ") if "font-family" in said else None
    level = WORD_LEVEL.search(listed := said.get("mso-list", ""))
    return Declared(
        on,
        off,
        said.get("display", ""),
        said.get("white-space", ""),
        font if font is None or font in symbol_fonts.FAMILIES else "",
        said.get("list-style-type") or said.get("list-style", ""),
        int(level[1]) if level else 0,
        listed == "ignore",
    )


def declared_on(element: Element) -> Declared:
    return declared(element.get("style", "")) or NOTHING_DECLARED
