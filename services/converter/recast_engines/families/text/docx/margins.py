"""The headers and footers that some page can show."""

from recast_engines.families.text.docx import body
from recast_engines.shared import ooxml, wordml
from recast_engines.shared.wordml import W, is_on, value

KINDS = ("header", "footer")


def shown(document: wordml.Document) -> dict[str, list[str]]:
    """The parts of each kind. A section that names none has those of the one before it."""
    found: dict[str, list[str]] = {kind: [] for kind in KINDS}
    if not (parts := document.archive.related(document.main, *KINDS)):
        return found
    settings = map(document.tree, document.parts("settings"))
    current: dict[tuple[str, str], str | None] = {}
    sides = ["default"]
    for piece, _ in body.pieces(document):
        for section in piece.iter(f"{W}sectPr"):
            for kind in KINDS:
                for reference in section.iterchildren(f"{W}{kind}Reference"):
                    side = reference.get(f"{W}type", "default").replace("odd", "default")
                    current[kind, side] = parts.get(ooxml.relationship_id(reference) or "")
                    if side == "even" and any(is_on(value(root, "evenAndOddHeaders")) for root in settings):
                        sides.append(side)
                wanted = ["first"] * is_on(value(section, "titlePg")) + sides
                found[kind] += filter(None, (current.get((kind, side)) for side in wanted))
    return {kind: list(dict.fromkeys(listed)) for kind, listed in found.items()}
