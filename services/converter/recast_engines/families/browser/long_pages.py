"""Keep the memory of a very long page down.

Each layout of it leaves kilobytes for every element. A print makes three, of which two are for the window,
and the browser does not stop between them to free anything.
"""

import json

from recast_engines.families.browser.page import Page
from recast_engines.shared.paper import Paper

EXTRA_HEIGHT = 7  # pixels, by which a media query tells the window from the paper


def lay_out_only_on_paper(page: Page, paper: Paper) -> None:
    """Nothing can be measured in the page after this."""
    width, height = paper.area[0], round(paper.area[1]) + EXTRA_HEIGHT
    page.evaluate(f"hideFromWindow({height}, {json.dumps(page.scripts)})")
    page.resize(width, height)
    page.evaluate("document.elementFromPoint(0, 0), null")  # lets go of the old layout
    page.call("HeapProfiler.collectGarbage")
