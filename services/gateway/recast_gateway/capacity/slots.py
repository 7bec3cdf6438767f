"""Slots in the ledger, which cap the work in flight on a remote or in the job.

A queue counts a run only while it holds its task, and a long run moves to the queue `watch`. The vendor and
Cloud Run still count it, so it also holds slots until it has an outcome.
"""

import random

from recast.gcp.executions import State
from recast.ledger.record_names import JOB
from recast.messages.work import Ref
from recast_gateway.core.context import Gateway


def take_slot(gateway: Gateway, ref: Ref, remote: str) -> bool:
    share = gateway.settings.remotes[remote].max_in_flight
    held = gateway.ledger.slots(remote)
    if any(slot.holder == ref for slot in held):
        return True
    if len(held) >= share:
        free_or_rewatch(gateway, remote, random.choice(held).holder)
        return False
    # In random order, so that rivals seldom meet, and since Storage allows one write a second to a name.
    free = list(set(range(share)) - {slot.number for slot in held})
    random.shuffle(free)
    return any(gateway.ledger.take_slot(remote, number, ref) for number in free)


def free_slots(gateway: Gateway, ref: Ref, pool: str, *, keep: int = 0) -> None:
    own = sorted(slot for slot in gateway.ledger.slots(pool) if slot.holder == ref)
    for slot in own[keep:]:
        gateway.ledger.free_slot(pool, slot)


def free_or_rewatch(gateway: Gateway, pool: str, holder: Ref) -> None:
    """The holder's watcher may have died, and its task may now be queued behind those who wait for it."""
    ledger = gateway.ledger
    if ledger.outcome(holder) or ledger.run(holder) is None:
        free_slots(gateway, holder, pool)
        return
    execution = ledger.latest_execution(holder)
    state = execution and gateway.executions.state(execution.id)
    # A run that waits for something else keeps its slot, and its task is in no queue of this pool.
    if state not in (State.LIVE, State.BUSY if pool == JOB else State.FOR_JOB):
        gateway.queues.watch_in_new_task(holder)
