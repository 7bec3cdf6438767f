"""Rewrite the generated tables of docs/reference/formats.md: `python scripts/formats_doc.py`."""

import re
from collections.abc import Iterable
from pathlib import Path

from recast import formats
from recast.cli.commands.formats import conversion_rows
from recast.messages.limits import Limits
from recast.messages.option_scopes import Scopes, options_for
from recast.messages.output import Output

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "formats.md"
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n)(?:\|.*\n)*")
# The page explains the first three names. A group comes before any that it contains.
GROUPS = {
    "printable": tuple(
        each for each in formats.SOURCES if "pdf" in formats.targets_of(each, formats.RECIPES)
    ),
    "containers": (*formats.MAIL, "mbox", "zip", "portfolio"),
    "markup": formats.MARKUP,
    "documents": formats.DOCUMENTS,
    "decks": formats.SLIDES,
    "workbooks": formats.READABLE_WORKBOOKS,
    "pictures": formats.IMAGES,
    "audio": formats.AUDIO,
    "video": formats.VIDEO,
}


def current(page: str) -> str:
    options = [
        (f"`{name}`", str(field.description), _sources_with(name), _targets_with(name))
        for name, field in Output.model_fields.items()
        if field.description
    ]
    limits = [(f"`{f.alias}`", f"{f.default:,}", str(f.description)) for f in Limits.model_fields.values()]
    tables = {
        "conversions": _table(("From", "To"), conversion_rows()),
        "options": _table(("Option", "Meaning", "From", "To"), options),
        "limits": _table(("Limit", "Default", "Of"), limits),
    }
    return GENERATED.sub(lambda found: found[1] + tables[found[2]], page)


def _sources_with(option: str) -> str:
    if option == "params":
        return "what a stack's own converter reads"
    scopes = [Scopes(Output, target) for target in formats.TARGETS]
    sources = [
        source for source in formats.SOURCES if any(option in each.for_source(source) for each in scopes)
    ]
    if len(sources) == len(formats.SOURCES):
        return "all"
    for name, group in GROUPS.items():
        if set(group) <= set(sources):
            sources = list(dict.fromkeys(name if source in group else source for source in sources))
    return ", ".join(sources)


def _targets_with(option: str) -> str:
    if option == "params":
        return "what that leads to"
    targets = [target for target in formats.TARGETS if option in options_for(Output, target)]
    return "all" if len(targets) == len(formats.TARGETS) else ", ".join(targets)


def _table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ("---",) * len(heading), *rows))


if __name__ == "__main__":
    PAGE.write_text(current(PAGE.read_text()))
