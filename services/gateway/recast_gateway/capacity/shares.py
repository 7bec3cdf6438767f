"""Fair shares: a customer has tasks for all of a queue's places but one, and its other runs wait in a line.

Whoever changes a line then admits all that it has room for, and is tried again until that is done: intake
adds an entry, and a task removes its own. Each writes and then reads, so the last of them sees every change.
A task is named for its ticket, so rivals who admit the same run make one task.
"""

import math
import time
from functools import partial

import structlog

from recast.gcp.parallel import side_by_side
from recast.ledger.lines import Line, Ticket, is_admission
from recast.ledger.object_names import key_of
from recast.ledger.records import Execution, Run
from recast.messages.work import Ref
from recast_gateway.core.context import Gateway
from recast_gateway.core.queues import job_queue_for

log = structlog.get_logger()

# A larger share is divided among lanes, each a line of its own, so that one short listing shows a whole head.
LANE_PLACES = 32
LOOK_AHEAD = 16  # entries past the admitted ones: as many as an instance takes in at once


def enqueue(gateway: Gateway, run: Run) -> None:
    request = run.accepted.request
    if request.customer is None:
        gateway.queues.enqueue(run)
    elif request.not_before and request.not_before.timestamp() > time.time():
        gateway.queues.line_up_at(run.ref, request.not_before)
    else:
        _join(gateway, _first_ticket(gateway, run))


def line_up(gateway: Gateway, ref: Ref) -> None:
    """A scheduled run has come due."""
    if (run := gateway.ledger.run(ref)) and gateway.ledger.outcome(ref) is None:
        _join(gateway, _first_ticket(gateway, run))


def await_job(gateway: Gateway, run: Run, *, again: bool) -> None:
    """`again` is for a task in the job's queue that is out of time, and is about to remove its own entry."""
    if run.accepted.request.customer is None:
        gateway.queues.await_job_in_new_task(run)
        return
    execution = None if again else gateway.ledger.latest_execution(run.ref)
    _join(
        gateway, _ticket(gateway, run, job_queue_for(run), execution.started_at if execution else time.time())
    )


def leave(gateway: Gateway, ticket: Ticket) -> None:
    """The last thing that a task does before it is answered."""
    gateway.ledger.remove_entry(ticket)
    gateway.ledger.remove_admission(ticket)
    _admit(gateway, ticket.line)


def withdraw(gateway: Gateway, run: Run, execution: Execution | None = None) -> None:
    """For a cancelled run. If it was admitted, its task still comes, and admits the next."""
    if run.accepted.request.customer is None:
        return
    gateway.ledger.remove_entry(_first_ticket(gateway, run))
    if execution:
        gateway.ledger.remove_entry(_ticket(gateway, run, job_queue_for(run), execution.started_at))


def tend(gateway: Gateway, line: Line) -> None:
    """A purge, Cloud Tasks' 31 days or an older release may have taken the tasks that the line waits for."""
    head = gateway.ledger.listing(line.folder, limit=_head_length(gateway, line))
    side_by_side(partial(_renew_if_lost, gateway), [Ticket.of(each) for each in head if is_admission(each)])
    _admit(gateway, line)


def _join(gateway: Gateway, ticket: Ticket) -> None:
    if not gateway.ledger.add_entry(ticket):  # a resend or a replay, which mends a lost task at once
        stored = gateway.ledger.stored_ticket(ticket)
        if stored and gateway.ledger.is_admitted(stored):
            _renew_if_lost(gateway, stored)
    _admit(gateway, ticket.line)


def _admit(gateway: Gateway, line: Line) -> None:
    ledger, length = gateway.ledger, _head_length(gateway, line)
    while True:
        head = list(ledger.listing(line.folder, limit=length))
        admitted = {Ticket.of(each) for each in head if is_admission(each)}
        # In the order in which Storage took them, on which rivals agree even if one has seen fewer.
        head.sort(key=lambda each: (each.time_created, each.generation))
        entries = [Ticket.of(each) for each in head if not is_admission(each)]
        ended = [each for each in admitted.difference(entries) if ledger.stored_ticket(each) != each]
        side_by_side(ledger.remove_admission, ended)
        if not ended or len(head) < length:  # or else they may have hidden entries
            break
    waiting = [each for each in entries if each not in admitted]
    room = max(_places(gateway, line) - len(admitted) + len(ended), 0)
    side_by_side(partial(_give_task, gateway), waiting[:room])
    if len(waiting) > room or len(head) == length:
        gateway.queues.tend_later(line)


def _give_task(gateway: Gateway, ticket: Ticket) -> None:
    gateway.queues.admit(ticket)
    gateway.ledger.add_admission(ticket)


def _renew_if_lost(gateway: Gateway, ticket: Ticket) -> None:
    """A task removes its entry before it ends, so an entry that outlives its task has lost it."""
    if not gateway.queues.has_task(ticket) and gateway.ledger.add_entry(ticket):
        log.warning("lost task replaced", request_key=ticket.ref.key)


def _first_ticket(gateway: Gateway, run: Run) -> Ticket:
    accepted = run.accepted
    queue = gateway.queues.name_for(accepted.request)
    return _ticket(gateway, run, queue, max(accepted.accepted_at, accepted.due_at))


def _ticket(gateway: Gateway, run: Run, queue: str, since: float) -> Ticket:
    lane = int(run.ref.key, 16) % _lanes(_share(gateway, queue))
    line = Line(queue, key_of(run.accepted.request.customer or ""), lane)
    return Ticket(line, round(since * 1e6), run.ref)


def _share(gateway: Gateway, queue: str) -> int:
    return max(gateway.settings.places.get(queue, 0) - 1, 1)


def _lanes(share: int) -> int:
    return math.ceil(share / LANE_PLACES)


def _places(gateway: Gateway, line: Line) -> int:
    """A lane that is left from a larger `maxInFlight` drains through one place."""
    share = _share(gateway, line.queue)
    lanes = _lanes(share)
    return len(range(line.lane, share, lanes)) if line.lane < lanes else 1


def _head_length(gateway: Gateway, line: Line) -> int:
    return 2 * _places(gateway, line) + LOOK_AHEAD  # an admitted run has two records
