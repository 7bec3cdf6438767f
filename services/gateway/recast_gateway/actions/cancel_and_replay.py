"""Cancel and replay."""

from recast.errors import ErrorCode, RequestError
from recast.ledger.object_names import key_of
from recast.ledger.records import Outcome, Run, Tombstone
from recast.messages.action import Action
from recast.messages.result import Status
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message
from recast_gateway.running.rules import check_policy
from recast_gateway.running.runs import begin, finish_or_enqueue
from recast_gateway.settling.settle import finish, settle_as_cancelled


def cancel(gateway: Gateway, message: Message, action: Action) -> None:
    """A run that has ended keeps its outcome, which is published again as the answer."""
    run = _existing(target_of(gateway, message, action))
    if _predates(message, run):
        return
    outcome = settle_as_cancelled(gateway, run, by=message)
    if isinstance(outcome, Outcome):
        finish(gateway, run.ref, outcome)


def replay(gateway: Gateway, message: Message, action: Action) -> None:
    run = _existing(gateway.ledger.current(key_of(action.id)))
    if run.accepted.message_id != message.id:
        if _predates(message, run):
            return
        outcome = gateway.ledger.outcome(run.ref)
        if isinstance(outcome, Tombstone):
            raise not_found()
        # One that was published during the run is answered by that run, however late or often it comes.
        if outcome and message.published_at >= outcome.ended_at:
            if outcome.result.status is Status.SUCCEEDED:
                raise RequestError(
                    ErrorCode.INVALID_REQUEST,
                    "This request succeeded, and only a failed or cancelled one can be replayed. "
                    "Use a new id.",
                )
            run.accepted.require_understood(gateway.settings.recipes)
            check_policy(run.accepted.request, gateway.settings)
            if outcome.result.status is Status.CANCELLED:
                # If the cancel was cut short, its next delivery will find a newer run and be ignored.
                finish(gateway, run.ref, outcome)
            run = _existing(begin(gateway, message, run.accepted.request, action.password, after=run))
    finish_or_enqueue(gateway, run)


def target_of(gateway: Gateway, message: Message, action: Action) -> Run | Tombstone | None:
    """A cancel or erase that finds nothing may have overtaken its request, so it leaves a note for it.

    Each side writes and then reads, so at least one of them sees the other.
    """
    key = key_of(action.id)
    if current := gateway.ledger.current(key):
        return current
    gateway.ledger.note_early_action(key, action.action, message.published_at)
    return gateway.ledger.current(key)


def not_found() -> RequestError:
    return RequestError(
        ErrorCode.NOT_FOUND,
        "No request has this id: it was erased, is past its retention, or has not arrived. "
        "One that was published before a cancel or an erase still obeys it on arrival.",
    )


def _existing(current: Run | Tombstone | None) -> Run:
    if not isinstance(current, Run):
        raise not_found()
    return current


def _predates(message: Message, run: Run) -> bool:
    """Then it was meant for an earlier run, and was delivered late or twice."""
    return message.published_at < run.accepted.published_at
