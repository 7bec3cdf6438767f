"""Whether a page's fixed boxes would cover its text. Only a print tells where its lines fall."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from recast_engines.families.browser.page import Page
from recast_engines.shared.paper import Paper

POINTS_PER_PIXEL = 0.75
LEEWAY = 2  # pixels by which a line may reach under a box


def covers_text(
    page: Page, paper: Paper, boxes: Sequence[Sequence[float]], shrinking: float, parameters: dict[str, Any]
) -> list[bool]:
    """For each box, which is hidden for now. It is its left, top, right and bottom in the window."""
    import pypdfium2

    places = [_on_paper(box, paper, shrinking) for box in boxes]
    covers = [False] * len(boxes)
    with tempfile.TemporaryDirectory() as folder:
        page.print(trial := Path(folder, "trial.pdf"), **parameters)
        with closing(pypdfium2.PdfDocument(trial)) as pdf:
            for sheet in pdf:
                text = sheet.get_textpage()
                covers = [
                    known or bool(text.get_text_bounded(*place).strip())
                    for known, place in zip(covers, places, strict=True)
                ]
                if all(covers):
                    break
    return covers


def _on_paper(box: Sequence[float], paper: Paper, shrinking: float) -> list[float]:
    """Its left, bottom, right and top, in the PDF's coordinates."""
    (left, top, right, bottom), (_, height) = box, paper.area
    if top > height - bottom:  # it shrinks towards the edge that it is pinned to
        top, bottom = (height - (height - each) / shrinking for each in (top, bottom))
    elif bottom < height - 1:
        top, bottom = top / shrinking, bottom / shrinking
    start = paper.height - paper.top
    edges = (
        paper.left + left + LEEWAY,
        start - bottom + LEEWAY,
        paper.left + right - LEEWAY,
        start - top - LEEWAY,
    )
    return [edge * POINTS_PER_PIXEL for edge in edges]
