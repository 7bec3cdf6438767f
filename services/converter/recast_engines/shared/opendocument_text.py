"""The text of an odt, as trees."""

import copy
import re
import zipfile

from recast_engines.shared import trees
from recast_engines.shared.trees import Node

OFFICE, TEXT, STYLE, TABLE, DRAW, SVG, FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "style", "table", "drawing", "svg-compatible", "xsl-fo-compatible")
)
LOEXT = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
NO_STYLE = "Default_20_Style"  # for a link that is not to turn blue
CONTENT, STYLES = "content.xml", "styles.xml"  # the second also holds headers and footers


class Document:
    def __init__(self, archive: zipfile.ZipFile, changed: dict[str, bytes]) -> None:
        names = [name for name in (CONTENT, STYLES) if name in archive.NameToInfo]
        self._bytes = {name: trees.as_utf8(changed.get(name) or archive.read(name)) for name in names}
        self._parts: dict[str, Part] = {}

    def mentions(self, *patterns: re.Pattern[bytes]) -> bool:
        return any(pattern.search(xml) for xml in self._bytes.values() for pattern in patterns)

    def parts(self) -> list["Part"]:
        if not self._parts:
            roots = {name: trees.parse(xml) for name, xml in self._bytes.items()}
            named = [style for root in roots.values() for style in root.iterfind(f"{OFFICE}styles/*")]
            self._parts = {name: Part(root, named) for name, root in roots.items()}
        return list(self._parts.values())

    @property
    def edited(self) -> bool:
        return any(part.edited for part in self._parts.values())

    def changes(self) -> dict[str, bytes]:
        return {name: trees.serialise(part.root) for name, part in self._parts.items() if part.edited}


class Part:
    def __init__(self, root: Node, named_styles: list[Node]) -> None:
        self.root, self.edited = root, False
        self._styles = {
            (style.get(f"{STYLE}family"), style.get(f"{STYLE}name")): style
            for style in (*named_styles, *root.iterfind(f"{OFFICE}automatic-styles/*"))
        }

    def styled(self, family: str, name: str | None, group: str, attribute: str) -> str | None:
        """A property, such as one of the group "text", as a style has or inherits it."""
        seen = set()
        while name and name not in seen and (style := self._styles.get((family, name))) is not None:
            seen.add(name)
            found = style.find(f"{STYLE}{group}-properties")
            if found is not None and attribute in found.attrib:
                return str(found.get(attribute))
            name = style.get(f"{STYLE}parent-style-name")
        return None

    def text_style(self, family: str, base: str | None, attribute: str, value: str) -> str:
        """The name of a style that is like `base`, but for one property of its text."""
        return str(self.changed_style(family, base, "text", attribute, value).get(f"{STYLE}name"))

    def changed_style(self, family: str, base: str | None, group: str, attribute: str, value: str) -> Node:
        name = f"{base or ''}_{family}_{value}"
        if (family, name) in self._styles:
            return self._styles[family, name]
        if (automatic := self.root.find(f"{OFFICE}automatic-styles")) is None:
            body = next(self.root.iterchildren(f"{OFFICE}body", f"{OFFICE}master-styles"))
            body.addprevious(automatic := self.root.makeelement(f"{OFFICE}automatic-styles"))
        model = self._styles.get((family, base))
        if model is not None and model.getparent() is automatic:  # nothing can inherit from such a style
            automatic.append(style := copy.deepcopy(model))
        else:
            style = trees.add(automatic, f"{STYLE}style", {f"{STYLE}parent-style-name": base} if base else {})
        style.attrib.update({f"{STYLE}name": name, f"{STYLE}family": family})
        if (look := style.find(f"{STYLE}{group}-properties")) is None:
            look = trees.add(style, f"{STYLE}{group}-properties")
        look.set(attribute, value)
        self._styles[family, name] = style
        return style


def become_span(node: Node, text: str | None = None, style: str | None = None) -> None:
    """Turn a field or a mark into ordinary text: this, or what it holds."""
    node.tag = f"{TEXT}span"
    node.attrib.clear()
    if style:
        node.set(f"{TEXT}style-name", style)
    if text is not None:
        node.text, node[:] = text, []
