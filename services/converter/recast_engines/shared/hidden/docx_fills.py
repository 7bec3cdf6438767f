"""Text of a docx that has no fill, or a fully transparent one. LibreOffice would print it in black."""

import re
from collections.abc import Iterator

from recast_engines.shared import trees, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, value

TEXT_FILL = re.compile(rb"textFill\b")
# Hollow letters show by one of these.
EFFECTS = ("{*}textOutline/{*}solidFill", "{*}textOutline/{*}gradFill", "{*}glow", "{*}shadow", "{*}outline")
CLEAR = "100000"  # Word's alpha is the transparency


def styles_of(document: wordml.Document) -> dict[str, Node]:
    """By id, if any of them has a fill."""
    return {
        style.get(f"{W}styleId"): style
        for part in document.parts("styles")
        if document.mentions(part, TEXT_FILL)
        for style in document.tree(part).iter(f"{W}style")
    }


def mark_as_hidden(document: wordml.Document, part: str, styles: dict[str, Node]) -> bool:
    """Make ordinary hidden text of it. Returns whether the part has any."""
    found = False
    if styles or document.mentions(part, TEXT_FILL):
        for run in document.tree(part).iterfind(f".//{W}r[{W}t]"):
            if _is_transparent(list(_looks(run, styles))):
                document.edit(part)
                found = True
                look = wordml.properties(run, "rPr")
                for node in list(look.iter(f"{W}vanish", "{*}textFill")):
                    trees.remove(node)
                trees.add(look, f"{W}vanish")
    return found


def _looks(run: Node, styles: dict[str, Node]) -> Iterator[Node]:
    """The formatting that applies to it, the strongest first."""
    yield from run.iterfind(f"{W}rPr")
    seen = set()
    for name in value(run, "rPr/rStyle"), value(next(run.iterancestors(f"{W}p"), None), "pPr/pStyle"):
        while name and name not in seen and (style := styles.get(name)) is not None:
            seen.add(name)
            yield from style.iterfind(f"{W}rPr")
            name = value(style, "basedOn")


def _is_transparent(looks: list[Node]) -> bool:
    for look in looks:
        if (fill := look.find("{*}textFill")) is not None:
            clear = any(CLEAR in alpha.values() for alpha in fill.iterfind("{*}solidFill/*/{*}alpha"))
            hollow = any(each.find(effect) is not None for each in looks for effect in EFFECTS)
            return (clear or fill.find("{*}noFill") is not None) and not hollow
        if value(look, "color"):
            break
    return False
