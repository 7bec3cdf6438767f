"""The runs of a text box that have sunk below the slide's edge."""

from collections.abc import Iterator

from recast_engines.shared import drawingml
from recast_engines.shared.drawingml import Element

RUNS = ("{*}r", "{*}fld")
POINT, INSET = 12_700, 45_720
SMALLEST_USUAL, TIGHTEST = 1200, 1.15  # a text size in hundredths of a point, and a line's height over it


def sunken(body: Element, room: float) -> Iterator[Element]:
    """Those of a text box that begin more than `room` below its top, however the lines are laid out."""
    frame = body.find("{*}bodyPr")
    usual = {"anchor": "t", "vert": "horz", "numCol": "1", "rot": "0"}
    if frame is None or any(frame.get(name, value) != value for name, value in usual.items()):
        return
    if next(body.iter("{*}normAutofit", "{*}lvl1pPr"), None) is not None:
        return
    depth = float(frame.get("tIns", INSET))
    for paragraph in body.iterchildren("{*}p"):
        looks = paragraph.iter("{*}rPr", "{*}endParaRPr")
        size = min((int(look.get("sz", SMALLEST_USUAL)) for look in looks), default=SMALLEST_USUAL)
        line = size / 100 * POINT * TIGHTEST
        for spacing in paragraph.iterfind("{*}pPr/{*}lnSpc/*"):
            stated = float(spacing.get("val", "0").rstrip("%"))
            line = line * stated / 100_000 if drawingml.name(spacing) == "spcPct" else stated / 100 * POINT
        for child in paragraph.iterchildren(*RUNS, "{*}br"):
            if drawingml.name(child) == "br":
                depth += line
            elif depth > room and child.findtext("{*}t", "").strip():
                yield child
        depth += line
