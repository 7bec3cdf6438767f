"""The saved results of an xlsx."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import escape, unescape
from typing import NamedTuple

from recast_engines.families.office.packages import tags
from recast_engines.families.office.workbooks import cell_styles
from recast_engines.families.office.workbooks.draft import TRUE, Draft, attributes, element, outside_cells
from recast_engines.families.office.workbooks.results import functions
from recast_engines.families.office.workbooks.results.rule import (
    Fate,
    Rule,
    Saved,
    is_steady_link,
    none_calculated,
)
from recast_engines.task import Task

HAS_FORMULA = re.compile(rb"<f[\s>/]")
FORMULA_CELL = re.compile(
    rb"<c((?:\s[^>]*+)?)(?<!/)>\s*+(<v>[^<]*+</v>\s*+)?+"  # a few programs put the result first
    rb"<f((?:\s[^>]*?)?)(?:/>|>(.*?)</f\s*>)(.*?)</c\s*>",
    re.DOTALL,
)
VALUE = re.compile(rb"<(?:v|t)(?:\s[^>]*)?(?<!/)>([^<]*)")
TEXT_TYPE = re.compile(rb"""\st\s*=\s*["'](?:str|inlineStr)""")
SAVED_TEXT = re.compile(rb"<v(?:\s[^>]*)?(?<!/)>(.*)</v\s*>", re.DOTALL)
BREAK_OR_ESCAPE = re.compile(rb"[\r\n]|&#|_x")
BREAK = re.compile(rb"[\r\n]|&#(?:1[03]|x0*[AaDd]);|_x000[AD]_")
CDATA = re.compile(rb"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
ASKS_FOR_PATH = re.compile(r'(?<![\w.])CELL\(\s*"filename"\s*(?:,\s*(?:(.+?)!)?[$\w:]+\s*)?\)', re.IGNORECASE)
# LibreOffice would show #N/A for an error that is newer than Excel 2007.
NEW_ERROR = re.compile(rb"""\st=["']e["']([^>]*>\s*<v>#(?!NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|N/A))""")
NAMED = re.compile(rb"(?<=>)[^<]++(?=</definedName>)")


class Formula(NamedTuple):
    text: bytes
    group: str | None  # cells that share a formula have its text only in the first
    saved: Saved


def apply(draft: Draft, task: Task, *, editable: bool) -> set[Fate]:
    """Returns what became of its formulas."""
    sheets = {sheet: draft.read(sheet.part) for sheet in draft.sheets}
    formulas = {
        sheet: list(map(_formula, FORMULA_CELL.findall(xml)))
        for sheet, xml in sheets.items()
        if HAS_FORMULA.search(xml)
    }
    every = [formula for each in formulas.values() for formula in each]

    @cache
    def foreign() -> set[str]:
        defined = draft.archive.parse(draft.archive.main).iterfind("{*}definedNames/{*}definedName")
        names = {name.get("name", ""): name.text or "" for name in defined}
        return functions.foreign(map(_text, {formula.text for formula in every}), names=names)

    @cache
    def wrapping() -> set[str]:
        styles = (
            each for part in draft.related("styles") for each in cell_styles.read(draft.read(part), set())
        )
        return {str(index) for index, style in enumerate(styles) if style.wraps}

    chosen = set[Fate]()
    for sheet, xml in sheets.items():
        if own := formulas.get(sheet):
            book = draft.read(draft.archive.main)
            settings = tags("calcPr", book) + tags("sheetCalcPr", outside_cells(xml))
            rule = Rule(
                task,
                editable,
                marked=any(each.get("fullCalcOnLoad") in TRUE for each in settings),
                never_calculated=none_calculated(formula.saved for formula in every),
                blanks_are_real=bool(draft.related("calcChain")) or b'appName="Calc"' in book,
            )
            chosen.update(fates := _fates(own, rule, foreign))
            xml = _rewritten(xml, fates, task, sheet.name, wrapping)
        if b">#" in xml:
            xml = NEW_ERROR.sub(rb' t="str"\1', xml)
        draft.write(sheet.part, xml)
    if every:
        book = draft.read(draft.archive.main)
        draft.write(draft.archive.main, NAMED.sub(lambda name: _without_path(name[0], task, ""), book))
    return chosen


def _formula(cell: tuple[bytes, ...]) -> Formula:
    own, before, kind, text, after = cell
    value = found[1].strip() if (found := VALUE.search(before + after)) else b""
    if value not in (b"", b"0", b"0.0") or b"<![CDATA[" in after:
        saved = Saved.ERROR if b' t="e"' in own else Saved.RESULT
    else:
        has_result = value or (TEXT_TYPE.search(own) and (before or after.strip()))
        saved = Saved.BLANK if has_result else Saved.NOTHING
    return Formula(text, _group(kind), saved)


@lru_cache(256)
def _group(tag: bytes) -> str | None:
    return attributes(tag).get("si")


def _text(xml: bytes) -> str:
    return (found[1].decode() if (found := CDATA.search(xml)) else unescape(xml.decode())).strip()


def _fates(formulas: list[Formula], rule: Rule, foreign: Callable[[], set[str]]) -> list[Fate]:
    shared = {formula.group: formula.text for formula in formulas if formula.group and formula.text}

    def fate(formula: Formula) -> Fate:
        text = formula.text or shared.get(formula.group or "", b"")
        if none_calculated([formula.saved]) and ASKS_FOR_PATH.search(_text(text)):
            return Fate.CALCULATE  # with the name of the file put in
        is_link = b"HYPERLINK(" in text and is_steady_link(_text(text))
        return rule.fate(formula.saved, lambda: _text(text) in foreign(), is_link=is_link)

    fates = list(map(fate, formulas))
    needed = {each.group for each, fate in zip(formulas, fates, strict=True) if fate is not Fate.FREEZE}
    return [
        Fate.KEEP if fate is Fate.FREEZE and each.group and each.text and each.group in needed else fate
        for each, fate in zip(formulas, fates, strict=True)
    ]


def _rewritten(
    xml: bytes, fates: list[Fate], task: Task, sheet: str, wrapping: Callable[[], set[str]]
) -> bytes:
    each_fate = iter(fates)

    def rewritten(cell: re.Match[bytes]) -> bytes:
        own, before, kind, text, after = cell.groups(b"")
        if (fate := next(each_fate)) is Fate.FREEZE:
            return _plain_cell(own, before + after, wrapping)
        text = _without_path(text, task, sheet)
        if fate is Fate.KEEP:
            return b"<c%b><f%b>%b</f>%b%b</c>" % (own, kind, text, before, after)
        if b" t=" in own:
            own = element("", {key: value for key, value in attributes(own).items() if key != "t"}, end="")[
                1:
            ]
        return b"<c%b><f%b>%b</f></c>" % (own, kind, text)

    return FORMULA_CELL.sub(rewritten, xml)


def _plain_cell(own: bytes, result: bytes, wrapping: Callable[[], set[str]]) -> bytes:
    """LibreOffice heeds line breaks and escaped characters only in a formula's result or in a true string."""
    if BREAK_OR_ESCAPE.search(result) and TEXT_TYPE.search(own) and (text := SAVED_TEXT.search(result)):
        start = element("c", (values := attributes(own)) | {"t": "inlineStr"}, end=">")
        shown = text[1] if values.get("s", "0") in wrapping() else BREAK.sub(b"", text[1])  # as in Excel
        return start + b'<is><t xml:space="preserve">%b</t></is></c>' % shown
    return b"<c%b>%b</c>" % (own, result)


def _without_path(formula: bytes, task: Task, sheet: str) -> bytes:
    """CELL would give the worker's path. Its usual use gets the bare name, and any other an error."""

    def path(call: re.Match[str]) -> str:
        name = f"[{task.stem}.{task.format}]" + (call[1] or sheet).strip("'")
        return '"' + name.replace('"', '""') + '"'

    if b"CELL(" not in formula.upper():
        return formula
    return escape(functions.OWN_PATH.sub("_xludf.CELL(", ASKS_FOR_PATH.sub(path, _text(formula)))).encode()
