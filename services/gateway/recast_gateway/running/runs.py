"""Beginning a run, which a request and a replay both do."""

import time

from recast.gcp.objects import Pin
from recast.gcp.parallel import side_by_side
from recast.ledger import own_sources
from recast.ledger.object_names import key_of, password_uri
from recast.ledger.records import Accepted, Outcome, Run, Tombstone
from recast.messages.policy import policy_for
from recast.messages.request import Request
from recast_gateway.capacity import shares
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message
from recast_gateway.settling.settle import finish


def next_run(
    gateway: Gateway, message: Message, request: Request, password: str | None, after: Run | None = None
) -> Accepted:
    settings, pins = gateway.settings, gateway.objects.pin_sources(request)
    return Accepted(
        request=request.model_copy(update={"password": None}),
        run=after.accepted.run + 1 if after else 1,
        source=pins[0] if request.source else None,
        sources=pins if request.sources else [],
        delete_source=policy_for(request.origin, settings.policy, settings.origins).delete_source,
        own_sources=own_sources.read_for(request, settings.recipes),
        has_password=password is not None,
        message_id=message.id,
        published_at=message.published_at,
        accepted_at=time.time(),
        first_published_at=after.accepted.requested_at if after else None,
    )


def begin(
    gateway: Gateway, message: Message, request: Request, password: str | None, *, after: Run | None = None
) -> Run | Tombstone | None:
    """Try to claim the next run. Returns what the ledger holds then, which may be another message's claim."""
    settings, key = gateway.settings, key_of(request.id)
    accepted = next_run(gateway, message, request, password, after)
    if password is not None:
        # First, so that no run can start without it.
        uri = password_uri(settings.password_bucket, key, message.id)
        gateway.objects.write(uri, password, content_type="text/plain")
    return gateway.ledger.accept(accepted, replacing=after.ref if after else None) or gateway.ledger.current(
        key
    )


def mark_reuploads(gateway: Gateway, resend: Message, run: Run) -> None:
    """An app that retries uploads the same bytes again. An upload after its resend is for another request."""
    sources = run.accepted.pinned

    def mark(index: int) -> None:
        source = sources[index]
        live = gateway.objects.describe(source.named)
        if not (source.pin and live) or live.generation == source.pin.generation:
            return
        if source.matches(Pin.of(live)) and live.time_created <= resend.publish_time:
            gateway.objects.write(gateway.object_names.reupload_mark(run.ref, index, live.generation), "")

    side_by_side(mark, range(len(sources)))


def finish_or_enqueue(gateway: Gateway, run: Run) -> None:
    """Do whatever an earlier delivery may have left undone."""
    outcome = gateway.ledger.outcome(run.ref)
    if outcome is None:
        shares.enqueue(gateway, run)
    elif isinstance(outcome, Outcome):
        finish(gateway, run.ref, outcome)


def drop_unused_password(gateway: Gateway, message: Message, id: str) -> None:
    """This delivery or an earlier one may have stored a password and then lost the claim."""
    key = key_of(id)
    current = gateway.ledger.current(key)
    if not (isinstance(current, Run) and current.accepted.message_id == message.id):
        gateway.objects.delete(password_uri(gateway.settings.password_bucket, key, message.id))
