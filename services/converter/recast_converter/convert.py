"""An attempt on the engines: download, convert, upload."""

import time
from pathlib import Path

import structlog

from recast.errors import RequestError
from recast.messages.request import Request
from recast.messages.result import Failure
from recast.messages.work import Report
from recast_converter import cuts
from recast_converter.attempt import Attempt
from recast_converter.destination.storing import Made
from recast_converter.progress import noting_progress
from recast_engines import Meter, Refused, Source
from recast_engines.sliced_steps import Done, Sliced

log = structlog.get_logger()


def convert(attempt: Attempt, *, refuse_heavy: bool, done: Done | None = None) -> Report:
    """Raises `TooHeavy` if asked to. A `RequestError` escapes only if another attempt may do better.

    Unless it is told what is `done`, it raises `Sliced` if that pays, once it has stored the cuts.
    """
    with noting_progress(attempt) as meter:
        try:
            return _convert(attempt, refuse_heavy, meter, done)
        except Sliced as sliced:
            cuts.store(attempt, sliced)
            raise


def _convert(attempt: Attempt, refuse_heavy: bool, meter: Meter, done: Done | None) -> Report:
    request, learnt = attempt.run.accepted.request, None
    try:
        paths, password = attempt.download(), attempt.password()
        with attempt.timed("engine"):
            conversion = attempt.converter.engines.convert(
                _bundle(request, paths) if request.sources else paths[0],
                request.outputs,
                attempt.folder / "outputs",
                name=request.file_name,
                password=password,
                seconds=attempt.deadline - time.time(),
                refuse_heavy=refuse_heavy,
                stop=attempt.stop,
                meter=meter,
                slicing=cuts.terms(attempt) if done is None else None,
                done=done or {},
            )
        learnt = conversion.source_info
        incomplete = conversion.incomplete_sources
        stored = attempt.upload(Made(conversion.outputs, conversion.warnings, bool(incomplete)))
    except RequestError as error:
        log.warning("not converted", code=error.code)
        if error.code.retryable:
            raise
        learnt = error.source_info if isinstance(error, Refused) else learnt
        return Report(source_info=learnt, error=Failure.from_error(error), phases=attempt.phases)
    log.info(
        "converted",
        source_format=conversion.source_info.format,
        formats=[output.format for output in request.outputs],
        seconds={phase.name: round(phase.ended - phase.began, 3) for phase in attempt.phases},
    )
    return Report(
        source_info=conversion.source_info,
        outputs=stored.outputs,
        warnings=stored.warnings,
        # Files from an earlier conversion do not say which source they lack a part of.
        incomplete_sources=incomplete or list(range(len(paths) if stored.incomplete else 0)),
        phases=attempt.phases,
    )


def _bundle(request: Request, paths: list[Path]) -> list[Source]:
    names = [uri.file_name for uri in request.source_uris]
    # Errors and warnings quote the whole name, so files that share one also get their place in the request.
    names = [f"sources.{index}/{name}" if names.count(name) > 1 else name for index, name in enumerate(names)]
    return [
        Source(path, name, part.title, part.pages)
        for path, name, part in zip(paths, names, request.parts, strict=True)
    ]
