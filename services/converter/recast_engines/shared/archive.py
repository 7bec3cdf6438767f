"""A zip that somebody packed, read without trusting it. Nothing is ever written under a name from it."""

import io
import lzma
import posixpath
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import IO

from recast.errors import ErrorCode, RequestError
from recast.files.naming import CLUTTER
from recast_engines.task import MEGA, Task, corrupt

ENCRYPTED, UTF_8_NAME = 0x1, 0x800  # bits of a member's flags
AES = 99  # in place of the method of compression
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
# Explorer writes names in its country's DOS code page, and does not say which.
CODE_PAGES = ("cp850", "cp852", "cp857", "cp866", "cp932", "cp949", "cp950", "gbk", "cp1252")
BACKSLASH_ALONE = re.compile(r"(?<![^\x00-\x7f])\\")  # in Asia's code pages it may be half of a character
LITTER = re.compile(r"\._.*|\.ds_store|~\$.*|thumbs\.db|desktop\.ini", re.IGNORECASE)  # no person made it
OUTSIDE = re.compile(r"\.\.(/|$)|[A-Za-z]:/")


def check_count(path: Path, task: Task) -> None:
    """By the zip's last record, before its list of members is parsed, which is slow for millions."""
    with path.open("rb") as file:
        if end := vars(zipfile)["_EndRecData"](file):
            task.check_limit("unpacked_files", end[vars(zipfile)["_ECD_ENTRIES_TOTAL"]])


def check_members(zip: zipfile.ZipFile, task: Task) -> None:
    """`zipfile` reads no more of a member than its stated size, so a size that lies fails the checksum."""
    task.check_limit("unpacked_files", len(zip.filelist))
    task.check_limit("unpacked_megabytes", sum(member.file_size for member in zip.filelist) / MEGA)


class Archive:
    """The files of the task's source, by their paths below any folder that encloses them all.

    Symbolic links are left out. Of two files with one name the later counts, as when a zip is unpacked.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        check_count(task.source, task)
        self._zip = task.afterwards.enter_context(zipfile.ZipFile(task.source))
        check_members(self._zip, task)
        self.comment = self._zip.comment
        members: dict[str, zipfile.ZipInfo] = {}
        self.repeated: list[str] = []  # the names that two different files have
        for member in self._zip.filelist:
            name = _name_of(member)
            if OUTSIDE.match(name):
                message = f"The zip has a file whose name leads out of it: {name!r}; pack it again."
                raise RequestError(ErrorCode.CORRUPT_INPUT, message)
            if _is_file(member) and "__MACOSX" not in name.split("/"):
                if members.get(name, member).CRC != member.CRC:
                    self.repeated.append(name)
                members[name] = member
        hidden = members.keys() - _wanted(members)
        self.has_hidden_files = not all(LITTER.fullmatch(posixpath.basename(name)) for name in hidden)
        self.folder = posixpath.commonpath([posixpath.dirname(name) for name in _wanted(members)] or [""])
        start = self.folder and f"{self.folder}/"
        self._members = {
            name.removeprefix(start): member for name, member in members.items() if name.startswith(start)
        }

    @property
    def names(self) -> list[str]:
        """Without hidden files, and what Windows and macOS leave in folders."""
        return _wanted(self._members)

    def find(self, path: str) -> str | None:
        """The file at this path, in any letter case if need be, as on Windows and macOS."""
        return path if path in self._members else self._by_folded_name.get(folded(path))

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def read(self, name: str) -> bytes:
        self.copy(name, content := io.BytesIO())
        return content.getvalue()

    def copy(self, name: str, into: IO[bytes]) -> None:
        member = self._members[name]
        if member.compress_type not in METHODS:
            how = "AES encryption" if member.compress_type == AES else "a rare kind of compression"
            message = f"The zip uses {how}, which Recast does not read; pack it again as a plain zip."
            raise RequestError(ErrorCode.UNSUPPORTED_CONVERSION, message)
        try:
            with self._zip.open(member, pwd=(self._task.password or "").encode()) as content:
                shutil.copyfileobj(content, into)  # in blocks, since one read would unpack past a false size
        except (RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError) as error:
            # One wrong password in 256 passes the first check, and then looks like damage.
            raise self._task.locked() if member.flag_bits & ENCRYPTED else corrupt("zip") from error

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        names = {folded(name): name for name in self._members}
        for name, member in self._members.items():
            for page in CODE_PAGES if _unicode_name(member) is None else ():
                respelt = name.encode("cp437").decode(page, "replace")
                names.setdefault(folded(respelt.replace("\\", "/")), name)
        return names


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _name_of(member: zipfile.ZipInfo) -> str:
    if name := _unicode_name(member):
        return unicodedata.normalize("NFC", _tidy(name.replace("\\", "/")))
    return _tidy(BACKSLASH_ALONE.sub("/", member.filename))


def _tidy(name: str) -> str:
    return posixpath.normpath(name.lstrip("/"))


def _unicode_name(member: zipfile.ZipInfo) -> str | None:
    """None if it is in some code page, which `zipfile` takes to be cp437."""
    # From Python 3.12, `filename` may come from a field that repeats the name in UTF-8.
    if member.flag_bits & UTF_8_NAME or member.filename != member.orig_filename:
        return member.filename
    try:
        return member.filename.encode("cp437").decode()  # Finder and `zip` write UTF-8 without saying so
    except UnicodeError:
        return None


def _is_file(member: zipfile.ZipInfo) -> bool:
    is_folder = member.filename[-1:] in ("", "/", "\\")
    return not is_folder and stat.S_IFMT(member.external_attr >> 16) not in (stat.S_IFLNK, stat.S_IFDIR)


def _wanted(members: dict[str, zipfile.ZipInfo]) -> list[str]:
    return [name for name in members if not any(map(CLUTTER.fullmatch, name.split("/")))]
