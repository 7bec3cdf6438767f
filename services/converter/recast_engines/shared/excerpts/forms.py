"""An excerpt's form fields and signatures."""

from pikepdf import Array, Dictionary, Name, String

from recast_engines.shared.excerpts.choice import Choice
from recast_engines.shared.excerpts.resources import Trimmer, uses_in
from recast_engines.shared.pdf_objects import (
    Identity,
    Node,
    at,
    first_visit,
    keep_only,
    lineage,
    members,
    remove,
)
from recast_engines.task import Task

SIGNATURES_DROPPED = (
    "The PDF's digital signatures were removed, because they hold only for the original file."
)


def prune(choice: Choice, trimmer: Trimmer, task: Task) -> None:
    root, form = choice.pdf.Root, at(choice.pdf.Root, "/AcroForm")
    widgets = [each for each in choice.annotations() if at(each, "/Subtype") == Name.Widget]
    tops = [[*lineage(widget)][-1] for widget in widgets]
    fields = _Fields(choice)
    # A field that the form forgot to list is listed now, or readers would not show it.
    kept = [field for field in members(at(form, "/Fields")) + tops if fields.prune(field, None)]
    if fields.signed:
        task.warn("content_dropped", SIGNATURES_DROPPED)
    if at(form, "/XFA") is not None:
        message = "The PDF's XFA data, which covers the whole form, was left out of the chosen pages."
        task.warn("content_dropped", message)
    if not kept:
        remove(root, "/AcroForm")
        return
    root.AcroForm = form = choice.keep(form if isinstance(form, Dictionary) else Dictionary())
    keep_only(form, "NeedAppearances CO DR DA Q")
    form.Fields = Array(kept)
    styles = [at(node, "/DA") for node in [form, *choice.annotations(), *fields.kept]]
    uses = uses_in(b" ".join(bytes(style) for style in styles if isinstance(style, String)))
    trimmer.cut(form, "/DR", uses | trimmer.left_by_appearances)
    for field in fields.kept:
        trimmer.cut(field, "/DR", uses)


class _Fields:
    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.kept: list[Node] = []
        self.signed = False
        self._seen: set[Identity] = set()

    def prune(self, field: Node, signature: Node) -> bool:
        """Whether the field shows on a chosen page."""
        if not isinstance(field, Dictionary) or not first_visit(field, self._seen):
            return False
        if at(field, "/V", "/ByteRange") is not None:
            signature, self.signed = field.V, True
        kids = members(at(field, "/Kids"))
        stay = [self.prune(kid, signature) for kid in kids]
        if signature is not None and self.choice.keeps(field):
            make_stamp(field)
        if signature is not None or not (any(stay) or self.choice.keeps(field)):
            self.choice.drop(field)
            return False
        if not all(stay):
            _remove_kids(field, kids, stay)
        self.kept.append(self.choice.keep(field))
        return True


def _remove_kids(field: Node, kids: list[Node], stay: list[bool]) -> None:
    field.Kids = Array([kid for kid, stays in zip(kids, stay, strict=True) if stays])
    if not any(at(node, "/FT") == Name.Btn for node in lineage(field)):
        return
    # Buttons have a value each, and the one that is pressed may be on another page.
    if len(options := members(at(field, "/Opt"))) == len(kids):
        field.Opt = Array([option for option, stays in zip(options, stay, strict=True) if stays])
    looks = [look for kid in field.Kids if isinstance(look := at(kid, "/AP", "/N"), Dictionary)]
    for key in "/V", "/DV":
        if isinstance(state := at(field, key), Name) and looks and not any(state in look for look in looks):
            field[key] = Name.Off


def make_stamp(widget: Node) -> None:
    """The page looks as it did, and nothing claims that it is signed."""
    keep_only(widget, "Type Rect AP AS F P OC StructParent")
    widget.Subtype = Name.Stamp
    if "/AP" not in widget:
        widget.F = 2  # hidden, or readers would draw a stamp of their own
