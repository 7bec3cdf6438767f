"""Where a page's links lead. Of the places within it, Markdown can name only headings."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from functools import cached_property
from urllib.parse import unquote, urljoin

from recast_engines.shared.hidden.html import Element
from recast_engines.shared.page_zip import ELSEWHERE

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
PERMALINK_SIGNS = "¶§#🔗\u200b \n\t"
STEPS_TO_A_HEADING = 8
MAIL_BODY = ".//div[@class='recast-body']"  # on the page that the mail engine makes
PRIVATE = re.compile(r"\s*(?:cid|blob):", re.IGNORECASE)


def text_of(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


class Links:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._base = next((each.get("href") for each in root.iter("base") if each.get("href")), "")
        self._is_mail = root.find(MAIL_BODY) is not None

    def address(self, address: str) -> str:
        """Empty if it leads to a file that exists only inside a mail or a running page."""
        if PRIVATE.match(address) or (self._is_mail and not ELSEWHERE.match(address)):
            return ""
        with suppress(ValueError):  # no browser could follow it either
            return urljoin(self._base, address.strip()) if self._base else address.strip()
        return ""

    def of(self, link: Element) -> str:
        if not (address := link.get("href", "")).startswith("#"):
            return address and self.address(address)
        return self._slugs.get(_heading_at(self.target(link)), "")

    def target(self, link: Element) -> Element | None:
        """The element of this page that a link leads to."""
        if not (address := link.get("href", "")).startswith("#"):
            return None
        return self._places.get(address[1:], self._places.get(unquote(address[1:])))

    def is_permalink(self, link: Element) -> bool:
        """The sign beside a heading, for copying its address."""
        sign = link.text if len(link) == 0 else None
        return bool(sign and "#" in link.get("href", "") and not sign.strip(PERMALINK_SIGNS) and sign.strip())

    @cached_property
    def _places(self) -> dict[str, Element]:
        names = [*self._root.xpath("//@id"), *self._root.xpath("//a/@name")]
        return {str(name): name.getparent() for name in reversed(names)}

    @cached_property
    def _slugs(self) -> dict[Element, str]:
        """As GitHub makes them."""
        slugs, seen = {}, Counter[str]()
        for heading in self._root.iter(*HEADINGS):
            if slug := _slug(text_of(heading).rstrip(PERMALINK_SIGNS)):
                slugs[heading] = f"#{slug}-{seen[slug]}" if seen[slug] else f"#{slug}"
                seen[slug] += 1
        return slugs


def _slug(text: str) -> str:
    kept = (each for each in text.lower() if each in "-_ " or unicodedata.category(each)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def _heading_at(place: Element | None) -> Element | None:
    """The heading that holds this place, or that is the first thing at it."""
    if place is not None and (holder := next(place.iterancestors(*HEADINGS), None)) is not None:
        return holder
    for _ in range(STEPS_TO_A_HEADING):
        if place is None or place.tag in HEADINGS:
            return place
        if (place.text or "").strip() or (len(place) == 0 and (place.tail or "").strip()):
            break
        place = place[0] if len(place) else place.getnext()
    return None
