"""Erase: forget a request, its files and its passwords, and retire its id."""

from datetime import timedelta
from functools import partial
from itertools import chain

from recast.gcp.objects import Pin
from recast.gcp.parallel import side_by_side
from recast.ledger.object_names import OWNER, key_of, password_uri
from recast.ledger.records import Accepted, Outcome, PinnedSource, Tombstone
from recast.messages.action import Action
from recast.messages.models import Record
from recast.messages.result import Erasure, Result, Status
from recast.messages.storage_uri import StorageUri
from recast_gateway.actions.cancel_and_replay import not_found, target_of
from recast_gateway.actions.outputs_left import output_prefix, outputs_left
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message
from recast_gateway.settling.settle import finish, settle_as_cancelled

# An attempt that is under way stops within seconds, but a file that it is uploading still lands.
SWEEPS = (timedelta(seconds=10), timedelta(hours=1))


class Sweep(Record):
    key: str
    # Where the outputs' names begin, when the request chose its own folder in Recast's bucket.
    output_prefix: str | None = None
    # Of the upload links that its sources came by. While one lasts, it can upload again what was deleted.
    link_tokens: list[str] = []
    last: bool = False
    marks: list[str] = []  # under which it is indexed, which its erased records no longer say


def erase(gateway: Gateway, message: Message, action: Action, unstored: Accepted | None = None) -> Result:
    """`unstored` is a request that is erased as it arrives."""
    key = key_of(action.id)
    current = target_of(gateway, message, action)
    if current is None and not (unstored or _left_traces(gateway, action.id)):
        raise not_found()
    # A replay may slip in before the record is replaced, and then its run is erased too.
    while not isinstance(current, Tombstone):
        interrupted = False
        if current:
            outcome = settle_as_cancelled(gateway, current, by=message)
            if isinstance(outcome, Outcome):
                interrupted = outcome.result.status is Status.CANCELLED and bool(outcome.result.execution_id)
                finish(gateway, current.ref, outcome, publish=outcome.settled_by == message.id)
        accepted = current.accepted if current else unstored
        order = Sweep(key=key, marks=gateway.ledger.index_marks(key))
        erasure = _erase(gateway, order, accepted, stored=current is not None, interrupted=interrupted)
        gateway.ledger.retire(
            key, Tombstone.of(action.id, erasure), replacing=current.ref if current else None
        )
        gateway.ledger.unindex_if_erased(key, order.marks)
        current = gateway.ledger.current(key)
    gateway.publish(result := current.result(action.id, gateway.settings.tenant))
    return result


def sweep(gateway: Gateway, order: Sweep) -> tuple[int, int]:
    """Returns how many files and records it removed."""
    objects = gateway.objects
    blobs = [
        *objects.under(gateway.object_names.folder(order.key)),
        *objects.under(password_uri(gateway.settings.password_bucket, order.key)),
    ]
    folders = [gateway.object_names.linked_upload(token) for token in order.link_tokens]
    blobs += chain.from_iterable(side_by_side(lambda folder: list(objects.under(folder)), folders))
    if order.output_prefix is not None:
        prefix = StorageUri(gateway.settings.files_bucket, order.output_prefix)
        # By their metadata, since a run that failed or was cancelled has no list of them.
        blobs += [b for b in objects.under(prefix) if (b.metadata or {}).get(OWNER, "").startswith(order.key)]
    uris = [StorageUri(blob.bucket.name, blob.name, blob.generation) for blob in blobs]
    files = sum(side_by_side(objects.delete, uris))
    gateway.ledger.unindex_if_erased(order.key, order.marks)
    if order.last:
        gateway.ledger.drop_sealed_outputs(order.key)
    return files, gateway.ledger.erase_history(order.key)


def _left_traces(gateway: Gateway, id: str) -> bool:
    """A request that was rejected has no record, but may have an upload, and its rejection has its labels."""
    uploads = gateway.objects.under(gateway.object_names.folder(key_of(id)))
    return gateway.ledger.was_refused_as_request(id) or any(uploads)


def _erase(
    gateway: Gateway, order: Sweep, accepted: Accepted | None, *, stored: bool, interrupted: bool
) -> Erasure:
    key, files, own_buckets, left = order.key, 0, set[str](), None
    folder = StorageUri.parse(accepted.request.folder) if accepted and accepted.request.folder else None
    if accepted:
        ours, sources = gateway.settings.files_bucket, set(accepted.pinned)  # a folder has none
        buckets = {folder.bucket} if folder else {source.named.bucket for source in sources}
        if accepted.request.destination:
            prefix = output_prefix(accepted.request, StorageUri.parse(accepted.request.destination))
            buckets.add(prefix.bucket)
            if prefix.bucket == ours:
                order = order.model_copy(update={"output_prefix": prefix.name})
            elif stored:
                left = outputs_left(gateway, key, accepted, prefix, interrupted)
        tokens = {source: gateway.object_names.link_token(source.named) for source in sources}
        order = order.model_copy(update={"link_tokens": sorted(set(filter(None, tokens.values())))})
        in_ours = [source for source in sources if source.named.bucket == ours and not tokens[source]]
        files += sum(side_by_side(partial(_delete_source, gateway, key), in_ours))
        own_buckets = buckets - {ours}
    for delay in SWEEPS:
        gateway.queues.step_later("/sweep", order.model_copy(update={"last": delay == SWEEPS[-1]}), delay)
    swept, records = sweep(gateway, order)
    return Erasure(
        deleted_files=files + swept,
        deleted_records=records + stored,
        beyond_reach=beyond_reach(gateway, own_buckets, folder is not None),
        outputs_left=left,
    )


def _delete_source(gateway: Gateway, key: str, source: PinnedSource) -> bool:
    """Also a copy that was uploaded again with the same bytes; never another file, or another request's."""
    uri = source.named._replace(generation=None)
    blob = gateway.objects.describe(uri)
    if not (blob and source.pin and source.matches(Pin.of(blob))):
        return False
    if OWNER in (blob.metadata or {}) or gateway.object_names.belongs_to_another(uri, key):
        return False
    return gateway.objects.delete(uri._replace(generation=blob.generation))


def beyond_reach(gateway: Gateway, own_buckets: set[str], is_folder: bool) -> list[str]:
    return [
        *(["The files in the request's folder, which an erase never deletes."] if is_folder else []),
        *(f"Files in the tenant's own bucket {name}, until you delete them." for name in sorted(own_buckets)),
        "Files in Recast's bucket that you uploaded but the request never took as its source, or that "
        f"belong to another request, for up to {gateway.settings.retention_days} days.",
        f"Undelivered Pub/Sub messages and events, for up to {gateway.settings.message_days} days.",
        "Workflow executions, for 90 days, and logs, for their retention. They hold a hash of the id, "
        "the origin, the formats and the size.",
    ]
