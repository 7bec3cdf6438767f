"""The zip that a docx, xlsx or pptx is, read by the Open Packaging Conventions (ECMA-376, part 2).

A part is always named as the zip spells it, so any name that a `Package` gives can be read from it.
"""

import os
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from recast_engines.task import Task, corrupt

ROOT = ""  # the package itself, which has relationships as a part does
RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
UNUSUAL_FLAGS = 0x61  # of a part that is encrypted, or is a patch
SMALL_PART_BYTES = 1 << 18
PART_HEADER = struct.Struct("<4s22xHH")  # a signature, and the lengths of the name and the extra field


class Relationship(NamedTuple):
    id: str
    type: str
    target: str  # as it is written
    external: bool

    @property
    def kind(self) -> str:
        """Such as "worksheet". Strict and transitional files differ only in what comes before it."""
        return self.type.rpartition("/")[2]


class Package(zipfile.ZipFile):
    @cached_property
    def main(self) -> str:
        """The document, workbook or presentation. Its name varies between producers."""
        if not (part := self.first_related(ROOT, "officeDocument")):
            raise ValueError("the package has no main part")
        return part

    def find(self, name: str) -> str | None:
        """The part of this name, however the zip spells it."""
        return name if name in self.NameToInfo else self._by_folded_name.get(_folded(name))

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        part = self.getinfo(name) if isinstance(name, str) else name
        return self._read_small(part) or super().read(part, pwd)

    def _read_small(self, part: zipfile.ZipInfo) -> bytes | None:
        """`zipfile` takes longer to open such a part than to unpack it. It is left all that is in doubt."""
        is_small = max(part.file_size, part.compress_size) < SMALL_PART_BYTES
        is_usual = part.compress_type == zipfile.ZIP_DEFLATED and not part.flag_bits & UNUSUAL_FLAGS
        if not (self.fp and is_small and is_usual):
            return None
        with suppress(OSError, OverflowError, struct.error, zlib.error):
            file, name = self.fp.fileno(), part.orig_filename.encode()
            header = os.pread(file, PART_HEADER.size + len(name), part.header_offset)
            signature, name_bytes, extra_bytes = PART_HEADER.unpack_from(header)
            start = part.header_offset + len(header) + extra_bytes
            limit = getattr(part, "_end_offset", None)  # where a newer Python finds that two parts overlap
            fits = limit is None or start + part.compress_size <= limit
            if fits and (signature, name_bytes, header[PART_HEADER.size :]) == (b"PK\3\4", len(name), name):
                packed = os.pread(file, part.compress_size, start)
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, SMALL_PART_BYTES)
                if (len(content), zlib.crc32(content)) == (part.file_size, part.CRC):
                    return content
        return None

    def parse(self, part: str) -> Element:
        return ElementTree.fromstring(self.read(part))

    def listing(self, part: str) -> str | None:
        """The part that holds a part's relationships."""
        return self.find(listing_name(part))

    def relationships(self, part: str) -> dict[str, Relationship]:
        """By id."""
        if part not in self._relationships:
            listed = self._parse_listing(self.read(listing)) if (listing := self.listing(part)) else []
            self._relationships[part] = {each.id: each for each in listed}
        return dict(self._relationships[part])

    def resolve(self, part: str, relationship: Relationship) -> str | None:
        """The part that one of a part's relationships leads to, unless it is external or missing."""
        if relationship.external:
            return None
        return self.find(_joined(part.replace("\\", "/").rpartition("/")[0], relationship.target))

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        """The parts of these kinds that a part refers to, by the relationship's id."""
        return {
            id: found
            for id, relationship in self.relationships(part).items()
            if relationship.kind in kinds and (found := self.resolve(part, relationship))
        }

    def first_related(self, part: str, kind: str) -> str | None:
        for relationship in self.relationships(part).values():
            if relationship.kind == kind and (found := self.resolve(part, relationship)):
                return found
        return None

    def relationship_parts(self) -> list[str]:
        return [name for name in self.NameToInfo if name.lower().endswith(".rels")]

    @cached_property
    def _relationships(self) -> dict[str, dict[str, Relationship]]:
        return {}

    @cached_property
    def _parse_listing(self) -> Callable[[bytes], list[Relationship]]:
        return cache(parse_relationships)  # slides of one layout often have the same

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {_folded(name): name for name in self.NameToInfo}


@contextmanager
def opened(path: Path, task: Task) -> Iterator[Package]:
    """Whatever cannot be read or parsed while it is open means that the source is damaged."""
    with as_damage(task), Package(path) as archive:
        yield archive


@contextmanager
def as_damage(task: Task) -> Iterator[None]:
    try:
        yield
    # Both XML libraries raise a kind of SyntaxError.
    except (zipfile.BadZipFile, zlib.error, EOFError, ExpatError, SyntaxError, ValueError) as error:
        raise corrupt(task.format) from error


def listing_name(part: str) -> str:
    folder, slash, name = part.replace("\\", "/").rpartition("/")
    return f"{folder}{slash}_rels/{name}.rels"


def relationship_id(element: Element) -> str | None:
    """The `r:id` of a sheet, a slide or the like, in the strict or the transitional namespace."""
    return next((value for name, value in element.items() if name.endswith("/relationships}id")), None)


def parse_relationships(xml: bytes) -> list[Relationship]:
    return [
        Relationship(
            each.get("Id", ""),
            each.get("Type", ""),
            each.get("Target", ""),
            external=each.get("TargetMode", "Internal") != "Internal",  # as LibreOffice takes it
        )
        for each in ElementTree.fromstring(xml)
    ]


def write_relationships(relationships: Iterable[Relationship]) -> bytes:
    root = Element("Relationships", xmlns=RELATIONSHIPS)
    for id, type, target, external in relationships:
        mode = {"TargetMode": "External"} if external else {}
        ElementTree.SubElement(root, "Relationship", {"Id": id, "Type": type, "Target": target, **mode})
    return ElementTree.tostring(root)


@lru_cache(1024)  # the same few come up in every file
def _joined(folder: str, target: str) -> str:
    path = target.replace("\\", "/").partition("#")[0]
    return posixpath.normpath(posixpath.join("/", folder, path)).lstrip("/")


def _folded(name: str) -> str:
    """Letter case does not count. Producers differ on escapes, and some write the slashes of Windows."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()
