"""The policy `deleteSource`: which of a run's sources go after a success, and deleting them."""

from contextlib import suppress
from functools import partial

from google.api_core.exceptions import Forbidden

from recast.gcp.parallel import side_by_side
from recast.ledger.object_names import marked_reupload
from recast.ledger.records import Accepted, Outcome
from recast.messages.result import Result
from recast.messages.storage_uri import StorageUri
from recast.messages.warnings import WARNING_BYTES, ConversionWarning, WarningCode, shortened
from recast.messages.work import Ref
from recast_gateway.core.context import Gateway


def with_kept_sources(result: Result, accepted: Accepted, incomplete: list[int]) -> Result:
    """A source is kept if it may be the only copy of something that was asked for."""
    uris = [source.uri for source in accepted.pinned]
    if result.lacks_an_output:
        spared, why = set(uris), "an optional output was not made"
    else:
        spared, why = {uris[place] for place in incomplete}, "a file inside was left out"
    if not spared:
        return result
    kept = [place for place, uri in enumerate(uris) if uri in spared]  # an object may be listed twice
    names = ", ".join(uri.file_name for uri in dict.fromkeys(uris) if uri in spared)
    message = shortened(f"{names}: Not deleted, in spite of `deleteSource`, because {why}.", WARNING_BYTES)
    warning = ConversionWarning(code=WarningCode.SOURCE_KEPT.value, message=message)
    return result.model_copy(update={"kept_sources": kept, "warnings": [*result.warnings, warning]})


def doomed_sources(result: Result, accepted: Accepted) -> list[str | None]:
    kept = result.kept_sources or ()
    return [None if place in kept else str(source.uri) for place, source in enumerate(accepted.pinned)]


def delete_if_allowed(gateway: Gateway, uri: StorageUri) -> bool:
    with suppress(Forbidden):
        gateway.objects.delete(uri)
        return True
    return False


def delete_sources(gateway: Gateway, ref: Ref, outcome: Outcome) -> bool:
    """Whether all are gone, with their second uploads. One that may not be deleted spares no other."""
    listed = outcome.sources_to_delete or [outcome.source_to_delete]
    doomed = {place: StorageUri.parse(uri) for place, uri in enumerate(listed) if uri}
    if not doomed:
        return True
    delete = partial(delete_if_allowed, gateway)
    gone = side_by_side(delete, set(doomed.values()))
    marks = (
        marked_reupload(blob.name) for blob in gateway.objects.under(gateway.object_names.reupload_marks(ref))
    )
    reuploads = {doomed[place]._replace(generation=number) for place, number in marks if place in doomed}
    return all(gone + side_by_side(delete, reuploads))
