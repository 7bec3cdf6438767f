"""LibreOffice inside this process, through its C interface, LibreOfficeKit."""

import ctypes
import json
import re
import shutil
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_ulonglong, c_void_p
from pathlib import Path

PROGRAM = Path("/usr/lib/libreoffice/program")
LIBRARY = PROGRAM / "libmergedlo.so"
# Such as (7, 4) or (26, 8). It is read from a file, because some settings must be chosen before the start.
VERSION = tuple(map(int, re.findall(r"ProductKey=\D*(\d+)\.(\d+)", (PROGRAM / "bootstraprc").read_text())[0]))
KINDS = ("text", "spreadsheet", "presentation", "drawing", "other")
COMMAND_TRIES = 500
USUAL_LOCALE = "en-US"

# From LibreOfficeKitEnums.h
FEATURE_PASSWORD = 1
CALLBACK_COMMAND_RESULT = 16
CALLBACK_PASSWORD = 20

Options = dict[str, str | int | bool]
Callback = CFUNCTYPE(None, c_int, c_char_p, c_void_p)


class OfficeCalls(ctypes.Structure):
    """The start of `LibreOfficeKitClass`. New versions only append to it."""

    _fields_ = (
        ("size", c_size_t),
        ("destroy", c_void_p),
        ("documentLoad", c_void_p),
        ("getError", CFUNCTYPE(c_char_p, c_void_p)),
        ("documentLoadWithOptions", CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_char_p)),
        ("freeError", c_void_p),
        ("registerCallback", CFUNCTYPE(None, c_void_p, Callback, c_void_p)),
        ("getFilterTypes", c_void_p),
        ("setOptionalFeatures", CFUNCTYPE(None, c_void_p, c_ulonglong)),
        ("setDocumentPassword", CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)),
    )


class DocumentCalls(ctypes.Structure):
    """The start of `LibreOfficeKitDocumentClass`."""

    _fields_ = (
        ("size", c_size_t),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("saveAs", CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p, c_char_p)),
        ("getDocumentType", CFUNCTYPE(c_int, c_void_p)),
        ("getParts", c_void_p),
        ("getPartPageRectangles", CFUNCTYPE(c_void_p, c_void_p)),
        ("forParts", c_void_p * 8),
        ("registerCallback", CFUNCTYPE(None, c_void_p, Callback, c_void_p)),
        ("forInput", c_void_p * 2),
        ("postUnoCommand", CFUNCTYPE(None, c_void_p, c_char_p, c_char_p, c_int)),
    )


class KitError(Exception):
    """LibreOffice's own account of a failure, which may quote the file."""


class Locked(KitError):
    """The document asked for a password, and got none or a wrong one."""


@contextmanager
def main_lock() -> Iterator[None]:
    """LibreOffice's "solar mutex". A document takes it for itself, but a filter expects to have it."""
    library = ctypes.CDLL(str(LIBRARY))
    library._ZN11Application17AcquireSolarMutexEj(1)
    try:
        yield
    finally:
        library._ZN11Application17ReleaseSolarMutexEv()


class Office:
    """There can be one in a process, and it cannot be shut down."""

    def __init__(self, profile: Path) -> None:
        hook = ctypes.CDLL(str(LIBRARY)).libreofficekit_hook_2
        hook.argtypes, hook.restype = (c_char_p, c_char_p), c_void_p
        self._handle = hook(bytes(PROGRAM), profile.as_uri().encode())
        if not self._handle:
            raise KitError("LibreOffice did not start")
        self._calls = ctypes.cast(self._handle, POINTER(POINTER(OfficeCalls)))[0][0]
        self._password: str | None = None
        self._asked = False
        self.locale = USUAL_LOCALE
        self._callback = Callback(self._on_event)  # kept, because C holds only its address
        self._calls.registerCallback(self._handle, self._callback, None)
        self._calls.setOptionalFeatures(self._handle, FEATURE_PASSWORD)

    def load(self, path: Path, password: str | None = None, locale: str | None = None) -> "Windowed":
        """The locale is that of the whole process until the next document is loaded."""
        self._password, self._asked = password, False
        before, self.locale = self.locale, locale or USUAL_LOCALE
        # Batch cancels every dialog. Macros stay off unless an option turns them on.
        options = "Batch=true" + (f",Language={self.locale}" if self.locale != before else "")
        handle = self._calls.documentLoadWithOptions(self._handle, path.as_uri().encode(), options.encode())
        self._password = None
        if not handle:
            raise Locked if self._asked else self.error()
        return Windowed(self, handle, path.parent)

    def error(self) -> KitError:
        return KitError(self._calls.getError(self._handle))

    def _on_event(self, kind: int, url: bytes, _: int) -> None:
        if kind == CALLBACK_PASSWORD:
            # It asks again after a wrong password, until it is given none.
            password, self._password, self._asked = self._password, None, True
            self._calls.setDocumentPassword(self._handle, url, password.encode() if password else None)


class Document(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    @abstractmethod
    def kind(self) -> str: ...

    def save(self, path: Path, options: Options) -> None:
        """Export in the format of the path's extension, with the export filter's own options."""
        types = {str: "string", int: "long", bool: "boolean"}
        typed = {name: {"type": types[type(value)], "value": value} for name, value in options.items()}
        # Anywhere but beside its source, a link to a neighbouring file would spell out the source's folder.
        beside = self.folder / f"{uuid.uuid4()}{path.suffix}"
        self._export(beside, json.dumps(typed) if typed else "")
        shutil.move(beside, path)

    @abstractmethod
    def _export(self, path: Path, options: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Windowed(Document):
    """LibreOfficeKit gives each document a window, though nobody sees it."""

    def __init__(self, office: Office, handle: int, folder: Path) -> None:
        super().__init__(folder)
        self._office = office
        self._handle = handle
        self._calls = ctypes.cast(handle, POINTER(POINTER(DocumentCalls)))[0][0]

    @property
    def kind(self) -> str:
        return KINDS[int(self._calls.getDocumentType(self._handle))]

    def _export(self, path: Path, options: str) -> None:
        url, format = path.as_uri().encode(), path.suffix[1:].encode()
        if not self._calls.saveAs(self._handle, url, format, options.encode() or None):
            raise self._office.error()

    def page_sizes(self) -> list[tuple[int, int]]:
        """Of a text document that has been laid out. A blank page that LibreOffice put in has no size."""
        if not (answer := self._calls.getPartPageRectangles(self._handle)):
            return []
        rectangles = ctypes.string_at(answer)
        ctypes.CDLL(None).free(c_void_p(answer))
        return [(int(across), int(down)) for across, down in re.findall(rb"(\d+), (\d+)(?:;|$)", rectangles)]

    def run(self, command: str) -> bool:
        """Carry out a command of the menus, on LibreOffice's own thread. Returns whether it was taken."""
        done = threading.Event()
        self._callback = Callback(lambda kind, *_: done.set() if kind == CALLBACK_COMMAND_RESULT else None)
        self._calls.registerCallback(self._handle, self._callback, None)
        # It is refused until that thread has made the document's window the active one.
        for _ in range(COMMAND_TRIES):
            self._calls.postUnoCommand(self._handle, command.encode(), None, True)
            if not self._office.error().args[0] and done.wait():
                break
            time.sleep(0.01)
        self._calls.registerCallback(self._handle, Callback(), None)
        return done.is_set()

    def close(self) -> None:
        self._calls.destroy(self._handle)
