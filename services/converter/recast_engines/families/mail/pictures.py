"""The files of a mail that its bodies show, by the addresses that they use for them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urljoin

from recast_engines.detection import signatures
from recast_engines.families.mail import sizes, transfer
from recast_engines.families.mail.model import File, file_name
from recast_engines.shared.page_zip import ELSEWHERE

DRAWN_BY_BROWSERS = ("jpg", "png", "gif", "webp", "bmp", "avif", "ico")
FONTS = (b"wOFF", b"wOF2", b"OTTO", b"\0\1\0\0")
HEAD_BYTES = 1000
EMBEDDED = re.compile(r"data:(image/\w+);base64,", re.IGNORECASE)


class Pictures:
    def __init__(self, files: list[File], *, sets_apart: bool) -> None:
        self.files = [*files]  # and then the large ones that a body holds in itself
        self.paths: dict[File, str] = {}  # in the page's zip
        self.shown: set[File] = set()
        self.large: set[File] = set()  # these are attachments too: whole, on a page that OCR reads
        self._sets_apart = sets_apart
        self._by_name = {
            _key(name): file
            for file in reversed(files)
            for name in (file.name, file.location.rpartition("/")[2])
            if name
        }
        self._by_address: dict[str, File] = {}
        self.prefer(files)

    def prefer(self, files: Sequence[File]) -> None:
        self._by_address |= {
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

    def set_apart(self, address: str, base: str, shown_width: int | None) -> File | None:
        """The picture at an address, if it is large."""
        if not self._sets_apart:
            return None
        file = self.find(address, base)
        if not file and (start := EMBEDDED.match(address)):
            content, _ = transfer.from_base64(unquote(address[start.end() :]).encode())
            file = File(file_name("picture", start[1].lower()), content, location=address)
        if not file or not sizes.is_large(file.content, shown_width):
            return None
        if file not in self.files:
            self.files.append(file)
            self.prefer([file])
        self.large.add(file)
        return file

    def as_shown(self, file: File) -> bytes:
        return (
            sizes.preview(file.content)
            if file in self.large and sizes.is_photo(file.content)
            else file.content
        )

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
