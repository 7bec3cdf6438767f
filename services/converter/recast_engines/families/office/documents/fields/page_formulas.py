"""Formulas on the page number in a header or a footer, whose saved result is right for one page only.

LibreOffice reads none of them, but an odt has fields that do the same as the usual ones. So such a formula
becomes a mark in the text, and the mark becomes a field once LibreOffice has made an odt.
"""

import re
from typing import NamedTuple

from recast_engines.shared import trees
from recast_engines.shared.opendocument_text import FO, OFFICE, PARAGRAPHS, STYLE, TABLE, TEXT, Document, Part
from recast_engines.shared.trees import Node
from recast_engines.task import Task

# In a code, each field that it holds is written in braces.
USES_PAGES = re.compile(r"\{\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)
PLAIN_SWITCH = re.compile(r"\\\*\s*(?:mergeformat|charformat|arabic)\b", re.IGNORECASE)
SUM = re.compile(r"=\{(PAGE|NUMPAGES)\}([+-]\d{1,4})")
ON_LAST_PAGE = re.compile(
    r"""IF\s*"?\{\s*PAGE\s*\}"?\s*(=|>=|<>|<)\s*"?\{\s*NUMPAGES\s*\}"?\s*"([^"{]*)"\s*(?:"([^"{]*)")?""",
    re.IGNORECASE,
)
INNERMOST = re.compile("\x13([^\x13-\x15]*)(?:\x14[^\x13-\x15]*)?\x15")
MARK = re.compile(r"RecastFormula(\d+)x")
FORMULA_SPACE = {"ooow": "http://openoffice.org/2004/writer"}


class Sum(NamedTuple):
    counter: str
    offset: int


class Choice(NamedTuple):
    before: str
    on_last_page: str


def in_braces(code: str) -> str:
    """From a code in which, as in a doc, characters mark the start, the result and the end of a field."""
    count = 1
    while count:
        code, count = INNERMOST.subn(r"{\1}", code)
    return code


def warn(task: Task) -> None:
    message = "A formula on the page number could not be calculated, so every page shows its saved result."
    task.warn("content_dropped", message)


class Formulas:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.marked: list[tuple[Sum | Choice, str]] = []  # each with its saved result

    def mark(self, code: str, saved: str) -> str | None:
        """The text to put in the place of a field, if it can be calculated."""
        code = PLAIN_SWITCH.sub("", code).strip()
        if found := SUM.fullmatch("".join(code.upper().split())):
            self.marked.append((Sum(found[1], int(found[2])), saved))
        elif found := ON_LAST_PAGE.fullmatch(code):
            texts = found[2], found[3] or ""
            self.marked.append((Choice(*(texts if "<" in found[1] else texts[::-1])), saved))
        else:
            return None
        return f"RecastFormula{len(self.marked) - 1}x"

    def calculate(self, document: Document) -> None:
        content, styles = document.parts()
        body = _Body(content, styles)
        for text in styles.root.xpath("//text()[contains(., 'RecastFormula')]"):
            content.edited = styles.edited = True
            holder, (start, *rest) = text.getparent(), MARK.split(text)
            setattr(holder, "tail" if text.is_tail else "text", start)
            for number, following in reversed(list(zip(rest[::2], rest[1::2], strict=True))):
                field = self._field(int(number), holder, body)
                field.tail = following
                parent = holder.getparent() if text.is_tail else holder
                parent.insert(parent.index(holder) + 1 if text.is_tail else 0, field)

    def _field(self, number: int, place: Node, body: "_Body") -> Node:
        formula, saved = self.marked[number]
        in_footer = any(each.tag.startswith(f"{STYLE}footer") for each in place.iterancestors())
        if isinstance(formula, Choice):
            # A footer sees the variables as they are at the end of its page, and a header as at the start.
            if in_footer and body.set_variable(name := f"LastPage{number}", formula):
                return place.makeelement(f"{TEXT}variable-get", _of_text(name))
        elif formula.counter == "NUMPAGES":  # which LibreOffice's formulas call PAGE
            own = {f"{TEXT}formula": f"ooow:PAGE{formula.offset:+}", f"{OFFICE}value-type": "float"}
            return place.makeelement(f"{TEXT}expression", own, FORMULA_SPACE)
        elif formula.offset <= 0 or body.allow_any_number():
            own = {f"{TEXT}select-page": "current", f"{TEXT}page-adjust": str(formula.offset)}
            return place.makeelement(f"{TEXT}page-number", own)
        warn(self._task)
        (span := place.makeelement(f"{TEXT}span")).text = saved
        return span


class _Body:
    def __init__(self, content: Part, styles: Part) -> None:
        self._part, self._root = content, content.root.find(f"{OFFICE}body/{OFFICE}text")
        self._master = styles.root.find(f"*/{STYLE}master-page").get(f"{STYLE}name")
        self._paragraphs = [
            each
            for each in self._root.iter(*PARAGRAPHS)
            if next(each.iterancestors(*PARAGRAPHS, "{*}frame", f"{TEXT}tracked-changes"), None) is None
        ]
        starts = content.root.iterfind(f"*/*/*[@{STYLE}page-number]")
        numbers = {each.getparent().get(f"{STYLE}name"): each.get(f"{STYLE}page-number") for each in starts}
        self._restarts = {style: number for style, number in numbers.items() if number not in ("auto", "0")}
        self._counts_from_one = self._restarts in ({}, {self._paragraphs[0].get(f"{TEXT}style-name"): "1"})

    def allow_any_number(self) -> bool:
        """LibreOffice prints no number beyond that of the last page, unless the numbering is set by hand."""
        if self._restarts:
            return True
        first = self._paragraphs[0]
        if next(first.iterancestors(f"{TABLE}table"), None) is not None:
            return False
        style = self._restyle(first, f"{STYLE}page-number", "1")
        style.set(f"{STYLE}master-page-name", style.get(f"{STYLE}master-page-name") or self._master)
        return True

    def set_variable(self, name: str, choice: Choice) -> bool:
        """Not if the last page's number may differ from the number of pages."""
        if not self._counts_from_one:
            return False
        first, last = self._paragraphs[0], self._paragraphs[-1]
        for paragraph, text in (first, choice.before), (last, choice.on_last_page):
            own = _of_text(name) | {f"{TEXT}display": "none", f"{OFFICE}string-value": text}
            trees.add(paragraph, f"{TEXT}variable-set", own, text)
        self._restyle(last, f"{FO}keep-together", "always")  # or it would also end the page before
        return True

    def _restyle(self, paragraph: Node, attribute: str, value: str) -> Node:
        base = paragraph.get(f"{TEXT}style-name")
        style = self._part.changed_style("paragraph", base, "paragraph", attribute, value)
        paragraph.set(f"{TEXT}style-name", style.get(f"{STYLE}name"))
        return style


def _of_text(variable: str) -> dict[str, str]:
    return {f"{TEXT}name": variable, f"{OFFICE}value-type": "string"}
