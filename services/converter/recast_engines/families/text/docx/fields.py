"""Fields. Most show their saved result, and a few have none and are drawn from their code."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from recast_engines.families.text.docx.styles import as_seen, number
from recast_engines.shared import numerals, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, is_on, value

BOXES = {False: "☐", True: "☒"}
PAGE_NUMBERS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
PAGE_NUMBER = "\uffff"  # stands for one in a header or a footer; XML cannot hold it
# With the words around it, as in "Page 1 of 9", "- 1 -" or "1 | P a g e".
PAGE_WORDS = (
    r"(?:p ?a ?g ?e|p[aá]gina|p[aá]g\.?|pg\.?|p\.|seite|blatt|s\.|side|sida|sivu|str(?:on|an)a|str\.|oldal"
    r"|sayfa|halaman|trang|страница|стр\.?|сторінка|σελίδα|עמוד|صفحة|หน้า|페이지|ページ)"
)
PAGE_PHRASE = re.compile(
    rf"(?:[-–—|/(\[,·•] ?)?(?:(?<!\w){PAGE_WORDS}:? {{0,3}}|[第共] ?)?{PAGE_NUMBER}(?: ?[页頁])?"
    rf"(?: {{0,3}}(?:[^\W\d]{{1,5}}|[/|(]) {{0,3}}{PAGE_NUMBER}(?: ?[页頁])?)?"
    rf"(?: ?(?:\| )?{PAGE_WORDS}(?!\w)| ?[-–—|)\].])?",
    re.IGNORECASE,
)
RUBY = re.compile(r"\\o\s*\\a\w\s*\(\\s\s*\\up\s*\d+\((.*?)\)[,;](.*)\)")
FRACTION = re.compile(r"\\f\(([^(),;]*)[,;]([^()]*)\)", re.IGNORECASE)
EQUATION_SWITCH = re.compile(r"\\[a-z]{1,2}\s*\d*\s*", re.IGNORECASE)


@dataclass
class Field:
    begin: Node | None
    code: str = ""
    in_code: bool = True
    mutes: bool = True  # what comes now is its code, or a result that something else stands for
    link: str = ""

    @property
    def words(self) -> list[str]:
        name, *rest = wordml.field_words(self.code) or [""]
        return [name.upper(), *rest]


def link(words: list[str]) -> str:
    if words[0] in ("REF", "PAGEREF", "NOTEREF") and "\\h" in words[2:]:
        return f"#{words[1]}"
    if words[0] != "HYPERLINK":
        return ""
    plain = (word for before, word in pairwise(words) if before not in ("\\l", "\\o", "\\t"))
    address, place = next((word for word in plain if not re.fullmatch(r"\\.", word)), ""), _switch(words, "l")
    return address + (f"#{place}" if place else "")


def drawn(field: Field, counts: Counter[str]) -> str:
    """What a field shows that has no saved result. `counts` are those of the fields that count."""
    name, *rest = words = field.words
    match name:
        case "FORMCHECKBOX":
            state = (value(field.begin, f"ffData/checkBox/{each}") for each in ("checked", "default"))
            return BOXES[is_on(next(filter(None, state), None))]
        case "FORMDROPDOWN" if field.begin is not None:
            entries = [entry.get(f"{W}val", "") for entry in field.begin.iter(f"{W}listEntry")]
            chosen = value(field.begin, "ffData/ddList/result") or value(field.begin, "ffData/ddList/default")
            return "".join(entries[number(chosen) :][:1])
        case "SYMBOL" if rest:
            code = rest[0].lower()
            return symbol(code[2:] if code.startswith("0x") else f"{number(code):x}", _switch(words, "f"))
        case "MACROBUTTON" | "GOTOBUTTON":
            return "".join(field.code.split(None, 2)[2:]).strip()
        case "EQ":
            text = FRACTION.sub(r"\1/\2", field.code.strip()[2:].strip())
            return f"{ruby[2]}({ruby[1]})" if (ruby := RUBY.search(text)) else EQUATION_SWITCH.sub("", text)
        case "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT":
            counts[name] += 1
            return numerals.spell(counts[name], "upperRoman" if name == "AUTONUMOUT" else "decimal") + "."
        case "SEQ" if rest and "\\h" not in rest:
            counts[rest[0]] = number(_switch(words, "r"), counts[rest[0]] + ("\\c" not in rest))
            return str(counts[rest[0]])
    return ""


def symbol(hexadecimal: str, font: str) -> str:
    code = int(hexadecimal, 16) if re.fullmatch(r"[0-9A-Fa-f]{1,5}", hexadecimal) else 0
    return as_seen(chr(code), font) if code >= 0x20 and not 0xD800 <= code < 0xE000 else ""


def list_level(words: list[str]) -> int | None:
    """That of a LISTNUM field, from 0."""
    return number(level) - 1 if (level := _switch(words, "l")) else None


def _switch(words: list[str], letter: str) -> str:
    return "".join(words[words.index(f"\\{letter}") + 1 :][:1]) if f"\\{letter}" in words else ""
