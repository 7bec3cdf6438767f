"""Form fields. Fields of one name share their value, so a name that an earlier part has is changed."""

import re
from collections.abc import Iterator

from pikepdf import Array, Dictionary, Name, Pdf, String

from recast_engines.families.bundle.merging import field_actions
from recast_engines.families.bundle.merging.part import Feature, Part, unused
from recast_engines.shared.excerpts.forms import SIGNATURES_DROPPED, make_stamp
from recast_engines.shared.pdf_objects import Identity, Node, at, first_visit, lineage, members

FONT_IN_STYLE = re.compile(rb"/[^\s/]+(?=\s+[-+.0-9]+\s+Tf)")


class Forms(Feature):
    def __init__(self, merged: Pdf) -> None:
        super().__init__(merged)
        self._names: set[str] = set()
        self._fields: list[Node] = []
        self._calculated: list[Node] = []
        self._fonts: dict[str, Node] = {}
        self._all_need_looks = True  # a viewer that is asked to draw the fields draws those of every part

    def prepare(self, part: Part) -> None:
        form, seen = part.root.get("/AcroForm"), set[Identity]()
        widgets = [each for each in part.annotations if each.get("/Subtype") == Name.Widget]
        if form is None and not widgets:
            self._own = list[Node]()
            return
        signed = [each for each in widgets if any(map(_is_signed, lineage(each)))]
        # A field that the form forgot to list is listed now, or readers would not show it.
        tops = [*members(at(form, "/Fields")), *([*lineage(widget)][-1] for widget in widgets)]
        self._own = [top for top in tops if isinstance(top, Dictionary) and first_visit(top, seen)]
        every = list(_below(self._own, set()))
        if any(map(_is_signed, every)):
            part.task.warn("content_dropped", SIGNATURES_DROPPED)
            self._own = [top for top in self._own if not _is_signed(top)]
            for field in every:
                if "/Kids" in field:
                    field.Kids = Array(kid for kid in members(field.Kids) if not _is_signed(kid))
            for widget in signed:
                make_stamp(widget)
        if at(form, "/XFA") is not None:
            part.task.warn("content_dropped", "The form's XFA data was left out; its plain fields remain.")
        field_actions.confine(part, every)
        if self._rename(list(_below(self._own, set(), until="/T"))):
            field_actions.stop_calculating(part, every)
        for top in self._own:  # what the whole form says would now be said of every part
            for key in "/DA", "/Q":
                if key not in top and (value := at(form, key)) is not None:
                    top[key] = value
        self._rename_fonts(at(form, "/DR", "/Font") if self._own else None, every)

    def _rename(self, fields: list[Node]) -> bool:
        """Whether any had to be. A name's first part is enough to set it apart."""
        names = [(field, str(field.T).partition(".")) for field in fields if "/T" in field]
        own = {first for _, (first, _, _) in names}
        renamed = {name: unused(name, self._names, own) for name in own & self._names}
        for field, (first, dot, rest) in names:
            if first in renamed:
                field.T = String(renamed[first] + dot + rest)
        self._names |= own | {*renamed.values()}
        return bool(renamed)

    def _rename_fonts(self, fonts: Node, fields: list[Node]) -> None:
        own = dict(fonts.items()) if isinstance(fonts, Dictionary) else {}
        renamed = {
            name: unused(name, self._fonts, own)
            for name, font in own.items()
            if name in self._fonts and not _is_same_standard_font(font, self._fonts[name])
        }
        self._own_fonts = {renamed.get(name, name): font for name, font in own.items()}

        def respelt(found: re.Match[bytes]) -> bytes:
            return renamed.get(name := found[0].decode("latin-1"), name).encode("latin-1")

        for field in fields if renamed else ():
            if isinstance(style := field.get("/DA"), String):
                field.DA = String(FONT_IN_STYLE.sub(respelt, bytes(style)))

    def add(self, part: Part) -> None:
        if not self._own:
            return
        form = part.root.get("/AcroForm")
        self._fields += members(part.copied(Array(self._own)))
        self._calculated += members(part.copied(Array(members(at(form, "/CO")))))
        self._fonts = {name: part.copied(font) for name, font in self._own_fonts.items()} | self._fonts
        self._all_need_looks &= needs_looks(part.root)

    def finish(self) -> None:
        if self._fields:
            form = Dictionary(Fields=Array(self._fields), DR=Dictionary(Font=Dictionary(self._fonts)))
            if self._calculated:
                form.CO = Array(self._calculated)
            if self._all_need_looks:
                form.NeedAppearances = True
            self.merged.Root.AcroForm = self.merged.make_indirect(form)


def needs_looks(root: Node) -> bool:
    return at(root, "/AcroForm", "/NeedAppearances") is True


def _below(fields: list[Node], seen: set[Identity], until: str = "") -> Iterator[Node]:
    """These fields and their descendants, but not those of a field that has the key `until`."""
    for field in fields:
        if isinstance(field, Dictionary) and first_visit(field, seen):
            yield field
            if "/Kids" in field and not (until and until in field):
                yield from _below(members(field.Kids), seen, until)


def _is_signed(field: Node) -> bool:
    return at(field, "/V", "/ByteRange") is not None


def _is_same_standard_font(one: Node, other: Node) -> bool:
    embedded = any(
        at(font, key) is not None for font in (one, other) for key in ("/FontDescriptor", "/DescendantFonts")
    )
    return not embedded and bool(at(one, "/BaseFont") == at(other, "/BaseFont"))
