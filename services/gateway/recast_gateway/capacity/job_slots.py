"""Who gets the job's slots, of which each of its tasks needs one.

Slot 0 is never a folder's, nor anyone's further task's. The runs at the head of the job's queues leave a note
in the ledger, so that neither a newcomer nor a next wave takes the slot that they are waiting for. A run
whose queue is paused gets none, even if it has never had to wait there.
"""

import math
import random
import time
from asyncio import to_thread
from typing import NamedTuple

from recast.ledger.record_names import JOB
from recast.ledger.records import Run, Waiter
from recast.messages.work import Ref
from recast_gateway.capacity.slots import free_or_rewatch, free_slots
from recast_gateway.core.context import Gateway
from recast_gateway.core.queues import job_queue_for

NOTE_SECONDS = 120  # for which a waiter's note counts, since the waiter may have died


class Grant(NamedTuple):
    tasks: int
    most: int  # that it could have had
    paused: bool = False


def take_job_slots(gateway: Gateway, run: Run, wanted: int, *, anew: bool = False) -> Grant:
    """With `anew`, the slots that the run holds give it no right to one."""
    ledger, ref, cap = gateway.ledger, run.ref, gateway.settings.job_tasks
    if gateway.queues.is_paused(job_queue_for(run)):
        free_slots(gateway, ref, JOB)
        return Grant(0, 0, paused=True)
    held = ledger.slots(JOB)
    own = {slot.number: slot for slot in held if slot.holder == ref}
    others = [slot for slot in held if slot.holder != ref]
    holders = {slot.holder for slot in others}
    waiters = [waiter for waiter in _waiters_before(gateway, ref) if waiter.ref not in holders]
    free = sorted(set(range(cap)) - {slot.number for slot in others})
    free = free[: max(cap - len(others), 0)]  # the cap may have been lowered
    # Slots that it holds come first, since Storage allows one write a second to a name.
    free.sort(key=lambda number: (number not in own, number != 0, random.random()))
    sharers = 1 + len({slot.holder for slot in others if slot.number}) + sum(each.folder for each in waiters)
    offer = _offer(
        free,
        kept=None if anew else min(own, default=None),
        folder=bool(run.accepted.request.folder),
        waiters=waiters,
        cap=cap,
    )[: max(math.ceil((cap - 1) / sharers), 1)]

    taken: list[int] = []
    for number in offer:
        if len(taken) < wanted and (number in own or ledger.take_slot(JOB, number, ref)):
            taken.append(number)
    for number in own.keys() - set(taken):
        ledger.free_slot(JOB, own[number])
    if len(taken) < wanted and others:
        free_or_rewatch(gateway, JOB, random.choice(others).holder)
    return Grant(len(taken), len(offer))


def _offer(free: list[int], *, kept: int | None, folder: bool, waiters: list[Waiter], cap: int) -> list[int]:
    """The slots that a run may have, its first one first."""

    def usable(by_folder: bool) -> list[int]:
        return [number for number in left if number or not by_folder or cap == 1]

    left = [number for number in free if number != kept]
    for waiter in waiters:
        if theirs := usable(waiter.folder):
            left.remove(0 if 0 in theirs else theirs[-1])
    first = kept if kept is not None else next(iter(usable(folder)), None)
    if first is None:
        return []
    further = [number for number in left if number not in (0, first)]
    one_stays_free = first != 0 and 0 in left
    return [first, *(further if one_stays_free else further[:-1])]


def _waiters_before(gateway: Gateway, ref: Ref) -> list[Waiter]:
    before, own = [], math.inf
    for waiter in gateway.ledger.waiters():
        if waiter.ref == ref:
            own = waiter.since
        elif time.time() - waiter.noted_at > NOTE_SECONDS:
            gateway.ledger.drop_waiter(waiter.ref)
        else:
            before.append(waiter)
    return sorted((waiter for waiter in before if waiter.since < own), key=lambda waiter: waiter.since)


class JobWait:
    """One run's wait at the head of one of the job's queues."""

    def __init__(self, gateway: Gateway, ref: Ref) -> None:
        self._gateway, self._ref = gateway, ref
        self._note: Waiter | None = None

    def note(self, run: Run) -> None:
        now, note = time.time(), self._note
        if note is None or now - note.noted_at > NOTE_SECONDS / 2:
            since, folder = note.since if note else now, bool(run.accepted.request.folder)
            self._note = Waiter(ref=self._ref, folder=folder, since=since, noted_at=now)
            self._gateway.ledger.note_waiter(self._note)

    async def end(self) -> None:
        if self._note:
            await to_thread(self._gateway.ledger.drop_waiter, self._ref)
