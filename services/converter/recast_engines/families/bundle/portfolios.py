"""The cover and the documents of a PDF portfolio."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import pikepdf
from pikepdf import Dictionary, Name, Stream, String

from recast_engines.families.bundle.zips import natural_order
from recast_engines.shared.pdf_objects import (
    Identity,
    Node,
    at,
    first_visit,
    members,
    opened,
    remove,
    save,
    tree_entries,
)
from recast_engines.task import Task, corrupt

IN_FOLDER = re.compile(r"<([0-9]{1,9})>")  # how a file's key names its folder
PACKED_BYTES = 1 << 14  # which unpack to 16 MB at most


def unpack(task: Task) -> None:
    try:
        with opened(task.source, task) as pdf:
            files = _files(pdf.Root)
            task.expect_parts(len(files), 0)
            remove(pdf.Root, "/Collection", "/AF")
            remove(at(pdf.Root, "/Names"), "/EmbeddedFiles")
            save(pdf, task.new_part("cover.pdf", title="Cover", cover=True))
            size = 0
            for folders, name, stream in files:
                size = _copy(stream, task.new_part(name, folders=folders), size, task)
    except pikepdf.PdfError as error:
        raise corrupt("pdf") from error


def _files(root: Node) -> list[tuple[tuple[str, ...], str, Node]]:
    """By the field that the portfolio sorts by, and else by name."""
    folders = dict(_folders(at(root, "/Collection", "/Folders"), None, set()))
    field = next((str(key) for key in members(at(root, "/Collection", "/Sort", "/S"))), "/")
    found = []
    for key, file in tree_entries(at(root, "/Names", "/EmbeddedFiles"), "/Names"):
        folder = IN_FOLDER.match(str(key))
        path = folders.get(int(folder[1]), ()) if folder else ()
        names = (str(name) for name in (at(file, "/UF"), at(file, "/F"), key) if isinstance(name, String))
        name = re.split(r"[/\\]", next(names, ""))[-1] or "file"
        rank = at(file, "/CI", field) if len(field) > 1 else None
        order = (
            [natural_order(each) for each in path],
            natural_order(f"{'' if rank is None else rank}/{name}"),
        )
        streams = (each for each in (at(file, "/EF", "/UF"), at(file, "/EF", "/F")) if each is not None)
        found.append((order, (path, name, next(streams, None))))
    return [file for _, file in sorted(found, key=lambda entry: entry[0])]


def _folders(
    folder: Node, above: tuple[str, ...] | None, seen: set[Identity]
) -> Iterator[tuple[Node, tuple[str, ...]]]:
    while isinstance(folder, Dictionary) and first_visit(folder, seen):
        path = () if above is None else (*above, str(folder.get("/Name", "")))
        if isinstance(number := at(folder, "/ID"), int):
            yield number, path
        yield from _folders(at(folder, "/Child"), path, seen)
        folder = at(folder, "/Next")


def _copy(stream: Node, path: Path, size: int, task: Task) -> int:
    """Returns the bytes unpacked so far. A stated size may lie, so they are counted as they come."""
    try:
        with path.open("wb") as file:
            for block in _blocks(stream):
                size += file.write(block)
                task.expect_parts(0, size)
    except (zlib.error, pikepdf.PdfError, pikepdf.DataDecodingError):
        task.give_up_part(corrupt(""))
    return size


def _blocks(stream: Node) -> Iterator[bytes]:
    if not isinstance(stream, Stream):
        raise pikepdf.PdfError("the file is only referred to")
    if members(at(stream, "/Filter")) != [Name.FlateDecode] or "/DecodeParms" in stream:
        yield stream.read_bytes()
        return
    packed, inflater = stream.read_raw_bytes(), zlib.decompressobj()
    for start in range(0, len(packed), PACKED_BYTES):
        yield inflater.decompress(packed[start : start + PACKED_BYTES])
    if packed and not inflater.eof:
        raise zlib.error("the stream is cut off")
