"""The saved results of an ods."""

import re
from functools import cache

from recast_engines.families.office.workbooks.draft import Draft, attributes, element
from recast_engines.families.office.workbooks.results import functions
from recast_engines.families.office.workbooks.results.rule import (
    Fate,
    Rule,
    Saved,
    is_steady_link,
    none_calculated,
)
from recast_engines.task import Task

FORMULA_CELL = re.compile(
    rb"<(?P<tag>[\w.-]+:(?:covered-)?table-cell)(?=[^<]*?:formula\s*=)"
    rb"""(?P<own>(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))++)\s*(?:/>|>(?P<inner>.*?)</(?P=tag)\s*>)""",
    re.DOTALL,
)
NAMED = re.compile(rb"""<[\w.-]+:named-expression(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))++""")
SHOWN = re.compile(rb"<([\w.-]+:p)[\s>](?:(?!:annotation>).)*\Z", re.DOTALL)  # a note has paragraphs too
TRUTH = re.compile(rb":p>(TRUE|FALSE)</")
OF_FORMULA = ("formula", "number-matrix-columns-spanned", "number-matrix-rows-spanned")
OF_RESULT = ("value-type", "value", "string-value", "date-value", "time-value", "boolean-value")


def apply(draft: Draft, task: Task, *, editable: bool) -> set[Fate]:
    """Returns what became of its formulas."""
    if b":formula" not in (content := draft.read("content.xml")):
        return set()
    cells = [(_local(cell["own"]), cell["inner"] or b"") for cell in FORMULA_CELL.finditer(content)]
    saved = [_saved(own, inner) for own, inner in cells]
    rule = Rule(task, editable, never_calculated=none_calculated(saved))
    chosen = set[Fate]()

    @cache
    def foreign() -> set[str]:
        names = {
            own.get("name", ""): own.get("expression", "") for own in map(_local, NAMED.findall(content))
        }
        return functions.foreign((own.get("formula", "") for own, _ in cells), odf=True, names=names)

    each = iter(zip(cells, saved, strict=True))

    def rewritten(cell: re.Match[bytes]) -> bytes:
        (own, inner), result = next(each)
        formula = own.get("formula", "")
        fate = rule.fate(result, lambda: formula in foreign(), is_link=is_steady_link(formula))
        chosen.add(fate)
        if not formula or (fate is Fate.KEEP and result is not Saved.ERROR):
            return cell[0]
        dropped: tuple[str, ...] = OF_FORMULA if fate is Fate.FREEZE else ()
        if fate is Fate.CALCULATE:
            dropped, inner = OF_RESULT, SHOWN.sub(b"", inner)
        elif fate is Fate.FREEZE and result is Saved.ERROR:  # which is only in its text
            dropped += OF_RESULT
        elif fate is Fate.FREEZE and "\n" in own.get("string-value", "") and SHOWN.search(inner):
            dropped += ("string-value",)  # which may be printed on one line, unlike its paragraphs
        kept = {
            name: functions.OWN_PATH.sub("UNKNOWN.CELL(", value) if name.endswith(":formula") else value
            for name, value in attributes(cell["own"]).items()
            if name.rpartition(":")[2] not in dropped
        }
        if fate is Fate.FREEZE and own.get("value-type") == "float" and (truth := TRUTH.search(inner)):
            kept = _as_boolean(kept, truth[1].decode().lower())
        return element(cell["tag"].decode(), kept, end=">") + b"%b</%b>" % (inner, cell["tag"])

    content = NAMED.sub(lambda name: name[0].replace(b"CELL(&quot;filename", b"UNKNOWN.CELL(&quot;"), content)
    draft.write("content.xml", FORMULA_CELL.sub(rewritten, content))
    return chosen


def _as_boolean(own: dict[str, str], value: str) -> dict[str, str]:
    """LibreOffice may save such a result as a number, and leave its format to the formula."""
    types = [name for name in own if name.endswith(":value-type")]
    numbers = [name for name in own if name.endswith(":value")]
    rest = {name: text for name, text in own.items() if name not in numbers}
    truths = {name.removesuffix("value") + "boolean-value": value for name in numbers}
    return rest | dict.fromkeys(types, "boolean") | truths


def _local(tag: bytes) -> dict[str, str]:
    return {name.rpartition(":")[2]: value for name, value in attributes(tag).items()}


def _saved(own: dict[str, str], inner: bytes) -> Saved:
    if own.get("value-type") == "error":
        return Saved.ERROR
    values = {own.get(name, "") for name in OF_RESULT[1:]}
    if SHOWN.search(inner) or values - {"", "0", "0.0"}:
        return Saved.RESULT
    return Saved.BLANK if "value-type" in own else Saved.NOTHING
