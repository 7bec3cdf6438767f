"""`recast convert`: the engines alone, on this machine."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recast.cli.folders import (
    NO_FILES,
    check_merge,
    check_not_its_own_input,
    check_sources,
    make_folder,
    read_assets,
)
from recast.cli.options import (
    AssetsFolder,
    Include,
    Json,
    Merge,
    Password,
    Set,
    StackFile,
    To,
    formats_to_make,
    parse_outputs,
)
from recast.cli.printing import print_result
from recast.errors import RecastError, RequestError

if TYPE_CHECKING:
    from recast.cli.underway import Underway
    from recast.messages.converters import Installed
    from recast.messages.output import Output
    from recast.messages.result import Result
    from recast_engines import Conversion


def convert(
    files: Annotated[list[str], typer.Argument(metavar="FILE|DIR...", help="Files or folders.")],
    to: To = None,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", file_okay=False, help="Where the outputs go.")
    ] = Path(),
    settings: Set = None,
    merge: Merge = None,
    include: Include = None,
    assets_folder: AssetsFolder = None,
    password: Password = None,
    stack: StackFile = None,
    as_json: Json = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show the engines' log.")] = False,
) -> None:
    """Convert files on this machine, with no pipeline.

    Example: recast convert report.docx scans/ --to pdf -o out

    Example: recast convert letter.docx scans/ --merge claim.pdf -o out
    """
    from recast.cli.progress import report
    from recast.cli.underway import Underway
    from recast.files.finding import Finder

    outputs, converters = _for_the_stack(stack, formats_to_make(to, merge), settings)
    check_sources(files, include, folder)
    if any(file.startswith("gs://") for file in files):
        raise typer.BadParameter("this converts files on this machine; for gs://, use `recast submit`")
    targets = [output.format for output in outputs]
    underway = Underway()
    if merge is not None:
        check_merge(merge, assets_folder)
        _prepare_engines(verbose)
        with underway.drawn():
            result = _merge(files, merge, outputs, include or [], folder, password, converters, underway)
        print_result(result, as_json)
        raise typer.Exit(result.error is not None)
    assets = read_assets(assets_folder, files, targets, folder)
    _prepare_engines(verbose)
    from recast.cli.converter_pool import ConverterPool

    sources = list(Finder(targets, include or (), folder, pages_only=assets is not None).on_disk(files))
    if not sources:
        raise RecastError(NO_FILES)
    with (
        _working_in(folder) as (scratch, stop),
        ConverterPool(
            sources, assets, outputs, password, scratch, stop, converters, underway
        ).running() as futures,
    ):
        # In the order given, so that timing decides neither a name nor a line's place.
        results = (
            _keep(future.result, folder / source.folder, id=(name := _shown(source.location)), source=name)
            for source, future in zip(sources, futures, strict=True)
        )
        if len(sources) == 1:
            with underway.drawn():
                result = next(results)
            print_result(result, as_json)
            raise typer.Exit(result.error is not None)
        seen = report(results, lambda: len(sources), ["succeeded"], as_json, underway)
    raise typer.Exit("failed" in seen)


def _for_the_stack(
    stack: Path | None, to: list[str], settings: list[str] | None
) -> tuple[list[Output], dict[str, Installed]]:
    from recast.formats import RECIPES
    from recast.messages.output import checked_against

    if stack is None:
        with checked_against(RECIPES):
            return parse_outputs(to, settings), {}
    from recast.files import own_converters
    from recast.messages.converters import recipes_with

    converters = own_converters.read(stack)
    with checked_against(recipes_with(converters)):
        outputs = parse_outputs(to, settings)
    return outputs, own_converters.install(converters, stack.parent, partial(typer.echo, err=True))


def _merge(
    files: list[str],
    name: str,
    outputs: list[Output],
    include: list[str],
    folder: Path,
    password: str | None,
    converters: dict[str, Installed],
    underway: Underway,
) -> Result:
    from recast.files.bundling import gather
    from recast.files.finding import Finder, require_file
    from recast.messages.limits import Limits
    from recast.messages.request import bundle_file_name
    from recast_engines import Engines, Meter, Source

    targets = [output.format for output in outputs]
    finder, bundle = Finder(targets, include, folder), bundle_file_name(name, targets)
    members = gather(files, lambda location: finder.on_disk([location]), filtered=bool(include))
    paths = [member.source.location for member in members]
    check_not_its_own_input(bundle, finder, files, paths, folder)
    with (
        _working_in(folder) as (scratch, stop),
        Engines(Limits(), log_output=True, converters=converters) as engines,
    ):

        def join() -> Conversion:
            for path in paths:
                require_file(path)
            sources = [Source(path, _shown(path)) for path in paths]
            meter = Meter()
            with underway.watching(name, meter.read):
                return engines.convert(
                    sources, outputs, scratch, name=bundle, password=password, stop=stop, meter=meter
                )

        return _keep(join, folder, id=_shown(name), name=_shown(name), sources=list(map(_shown, paths)))


@contextmanager
def _working_in(folder: Path) -> Iterator[tuple[Path, threading.Event]]:
    """Gives a scratch folder, and the event that says to stop."""
    from tempfile import TemporaryDirectory

    make_folder(folder)
    try:
        # Beside the outputs, so that each appears whole, by a rename.
        with _stop_on_signal() as stop, TemporaryDirectory(prefix=".recast-", dir=folder) as scratch:
            yield Path(scratch), stop
    except BrokenPipeError:
        raise
    except OSError as error:  # such as a full disk, which the next file would meet too
        where = error.filename or folder
        raise RecastError(f"Could not write to {where}: {error.strerror or error}.") from error


def _prepare_engines(verbose: bool) -> None:
    from importlib.util import find_spec

    if sys.platform != "linux" or not find_spec("pyseccomp"):
        from recast.operations.install import install_line

        raise RecastError(f"Converting here needs Linux and the engines: {install_line('engines')}")
    if verbose or "structlog" in sys.modules:  # without it, the engines keep no log
        _set_up_log(verbose)


def _set_up_log(verbose: bool) -> None:
    import logging

    import structlog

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


def _shown(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _keep(converted: Callable[[], Conversion], folder: Path, **names: Any) -> Result:
    from recast.files.playlists import Relink, save_all
    from recast.files.saving import save_once
    from recast.messages.result import Failure, File, OutputFiles, Result, Status
    from recast_engines import Refused

    def kept(output: OutputFiles) -> OutputFiles:
        made = [Path(str(file.path)) for file in output.files]

        def keep(place: int, relink: Relink | None) -> Path:
            if relink:
                made[place].write_bytes(relink(made[place].read_bytes()))
            return save_once(made[place], folder, made[place].name)

        paths = save_all([(output.format, path.name) for path in made], keep)
        return output.model_copy(update={"files": list(map(File.at, paths, output.files))})

    result = partial(Result, **names)
    try:
        conversion = converted()
    except RequestError as error:
        learnt = error.source_info if isinstance(error, Refused) else None
        return result(status=Status.FAILED, source_info=learnt, error=Failure.from_error(error))
    return result(
        status=Status.SUCCEEDED,
        source_info=conversion.source_info,
        outputs=list(map(kept, conversion.outputs)),
        warnings=conversion.warnings,
    )
