"""The gateway's side of `recast.messages.intercept`."""

from recast.ledger.records import Interception
from recast.messages.intercept import Intercept, marks_of
from recast_gateway.core.context import Gateway
from recast_gateway.core.push import Message


def store(gateway: Gateway, message: Message, order: Intercept) -> None:
    for name in order.rejections:
        gateway.ledger.unlabel_rejection(name)
    # Last, since the command takes it as its answer.
    interception = Interception(action=order.intercept, marks=order.marks, published_at=message.published_at)
    gateway.ledger.add_interception(interception, message.id)


def actions_on(gateway: Gateway, message: Message) -> set[str]:
    """What was asked, after this message was published, for everything with its labels, batch or customer."""
    marks = marks_of(message.labels(), message.name("batch"), message.customer())
    later = gateway.ledger.interceptions(since=message.published_at) if marks else {}
    return {each.action for each in later.values() if each.marks and marks.issuperset(each.marks)}
