"""Intake: every message is accepted or rejected. It may be delivered twice, or again after a crash."""

from collections.abc import Callable
from contextlib import suppress

import structlog

from recast.errors import ErrorCode, RequestError
from recast.ledger import record_names
from recast.ledger.object_names import key_of
from recast.ledger.records import Run, Tombstone
from recast.messages.action import Action, CustomerErase
from recast.messages.intercept import Intercept
from recast.messages.output import checked_against
from recast.messages.request import Request
from recast.messages.result import Failure, Result, Status
from recast_gateway.actions import customer_erasure, interceptions
from recast_gateway.actions.cancel_and_replay import cancel, replay
from recast_gateway.actions.erase import erase
from recast_gateway.capacity import shares
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message
from recast_gateway.running import rules
from recast_gateway.running.runs import (
    begin,
    drop_unused_password,
    finish_or_enqueue,
    mark_reuploads,
    next_run,
)

log = structlog.get_logger()
_ACTIONS: dict[str, Callable[[Gateway, Message, Action], object]] = {
    "cancel": cancel,
    "replay": replay,
    "erase": erase,
}


def intake(gateway: Gateway, message: Message) -> None:
    body = None
    try:
        with checked_against(gateway.settings.recipes):
            parsed = message.parse()
        if isinstance(parsed, Intercept):
            interceptions.store(gateway, message, parsed)
            return
        if isinstance(parsed, CustomerErase):
            customer_erasure.begin(gateway, message, parsed.customer)
            return
        body = parsed
        structlog.contextvars.bind_contextvars(request_key=key_of(body.id))
        # A message that was refused stays refused, even if by now it would pass.
        if rejection := gateway.ledger.rejection(body.id, message.id):
            _answer_with(gateway, message, rejection)
        elif isinstance(body, Request):
            _accept(gateway, message, body)
        else:
            _act(gateway, message, body)
    except RequestError as error:
        _reject(gateway, message, error, body)
    if body and body.password is not None:
        drop_unused_password(gateway, message, body.id)


def _accept(gateway: Gateway, message: Message, request: Request) -> None:
    current = gateway.ledger.current(key_of(request.id))
    if is_new := current is None:
        rules.check(request, message, gateway.settings)
        if "erase" in interceptions.actions_on(gateway, message):  # so its labels are never stored
            unstored = next_run(gateway, message, request, None)
            erase(gateway, message, Action(id=request.id, action="erase"), unstored)
            return
        current = begin(gateway, message, request, request.password)
    if not isinstance(current, Run):
        raise _conflict("belongs to a request that was erased")
    if current.accepted.message_id != message.id:
        if why := current.accepted.conflict_with(request, lambda: gateway.objects.pin_sources(request)):
            raise _conflict(why)
        if current.accepted.delete_source:
            mark_reuploads(gateway, message, current)
    log.info("accepted", priority=request.priority)
    early, asked = gateway.ledger.early_actions(current.ref.key), interceptions.actions_on(gateway, message)
    if early.erase >= message.published_at or "erase" in asked:
        _act(gateway, message, Action(id=request.id, action="erase"))
    elif early.cancel >= message.published_at or "cancel" in asked:
        _act(gateway, message, Action(id=request.id, action="cancel"))
    elif is_new:  # spares looking for an outcome; if there is one after all, dispatch finishes it
        shares.enqueue(gateway, current)
    else:
        finish_or_enqueue(gateway, current)


def _act(gateway: Gateway, message: Message, action: Action) -> None:
    _ACTIONS[action.action](gateway, message, action)
    log.info("acted", action=action.action)


def _reject(gateway: Gateway, message: Message, error: RequestError, body: Request | Action | None) -> None:
    id = message.name("id")
    retired = id is not None and isinstance(gateway.ledger.current(key_of(id)), Tombstone)
    erased = retired or "erase" in interceptions.actions_on(gateway, message)
    result = Result(
        id=id,
        tenant=gateway.settings.tenant,
        status=Status.REJECTED,
        message_id=message.id,
        error=Failure.from_error(error),
        customer=None if erased else message.customer(),
        batch=None if erased else message.name("batch"),
        priority=body.priority if isinstance(body, Request) and not retired else None,
        labels={} if erased else message.labels(),
    )
    stored = gateway.ledger.reject(result, message.id, message.published_at, keep_id=not retired)
    _answer_with(gateway, message, stored)
    log.warning("rejected", code=error.code)


def _answer_with(gateway: Gateway, message: Message, rejection: Result) -> None:
    gateway.publish(rejection)
    if "erase" in interceptions.actions_on(gateway, message):
        gateway.ledger.unlabel_rejection(record_names.rejection(rejection.id, message.id))
        if rejection.id and gateway.ledger.current(key_of(rejection.id)) is None:
            with suppress(RequestError):  # it left nothing to erase
                erase(gateway, message, Action(id=rejection.id, action="erase"))


def _conflict(why: str) -> RequestError:
    return RequestError(ErrorCode.ID_CONFLICT, f"This id {why}. Send the request with a new id.")
