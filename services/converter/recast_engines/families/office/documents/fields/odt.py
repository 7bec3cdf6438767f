"""The fields of an odt."""

import re

from recast_engines.shared.opendocument_text import NO_STYLE, OFFICE, TABLE, TEXT, Document, become_span
from recast_engines.shared.trees import Node
from recast_engines.task import Task

# These would tell of the worker, or of the moment of conversion.
VOLATILE = (
    *("date", "time", "file-name", "template-name", "author-name", "author-initials", "editing-duration"),
    *("editing-cycles", "creator", "printed-by", "print-date", "print-time", "modification-date"),
    *("modification-time", "script", "dde-connection"),
    *(
        f"sender-{name}"
        for name in (
            *("firstname", "lastname", "initials", "title", "position", "email", "phone-private", "fax"),
            *("company", "phone-work", "street", "city", "postal-code", "country", "state-or-province"),
        )
    ),
)
# These follow from the document, so they stay fields for someone who edits it.
DERIVED = (
    *("sequence", "expression", "variable-get", "user-field-get", "conditional-text", "table-formula"),
    *("title", "subject", "keywords", "description", "user-defined", "initial-creator", "creation-date"),
    *("creation-time", "database-display", "database-name", "database-row-number"),
    *(f"{name}-count" for name in ("word", "character", "paragraph", "table", "image", "object")),
)
# What each kind of reference leads to, and the attribute that names it.
TARGETS = {
    "bookmark-ref": (("bookmark", "bookmark-start"), "name"),
    "reference-ref": (("reference-mark", "reference-mark-start"), "name"),
    "sequence-ref": (("sequence",), "ref-name"),
    "note-ref": (("note",), "id"),
}
FIELD = re.compile(
    rf":(?:{'|'.join((*VOLATILE, *DERIVED, *TARGETS, 'index-body'))})[\s/>]|:formula=".encode()
)
XLINK = "{http://www.w3.org/1999/xlink}"


def settle(document: Document, editable: bool, task: Task) -> bool:
    """Returns whether a table of contents or the like has to be calculated."""
    if not document.mentions(FIELD):
        return False
    parts = document.parts()
    bodies = [body for part in parts for body in part.root.iter(f"{TEXT}index-body")]
    unfilled = any(not "".join(_entries(body)).strip() for body in bodies)
    targets = {
        (TEXT + kind, node.get(TEXT + attribute)): node
        for kind, (tags, attribute) in TARGETS.items()
        for part in parts
        for node in part.root.iter(*(TEXT + tag for tag in tags))
    }
    for part in parts:
        for field in list(part.root.iter(*(TEXT + kind for kind in TARGETS))):
            target = targets.get((field.tag, field.get(f"{TEXT}ref-name")))
            if target is None or (_saved(field) and not editable):
                part.edited = True
                become_span(field)
                if target is not None and next(field.iterancestors(f"{TEXT}a"), None) is None:
                    _link(field, target)
                    parts[0].edited = True
    for part in parts:
        for field in list(part.root.iter(*(TEXT + name for name in VOLATILE))):
            if not (field.get(f"{TEXT}fixed") == "true" and (editable or not _saved(field))):
                part.edited = True
                become_span(field, None if _saved(field) else _calculated(field, task))
        for field in () if editable else list(part.root.iter(*(TEXT + name for name in DERIVED))):
            if _saved(field) and not (unfilled and field.tag == f"{TEXT}sequence") and not _runs(field):
                part.edited = True
                become_span(field)
        for cell in () if editable else part.root.iterfind(f".//{TABLE}table-cell[@{TABLE}formula]"):
            if _saved(cell):
                part.edited = True
                for name in f"{TABLE}formula", f"{OFFICE}value", f"{OFFICE}value-type":
                    cell.attrib.pop(name, None)
    return unfilled


def _saved(field: Node) -> bool:
    return any(field.itertext())


def _runs(field: Node) -> bool:
    """In a header or a footer, a variable differs from page to page."""
    in_margin = next(field.iterancestors("{*}master-page"), None) is not None
    return in_margin and field.tag in (f"{TEXT}variable-get", f"{TEXT}expression")


def _entries(index: Node) -> list[str]:
    return [text for child in index if child.tag != f"{TEXT}index-title" for text in child.itertext()]


def _calculated(field: Node, task: Task) -> str:
    if field.tag == f"{TEXT}file-name":
        return f"{task.stem}.{task.format}"
    text = str(field.get(f"{TEXT}date-value", "")[:10] or field.get(f"{TEXT}time-value", "")[11:16])
    if not text and field.tag in (f"{TEXT}date", f"{TEXT}time"):
        task.warn("content_dropped", "A date or a time has no saved result and cannot be calculated.")
    return text


def _link(text: Node, target: Node) -> None:
    name = target.get(f"{TEXT}name")
    if not target.tag.startswith(f"{TEXT}bookmark"):
        name = f"_{target.get(f'{TEXT}ref-name') or target.get(f'{TEXT}id') or name}"
        if (mark := target.getprevious()) is None or mark.get(f"{TEXT}name") != name:
            target.addprevious(target.makeelement(f"{TEXT}bookmark", {f"{TEXT}name": name}))
    text.tag = f"{TEXT}a"
    text.attrib.update({f"{XLINK}type": "simple", f"{XLINK}href": f"#{name}"})
    text.attrib.update({f"{TEXT}style-name": NO_STYLE, f"{TEXT}visited-style-name": NO_STYLE})
