"""Sending many files as one bundle."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recast.client.bucket_sources import AnySource, find
from recast.client.pipeline import Pipeline
from recast.client.sending import DRAFT_SOURCE, completed, publish_request, upload_uri
from recast.client.sending_many import content_of, derived_id, replay_if_it_may_help
from recast.client.submission import Submission
from recast.files.bundling import Listed, Member, gather, refuse_folder_of_outputs, refuse_own_outputs
from recast.files.finding import Finder, Location
from recast.gcp.parallel import side_by_side
from recast.ledger.object_names import key_of
from recast.ledger.records import Run
from recast.messages.request import Request
from recast.messages.storage_uri import StorageUri

AnyMember = Member[Path | StorageUri]


class Bundle(NamedTuple):
    request: Request
    uploads: dict[StorageUri, Path]
    has_derived_id: bool


def as_bundle(unsent: Request, name: str | None) -> Request:
    """Checks what can be checked before any file is read."""
    return completed(unsent, source=None, sources=[DRAFT_SOURCE], name=name)


def members_of(
    pipeline: Pipeline,
    unsent: Request,
    sources: Listed | Iterable[Listed],
    include: Sequence[str],
    exclude: Location | None,
) -> list[AnyMember]:
    targets, destination = [output.format for output in unsent.outputs], unsent.destination or ""

    def found(location: str) -> Iterator[AnySource]:
        prefix = location.removesuffix("/") + "/"
        if prefix == destination:
            refuse_folder_of_outputs(unsent.file_name, Finder(targets, include), destination)
        # Earlier outputs are passed over only in a destination that lies within the prefix.
        within = destination != prefix and destination.startswith(prefix)
        request = unsent if within else unsent.model_copy(update={"destination": None})
        return find(pipeline.objects, request, location, include, exclude)

    members = gather(sources, found, filtered=bool(include))
    beside_outputs = (
        uri.file_name
        for member in members
        if isinstance(uri := member.source.location, StorageUri)
        and f"gs://{uri.bucket}/{uri.name}" == destination + uri.file_name
    )
    refuse_own_outputs(unsent.file_name, targets, destination, beside_outputs)
    return members


def bundle_for(pipeline: Pipeline, unsent: Request, members: list[AnyMember], id: str | None) -> Bundle:
    """With no `id`, it gets one that follows from the files and the options, so a rerun finds it again."""
    unsent = completed(unsent, sources=[{"uri": DRAFT_SOURCE, **member.details} for member in members])
    sources = [member.source for member in members]
    contents = side_by_side(lambda source: content_of(pipeline, source), sources)
    if has_derived_id := id is None and all(contents):
        locations = (source.location for source in sources)
        names = [each.name if isinstance(each, Path) else str(each) for each in locations]
        id = derived_id(unsent.name or "bundle", (names, contents), unsent)
    elif id is None:  # an object that cannot be seen may have changed, so an earlier result may be stale
        id = uuid.uuid4().hex
    parts, uploads = [], {}
    for member, content in zip(members, contents, strict=True):
        uri = str(location := member.source.location)
        if isinstance(location, Path):
            uri = upload_uri(pipeline, id, location, content)
            uploads[StorageUri.parse(uri)] = location
        parts.append({"uri": uri, **member.details})
    return Bundle(completed(unsent, id=id, sources=parts), uploads, has_derived_id)


def send_bundle(pipeline: Pipeline, bundle: Bundle) -> Submission:
    request = bundle.request
    known = pipeline.ledger.current(key_of(request.id))
    ended = pipeline.statuses.outcome_of(known) if bundle.has_derived_id and isinstance(known, Run) else None
    replay = replay_if_it_may_help(pipeline, request, ended)
    return replay or publish_request(pipeline, request, bundle.uploads, known)
