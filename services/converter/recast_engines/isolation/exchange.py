"""The supervisor's side of a task's messages: what it sends to a worker, and what the reply means."""

import math
import os
import re
import time
from typing import Any, get_args

from recast.errors import ErrorCode, RecastError, RequestError
from recast.messages.result import Facts
from recast.messages.warnings import ConversionWarning, WarningCode, shortened
from recast_engines.counting import Unit
from recast_engines.interruptions import StepNeeded, TooHeavy, Unconfirmed
from recast_engines.isolation.assignments import Answer, Assignment, Constraints, Made, MadeFile, Packed
from recast_engines.isolation.folders import Folders
from recast_engines.isolation.process import WorkerProcess
from recast_engines.shared.hidden.rule import Hidden
from recast_engines.slices import Offered, Ranges, Slice
from recast_engines.task import InputRefused

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
NAME_BYTES = 1_000
LARGEST_COUNT = 10**12
PROGRESS_SECONDS = 0.25  # between a task's reports, so a quick one sends none


def hand_over(worker: WorkerProcess, assignment: Assignment, constraints: Constraints) -> None:
    inputs = []
    for position, (path, format, *facts) in enumerate(assignment.inputs):
        name = f"source{position or ''}.{format}"
        os.link(path, f"{worker.folder}/in/{name}")
        inputs.append((name, format, *facts))
    for position, (_, path) in enumerate(assignment.slices):
        os.link(path, f"{worker.folder}/in/slice-{position}")
    entry = "survey" if assignment.survey else "unpack" if assignment.unpacked else "convert"
    spare_seconds = constraints.deadline - time.monotonic()
    spare_megabytes = constraints.memory.spare_for_a_task() if constraints.memory else math.inf
    worker.send(
        {
            "inputs": inputs,
            "extra": assignment.extra,
            "outputs": [(vars(output), *rest) for output, *rest in assignment.orders],
            "entry": entry if assignment.slice is None else "do_slice",
            "presumed": assignment.presumed,
            "slicing": assignment.slicing,
            "slice": assignment.slice or "",
            "slices": [what for what, _ in assignment.slices],
            "unpacked": assignment.unpacked,
            "progress_seconds": PROGRESS_SECONDS,
            "password": constraints.password,
            "spare_seconds": spare_seconds if constraints.refuse_heavy else math.inf,
            "spare_megabytes": spare_megabytes if constraints.refuse_heavy else math.inf,
        }
    )


def read_reply(
    worker: WorkerProcess, reply: dict[str, Any], assignment: Assignment, folders: Folders
) -> Answer | RecastError:
    if "done" in reply and assignment.slice is not None:
        file = folders.collect(worker.folder, "slice")
        return Answer([], "", Facts(), [], [], reply["forecast"], [], slice_file=file)
    return _answer(worker, reply, assignment, folders) if "done" in reply else _refusal(reply, assignment)


def _answer(worker: WorkerProcess, reply: dict[str, Any], assignment: Assignment, folders: Folders) -> Answer:
    """Takes the files of a finished task out of the worker's folder."""
    made = [
        Made(
            [
                MadeFile(folders.collect(worker.folder, name), part, Facts(**facts))
                for name, part, facts in target["files"]
            ],
            {Hidden(kind): bool(kept) for kind, kept in dict(target["hidden"]).items()},
            list(map(int, target["ocr_pages"])),
        )
        for target in reply["done"]
    ]
    if len(made) < len(assignment.orders) or not all(each.files for each in made):
        raise ValueError("an output has no file")
    warnings = [ConversionWarning(code=WarningCode(code).value, message=m) for code, m in reply["warnings"]]
    parts = [
        Packed(
            None if problem else folders.collect(worker.folder, file),
            _storable(name),
            title and _storable(title),
            tuple(map(_storable, path)),
            bool(cover),
            RequestError(ErrorCode(problem[0]), str(problem[1])) if problem else None,
        )
        for file, name, title, path, cover, problem in reply["parts"]
    ]
    facts, sound_pages = Facts(**reply["facts"]), list(map(int, reply["sound_pages"]))
    left_out = bool(reply["left_out_a_file"])
    return Answer(made, reply["format"], facts, warnings, parts, reply["forecast"], sound_pages, left_out)


def read_progress(said: object) -> tuple[int, int, str] | None:
    """It goes to the ledger and to terminals, so only plain numbers and a known unit pass."""
    match said:
        case [int() | float() as done, int() | float() as total, unit] if unit in get_args(Unit):
            if 0 <= done <= LARGEST_COUNT and 1 < total <= LARGEST_COUNT:
                return int(done), round(total), str(unit)
    return None


def _storable(name: object) -> str:
    """A name from inside a file, as one line that can be written as UTF-8."""
    return shortened(" ".join(UNPRINTABLE.sub(" ", str(name)).split()), NAME_BYTES)


def _ranges(said: list[list[Any]]) -> Ranges:
    return [(int(start), int(end)) for start, end in said]


def _refusal(reply: dict[str, Any], assignment: Assignment) -> RecastError:
    if "unconfirmed" in reply and assignment.presumed:
        return Unconfirmed()
    if "needs" in reply:
        return StepNeeded(str(reply["needs"]), list(map(int, reply["targets"])))
    if "offered" in reply and assignment.slicing:
        slices = [
            Slice(str(what), int(units), float(seconds), _ranges(ranges), _ranges(common))
            for what, units, seconds, ranges, common in reply["slices"]
        ]
        return Offered({"pages": "pages", "seconds": "seconds"}[reply["offered"]], slices)
    if "heavy" in reply:
        return TooHeavy(reply["heavy"])
    if reply.get("position") in range(len(assignment.inputs)):
        return InputRefused(ErrorCode(reply["error"]), reply["message"], int(reply["position"]))
    return RequestError(ErrorCode(reply["error"]), reply["message"])
