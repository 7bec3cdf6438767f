"""Of a file in an inbox, only the newest version counts."""

from contextlib import suppress

from google.api_core.exceptions import BadRequest, Forbidden

from recast.ledger.records import Accepted
from recast.messages.mirrored import MirroredRequest
from recast.messages.storage_uri import StorageUri
from recast_gateway.core.context import Gateway


def is_live(gateway: Gateway, version: StorageUri) -> bool:
    """Asked by name, since a bucket that keeps old versions finds those by their generation."""
    live = gateway.objects.pin(version._replace(generation=None))
    return live is not None and live.generation == version.generation


def is_superseded(gateway: Gateway, accepted: Accepted) -> bool:
    """Whether the run is for an inbox's file that was overwritten or deleted since."""
    with suppress(BadRequest, Forbidden):  # which must not keep the run from ending
        return isinstance(accepted.request, MirroredRequest) and not is_live(gateway, accepted.pinned[0].uri)
    return False
