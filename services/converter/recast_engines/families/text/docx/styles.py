"""What a paragraph or a run is, by its own properties and those that its style inherits."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from recast_engines.shared import symbol_fonts, wordml
from recast_engines.shared.structure.blocks import BOLD, CODE, ITALIC, LOWERED, RAISED, STRUCK, UNDERLINED
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import OFF, W, is_on, value

VALUE = f"{W}val"
TOGGLES = {f"{W}b": BOLD, f"{W}i": ITALIC, f"{W}strike": STRUCK, f"{W}dstrike": STRUCK}
SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
FONTS, UNDERLINE, SHIFT, RUN_STYLE = (W + name for name in ("rFonts", "u", "vertAlign", "rStyle"))
STYLE, OUTLINE, NUMBERING, INDENT, BIDI, JUSTIFIED, FRAME = (
    W + name for name in ("pStyle", "outlineLvl", "numPr", "ind", "bidi", "jc", "framePr")
)
# Word saves the names of its own styles in English, whatever language it shows them in.
HEADING = re.compile(r"heading ?([1-9])|title")
QUOTE = re.compile(r"(intense ?|block ?)?quot(e|ation)s?|block ?text")
PREFORMATTED = re.compile(
    r"html ?(code|typewriter|keyboard)|source ?(code|text)|code|.*(preformatted|verbatim).*"
)
MAY_BE_CODE = re.compile(r"code|listing|command|console|program")
MONOSPACED = re.compile(r"courier|consol|mono\b|menlo|monaco|code", re.IGNORECASE)
# Together these are most of the part, and say nothing of the text.
UNUSED = (b"<w:latentStyles", b"</w:latentStyles>"), (b'<w:style w:type="table"', b"</w:style>")
TWIPS = {"pt": 20, "in": 1440, "cm": 567, "mm": 57, "pc": 240, "pi": 240}
LONGEST_INHERITANCE = 50


class Letters(NamedTuple):
    style: int = 0  # of a span
    font: str = ""


class Look(NamedTuple):
    """Of a paragraph."""

    style: str = ""  # its id
    heading: int = 0
    quote: bool = False
    code: bool = False
    list: str = ""
    level: int | None = None
    indent: int | None = None  # in twips
    own_indent: bool = False  # it goes before that of the list
    right_to_left: bool = False
    align: str = ""
    drop_cap: bool = False
    letters: Letters = Letters()


class Styles:
    def __init__(self, document: wordml.Document) -> None:
        parts = document.parts("styles")[:1]
        roots = [wordml.parse(_without_unused(document.read(part))) for part in parts]
        listed = [style for root in roots for style in root.iterchildren(f"{W}style")]
        self._by_id = {style.get(f"{W}styleId"): style for style in listed}
        usual = (each for each in listed if is_on(each.get(f"{W}default")))
        self._usual = next(
            (each.get(f"{W}styleId") for each in usual if each.get(f"{W}type") == "paragraph"), ""
        )
        self.language = next((value(root, "docDefaults/rPrDefault/rPr/lang") for root in roots), "") or ""
        self._looks: dict[str, Look] = {}
        self._letters: dict[str, Letters] = {}

    def look(self, properties: Node | None) -> Look:
        if properties is None:
            return self.of_style(self._usual)
        name, changes = _changes(properties)
        look = self.of_style(name or self._usual)
        return look._replace(**changes) if changes else look

    def of_style(self, id: str) -> Look:
        if id not in self._looks:
            look = Look(id)
            for name, style in self._lineage(id):
                if heading := HEADING.fullmatch(name):
                    look = look._replace(heading=int(heading[1] or 1))
                elif name == "subtitle" or name.startswith("toc"):
                    look = look._replace(heading=0)
                if style is not None:
                    for properties in style.iterchildren(f"{W}pPr"):
                        look = look._replace(**_changes(properties)[1])
                    look = look._replace(letters=_changed(look.letters, style.find(f"{W}rPr")))
                code = look.code or _is_code(name, look.letters.font)
                look = look._replace(quote=look.quote or bool(QUOTE.fullmatch(name)), code=code)
            # A heading or a quotation is marked as such, and needs no emphasis besides.
            marked = look.heading or look.quote
            letters = look.letters._replace(style=0) if marked else look.letters
            self._looks[id] = look._replace(own_indent=False, letters=letters)
        return self._looks[id]

    def letters(self, properties: Node, around: Letters) -> Letters:
        """Of a run. Its style turns over what that of its paragraph has on."""
        for child in properties.iterchildren(RUN_STYLE):
            own = self._of_run_style(child.get(VALUE, ""))
            around = Letters(around.style ^ own.style, own.font or around.font)
        return _changed(around, properties)

    def _of_run_style(self, id: str) -> Letters:
        if id not in self._letters:
            letters = Letters()
            for name, style in self._lineage(id):
                letters = _changed(letters, None if style is None else style.find(f"{W}rPr"))
                if _is_code(name, letters.font):
                    letters = letters._replace(style=letters.style | CODE)
            self._letters[id] = letters
        return self._letters[id]

    def _lineage(self, id: str | None) -> list[tuple[str, Node | None]]:
        """Names and styles, the eldest first. Word knows its own even where the file does not define them."""
        found: dict[str, Node | None] = {}
        while id and id not in found and len(found) < LONGEST_INHERITANCE:
            found[id] = self._by_id.get(id)
            id = value(found[id], "basedOn")
        return [((value(style, "name") or id).lower(), style) for id, style in reversed(found.items())]


def number(text: str | None, default: int = 0) -> int:
    """Strict files may give a length with its unit."""
    if text:
        with suppress(ValueError, OverflowError):
            return int(float(text[:-2]) * TWIPS[text[-2:]] if text[-2:] in TWIPS else float(text))
    return default


def indent_of(node: Node) -> int | None:
    left = node.get(f"{W}left") or node.get(f"{W}start")
    return None if left is None else number(left)


def as_seen(text: str, font: str) -> str:
    return text.translate(table) if (table := symbol_fonts.table(font)) else text


def _changes(properties: Node) -> tuple[str, dict[str, Any]]:
    """The style that a `pPr` names, and the fields of `Look` that it sets."""
    name, changes = "", dict[str, Any]()
    for child in properties.iterchildren(STYLE, OUTLINE, NUMBERING, INDENT, BIDI, JUSTIFIED, FRAME):
        if (tag := child.tag) == STYLE:
            name = child.get(VALUE, "")
        elif tag == JUSTIFIED:
            changes["align"] = child.get(VALUE, "")
        elif tag == INDENT:
            if (indent := indent_of(child)) is not None:
                changes.update(indent=indent, own_indent=True)
        elif tag == NUMBERING:
            for setting in child.iterchildren(f"{W}numId", f"{W}ilvl"):
                given = number(setting.get(VALUE))
                changes |= {"level": given} if setting.tag.endswith("ilvl") else {"list": str(given or "")}
        elif tag == OUTLINE:
            changes["heading"] = level + 1 if 0 <= (level := number(child.get(VALUE), 9)) < 9 else 0
        elif tag == BIDI:
            changes["right_to_left"] = child.get(VALUE) not in OFF
        else:
            changes["drop_cap"] = child.get(f"{W}dropCap") in ("drop", "margin")
    return name, changes


def _changed(letters: Letters, properties: Node | None) -> Letters:
    if properties is None:
        return letters
    style, font = letters
    for child in properties:
        if (tag := child.tag) in TOGGLES:
            if child.get(VALUE) not in OFF:
                style |= TOGGLES[tag]
            elif not tag.endswith("dstrike"):  # which is often switched off beside a single stroke
                style &= ~TOGGLES[tag]
        elif tag == FONTS:
            font = child.get(f"{W}ascii") or ("" if child.get(f"{W}asciiTheme") else font)
        elif tag == UNDERLINE:
            style = style & ~UNDERLINED if child.get(VALUE, "none") == "none" else style | UNDERLINED
        elif tag == SHIFT:
            style = style & ~(RAISED | LOWERED) | SHIFTS.get(child.get(VALUE), 0)
    return Letters(style, font)


def _is_code(name: str, font: str) -> bool:
    return bool(PREFORMATTED.fullmatch(name) or (MAY_BE_CODE.search(name) and MONOSPACED.search(font)))


def _without_unused(xml: bytes) -> bytes:
    for start, end in UNUSED:
        first, *rest = xml.split(start)
        if all(end in piece for piece in rest):
            xml = b"".join([first, *(piece.partition(end)[2] for piece in rest)])
    return xml
