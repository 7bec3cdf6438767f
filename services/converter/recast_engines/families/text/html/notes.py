"""Footnotes, as Markdown tools, Word, LibreOffice, Sphinx, DocBook, wikis and books write them."""

import re
from collections import Counter

from recast_engines.families.text.html.links import HEADINGS, Links, text_of
from recast_engines.shared.hidden.html import Element

DECLARED = re.compile(r"noteref|footnote|endnote|#_ftn\d|#_edn\d")
LEADS_BACK = re.compile(r"back|return|reverse")
LABEL = re.compile(r"[\[(]?\s*((?:note )?\d{1,4}|[a-z]|[ivx]{1,5}|[*†‡§]{1,3})\s*[\])]?", re.IGNORECASE)
HOLDERS = ("li", "aside", "div", "p", "dd", "dt", "table", "section", "blockquote")
LONGEST_LABEL = 12


class Notes:
    """Takes the labels and the links back out of each note. The notes themselves stay in the tree."""

    def __init__(self, root: Element, links: Links) -> None:
        self.labels: dict[Element, str] = {}  # of each note, in the order of citing
        self.references: dict[Element, str] = {}
        self._links, self._used = links, Counter[str]()
        self._passed: set[Element] = set()
        shown: dict[Element, str] = {}
        within = (link for link in root.iter("a") if link.get("href", "").startswith("#"))
        marks = {link: label for link in within if (label := _label(link))}
        self._places = set(map(links.target, marks))
        for link, label in marks.items():
            if (note := self._note(link)) is not None:
                if note not in self.labels:
                    self._used[label] += 1  # each chapter may count from 1
                    self.labels[note] = label if self._used[label] == 1 else f"{label}-{self._used[label]}"
                    shown[note] = label
                self.references[link] = self.labels[note]
                self._passed.update((link, link.getparent(), link.getprevious(), *link))
        self._passed.discard(None)
        for note, label in shown.items():
            self._tidy(note, label)

    def _note(self, link: Element) -> Element | None:
        place = self._links.target(link)
        if place is None or place in self._passed:
            return None
        note = (
            place if place.tag in HOLDERS or _is_marked(place) else next(place.iterancestors(*HOLDERS), None)
        )
        if note is None or note in link.iterancestors():
            return None
        if note is not place and not (_opens(place, note) and self._is_alone(place, note)):
            return None
        if note.tag == "table" and not _is_marked(note):
            return None
        if note.tag == "dt":
            if not ("label" in _kinds(note) or LABEL.fullmatch(text_of(note))):
                return None
            note.text, note[:] = None, []
            return note.getnext()
        parent = note.getparent()
        if note.tag == "p" and parent.tag == "div" and parent[0] is note and _wraps_one_note(parent):
            note = parent
        return note if next(note.iter(*HEADINGS), None) is None or _is_marked(note) else None

    def _is_alone(self, place: Element, holder: Element) -> bool:
        """Several notes in one paragraph or table stay as they are."""
        return not any(each is not place and each in self._places for each in holder.iter("*"))

    def _tidy(self, note: Element, label: str) -> None:
        for link in list(note.iter("a")):
            leads_back = link not in self.references and self._links.target(link) in self._passed
            if leads_back and (len(text_of(link)) <= LONGEST_LABEL or LEADS_BACK.search(_kinds(link))):
                link.clear(keep_tail=True)
        for each in note.xpath(".//*[@class='label' or @class='mw-cite-backlink' or @class='backrefs']"):
            if each.get("class") != "label" or text_of(each).strip("[]() ") in ("", label):
                each.clear(keep_tail=True)
        for text in note.xpath("(.//text()[normalize-space()])[1]"):
            spelt = re.escape(label)
            own = rf"^\s*(?:\[{spelt}\]|\({spelt}\)|{spelt}[.):](?!\S)|{spelt}\s*$|[.:](?!\S))"
            setattr(text.getparent(), "tail" if text.is_tail else "text", re.sub(own, "", text))


def _kinds(element: Element) -> str:
    return " ".join(element.get(name, "") for name in ("role", "epub:type", "class", "rel", "href")).lower()


def _is_marked(element: Element) -> bool:
    return element.tag != "a" and bool(re.search(r"(foot|end|rear)note\b", _kinds(element)))


def _wraps_one_note(element: Element) -> bool:
    return _is_marked(element) or bool(
        re.search(r"(ftn|edn|sdfootnote|sdendnote)\d+$", element.get("id", ""))
    )


def _label(link: Element) -> str:
    """Empty unless the link looks like the mark of a note."""
    kinds = _kinds(link)
    is_raised = link.getparent().tag == "sup" or link.find(".//sup") is not None
    if not (is_raised or DECLARED.search(kinds)) or LEADS_BACK.search(kinds.partition("#")[0]):
        return ""
    # markdown-it counts the further marks of one note, as in [1:2].
    if found := LABEL.fullmatch(re.sub(r":\d+(?=\])", "", text := text_of(link))):
        return found[1]
    return (text or "note") if "noteref" in kinds and len(text) <= LONGEST_LABEL else ""


def _opens(place: Element, holder: Element) -> bool:
    """Whether no text of the holder comes before the place."""
    while place is not holder:
        before = (text_of(each) or (each.tail or "").strip() for each in place.itersiblings(preceding=True))
        place = place.getparent()
        if (place.text or "").strip(" \t\n[(") or any(before):
            return False
    return True
