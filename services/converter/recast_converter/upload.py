"""Storing a conversion's files. Nothing is ever overwritten."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recast.errors import ErrorCode, RequestError
from recast.formats import CONTENT_TYPES
from recast.gcp.objects import refusals_explained
from recast.ledger.object_names import OWNER
from recast.ledger.records import Run
from recast.messages.result import File, OutputFiles
from recast.messages.storage_uri import StorageUri
from recast.messages.warnings import shortened
from recast_converter.context import Converter

# A result passes through the workflow, whose variables are limited to 512 KB.
MAX_LISTED_FILES = 100
MAX_LISTED_BYTES = 32_000
OUTPUT_ERROR_BYTES = 1_000
PARALLEL_UPLOADS = 8


def upload(
    converter: Converter, run: Run, made: Sequence[OutputFiles], check: Callable[[], None]
) -> list[OutputFiles]:
    """`made` are on this machine. `check` is called before each file, and raises to stop."""
    objects, request = converter.objects, run.accepted.request
    owner = f"{run.ref.key}/{run.accepted.fingerprint}"
    folder = converter.object_names.outputs(run.ref.key, run.accepted.fingerprint)
    if request.destination:
        folder = StorageUri.parse(request.destination)
    formats = {Path(str(file.path)): output.format for output in made for file in output.files}

    def stored_before(path: Path) -> int | None:
        uri = folder / path.name
        blob = objects.describe(uri)
        if blob and (blob.metadata or {}).get(OWNER) != owner:
            raise RequestError(
                ErrorCode.DESTINATION_EXISTS,
                f"{uri} exists and is never overwritten. Delete it and replay, or use another destination.",
            )
        return int(blob.size) if blob else None

    def store(path: Path) -> int:
        uri, kind = folder / path.name, CONTENT_TYPES.get(formats[path], "application/octet-stream")
        while True:
            check()
            if objects.write(uri, path, content_type=kind, metadata={OWNER: owner}):
                return path.stat().st_size
            if (size := stored_before(path)) is not None:
                return size

    def stored(file: File) -> File:
        path = Path(str(file.path))
        return file.model_copy(update={"uri": str(folder / path.name), "bytes": sizes[path], "path": None})

    with refusals_explained("write to", folder.bucket), ThreadPoolExecutor(PARALLEL_UPLOADS) as pool:
        if request.destination and len(formats) > 1:
            list(pool.map(stored_before, formats))  # so that a clash leaves no part of the set behind
        sizes = dict(zip(formats, pool.map(store, formats), strict=True))
    outputs = [output.model_copy(update={"files": list(map(stored, output.files))}) for output in made]
    return _with_manifests(converter, run, outputs)


def _with_manifests(converter: Converter, run: Run, outputs: list[OutputFiles]) -> list[OutputFiles]:
    listed, files_left, bytes_left = [], MAX_LISTED_FILES, MAX_LISTED_BYTES
    for number, output in enumerate(outputs, 1):
        size = len(json.dumps(output.model_dump()))  # at its longest, with all but ASCII escaped
        if error := output.error:  # never in a manifest, since the gateway acts on it
            short = error.model_copy(update={"message": shortened(error.message, OUTPUT_ERROR_BYTES)})
            listed.append(OutputFiles(format=output.format, files=[], error=short))
        elif len(output.files) <= files_left and size <= bytes_left:
            files_left -= len(output.files)
            bytes_left -= size
            listed.append(output)
        else:
            manifest = converter.object_names.manifest(run.ref, number)
            converter.objects.write(manifest, output.model_dump_json())
            listed.append(OutputFiles(format=output.format, files=[], manifest=str(manifest)))
    return listed
