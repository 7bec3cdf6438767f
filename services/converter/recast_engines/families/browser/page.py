"""One tab, in a context of its own, that shows one site."""

import base64
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from recast_engines.families.browser.devtools import Connection, Message
from recast_engines.families.browser.site import Site

ORIGIN = "https://page.invalid"  # no such name can exist
STREAM_BYTES = 1 << 22


class ScriptFailed(Exception):
    """One of Recast's own scripts threw."""


class Page:
    def __init__(self, browser: Connection) -> None:
        self.blocked: dict[str, None] = {}  # the addresses that were not served
        self.scripts = False  # whether the page's own run
        self._browser = browser
        self._site = Site("")
        self._loaded = False
        self._world = 0
        self._context = browser.call("", "Target.createBrowserContext")["browserContextId"]
        tab = browser.call("", "Target.createTarget", url="about:blank", browserContextId=self._context)
        self.frame: str = tab["targetId"]
        self._session = browser.call("", "Target.attachToTarget", **tab, flatten=True)["sessionId"]
        browser.listeners[self._session] = self._on_event
        self.call("Page.enable")
        self.call("Fetch.enable")

    def call(self, method: str, /, **parameters: Any) -> Message:
        """Any command of the DevTools protocol."""
        return self._browser.call(self._session, method, **parameters)

    def evaluate(self, expression: str) -> Any:
        """The value of a script, or of its promise, as JSON has it.

        It sees the page's elements but not the page's variables, and runs even if the page's scripts do not.
        It must not wait for a timer, an event or an animation frame, which may never come.
        """
        answer = self.call(
            "Runtime.evaluate",
            expression=expression,
            contextId=self._world,
            returnByValue=True,
            awaitPromise=True,
        )
        if thrown := answer.get("exceptionDetails"):
            raise ScriptFailed(thrown.get("exception", {}).get("description") or thrown["text"])
        return answer["result"].get("value")

    def load(self, site: Site) -> None:
        """Returns once the page has settled."""
        self._site = site
        self.call("Emulation.setScriptExecutionDisabled", value=not self.scripts)
        self.call("Page.navigate", url=f"{ORIGIN}/{quote(site.entry)}")
        self._browser.wait(lambda: self._loaded)
        self._world = self.call("Page.createIsolatedWorld", frameId=self.frame)["executionContextId"]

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
        self._browser.post(self._session, "IO.close", handle=stream)

    def close(self) -> None:
        del self._browser.listeners[self._session]
        self._browser.post("", "Target.disposeBrowserContext", browserContextId=self._context)

    def _on_event(self, method: str, event: Message) -> None:
        if method == "Page.loadEventFired":
            self._loaded = True
        elif method == "Fetch.requestPaused":
            self._serve(event["requestId"], event["request"]["url"])

    def _serve(self, request: str, url: str) -> None:
        found = self._site.get(unquote(urlsplit(url).path[1:])) if url.startswith(f"{ORIGIN}/") else None
        if found is None:
            if not url.startswith(f"{ORIGIN}/"):  # the site names its own missing files
                self.blocked[url] = None
            self._browser.post(self._session, "Fetch.failRequest", requestId=request, errorReason="Aborted")
            return
        self._browser.post(
            self._session,
            "Fetch.fulfillRequest",
            requestId=request,
            responseCode=200,
            responseHeaders=[{"name": "Content-Type", "value": found.content_type}],
            body=base64.b64encode(found.content).decode(),
        )
