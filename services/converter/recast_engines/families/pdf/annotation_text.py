"""What was filled into a form, typed onto a page or noted on it, which is no part of the page's own text."""

import ctypes
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from recast_engines.shared.hidden.pdf import COMMENTED, Handle, annotation_kind, look_kind
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.shared.pdf_calls import Four

CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
IN_PLACE = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
SHOWS_TEXT = re.compile(r"\b(?:Tj|TJ|Do)\b")


class Note(NamedTuple):
    place: int  # among the page's annotations
    text: str  # as the file stores it
    why_hidden: Hidden | None = None
    drawn: bool = False  # its saved look may say something else, and that is what the reader sees
    box: Four | None = None  # where it stands, if it is read among the page's own words


def read(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[Note]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
        drawn = kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK) and _has_a_look(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and document.formenv:
            text = _value(document.formenv, annotation)
            drawn = _may_look_otherwise(text, document.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_FREETEXT or kind in COMMENTED:
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            drawn |= kind == raw.FPDF_ANNOT_FREETEXT and not text.strip() and _has_a_look(annotation)
        notes, box = [], _box(annotation) if kind in IN_PLACE and not look_kind(annotation, page) else None
        if (
            box
            and document.formenv
            and raw.FPDFAnnot_GetFormFieldType(document.formenv, annotation) in TICKED
        ):
            text = "☒" if _is_ticked(document.formenv, annotation) else "☐"
        if drawn and not look_kind(annotation, page):
            notes.append(Note(index, "" if kind in COMMENTED else text, drawn=True, box=box))
        if text.strip() and (kind in COMMENTED or not notes):
            notes.append(Note(index, text, annotation_kind(annotation, page), box=box))
        raw.FPDFPage_CloseAnnot(annotation)
        yield from notes


def links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[Four, str]]:
    """Each place that leads out of the file, and its address."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        found = []
        if (size := raw.FPDFAction_GetURIPath(document, action, None, 0)) and not look_kind(annotation, page):
            raw.FPDFAction_GetURIPath(document, action, address := ctypes.create_string_buffer(size), size)
            found = [(box, address.value.decode(errors="replace")) for box in _lines(annotation)]
        raw.FPDFPage_CloseAnnot(annotation)
        yield from found


def _lines(link: Handle) -> list[Four]:
    found, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(link)):
        raw.FPDFAnnot_GetAttachmentPoints(link, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        found.append((min(xs), min(ys), max(xs), max(ys)))
    return found or [_box(link)]


def _box(annotation: Handle) -> Four:
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    return left, bottom, right, top


def _is_ticked(form: Handle, widget: Handle) -> bool:
    """The state of its look is what shows."""
    state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    return state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, widget))


def _has_a_look(annotation: Handle) -> bool:
    return bool(raw.FPDFAnnot_HasKey(annotation, b"AP"))


def _may_look_otherwise(value: str, form: Handle, widget: Handle) -> bool:
    """Most looks plainly spell the value, and need not be read."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind not in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX):
        signed = kind == raw.FPDF_FORMFIELD_SIGNATURE and _has_a_look(widget)
        return signed or kind == raw.FPDF_FORMFIELD_PUSHBUTTON
    look = _string(raw.FPDFAnnot_GetAP, widget, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
    shows = len(SHOWS_TEXT.findall(look))
    return shows > (f"({value}) Tj" in look) and not _is_password(form, widget)


def _is_password(*field: Handle) -> bool:
    is_text = raw.FPDFAnnot_GetFormFieldType(*field) == raw.FPDF_FORMFIELD_TEXTFIELD
    return bool(is_text and raw.FPDFAnnot_GetFormFieldFlags(*field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD)


def _value(*field: Handle) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(*field)
    if kind in CHOICES:
        # The value may be a code, where the reader sees its label.
        options = range(raw.FPDFAnnot_GetOptionCount(*field))
        chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(*field, index)]
        if chosen:
            return "\n".join(_string(raw.FPDFAnnot_GetOptionLabel, *field, index) for index in chosen)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    value = _string(raw.FPDFAnnot_GetFormFieldValue, *field)
    return "*" * len(value) if _is_password(*field) else value


def _string(read: Callable[..., int], *arguments: object) -> str:
    size = read(*arguments, None, 0)
    read(*arguments, buffer := (ctypes.c_ushort * (size // 2))(), size)
    return bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0")
