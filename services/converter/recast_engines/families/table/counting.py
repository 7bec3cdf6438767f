"""A table's progress. Its rows are known only once they have been read, so samples give the total."""

import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from recast import formats
from recast.errors import RequestError
from recast_engines.families.table.readers import json
from recast_engines.shared.decoding import open_text
from recast_engines.task import MEGA, Task

QUICK_BYTES = MEGA  # a smaller source is not worth the samples
SAMPLES, SAMPLE_BYTES = 16, 32_000
# The parts of a package that hold rows, and how each row ends.
PACKED_ROWS = {"xlsx": ("worksheets/sheet", b"row>"), "ods": ("content.xml", b"table-row>")}
PASSES_TO_PARSE_A_PAGE = 10  # it takes about as long as so many passes over its rows


def begin(task: Task) -> None:
    """An xls or xlsb states its rows, so its reader calls `expect`."""
    if task.format in PACKED_ROWS:
        expect(task, partial(_packed_rows, task))
    elif task.format == "html":
        expect(task, partial(_marks, task, b"<tr"), more_passes=PASSES_TO_PARSE_A_PAGE)
    elif task.format == "json":
        expect(task, partial(_records, task))
    elif task.format in (*formats.DELIMITED, "txt", "jsonl"):
        expect(task, partial(_marks, task, b"\n"))


def expect(task: Task, rows: Callable[[], float], more_passes: int = 0) -> None:
    """Only until the first row has been counted."""
    if task.progress.done or task.source.stat().st_size < QUICK_BYTES:
        return
    # Each target reads the rows and then writes them. Parquet first looks through them for the types.
    passes = sum(more_passes + (3 if target.format == "parquet" else 2) for target in task.targets)
    # The reader says what is wrong.
    with suppress(RequestError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        task.progress.begin("rows", [rows()] * passes)


def _marks(task: Task, mark: bytes) -> float:
    size, found = task.source.stat().st_size, 0
    with task.source.open("rb") as file:
        for number in range(SAMPLES):
            file.seek(size * (2 * number + 1) // (2 * SAMPLES) - SAMPLE_BYTES // 2)
            found += file.read(SAMPLE_BYTES).replace(b"\0", b"").lower().count(mark)  # it may be in UTF-16
    return found * size / (SAMPLES * SAMPLE_BYTES)


def _records(task: Task) -> float:
    """Only the reader can tell a record from what is nested in one, so it gets the start of the file."""
    silent, found = replace(task, warnings={}), 0
    with open_text(silent, task.targets[0].options.encoding) as file:
        sample, sampled = io.StringIO(file.read(2 * SAMPLE_BYTES)), file.buffer.tell()
    with suppress(RequestError):  # the sample ends anywhere
        for sheet in json.sheets_in(silent, sample):
            for _ in sheet.rows:
                found += 1
    return found * task.source.stat().st_size / sampled


def _packed_rows(task: Task) -> float:
    """All its sheets are taken to be like the start of the largest."""
    name, ending = PACKED_ROWS[task.format]
    with zipfile.ZipFile(task.source) as package:
        parts = [part for part in package.filelist if name in part.filename]
        largest = max(parts, key=lambda part: part.file_size, default=None)
        if not largest or largest.compress_type != zipfile.ZIP_DEFLATED:  # no other is read within bounds
            return 0
        with package.open(largest) as file:
            sample = file.read(SAMPLES * SAMPLE_BYTES // 2)
    return sample.count(ending) * sum(part.file_size for part in parts) / max(len(sample), 1)
