"""`recast convert`: the engines alone, on this machine."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recast.cli.folders import NO_FILES, check_sources, make_folder, read_assets
from recast.cli.options import AssetsFolder, Include, Json, Password, Set, To, parse_outputs
from recast.cli.printing import print_result
from recast.errors import RecastError, RequestError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from recast.files.finding import Source
    from recast.messages.result import Result
    from recast_engines import Conversion


def convert(
    files: Annotated[list[str], typer.Argument(metavar="FILE|DIR...", help="Files or folders.")],
    to: To,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", file_okay=False, help="Where the outputs go.")
    ] = Path(),
    settings: Set = None,
    include: Include = None,
    assets_folder: AssetsFolder = None,
    password: Password = None,
    as_json: Json = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show the engines' log.")] = False,
) -> None:
    """Convert files on this machine, with no pipeline.

    Example: recast convert report.docx scans/ --to pdf -o out
    """
    from tempfile import TemporaryDirectory

    from recast.cli.progress import report
    from recast.files.finding import Finder

    outputs = parse_outputs(to, settings)
    check_sources(files, include, folder)
    if any(file.startswith("gs://") for file in files):
        raise typer.BadParameter("this converts files on this machine; for gs://, use `recast submit`")
    targets = [output.format for output in outputs]
    assets = read_assets(assets_folder, files, targets, folder)
    _prepare_engines(verbose)
    from recast.cli.converter_pool import ConverterPool

    sources = list(Finder(targets, include or (), folder, pages_only=assets is not None).on_disk(files))
    if not sources:
        raise RecastError(NO_FILES)
    make_folder(folder)
    try:
        with (
            _stop_on_signal() as stop,
            # Beside the outputs, so that each appears whole, by a rename.
            TemporaryDirectory(prefix=".recast-", dir=folder) as scratch,
            ConverterPool(sources, assets, outputs, password, Path(scratch), stop).running() as futures,
        ):
            # In the order given, so that timing decides neither a name nor a line's place.
            results = (_keep(*each, folder) for each in zip(sources, futures, strict=True))
            if len(sources) == 1:
                print_result(result := next(results), as_json)
                raise typer.Exit(result.error is not None)
            seen = report(results, lambda: len(sources), ["succeeded"], as_json)
    except BrokenPipeError:
        raise
    except OSError as error:  # such as a full disk, which the next file would meet too
        where = error.filename or folder
        raise RecastError(f"Could not write to {where}: {error.strerror or error}.") from error
    raise typer.Exit("failed" in seen)


def _prepare_engines(verbose: bool) -> None:
    import logging
    from importlib.util import find_spec

    # structlog loads Rich, if it can, for coloured tracebacks. That would be a tenth of a small conversion.
    if hide_rich := "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
    import structlog

    if hide_rich:
        del sys.modules["rich"]
    if sys.platform != "linux" or not find_spec("pyseccomp"):
        from recast.operations.install import install_line

        raise RecastError(f"Converting here needs Linux and the engines: {install_line('engines')}")
    structlog.configure(
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO if verbose else logging.ERROR),
    )


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C sets an event. An exception could strike halfway through placing a file or tidying up."""
    from recast_engines import Stopped

    stop, caught = threading.Event(), []

    def note(number: int, _frame: object) -> None:
        caught.append(number)
        if len(caught) == 1:
            stop.set()

    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = {n: signal.signal(n, note) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}  # nohup
    try:
        yield stop
    except Stopped:
        typer.echo("Stopped. The files listed so far are complete.", err=True)
        raise typer.Exit(128 + caught[0]) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _keep(source: Source[Path], future: Future[Conversion], top: Path) -> Result:
    import filecmp

    from recast.files.saving import earlier_copy, save
    from recast.messages.result import Failure, File, Result, Status
    from recast_engines import Refused

    def keep(file: File) -> File:
        folder, made = top / source.folder, Path(str(file.path))
        if path := earlier_copy(folder / made.name, file.bytes, partial(filecmp.cmp, made, shallow=False)):
            made.unlink()
        return File.at(path or save(made, folder, made.name), file)

    name = os.fsencode(source.location).decode(errors="replace")
    result = partial(Result, id=name, source=name)
    try:
        conversion = future.result()
    except RequestError as error:
        learnt = error.source_info if isinstance(error, Refused) else None
        return result(status=Status.FAILED, source_info=learnt, error=Failure.from_error(error))
    return result(
        status=Status.SUCCEEDED,
        source_info=conversion.source_info,
        outputs=[
            each.model_copy(update={"files": list(map(keep, each.files))}) for each in conversion.outputs
        ],
        warnings=conversion.warnings,
    )
