"""One tab, in a context of its own, that shows one site at a time."""

import base64
from pathlib import Path
from typing import Any

from recast.errors import ErrorCode, RequestError
from recast_engines.families.browser.devtools import Connection, Message, Refused
from recast_engines.families.browser.gate import Gate
from recast_engines.families.browser.site import Site

STREAM_BYTES = 1 << 22
MOST_ERRORS = 100
CLEARING_SECONDS = 3
# After this many tasks in a row the clock moves on regardless, or a page that never rests would stop it.
TASKS_PER_INSTANT = 100


class ScriptFailed(Exception):
    """One of Recast's own scripts threw."""


class Page:
    gate: Gate  # once it is loading

    def __init__(self, browser: Connection, *, draws: bool) -> None:
        """Only scripts need a tab that `draws` on its screen, which is a third of the work."""
        self.draws = draws
        self.scripts = False  # whether the page's own run
        self.errors: dict[int, str] = {}  # that those did not catch
        self.characters = 0  # of all the pages that it has loaded
        self._browser = browser
        self._entered = self._loaded = self._clock_stopped = False
        self._workers: set[str] = set()
        self._world = 0
        self._context = browser.call("", "Target.createBrowserContext")["browserContextId"]
        tab = browser.call(
            "",
            "Target.createTarget",
            url="about:blank",
            browserContextId=self._context,
            enableBeginFrameControl=not draws,
        )
        self.frame: str = tab["targetId"]
        self._session = browser.call("", "Target.attachToTarget", **tab, flatten=True)["sessionId"]
        self._post("Inspector.enable")
        self._post("Log.enable")
        self._post("Fetch.enable")
        self.call("Page.enable")

    def call(self, method: str, /, **parameters: Any) -> Message:
        """Any command of the DevTools protocol."""
        return self._browser.call(self._session, method, **parameters)

    def evaluate(self, expression: str, *, as_the_page: bool = False) -> Any:
        """The value of a script, or of its promise, as JSON has it.

        It sees the page's elements but not the page's variables, and runs even if the page's scripts do not.
        It must not wait for a timer, an event or an animation frame, which may never come.
        """
        world = {} if as_the_page else {"contextId": self._world}
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True, **world
        )
        if thrown := answer.get("exceptionDetails"):
            raise ScriptFailed(_description(thrown))
        return answer["result"].get("value")

    def load(self, site: Site, *, scripts: bool) -> None:
        self.scripts, self.gate = scripts, Gate(site, self.frame, scripts)
        self.characters += len(site.text)
        self._browser.listeners[self._session] = self._on_event
        if scripts:
            self._post("Runtime.enable")
            self._post("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=False, flatten=True)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Page.navigate", url=self.gate.address)
        self._browser.wait(lambda: self._loaded)
        self._world = self.call("Page.createIsolatedWorld", frameId=self.frame)["executionContextId"]

    def resize(self, width: float, height: float) -> None:
        """The window, in pixels."""
        size = {"width": max(round(width), 1), "height": max(round(height), 1)}
        self.call("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=0, mobile=False)

    def advance_clock(self, milliseconds: float, seconds: float) -> bool:
        """Let this much of the page's time pass. Returns whether it did within the real `seconds`."""
        self._clock_stopped = False
        self._post(
            "Emulation.setVirtualTimePolicy",
            policy="pauseIfNetworkFetchesPending",
            budget=milliseconds,
            maxVirtualTimeTaskStarvationCount=TASKS_PER_INSTANT,
        )
        return self._browser.wait(lambda: self._clock_stopped, seconds)

    @property
    def has_workers(self) -> bool:
        return bool(self._workers)

    def await_workers(self, seconds: float) -> bool:
        """Returns whether each has finished what it was computing. Only then does it answer."""
        asked = {each: self._browser.ask(each, "Runtime.evaluate", expression="0") for each in self._workers}
        return self._browser.wait(
            lambda: all(self._browser.is_answered(asked[each]) for each in self._workers & {*asked}), seconds
        )

    def idle(self, seconds: float) -> None:
        self._browser.wait(lambda: False, seconds)

    def print(self, path: Path, **parameters: Any) -> None:
        """The parameters are those of `Page.printToPDF`."""
        stream = self.call("Page.printToPDF", transferMode="ReturnAsStream", **parameters)["stream"]
        with path.open("wb") as file:
            while True:
                piece = self.call("IO.read", handle=stream, size=STREAM_BYTES)
                file.write(
                    base64.b64decode(piece["data"]) if piece.get("base64Encoded") else piece["data"].encode()
                )
                if piece["eof"]:
                    break
        self._post("IO.close", handle=stream)

    def clear(self) -> None:
        """Leave the page, and forget it. Whatever it still had to say is heard before this returns."""
        events: list[str] = []
        self._browser.listeners[self._session] = lambda method, _: events.append(method)
        self.call("Page.navigate", url="about:blank")
        if not self._browser.wait(lambda: "Page.frameStoppedLoading" in events, CLEARING_SECONDS):
            raise Refused("The tab did not leave its page.")
        self.call("Page.resetNavigationHistory")
        self._entered = self._loaded = False

    def close(self) -> None:
        self._browser.listeners.pop(self._session, None)
        self._browser.post("", "Target.disposeBrowserContext", browserContextId=self._context)

    def _post(self, method: str, /, **parameters: Any) -> None:
        self._browser.post(self._session, method, **parameters)

    def _on_event(self, method: str, event: Message) -> None:
        match method:
            case "Fetch.requestPaused":
                command, parameters = self.gate.answer(event)
                self._post(command, **parameters)
            case "Log.entryAdded":
                self.gate.read_log(event["entry"])
            case "Page.frameNavigated" if event["frame"]["id"] == self.frame:
                self._on_document(event["frame"]["url"])
            case "Page.frameScheduledNavigation" if event["frameId"] == self.frame and event["delay"] < 1:
                if event["reason"] == "metaTagRefresh":
                    self.gate.note_departure(event["url"])
            case "Page.loadEventFired" | "Page.frameStoppedLoading" if (
                event.get("frameId", self.frame) == self.frame
            ):
                self._loaded = self._entered
            case "Page.javascriptDialogOpening":
                self._post("Page.handleJavaScriptDialog", accept=event["type"] != "beforeunload")
            case "Emulation.virtualTimeBudgetExpired":
                self._clock_stopped = True
            case "Runtime.exceptionThrown" if len(self.errors) < MOST_ERRORS:
                self.errors[event["exceptionDetails"]["exceptionId"]] = _description(
                    event["exceptionDetails"]
                )
            case "Runtime.exceptionRevoked":
                self.errors.pop(event["exceptionId"], None)
            case "Target.attachedToTarget" if event["targetInfo"]["type"] == "worker":
                self._workers.add(event["sessionId"])
            case "Target.detachedFromTarget":
                self._workers.discard(event["sessionId"])
            case "Inspector.targetCrashed":
                message = (
                    "The browser crashed on this page, most likely because the page took all the memory that "
                    "one may have; make it smaller, or look for a script that runs away."
                )
                raise RequestError(ErrorCode.CONVERSION_FAILED, message)

    def _on_document(self, url: str) -> None:
        if self._entered:  # such as about:blank, which no request announces
            message = "The page replaces itself with another; take out its redirect."
            raise RequestError(ErrorCode.CONVERSION_FAILED, message)
        self._entered = url != "about:blank"


def _description(thrown: Message) -> str:
    exception = thrown.get("exception", {})
    return str(exception.get("description") or exception.get("value") or thrown["text"])
