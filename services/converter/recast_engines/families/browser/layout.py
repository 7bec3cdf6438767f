"""Put a page that has settled on paper."""

from recast_engines.families.browser.page import Page
from recast_engines.task import Target, Task


def write_pdf(page: Page, target: Target, task: Task) -> None:
    page.print(
        target.new_file(),
        paperWidth=210 / 25.4,
        paperHeight=297 / 25.4,
        preferCSSPageSize=True,
        printBackground=True,
        pageRanges=target.options.pages or "",
    )
