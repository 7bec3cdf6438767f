"""Turns Storage's notification of a new file into a request, which intake then treats like any other.

Each version of a file has one id, so a notification that comes twice is a resend.
"""

import base64
import hashlib
import json
import re
from typing import Any

import structlog

from recast.files.finding import Finder, listed_source
from recast.ledger.object_names import key_of
from recast.ledger.records import Tombstone
from recast.messages.inbox import ARRIVAL, FOLDER_ATTRIBUTE, Inbox
from recast.messages.mirrored import MirroredRequest
from recast.messages.storage_uri import StorageUri
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message
from recast_gateway.settling.versions import is_live
from recast_gateway.taking_in.intake import intake

log = structlog.get_logger()

LONGEST_NAME = 256  # of an id or a batch


class _MessageForFile(Message):
    """What an app would have published, under the notification's own id and time."""

    @property
    def _kind(self) -> type[MirroredRequest]:
        return MirroredRequest


def take_notification(gateway: Gateway, message: Message) -> None:
    """Anyone who manages a bucket in an inbox's project can have Storage publish here."""
    source, key = _new_object(message), message.attributes.get(FOLDER_ATTRIBUTE)
    address = f"gs://{source.bucket}/{source.name}" if source else ""
    around = [inbox for inbox in gateway.settings.inboxes if address.startswith(inbox.folder)]
    if not (source and any(inbox.folder_key == key for inbox in around)):
        log.warning("not a notification of an inbox")
        return
    for number, inbox in enumerate(inbox for inbox in around if _wants(inbox, source)):
        if inbox.folder_key == key:  # another folder has a notification of its own
            _take_file(gateway, message, _request(inbox, source, is_first=number == 0), source)


def _wants(inbox: Inbox, source: StorageUri) -> bool:
    """The preview keeps an inbox's destination out of its folder, so its own outputs never come here."""
    path = listed_source(StorageUri.parse(inbox.folder), source.name, metadata=None, destination=None)
    return path is not None and Finder((), inbox.include).includes(path)


def _new_object(message: Message) -> StorageUri | None:
    said = message.attributes
    bucket, name, generation = (said.get(key, "") for key in ("bucketId", "objectId", "objectGeneration"))
    try:
        uri = StorageUri.parse(f"gs://{bucket}/{name}#{generation}")
    except ValueError:
        return None
    is_whole = (uri.bucket, uri.name) == (bucket, name) and uri.generation
    return uri if is_whole and said.get("eventType") == ARRIVAL else None


def _take_file(gateway: Gateway, notification: Message, request: dict[str, Any], source: StorageUri) -> None:
    key = key_of(request["id"])
    structlog.contextvars.bind_contextvars(request_key=key)
    current = gateway.ledger.current(key)
    if isinstance(current, Tombstone):  # an earlier delivery may have erased it, and crashed before saying so
        gateway.publish(current.result(request["id"], gateway.settings.tenant))
        return
    if current and isinstance(current.accepted.request, MirroredRequest):  # the settings may have changed
        request = current.accepted.request.model_dump(mode="json", exclude_defaults=True)
    elif not is_live(gateway, source):
        log.info("file was overwritten or deleted")
        return
    data = base64.b64encode(json.dumps(request).encode()).decode()
    message = _MessageForFile(messageId=notification.id, publishTime=notification.publish_time, data=data)
    intake(gateway, message)


def _request(inbox: Inbox, source: StorageUri, *, is_first: bool) -> dict[str, Any]:
    """An app can tell the id from its upload, since Storage's own id of an object is in it."""
    id = f"inbox:{source.bucket}/{source.name}/{source.generation}"
    # Inboxes that take the same file have different destinations.
    return {
        **inbox.model_dump(mode="json", exclude={"folder", "include"}, exclude_none=True),
        "id": _as_name(id if is_first else f"{id}~{_digest(inbox.destination)}"),
        "batch": _as_name(inbox.folder),
        "source": str(source),
        "mirrors": inbox.folder,
    }


def _as_name(text: str) -> str:
    """A long one loses its middle, and so keeps the file's own name. A digest keeps it apart from others."""
    plain = re.sub(r"[\x00-\x1f]", "_", text)
    if plain == text and len(text) <= LONGEST_NAME:
        return text
    name, head = f"{plain}~{_digest(text)}", LONGEST_NAME // 4
    return name if len(name) <= LONGEST_NAME else f"{name[:head]}…{name[head + 1 - LONGEST_NAME :]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
