"""Content controls that show something other than what they hold."""

import re
from functools import cached_property

from lxml import etree

from recast_engines.families.text.docx.fields import BOXES
from recast_engines.shared import ooxml, trees, wordml
from recast_engines.shared.trees import Node
from recast_engines.shared.wordml import W, is_on

PLAIN_PATH = re.compile(r"(/@?[\w.:-]+(\[\d+\])?)+")
PREFIX = re.compile(r"""xmlns:([\w.-]+)=["']([^"']+)""")
# The document's own properties are stores with fixed names.
PROPERTIES = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core-properties",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "extended-properties",
}


class Controls:
    def __init__(self, document: wordml.Document) -> None:
        self._document = document

    def fill(self, control: Node) -> None:
        """Word fills one that is bound to data when it opens the file, which programs use to fill forms."""
        if (settings := control.find(f"{W}sdtPr")) is None:
            return
        bound, shown = self._bound(settings), ""
        if (box := settings.find("{*}checkbox")) is not None:
            marks = (next(iter(mark.values()), "1") for mark in box.iterfind("{*}checked"))
            shown = BOXES[is_on(bound or next(marks, None))]
        elif (
            bound
            and next(settings.iterchildren(f"{W}text", f"{W}dropDownList", f"{W}comboBox"), None) is not None
        ):
            chosen = (item for item in settings.iter(f"{W}listItem") if item.get(f"{W}value") == bound)
            shown = next((item.get(f"{W}displayText", bound) for item in chosen), bound)
        places = (
            [
                place
                for content in control.iterchildren(f"{W}sdtContent")
                for place in content.iter(f"{W}t", f"{W}sym")
            ]
            if shown
            else []
        )
        if places and "".join(place.text or "" for place in places).split() != shown.split():
            for place in places[1:]:
                trees.remove(place)
            places[0].tag, places[0].text = f"{W}t", shown

    def _bound(self, settings: Node) -> str:
        if (binding := settings.find("{*}dataBinding")) is None:
            return ""
        part, path = (
            self._stores.get(binding.get(f"{W}storeItemID", "").upper()),
            binding.get(f"{W}xpath", ""),
        )
        if not (part and PLAIN_PATH.fullmatch(path)):
            return ""
        try:
            prefixes = dict(PREFIX.findall(binding.get(f"{W}prefixMappings", "")))
            return str(self._document.tree(part).xpath(f"string({path})", namespaces=prefixes)).strip()
        except (etree.XPathError, ValueError):  # Word too then shows what is saved
            return ""

    @cached_property
    def _stores(self) -> dict[str, str | None]:
        archive = self._document.archive
        stores = {id: archive.first_related(ooxml.ROOT, kind) for id, kind in PROPERTIES.items()}
        for part in self._document.parts("customXml"):
            for about in archive.related(part, "customXmlProps").values():
                stores |= {id.upper(): part for id in self._document.tree(about).values()}
        return stores
