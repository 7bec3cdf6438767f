"""Sending many files as one bundle."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from recast.client.bucket_sources import find
from recast.client.pipeline import Pipeline
from recast.client.sending import DRAFT_SOURCE, completed, publish_request, upload_uri
from recast.client.sending_many import content_of, derived_id, replay_if_it_may_help
from recast.client.submission import Submission
from recast.files.bundling import Listed, Member, gather, is_output, own_input
from recast.files.finding import Location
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
    members = gather(
        sources, lambda each: find(pipeline.objects, unsent, each, include, exclude), filtered=bool(include)
    )
    folder = unsent.destination and StorageUri.parse(unsent.destination)
    for uri in (member.source.location for member in members):
        in_folder = folder and isinstance(uri, StorageUri) and uri[:2] == (folder / uri.file_name)[:2]
        if in_folder and is_output(Path(uri.name).name, unsent.file_name, [o.format for o in unsent.outputs]):
            raise own_input(uri)
    return members


def bundle_for(pipeline: Pipeline, unsent: Request, members: list[AnyMember], id: str | None) -> Bundle:
    """With no `id`, it gets one that follows from the files and the options, so a rerun finds it again."""
    unsent = completed(unsent, sources=[{"uri": DRAFT_SOURCE, **member.details} for member in members])
    sources = [member.source for member in members]
    contents = side_by_side(lambda source: content_of(pipeline, source), sources)
    named = [(source.location.name, content) for source, content in zip(sources, contents, strict=True)]
    chosen = derived_id(unsent.name or "bundle", named, unsent) if id is None else id
    parts, uploads = [], {}
    for member, content in zip(members, contents, strict=True):
        uri = str(location := member.source.location)
        if isinstance(location, Path):
            uri = upload_uri(pipeline, chosen, location, content)
            uploads[StorageUri.parse(uri)] = location
        parts.append({"uri": uri, **member.details})
    return Bundle(completed(unsent, id=chosen, sources=parts), uploads, id is None)


def send_bundle(pipeline: Pipeline, bundle: Bundle) -> Submission:
    """A rerun publishes again, since only the gateway may be able to see that an object has changed."""
    request = bundle.request
    known = pipeline.ledger.current(key_of(request.id))
    if bundle.has_derived_id and isinstance(known, Run):
        if replay := replay_if_it_may_help(pipeline, request, pipeline.statuses.outcome_of(known)):
            return replay
    return publish_request(pipeline, request, bundle.uploads, known)
