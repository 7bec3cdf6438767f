"""The text of shapes and charts, which Word, Excel and PowerPoint all spell as DrawingML."""

import re
from collections.abc import Iterator
from typing import Any

from recast_engines.shared.hidden.slides import parse
from recast_engines.shared.ooxml import Package

Element = Any  # lxml's
FILLS = ("{*}noFill", "{*}solidFill", "{*}gradFill", "{*}pattFill", "{*}blipFill")
FAINTEST = 2000  # an opacity, in thousandths of a percent
# Some programs describe a picture by the name of its file, and Office signs its own descriptions.
NO_DESCRIPTION = re.compile(
    r"\A[^\n]*\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp|pdf|eps|psd)\Z|\A(?:[a-z]:\\|\\\\|file:|cid:).*"
    r"|\s*(?:Description automatically generated.*|AI-generated content may be incorrect\.)\Z"
    r"|\n\n(?=.{,70}\Z).*(?:(?-i:\b(?:AI|IA|KI|ИИ)\b).*(?:incorr|fehlerhaft|onjuist|正确|正確|誤り|ошиб)"
    r"|automatisch gegenereerd|automatisch generiert|générée automatiquement|generada automáticamente"
    r"|自動的に生成|自动生成).*",
    re.IGNORECASE,
)


class _Names(dict[Any, str]):
    """Tags without their namespace, in which strict and transitional files differ. A comment has none."""

    def __missing__(self, tag: Any) -> str:
        return self.setdefault(tag, tag.rpartition("}")[2] if isinstance(tag, str) else "")


NAMES = _Names()


def read(package: Package, part: str) -> Element:
    return parse(package.read(part))


def name(element: Element) -> str:
    return NAMES[element.tag]


def below(element: Element, *tags: str) -> list[Element]:
    """What `findall` gives for the path of these tags, which is slow when it has wildcards."""
    found = [element]
    for tag in tags:
        found = [child for each in found for child in each.iterchildren(tag)]
    return found


def paragraphs(element: Element) -> Iterator[str]:
    """Those that are not empty, as plain text."""
    for paragraph in element.iter("{*}p"):
        pieces = ("\n" if name(each) == "br" else each.text or "" for each in paragraph.iter("{*}t", "{*}br"))
        if text := "".join(pieces).strip():
            yield text


def is_clear(fill: Element) -> bool:
    alphas = [each.get("val", "") for each in fill.iter("{*}alpha")]
    if not alphas and len(fill):
        return False
    stops = len(fill.findall("{*}gsLst/*")) if alphas else 0
    clear = sum(each == "0%" or (each.isdecimal() and int(each) <= FAINTEST) for each in alphas)
    return name(fill) == "noFill" or clear >= (stops or 1)


def is_empty(fill: Element) -> bool:
    """Whether text with this fill cannot be seen. Hollow letters show by their outline."""
    if not is_clear(fill):
        return False
    return all(fill.getparent().find(f"{{*}}ln/{{*}}{kind}Fill") is None for kind in ("solid", "grad"))


def empty_fills(root: Element) -> Iterator[Element]:
    """Those of runs of text."""
    faint = (fill for each in root.iter("{*}alpha") for fill in each.iterancestors(*FILLS))
    for fill in dict.fromkeys([*root.iter("{*}noFill"), *faint]):
        look = fill.getparent()
        if name(look) == "rPr" and look.getparent().findtext("{*}t", "").strip() and is_empty(fill):
            yield fill


def description(about: Element) -> str:
    """Of a picture, from its `cNvPr`, its `docPr` or its VML shape."""
    given = about.get("descr") or about.get("alt") or about.get("title") or ""
    return NO_DESCRIPTION.sub("", given.strip())


def title(owner: Element | None) -> str:
    """Of a chart or an axis. It is typed, or else taken from a cell."""
    if owner is None or (found := owner.find("{*}title")) is None:
        return ""
    typed = " ".join(paragraphs(found))
    return typed or " ".join(each.text or "" for each in found.iter("{*}v")).strip()


def diagram_id(element: Element) -> str:
    """The relationship by which a `relIds` names the data of its SmartArt."""
    return next((value for key, value in element.items() if key.endswith("}dm")), "")


def is_a_slide_number(body: Element) -> bool:
    numbered = "slidenum" in [field.get("type") for field in body.iter("{*}fld")]
    return numbered and not any(run.findtext("{*}t", "").strip() for run in body.iter("{*}r"))
