"""A page that came in a zip with its assets."""

import codecs
import re

from recast_engines.families.browser.site import Resource, Site
from recast_engines.shared import decoding
from recast_engines.shared.page_zip import PageZip, content_type
from recast_engines.task import Task

# A browser would read these in the page's encoding, but the page is always served as UTF-8.
LIKE_THE_PAGE = ("text/css", "text/javascript", "text/html")
CSS_DECLARATION = re.compile(rb'@charset "')


class ZippedSite(Site):
    def __init__(self, text: str, zip: PageZip, encoding: str | None) -> None:
        """`encoding` is the option of that name."""
        super().__init__(text)
        self.entry = zip.entry
        self._zip, self._encoding = zip, encoding

    def get(self, path: str) -> Resource | None:
        if path == self.entry:
            return super().get(path)
        content = self._zip.read(path)
        self.asked[path] = content is not None
        if content is None:
            return None
        kind = content_type(path, content)
        if kind in LIKE_THE_PAGE and (recoded := self._in_utf_8(content, kind)) is not None:
            return Resource(recoded, f"{kind}; charset=utf-8")
        return Resource(content, kind)

    def warn_of_losses(self, task: Task) -> None:
        self._zip.warn_of_losses()

    def _in_utf_8(self, content: bytes, kind: str) -> bytes | None:
        """None if it names another encoding itself, which the browser then obeys."""
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return None
        try:
            content.decode()
        except UnicodeDecodeError:
            if (
                decoding.DECLARATION.search(content)
                if kind == "text/html"
                else CSS_DECLARATION.match(content)
            ):
                return None
            stated = self._encoding or decoding.declared_encoding(self._zip.page.source)
            return content.decode(stated or decoding.encoding_of(content), "replace").encode()
        return content
