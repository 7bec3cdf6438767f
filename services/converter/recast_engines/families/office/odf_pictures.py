"""How large an odp or an odt shows its pictures, so that `fine_pictures` can scale each down once."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from recast_engines.families.office import fine_pictures
from recast_engines.families.office.fine_pictures import UNKNOWN, Size
from recast_engines.shared.hidden.odp import DRAW, FO, PRESENTATION, STYLE, SVG, Deck, lengths
from recast_engines.shared.hidden.slides import Element
from recast_engines.shared.ooxml import Package

HREF = "{http://www.w3.org/1999/xlink}href"
PARTS = ("content.xml", "styles.xml")
OF_PAGES = (f"{STYLE}drawing-page-properties", f"{STYLE}page-layout-properties")
IN_OWN_SIZE = (f"{DRAW}contour-polygon", f"{DRAW}contour-path", f"{DRAW}image-map")
RESIZES = re.compile("scale|matrix|skew")


def shrink_repeated(archive: Package, changed: dict[str, bytes]) -> dict[str, bytes]:
    """Those that are used twice, or by the styles, which hold the masters, headers and backgrounds."""
    if not (large := fine_pictures.large_ones(archive, archive.NameToInfo.keys() - changed.keys())):
        return {}
    content, styles = (archive.read(part) if part in archive.NameToInfo else b"" for part in PARTS)
    if not (large := {name for name in large if name.encode() in styles or content.count(name.encode()) > 1}):
        return {}
    deck = Deck(archive, changed)  # an odt has the same frames and styles
    sizes: dict[str, list[Size]] = defaultdict(list)
    cropping = _cropping_styles(deck)
    for element in _having(deck, HREF):
        if (name := posixpath.normpath(unquote(element.get(HREF)))) in large:
            is_fill = element.tag == f"{DRAW}fill-image"
            sizes[name] += (
                _fills(element.get(f"{DRAW}name"), deck) if is_fill else [_frame(element, cropping)]
            )
    return fine_pictures.scaled(archive, sizes)


def _frame(image: Element, cropping: set[str]) -> Size:
    """A crop, a contour and an image map are given in the picture's own size, which scaling would change."""
    frame = image.getparent()
    if (
        frame.tag != f"{DRAW}frame"
        or any(child.tag in IN_OWN_SIZE for child in frame)
        or cropping & {frame.get(f"{DRAW}style-name"), frame.get(f"{PRESENTATION}style-name")}
        or frame.get(f"{STYLE}rel-width", frame.get(f"{STYLE}rel-height"))
        or RESIZES.search(frame.get(f"{DRAW}transform", ""))
    ):
        return UNKNOWN
    return _pixels(lengths(frame, SVG, "width", "height"))


def _fills(name: str, deck: Deck) -> Iterator[Size]:
    """Only a background that is stretched over its page has a known size."""
    for look in _having(deck, f"{DRAW}fill-image-name"):
        if look.get(f"{DRAW}fill-image-name") == name:
            of_master = look.getparent().get(f"{STYLE}name", "").endswith("-background")
            is_behind = of_master or look.tag in OF_PAGES
            is_known = is_behind and look.get(f"{STYLE}repeat") == "stretch"
            yield from map(_pixels, deck.sizes.values()) if is_known else [UNKNOWN]


def _cropping_styles(deck: Deck) -> set[str]:
    clips = (look for look in _having(deck, f"{FO}clip") if re.search("[1-9]", look.get(f"{FO}clip")))
    names = {look.getparent().get(f"{STYLE}name", "") for look in clips}
    parent = f"{STYLE}parent-style-name"
    parents = [(style.get(f"{STYLE}name"), style.get(parent)) for style in _having(deck, parent)]
    while heirs := {name for name, parent in parents if parent in names} - names:
        names |= heirs
    return names


def _having(deck: Deck, attribute: str) -> Iterator[Element]:
    for root in deck.content, deck.styles:
        yield from root.iterfind(f".//*[@{attribute}]")


def _pixels(points: list[float] | None) -> Size:
    return fine_pictures.in_pixels(*points) if points else UNKNOWN
