"""A compound file (MS-CFB) as nested mappings. olefile reads one, but cannot write one."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import olefile

from recast.errors import RequestError
from recast_engines.detection.containers import OLE
from recast_engines.task import MEGA, Task, corrupt, limit_exceeded

Storage: TypeAlias = Mapping[str, "bytes | Storage"]

SECTOR, MINI_SECTOR, HEADER_SLOTS = 4096, 64, 109
NONE, END, TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
STORAGE, STREAM, ROOT = 1, 2, 5
ENTRY = struct.Struct("<64sHBBIII36xIQ")
HEADER = struct.Struct("<8s16x5H6x9I")


@dataclass
class Entry:
    name: str
    kind: int
    left: int = NONE
    right: int = NONE
    child: int = NONE
    start: int = 0
    size: int = 0

    def packed(self) -> bytes:
        name = self.name.encode("utf-16-le", "replace")[:62]
        links = self.left, self.right, self.child
        return ENTRY.pack(name, len(name) + 2, self.kind, 1, *links, self.start, self.size)


class Sectors:
    def __init__(self, size: int) -> None:
        self.size, self.data, self.table = size, bytearray(), list[int]()

    def add(self, content: bytes | bytearray) -> int:
        """Returns where its chain starts."""
        if not content:
            return END
        start = len(self.table)
        self.data += content + bytes(-len(content) % self.size)
        self.table += [*range(start + 1, len(self.data) // self.size), END]
        return start


def read(source: IO[bytes], task: Task) -> Storage:
    size = 0

    def load(entry: Any) -> bytes | Storage:
        nonlocal size
        if entry.entry_type != olefile.STGTY_STREAM:
            return {kid.name: load(kid) for kid in entry.kids}
        size += entry.size  # streams may share their sectors, so a small file can hold any size
        task.check_limit("unpacked_megabytes", size / MEGA)
        content = file._open(entry.isectStart, entry.size).read() if entry.size else b""
        if len(content) < entry.size:
            raise corrupt(task.format)
        return content

    try:
        with olefile.OleFileIO(source) as file:
            # olefile passes over the entries that it cannot reach, and only makes a note.
            if any(re.search("DirEntry|referenced", str(note)) for _, note in file.parsing_issues):
                raise corrupt(task.format)
            return {kid.name: load(kid) for kid in file.root.kids}
    except (RequestError, MemoryError):
        raise
    except Exception as error:  # on a damaged file olefile raises nearly anything
        raise corrupt(task.format) from error


def stream(storage: Storage, name: str) -> bytes:
    return content if isinstance(content := storage.get(name), bytes) else b""


def inner_storage(storage: Storage, name: str) -> Storage:
    return {} if isinstance(content := storage.get(name, b""), bytes) else content


def written(root: Storage) -> bytes:
    large, small, entries = Sectors(SECTOR), Sectors(MINI_SECTOR), [top := Entry("Root Entry", ROOT)]

    def tree(storage: Storage, names: list[str]) -> int:
        if not names:
            return NONE
        middle, number = len(names) // 2, len(entries)
        entries.append(entry := Entry(names[middle], STORAGE))
        if isinstance(content := storage[entry.name], bytes):
            entry.kind, entry.size = STREAM, len(content)
            entry.start = (small if len(content) < SECTOR else large).add(content)
        else:
            entry.child = tree(content, _in_order(content))
        entry.left, entry.right = tree(storage, names[:middle]), tree(storage, names[middle + 1 :])
        return number

    top.child = tree(root, _in_order(root))
    top.start, top.size = large.add(small.data), len(small.data)
    small_table, directory = _numbers(small.table, SECTOR), b"".join(entry.packed() for entry in entries)
    small_start, directory_start = large.add(small_table), large.add(directory)
    first, count = len(large.table), -(-len(large.table) // (SECTOR // 4 - 1))
    if count > HEADER_SLOTS:
        raise limit_exceeded("an attached item's megabytes", len(large.data) / MEGA, HEADER_SLOTS * 4)
    header = HEADER.pack(
        *(OLE, 0x3E, 4, 0xFFFE, 12, 6, -(-len(directory) // SECTOR), count, directory_start, 0, SECTOR),
        *(small_start, len(small_table) // SECTOR, END, 0),
    ) + _numbers([*range(first, first + count)], HEADER_SLOTS * 4)
    return header.ljust(SECTOR, b"\0") + large.data + _numbers(large.table + [TABLE] * count, SECTOR)


def _in_order(storage: Storage) -> list[str]:
    return sorted(storage, key=lambda name: (len(name), name.upper()))


def _numbers(numbers: list[int], unit: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % unit)
