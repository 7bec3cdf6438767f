"""The files of a mail that its bodies show, by the addresses that they use for them."""

from contextlib import suppress
from urllib.parse import unquote, urljoin

from recast_engines.detection import signatures
from recast_engines.families.mail.model import File
from recast_engines.shared.page_zip import ELSEWHERE

DRAWN_BY_BROWSERS = ("jpg", "png", "gif", "webp", "bmp", "avif", "ico")
FONTS = (b"wOFF", b"wOF2", b"OTTO", b"\0\1\0\0")
HEAD_BYTES = 1000


class Pictures:
    def __init__(self, files: list[File]) -> None:
        self.paths: dict[File, str] = {}  # in the page's zip
        self.shown: set[File] = set()
        self._by_name = {
            _key(name): file
            for file in reversed(files)
            for name in (file.name, file.location.rpartition("/")[2])
            if name
        }
        self._by_address = {
            _key(address): file
            for file in reversed(files)
            for address in (file.id and f"cid:{file.id}", file.location)
            if address
        }

    def find(self, address: str, base: str) -> File | None:
        for each in address, absolute(address, base):
            if file := self._by_address.get(_key(each)):
                return file
        if (key := _key(address)).startswith("cid:") or not ELSEWHERE.match(key):
            return self._by_name.get(key.removeprefix("cid:").partition("@")[0])
        return None

    def path(self, file: File, *, shown: bool) -> str | None:
        """Where the page finds it. None if a browser cannot draw it, so that it stays an attachment."""
        head = file.content[:HEAD_BYTES]
        format = "font" if head.startswith(FONTS) else signatures.detect(head) or ("svg" * (b"<svg" in head))
        if format not in (*DRAWN_BY_BROWSERS, "svg", "font"):
            return None
        if shown:
            self.shown.add(file)
        return self.paths.setdefault(file, f"files/{len(self.paths)}.{format}")


def absolute(address: str, base: str) -> str:
    with suppress(ValueError):
        return urljoin(base, address.strip())
    return address


def _key(address: str) -> str:
    return "".join(unquote(address).split()).replace("<", "").replace(">", "").lower()
