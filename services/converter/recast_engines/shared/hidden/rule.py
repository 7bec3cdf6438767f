"""The one rule for hidden content. docs/reference/hidden-content.md has it as a table."""

from enum import StrEnum

from recast import formats
from recast_engines.task import Target

TEXT = ("txt", "md")
RECORDS = ("csv", *formats.RECORDS, "parquet")


class Hidden(StrEnum):
    """The values are for a warning."""

    DELETED_TEXT = "text that was deleted under Track Changes"
    TEXT = "hidden text"
    OBJECTS = "hidden shapes or pictures"
    SLIDES = "hidden slides"
    SHEETS = "hidden sheets"
    LAYERS = "layers that are switched off"
    CROPPED = "content that is cropped away"
    COMMENTS = "comments"
    NOTES = "speaker notes"
    ROWS = "hidden rows"
    COLUMNS = "hidden columns"
    CELLS = "values that their number format hides"


GRID = (Hidden.ROWS, Hidden.COLUMNS, Hidden.CELLS)


def keeps(kind: Hidden, target: Target) -> bool:
    """Whether such content goes into the target. It stays hidden in an editable file, and else it shows."""
    asked = target.options.hidden
    if target.format in formats.EDITABLE:
        return not (asked is False and kind in GRID)
    if asked is None:
        return kind in GRID and target.format in RECORDS  # as in Excel's own export
    return asked


def found(kind: Hidden, target: Target, *, kept: bool | None = None) -> None:
    """Say that the source has such content. Give `kept=False` if the target can never show it."""
    target.hidden[kind] = keeps(kind, target) if kept is None else kept


def warning(kind: Hidden, kept: bool, format: str, asked: bool | None) -> str | None:
    """For the output at the end of a plan. A PDF that is printed only for its text is not that output."""
    if kept:
        if asked is None and format in RECORDS:
            return f"The file has {kind}, which are in the {format}; set `hidden` to false to leave them out."
        return None
    if asked:
        return f"The file has {kind}, which the {format} cannot show."
    if format in formats.EDITABLE or not (kind is Hidden.DELETED_TEXT or format in TEXT + RECORDS):
        return None
    return f"The file has {kind}, which the {format} leaves out; see the option `hidden`."
