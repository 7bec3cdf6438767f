"""Fetching what a run starts from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from recast.errors import ErrorCode, RequestError
from recast.gcp.objects import refusals_explained
from recast.gcp.parallel import side_by_side
from recast.ledger.object_names import password_uri
from recast.ledger.records import Run
from recast.messages.storage_uri import StorageUri
from recast_converter.context import Converter

MOST_NAMED = 3


def read_password(converter: Converter, run: Run) -> str | None:
    if not run.accepted.has_password:
        return None
    uri = password_uri(converter.settings.password_bucket, run.ref.key, run.accepted.message_id)
    found = converter.objects.read(uri)
    return found[0].decode() if found else None


def download_sources(
    converter: Converter, run: Run, folder: Path, check: Callable[[int], None]
) -> list[Path]:
    """`check` is told of sizes that the sources are known to reach together, and raises to stop."""
    accepted, objects, sources = run.accepted, converter.objects, run.accepted.pinned
    if missing := [named for named, pin in dict.fromkeys(sources) if pin is None]:
        raise _never_there(missing)
    sizes = [pin.size if pin else 0 for _, pin in sources]

    def grown(index: int, size: int) -> None:
        sizes[index] = max(sizes[index], size)
        check(sum(sizes))

    def download(index: int) -> Path:
        check(sum(sizes))
        source, path = sources[index], folder / f"source-{index}"
        fetch = partial(objects.download, path=path, check=partial(grown, index))
        with accepted.request.blaming(source.named), refusals_explained("read", source.named.bucket):
            if fetch(source.uri):
                return path
            # An app that retries often uploads again, which replaces the pinned generation with an equal one.
            live = objects.pin(source.named)
            if live and source.matches(live) and fetch(source.named._replace(generation=live.generation)):
                if accepted.delete_source:
                    objects.write(converter.object_names.reupload_mark(run.ref, index, live.generation), "")
                return path
        raise RequestError(
            ErrorCode.SOURCE_NOT_FOUND,
            f"{source.named} was deleted or overwritten after the request arrived. "
            "Replay to convert what is there now.",
        )

    return side_by_side(download, range(len(sources)))


def _never_there(missing: list[StorageUri]) -> RequestError:
    names = ", ".join(map(str, missing[:MOST_NAMED]))
    if len(missing) > MOST_NAMED:
        names += f" and {len(missing) - MOST_NAMED} more"
    cure = f"Upload {'them' if len(missing) > 1 else 'it'}, then replay."
    if generation := missing[0].generation:
        cure = f"If #{generation} is part of its name and not a generation, add #0 to the source."
    return RequestError(ErrorCode.SOURCE_NOT_FOUND, f"{names} did not exist when the request arrived. {cure}")
