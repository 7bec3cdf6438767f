"""Answer each request of a page: with one of the site's files, or not at all."""

import base64
import binascii
import re
from urllib.parse import quote, unquote, urlsplit

from recast.errors import ErrorCode, RequestError
from recast_engines.families.browser.devtools import Message
from recast_engines.families.browser.site import Resource, Site
from recast_engines.task import MEGA, Task

ORIGIN = "https://page.invalid"  # no such name can exist
ADDRESS = re.compile(r"""\b(?:https?|wss?|file|ftp)://(?:[^\s/]*@)?[^\s'"]*""")
# What the browser refuses by itself reaches only its log.
REFUSALS = ("Not allowed to load local resource", "WebSocket connection to", "Mixed Content", "violates")
LARGEST_MEGABYTES = 70  # Chromium hangs on a message of 100 MB, and base64 adds a third
HAVE_EMBEDDED_FILES = ("text/html", "text/css", "application/xhtml")
EMBEDDED = re.compile(
    rb"""((?:src=|href=|url\()["']?)data:((?:image|font|application)/[\w.+-]{1,60});base64,"""
    rb"""([A-Za-z0-9+/=\s]{10000,}+)(?=["')])"""
)
MOST_NAMED, NAME_LENGTH = 8, 100
# The browser is told too, but this also holds in a frame that has a process of its own.
NO_SCRIPTS = {"name": "Content-Security-Policy", "value": "script-src 'none'"}


class Gate:
    def __init__(self, site: Site, frame: str, scripts: bool) -> None:
        self.address = f"{ORIGIN}/{quote(site.entry)}"
        self._site, self._frame = site, frame
        self._headers = [] if scripts else [NO_SCRIPTS]
        self._entered = False
        self.served_assets = False  # any file after the page itself
        self._blocked: dict[str, None] = {}  # the first few, by their public names
        self._departure = ""
        self._taken_out: dict[str, Resource] = {}  # of a file that was too large with them
        self.refused: set[str] = set()  # the kinds of resource

    @property
    def may_lack_text(self) -> bool:
        return bool(self._departure or self.refused - {"Image", "Font", "Media", "Stylesheet"})

    def answer(self, paused: Message) -> tuple[str, Message]:
        """The command that answers a `Fetch.requestPaused`."""
        url, request = paused["request"]["url"], {"requestId": paused["requestId"]}
        is_top = paused["resourceType"] == "Document" and paused["frameId"] == self._frame
        if is_top and self._entered:
            self.note_departure(url)
        elif not url.startswith(f"{ORIGIN}/"):
            self._note_blocked(url)
        elif found := self._find(unquote(urlsplit(url).path[1:])):
            self.served_assets, self._entered = self._entered, True
            headers = [{"name": "Content-Type", "value": found.content_type}, *self._headers]
            body = base64.b64encode(found.content).decode()
            return "Fetch.fulfillRequest", {
                **request,
                "responseCode": 200,
                "responseHeaders": headers,
                "body": body,
            }
        self.refused.add(paused["resourceType"])
        # For any other reason, the browser would show an error page in the frame.
        return "Fetch.failRequest", {**request, "errorReason": "Aborted"}

    def _find(self, path: str) -> Resource | None:
        found = self._taken_out.get(path) or self._site.get(path)
        if found and _is_too_large(found) and found.content_type.startswith(HAVE_EMBEDDED_FILES):
            found = found._replace(content=EMBEDDED.sub(self._take_out, found.content))
        if found and _is_too_large(found):
            message = (
                f"The page, or one of its files, is larger than the {LARGEST_MEGABYTES} MB that the "
                "browser takes, even without the files that are embedded in it; make it smaller."
            )
            raise RequestError(ErrorCode.LIMIT_EXCEEDED, message)
        return found

    def _take_out(self, embedded: re.Match[bytes]) -> bytes:
        """The file gets an address, at which the browser asks for it."""
        path = f"recast-embedded/{len(self._taken_out)}"
        try:
            self._taken_out[path] = Resource(base64.b64decode(embedded[3] + b"=="), embedded[2].decode())
        except binascii.Error:
            return embedded[0]
        self._site.asked[path] = True
        return embedded[1] + f"{ORIGIN}/{path}".encode()

    def read_log(self, entry: Message) -> None:
        if any(words in entry["text"] for words in REFUSALS):
            outside = (url for url in ADDRESS.findall(entry["text"]) if not url.startswith(ORIGIN))
            if url := next(outside, None):
                self._note_blocked(url)

    def note_departure(self, url: str) -> None:
        if url.partition("#")[0] != self.address:  # to load the page again would change nothing
            self._departure = self._departure or public_name(url)

    def warn(self, task: Task) -> None:
        if names := list(self._blocked):
            more = " and others" if names[MOST_NAMED:] else ""
            message = (
                f"The page links to files outside it, which were not loaded: {', '.join(names[:MOST_NAMED])}"
            )
            task.warn("link_blocked", f"{message}{more}.")
        if self._departure:
            task.warn("link_blocked", f"The page leads on to {self._departure}, but was itself printed.")

    def _note_blocked(self, url: str) -> None:
        if len(self._blocked) <= MOST_NAMED:
            self._blocked[public_name(url)] = None


def _is_too_large(found: Resource) -> bool:
    return len(found.content) > LARGEST_MEGABYTES * MEGA


def public_name(url: str) -> str:
    """Without the credentials, parameters and fragment, where secrets are kept."""
    if not ADDRESS.match(url):
        return f"a {url.partition(':')[0][:20]}: address"
    name = re.sub(r"(?<=://)[^/?#]*@", "", url.removeprefix(f"{ORIGIN}/"), count=1)
    # The browser tries https in place of http, which would name the file twice.
    name = re.split("[?#;]", re.sub("^https?://", "", name), maxsplit=1)[0]
    return name if len(name) <= NAME_LENGTH else f"{name[:NAME_LENGTH]}…"
