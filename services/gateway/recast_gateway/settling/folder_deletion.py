"""The policy `deleteSource` for a folder: deleting what a run converted, a stretch of its report at a time.

Members can write where the report lies. So it only chooses among the files of the request's own folder.
"""

from functools import partial
from itertools import islice

import structlog

from recast.errors import RequestError
from recast.gcp.lines import lines_of
from recast.gcp.parallel import side_by_side
from recast.ledger.records import Outcome, Run
from recast.messages.models import Record
from recast.messages.result import ReportLine, Result
from recast.messages.storage_uri import StorageUri
from recast.messages.work import Ref
from recast_gateway.core.context import Gateway
from recast_gateway.settling.deletion import delete_if_allowed

log = structlog.get_logger()

LINES_IN_A_STEP = 1000


class DeletionStep(Record):
    ref: Ref
    offset: int = 0  # in the report


def report_to_delete_by(gateway: Gateway, run: Run, result: Result) -> str | None:
    """With its generation, so that one which is written over it later deletes nothing."""
    agreed = run.accepted.delete_source and run.accepted.request.delete_sources
    if not (agreed and result.report and result.counts and result.counts.converted):
        return None
    uri = StorageUri.parse(result.report)
    pin = gateway.objects.pin(uri) if uri.is_in(gateway.object_names.folder(run.ref.key)) else None
    return str(uri._replace(generation=pin.generation)) if pin else None


def delete_converted(gateway: Gateway, step: DeletionStep) -> None:
    """The mark comes last, so a crash repeats the step, whereas a second chain of steps ends at it."""
    outcome = gateway.ledger.outcome(step.ref)
    if not (isinstance(outcome, Outcome) and outcome.delete_by_report and outcome.result.folder):
        return  # erased, or past its retention
    mark = gateway.object_names.deletion_mark(step.ref, step.offset)
    if gateway.objects.describe(mark):
        return
    complain = partial(log.error, "source not deleted", execution_id=outcome.result.execution_id)
    try:
        report = lines_of(gateway.objects, StorageUri.parse(outcome.delete_by_report), step.offset)
        lines = [(len(line), _converted_whole(line)) for line in islice(report, LINES_IN_A_STEP)]
    except RequestError as error:
        complain(code=error.code)
        return
    folder = StorageUri.parse(outcome.result.folder)
    doomed = {source for _, source in lines if source and source.is_in(folder)}
    if not all(side_by_side(partial(delete_if_allowed, gateway), doomed)):
        complain()
    if len(lines) == LINES_IN_A_STEP:
        offset = step.offset + sum(size for size, _ in lines)
        gateway.queues.step_later("/delete", DeletionStep(ref=step.ref, offset=offset))
    gateway.objects.write(mark, "")


def _converted_whole(text: bytes) -> StorageUri | None:
    """The line's source, if the run converted that very generation and left nothing of it out."""
    try:
        line = ReportLine.model_validate_json(text)
        source = StorageUri.parse(line.source)
    except ValueError:
        return None
    whole = line.outputs and not (line.error or line.incomplete or any(each.error for each in line.outputs))
    return source if line.status == "converted" and whole and source.generation else None
