"""A book may scramble its fonts with a key that it holds itself. Any other encryption is DRM."""

import hashlib
import re
from collections.abc import Callable

from recast.errors import ErrorCode, RequestError
from recast_engines.shared.trees import Node

IDPF, ADOBE = "http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"
SCRAMBLED_BYTES = {IDPF: 1040, ADOBE: 1024}
UUID = re.compile(r"[0-9a-f]{32}")


class Protection:
    def __init__(
        self, encryption: Node, identifiers: list[str], locate: Callable[[str, str], str | None]
    ) -> None:
        """The book's unique identifier is the first."""
        self._methods = {}
        for entry in encryption.iter("{*}EncryptedData"):
            method = next((each.get("Algorithm") for each in entry.iterfind("{*}EncryptionMethod")), None)
            for reference in entry.iterfind("{*}CipherData/{*}CipherReference"):
                if path := locate("", reference.get("URI", "")):
                    self._methods[path] = method
        if any(method not in SCRAMBLED_BYTES for method in self._methods.values()):
            message = "The book is protected by DRM, so Recast cannot read it; get a copy without DRM."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
        unique = re.sub(r"[ \t\r\n]", "", "".join(identifiers[:1]))
        uuid = UUID.search(" ".join(identifiers).lower().replace("-", ""))
        self._keys = {
            IDPF: hashlib.sha1(unique.encode(), usedforsecurity=False).digest(),
            ADOBE: bytes.fromhex(uuid[0]) if uuid else b"\0",
        }

    def reveal(self, path: str, content: bytes) -> bytes:
        if not (method := self._methods.get(path)):
            return content
        key, length = self._keys[method], SCRAMBLED_BYTES[method]
        return bytes(byte ^ key[at % len(key)] for at, byte in enumerate(content[:length])) + content[length:]
