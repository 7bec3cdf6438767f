"""A worker process: confine it, import one engine, and take tasks until the supervisor ends it.

Messages are lines of JSON. The worker sends `ready`, reads a task, sends any number of `expect`, `spent`,
`released` and `progress` and then one of `done`, `error`, `needs`, `offered`, `heavy` and `unconfirmed`,
tidies up, and sends `ready` again. At any point it may send `crashed`, and end.
"""

import importlib
import json
import os
import resource
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

from recast.errors import RequestError
from recast_engines.counting import Count
from recast_engines.interruptions import StepNeeded, TooHeavy
from recast_engines.isolation import disk, sandbox
from recast_engines.isolation.traces import trace
from recast_engines.slices import Offered, Slicing
from recast_engines.task import MEGA, Content, InputFile, InputRefused, Learnt, Origin, Target, Task

DETECTION = "recast_engines.detection"


def main() -> None:
    # Libraries and child processes get neither end of the conversation.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    one_at_a_time = threading.Lock()

    def send(**message: Any) -> None:
        with one_at_a_time:
            replies.write(f"{json.dumps(message)}\n".encode())
            replies.flush()

    try:
        serve(requests, send, **json.loads(sys.argv[1]))
    except BaseException as error:
        traceback.print_exc()
        send(crashed=True, **_account(error))


def serve(
    requests: BinaryIO,
    send: Callable[..., None],
    module: str,
    user: int | None,
    list_processes: bool,
    readable: list[str],
    warm: bool,
    limits: dict[str, float],
) -> None:
    folder = Path.cwd()
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # short of memory, lose a worker, not the caller
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    file_bytes = int(limits["output_megabytes"] * MEGA)
    with suppress(ValueError):  # the inherited limit is lower still
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # so that the supervisor learns which limit it was
    # A file with no name would be hidden from the supervisor's count of memory.
    vars(tempfile)["TemporaryFile"] = tempfile.NamedTemporaryFile
    layers = sandbox.confine(folder, user, list_processes, readable)

    engine = importlib.import_module(module)
    if warm and hasattr(engine, "warm"):
        engine.warm()
    while True:
        _remove_scratch_files(folder / "tmp")
        send(ready=layers)
        if not (line := requests.readline()):
            return
        task = _task(request := json.loads(line), folder, layers, limits, send)
        with task.afterwards:
            try:
                if request["presumed"] and not importlib.import_module(DETECTION).confirms(task):
                    send(unconfirmed=True)
                    continue
                getattr(engine, request["entry"])(task)
            except TooHeavy as heavy:
                send(heavy=str(heavy))
            except StepNeeded as needed:
                send(needs=needed.extra, targets=needed.targets)
            except Offered as offer:
                send(offered=offer.unit, slices=offer.slices)
            except RequestError as error:
                if error.__cause__:
                    print(repr(error.__cause__), file=sys.stderr, flush=True)
                position = error.position if isinstance(error, InputRefused) else None
                send(error=error.code, message=error.message, position=position, **_account(error))
            else:
                send(**_answer(task), free=disk.free_megabytes(folder))


def _answer(task: Task) -> dict[str, Any]:
    made = [
        {
            "files": [(path.name, part, _completed(facts, path)) for path, part, facts in target.files],
            "hidden": target.hidden,
            "ocr_pages": target.ocr_pages,
        }
        for target in task.targets
    ]
    said = {"format": task.format, "facts": task.facts, "warnings": list(task.warnings)}
    inside = {"parts": task.parts, "left_out_a_file": task.left_out_a_file}
    return {"done": made, "sound_pages": task.sound_pages, **inside, **said}


def _completed(facts: Learnt, path: Path) -> Learnt:
    if path.suffix == ".pdf" and "pages" not in facts:
        import pypdfium2

        with suppress(pypdfium2.PdfiumError), closing(pypdfium2.PdfDocument(path)) as document:
            facts["pages"] = len(document)
    return facts


def _account(error: BaseException) -> dict[str, Any]:
    """The disk is measured here, since the scratch files go as soon as the answer has."""
    return {"trace": trace(error), "free": 0 if disk.says_no_space(error) else disk.free_megabytes(Path())}


def _task(
    request: dict[str, Any],
    folder: Path,
    layers: list[str],
    limits: dict[str, float],
    send: Callable[..., None],
) -> Task:
    inputs = [_input(InputFile(folder / f"in/{name}", *facts)) for name, *facts in request["inputs"]]
    return Task(
        source=inputs[0].path,
        stem=inputs[0].stem,
        format=inputs[0].format,
        inputs=inputs,
        extra=request["extra"],
        targets=[
            Target(
                options=cast(Any, SimpleNamespace(**options)),
                prefix=folder / f"out/{index}",
                held_pages=held,
                interim=interim,
            )
            for index, (options, held, interim) in enumerate(request["outputs"])
        ],
        limits=cast(Any, SimpleNamespace(**limits)),
        password=request["password"],
        spare_seconds=request["spare_seconds"],
        spare_megabytes=request["spare_megabytes"],
        extend_budget=lambda seconds: send(expect=seconds),
        sandbox=layers,
        spend_worker=lambda: send(spent=True),
        progress=Count(lambda *reading: send(progress=reading), request["progress_seconds"]),
        parts_folder=folder / "out",
        unpacked=request["unpacked"] or (0, 0),
        slicing=request["slicing"] and Slicing(*request["slicing"]),
        slice=request["slice"],
        slices=[(what, folder / f"in/slice-{position}") for position, what in enumerate(request["slices"])],
        release=lambda path: send(released=int(path.name.removeprefix("slice-"))),
    )


def _input(file: InputFile) -> InputFile:
    """JSON has made lists of its tuples."""
    origins = [Origin(*each)._replace(trail=tuple((k, t) for k, t in each[-1])) for each in file.origins]
    return file._replace(contents=[Content(*each) for each in file.contents], origins=origins)


def _remove_scratch_files(scratch: Path) -> None:
    # The folders stay, because LibreOffice makes its own only once.
    for folder, _, files in os.walk(scratch):
        for name in files:
            Path(folder, name).unlink(missing_ok=True)


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)  # LibreOffice's exit handlers can hang
