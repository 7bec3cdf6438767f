"""The fields of a docx."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from recast_engines.families.office.documents.fields import page_formulas, policy
from recast_engines.shared import ooxml, trees, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import KEEP_SPACES, PICTURES, W, is_on, value
from recast_engines.task import Task

FIELD = re.compile(rb"fld(?:Char|Simple)")
OTHER_NUMERALS = re.compile(rb"pgNumType[^>]*fmt=.(?!decimal\b)")
UPDATE = re.compile(rb"updateFields")
CORE_NAMES = {
    "creator": "author",
    "description": "comments",
    "lastmodifiedby": "lastsavedby",
    "revision": "revnum",
}
PICTURE = "\ufffc"


def settle(
    document: wordml.Document, editable: bool, task: Task, formulas: page_formulas.Formulas | None
) -> bool:
    """Returns whether a table of contents or the like has to be calculated."""
    parts = [part for part in document.stories if document.mentions(part, FIELD)]
    if not parts:
        return False
    facts = _Facts(document)
    rules = policy.Policy(
        task=task,
        editable=editable,
        formulas=formulas,
        bookmark=facts.bookmark,
        property=lambda name: facts.properties.get(name),
        date=facts.date,
        has_style=facts.has_style,
        has_one_section=lambda: len(document.tree(document.main).findall(f".//{W}sectPr")) < 2,
        has_other_numerals=lambda: document.mentions(document.main, OTHER_NUMERALS),
    )
    all_due = any(
        document.mentions(part, UPDATE) and is_on(value(document.tree(part), "updateFields"))
        for part in document.parts("settings")
    )
    for part in parts:
        in_margin = part in document.parts("header", "footer")
        fields = wordml.fields(document.tree(part))
        margin_codes = {field: _margin_code(field) for field in fields if in_margin}  # before any is changed
        for field in fields:
            if next(field.begin.iterancestors("{*}Fallback"), None) is not None:
                continue  # the copy of a text box, for readers that are older than LibreOffice
            due = (all_due or is_on(field.begin.get(f"{W}dirty"))) and not is_on(
                field.begin.get(f"{W}fldLock")
            )
            in_code = any(field.end in outer.code for outer in _outers(field))
            in_link = in_code or _in_link(field)
            saved = policy.Field(
                _code(field.code),
                _result(field, in_code),
                due,
                in_margin,
                in_link,
                in_code,
                margin_codes.get(field, ""),
            )
            if (outcome := rules.decide(saved)) != policy.Outcome(saved.code):
                document.edit(part)
                _change(field, saved.code, outcome)
    for part in document.parts("settings") if rules.updates_indexes else ():
        for lock in document.tree(part).findall(f"{W}writeProtection"):  # under it nothing is updated
            document.edit(part).remove(lock)
    return rules.updates_indexes


def _code(nodes: list[Node]) -> str:
    """A field inside the code stands for its result."""
    text, hiding = "", []
    for node in nodes:
        mark = node.get(f"{W}fldCharType")
        if mark == "begin":
            hiding.append(True)
        elif mark and hiding:
            hiding[-1:] = [False] if mark == "separate" else []
        elif node.tag in (f"{W}instrText", f"{W}delInstrText", f"{W}t") and not any(hiding):
            text += node.text or ""
    return text


def _margin_code(field: wordml.Field) -> str:
    marks = {"begin": "\x13", "separate": "\x14", "end": "\x15"}
    pieces = (marks.get(node.get(f"{W}fldCharType"), node.text or "") for node in field.code)
    return page_formulas.in_braces("".join(pieces))


def _result(field: wordml.Field, in_code: bool) -> str | None:
    if field.separator is None:
        return None
    if in_code:  # Word then writes it as code too
        return _code(field.result)
    drawn = (*PICTURES, f"{W}sym")
    return "".join(
        PICTURE if node.tag in drawn else node.text or ""
        for node in field.result
        if node.tag in (*drawn, f"{W}t", f"{W}delText")
    )


def _outers(field: wordml.Field) -> Iterator[wordml.Field]:
    while field.outer:
        yield (field := field.outer)


def _in_link(field: wordml.Field) -> bool:
    if field.outer and _code(field.outer.code).lstrip().upper().startswith("HYPERLINK"):
        return True
    return next(field.begin.iterancestors(f"{W}hyperlink"), None) is not None


def _change(field: wordml.Field, code: str, outcome: policy.Outcome) -> None:
    if outcome.result is not None:
        for node in field.marks + field.code:
            if node.getparent() is not None:
                wordml.own_run(node)
        if field.separator is None:
            field.separator = _insert_before(field, field.end, "fldChar", {f"{W}fldCharType": "separate"})
        runs = (node.getparent() for node in field.result + field.code)
        model = next((run for run in runs if run is not None), None)
        _insert_before(field, field.end, "t", KEEP_SPACES, outcome.result, model)
        for node in field.result:
            node.text = None  # the fields around it still list it
            trees.remove(node)
    if outcome.code is None:
        field.dissolve()
    elif outcome.code != code:
        for node in field.code:
            trees.remove(node)
        following = field.end if field.separator is None else field.separator
        _insert_before(field, following, "instrText", KEEP_SPACES, f" {outcome.code} ")


def _insert_before(
    field: wordml.Field,
    mark: Node,
    name: str,
    attributes: dict[str, str],
    text: str | None = None,
    model: Node | None = None,
) -> Node:
    """In a run of its own, formatted like `model`. Some writers put a whole field in one run."""
    run = wordml.own_run(mark)
    run.addprevious(new := run.makeelement(f"{W}r"))
    new.extend(map(copy.deepcopy, (run if model is None else model).findall(f"{W}rPr")))
    node = trees.add(new, W + name, attributes, text)
    for outer in _outers(field):  # or it would be left behind when they change
        if mark in outer.code:
            outer.code.insert(outer.code.index(mark), node)
            node.tag = f"{W}instrText" if name == "t" else node.tag
        else:
            outer.result.append(node)
    return node


class _Facts:
    """What fields refer to, which is read only if one asks."""

    def __init__(self, document: wordml.Document) -> None:
        self._document = document

    def bookmark(self, name: str) -> str | None:
        if (start := self._bookmarks.get(name)) is None:
            return None
        text = ""
        for node in start.itersiblings():
            if node.tag == f"{W}bookmarkEnd" and node.get(f"{W}id") == start.get(f"{W}id"):
                return text
            text += "".join(node.itertext(f"{W}t", with_tail=False))
        return ""

    @cached_property
    def _bookmarks(self) -> dict[str, Node]:
        roots = map(self._document.tree, self._document.stories)
        return {
            mark.get(f"{W}name", "").lower(): mark
            for root in roots
            for mark in root.iter(f"{W}bookmarkStart")
        }

    @cached_property
    def properties(self) -> dict[str, str]:
        archive, found = self._document.archive, {}
        kinds = "core-properties", "extended-properties", "custom-properties", "customProperties"
        for part in archive.related(ooxml.ROOT, *kinds).values():
            for node in self._document.tree(part):
                name = node.get("name", node.tag.rpartition("}")[2]).lower()
                text = "".join(node.itertext()).strip()
                if node.find("{*}bool") is not None:
                    text = "Y" if is_on(text) else "N"
                found[CORE_NAMES.get(name, name)] = text
        for part in self._document.parts("settings"):
            for variable in self._document.tree(part).iter(f"{W}docVar"):
                found.setdefault(variable.get(f"{W}name", "").lower(), variable.get(f"{W}val", ""))
        return found

    def date(self, name: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(self.properties.get(name, ""))
        return None

    def has_style(self, name: str) -> bool:
        return (f"heading {name}" if name.isdecimal() else name.lower()) in self._used_styles

    @cached_property
    def _used_styles(self) -> set[str]:
        body = self._document.tree(self._document.main)
        used = {node.get(f"{W}val") for node in body.iter(f"{W}pStyle", f"{W}rStyle")}
        return {
            (value(style, "name") or "").lower()
            for part in self._document.parts("styles")
            for style in self._document.tree(part)
            if style.get(f"{W}styleId", "") in used
        }
