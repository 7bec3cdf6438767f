"""A chart, as its title and a table of the data that is saved in it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from recast_engines.shared import display, drawingml
from recast_engines.shared.drawingml import Element
from recast_engines.shared.number_formats import Calendar
from recast_engines.shared.ooxml import Package
from recast_engines.shared.structure.blocks import BOLD, Block, Paragraph, Span, Table

Points = dict[int, str]  # by their place in a series


class Series(NamedTuple):
    labels: Points
    columns: list[tuple[str, Points]]  # a bubble has a size as well as a value


def blocks(package: Package, part: str) -> Iterator[Block]:
    """`part` is a chart, or one of the newer kinds such as a waterfall."""
    root = drawingml.read(package, part)
    if title := drawingml.title(root.find("{*}chart")):
        yield Paragraph([Span(title, BOLD)])
    from_1904 = any(flag.get("val", "1") in ("1", "true") for flag in root.iterfind("{*}date1904"))
    calendar = Calendar.FROM_1904 if from_1904 else Calendar.EXCEL
    axes = [*root.iter("{*}catAx", "{*}dateAx"), *root.iter("{*}valAx", "{*}serAx", "{*}axis")]
    corner, *others = list(map(drawingml.title, axes)) or [""]
    yield from map(Paragraph, filter(None, others))
    for labels, group in groupby(_series(root, calendar), lambda series: series.labels):
        columns = [column for series in group for column in series.columns]
        if places := sorted({*labels, *(place for _, points in columns for place in points)}):
            rows = [
                [labels.get(at, "" if labels else str(at + 1)), *(each.get(at, "") for _, each in columns)]
                for at in places
            ]
            yield Table([[corner, *(name for name, _ in columns)], *rows])
    for shapes in package.related(part, "chartUserShapes").values():
        yield from map(Paragraph, drawingml.paragraphs(drawingml.read(package, shapes)))


def _series(root: Element, calendar: Calendar) -> Iterator[Series]:
    """Those that a filter took out of the chart are kept in an extension, and are not among these."""
    first: Points = {}
    for series in root.iterfind("{*}chart/{*}plotArea/*/{*}ser"):
        labels, values, sizes = (
            _points(next(series.iterchildren(*tags), None), calendar)
            for tags in (("{*}cat", "{*}xVal"), ("{*}val", "{*}yVal"), ("{*}bubbleSize",))
        )
        first = first or labels
        yield Series(labels or first, [(_name(series), values), *([("Size", sizes)] if sizes else [])])
    data = {each.get("id"): each for each in root.iterfind("{*}chartData/{*}data")}
    for series in root.iterfind("{*}chart/{*}plotArea/*/{*}series"):
        for source in series.iterfind("{*}dataId") if series.get("hidden") not in ("1", "true") else ():
            if (own := data.get(source.get("val"))) is not None:
                labels, values = (_points(own.find(tag), calendar) for tag in ("{*}strDim", "{*}numDim"))
                yield Series(labels, [(_name(series), values)])


def _name(series: Element) -> str:
    return " ".join(each.text or "" for each in series.iterfind("{*}tx//{*}v"))


def _points(source: Element | None, calendar: Calendar) -> Points:
    """Labels may have levels, such as months and then years. An outer one is saved only where it begins."""
    levels = [] if source is None else list(source.iter("{*}lvl")) or [source]
    inner, *outer = [_level(level, calendar) for level in levels] or [{}]
    for level in outer:
        current = ""
        for at in sorted({*inner, *level}):
            current = level.get(at, current)
            inner[at] = f"{current} {inner.get(at, '')}".strip()
    return inner


def _level(level: Element, calendar: Calendar) -> Points:
    code = level.findtext(".//{*}formatCode") or level.get("formatCode")
    numeric = code is not None or next(level.iter("{*}numCache", "{*}numLit"), None) is not None
    points = {}
    for point in level.iter("{*}pt"):
        text = point.findtext("{*}v") or point.text or ""
        if numeric:
            with suppress(ValueError):
                text = display.of_numbers(point.get("formatCode") or code or "", None, calendar)(float(text))
        points[int(point.get("idx", 0))] = text
    return points
