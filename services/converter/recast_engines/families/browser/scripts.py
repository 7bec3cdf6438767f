"""Whether a page's scripts run, and what to say if the page may be incomplete for it."""

import re

from recast_engines.families.browser.gate import ADDRESS, public_name
from recast_engines.families.browser.page import Page
from recast_engines.task import Target, Task

# These err towards yes, which costs only time. A script that they miss does not run: the browser is told so.
SCRIPT = re.compile(r"""<script(?![^<>]{0,200}\stype=["']?application/(?:ld\+)?json)""")
MAY_HOLD_ONE = re.compile(r"<(?:i?frame|object|embed|noscript)\b")  # or looks different where they run
HANDLER = re.compile(r"""on(?<=[\s"'/]on)[a-z]{3,30}\s*=""")
ERROR_LENGTH = 200

IS_INCOMPLETE = """[...document.querySelectorAll("canvas")].some((each) => !each.closest("[hidden]")) ||
  ![...document.querySelectorAll("body, body :not(noscript, noscript *, script, style)")].some(
    (each) => each.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && (
      each.matches("img, svg, iframe") ||
      [...each.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim())))"""


class Scripts:
    def __init__(self, text: str, target: Target, task: Task) -> None:
        self._task = task
        text = text.lower()
        self._present = bool(SCRIPT.search(text) or HANDLER.search(text))
        wanted = target.options.scripts is not False and task.format.startswith("html")
        self._obstacle = _obstacle(target, task) if wanted else None
        self.run = wanted and not self._obstacle and (self._present or bool(MAY_HOLD_ONE.search(text)))

    def warn(self, page: Page, settled: bool) -> None:
        if self.run:
            if not settled:
                self._warn("The page's scripts were still busy when it was printed, so it may be incomplete.")
            for error in list(page.errors.values())[:1]:
                said = ADDRESS.sub(lambda url: public_name(url[0]), error.partition("\n")[0])[:ERROR_LENGTH]
                self._warn(f"A script failed, so the page may be incomplete: {said}")
        elif self._present and self._obstacle:
            self._warn(f"The page's scripts were not run, {self._obstacle}.")
        elif self._present and page.evaluate(IS_INCOMPLETE):
            self._warn("What the page's scripts would draw is missing, because they were not run.")

    def _warn(self, message: str) -> None:
        self._task.warn("content_dropped", message)


def _obstacle(target: Target, task: Task) -> str | None:
    if not task.inputs[0].may_run_scripts:
        return "since only a source that is named as a web page may run them, and no part of another file"
    if not target.options.scripts and not {"landlock", "user"} & {*task.sandbox}:
        return (
            "since this machine has neither Landlock nor a separate user to confine them; "
            "set `scripts` to true for a page that you trust"
        )
    return None
