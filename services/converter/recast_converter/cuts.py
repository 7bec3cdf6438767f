"""How a heavy file is cut into slices. Whoever finds that slicing pays stores that, and the first counts."""

import os
import secrets
from pathlib import Path

from recast.gcp.parallel import side_by_side
from recast.ledger.tally import NOTE
from recast.messages.models import Record
from recast.messages.storage_uri import StorageUri
from recast.messages.waves import Tally
from recast_converter.attempt import Attempt
from recast_engines import Stopped
from recast_engines.isolation.memory import usable
from recast_engines.sliced_steps import Cut, EarlierStep, Sliced
from recast_engines.slices import Ranges, Slicing, united
from recast_engines.task import MEGA

PIECE_BYTES = 2**23


class Cuts(Record):
    """Its paths name stored files: see `input_uri`."""

    cuts: list[Cut]
    earlier: dict[str, EarlierStep]
    common: dict[str, Path] = {}  # by a step's key: the bytes that all its slices need, one after another
    bytes: int = 0  # of all its files


def terms(attempt: Attempt) -> Slicing | None:
    """None if no run could have two tasks: one of the job's slots always stays free for others."""
    settings = attempt.converter.settings
    tasks, size = settings.job_tasks - 1, settings.task_size
    return Slicing(settings.split_seconds * size, tasks, size, room(attempt)) if tasks > 1 else None


def room(attempt: Attempt) -> float:
    """The megabytes that one of the job's tasks has beside the source."""
    settings = attempt.converter.settings
    return usable(settings.memory_megabytes * settings.task_size) - attempt.run.accepted.size / MEGA


def store(attempt: Attempt, sliced: Sliced) -> None:
    converter, files = attempt.converter, dict[Path, Path]()
    token = secrets.token_hex(8)  # another attempt's files may not fit these cuts

    def name(path: Path) -> Path:
        return files.setdefault(path, Path(f"{token}.{len(files)}"))

    stored = sliced.moved(name)
    common = {cut.step.key: name(_common_bytes(attempt, cut)) for cut in sliced.cuts if cut.common}

    def upload(path: Path) -> None:
        converter.objects.write(
            input_uri(attempt, files[path]), path, content_type="application/octet-stream"
        )
        path.unlink()

    if converter.ledger.outcome(attempt.run.ref):  # it may have been erased
        raise Stopped
    total = sum(path.stat().st_size for path in files)
    side_by_side(upload, list(files))
    size = converter.settings.task_size
    cuts = [
        cut._replace(slices=[each._replace(seconds=each.seconds / size) for each in cut.slices])
        for cut in stored.cuts
    ]
    slices = [each for cut in cuts for each in cut.slices]
    tally = Tally(
        unit=cuts[0].unit,
        parts=len(slices),
        units=sum(each.units for each in slices),
        forecast=sum(each.seconds for each in slices),
    )
    converter.objects.write(
        converter.object_names.parts(attempt.run.ref).cuts,
        Cuts(cuts=cuts, earlier=dict(stored.earlier), common=common, bytes=total).model_dump_json(),
        metadata={NOTE: tally.model_dump_json(exclude_defaults=True)},
    )


def _common_bytes(attempt: Attempt, cut: Cut) -> Path:
    path = attempt.folder / f"common-{cut.step.key}"
    with (cut.input or attempt.download()[0]).open("rb") as input, path.open("wb") as file:
        for start, end in pieces(cut.common, os.fstat(input.fileno()).st_size):
            file.write(os.pread(input.fileno(), end - start, start))
    return path


def pieces(ranges: Ranges, size: int, gap: int = 1) -> Ranges:
    """Of bounded size, and in order. They cover what the file has of the ranges, and any smaller `gap`."""
    runs = united(((max(start, 0), min(end, size)) for start, end in ranges), gap)
    return [(at, min(at + PIECE_BYTES, end)) for start, end in runs for at in range(start, end, PIECE_BYTES)]


def load(attempt: Attempt) -> Cuts:
    found = attempt.converter.objects.read(attempt.converter.object_names.parts(attempt.run.ref).cuts)
    if found is None:  # erased
        raise Stopped
    return Cuts.model_validate_json(found[0])


def input_uri(attempt: Attempt, name: Path) -> StorageUri:
    return attempt.converter.object_names.parts(attempt.run.ref).inputs / name.name
