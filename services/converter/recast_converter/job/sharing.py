"""A task's share of a wave. The first task splits, all of them do parts, and the last one joins.

If the join gains from a head start, the first task takes that, and waits for the others.
"""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import structlog

from recast.gcp.parallel import in_parallel
from recast.messages.waves import LEAST_SHARE, Order, Shift
from recast.messages.work import Report
from recast_converter.attempt import Attempt
from recast_converter.job.board import Board, Worker
from recast_converter.job.parts import BigWork, Made, Part, Try
from recast_engines import OutOfTime

log = structlog.get_logger()

SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.1, 1


class Share:
    def __init__(self, attempt: Attempt, work: BigWork, order: Order, worker: Worker) -> None:
        converter = attempt.converter
        self._attempt, self._work, self._wave, self._worker = attempt, work, order.wave, worker
        self._began, self._wave_ends = time.time(), order.began + order.wave.seconds
        self._board = Board(
            converter.objects, converter.object_names.parts(order.work.ref), order.wave, worker
        )
        self._paused_splits: dict[int, Iterator[Part]] = {}  # by the number of its next part
        self._parts_done = 0

    def do(self) -> Report | None:
        """The report, if it fell to this task to join."""
        leads = self._worker.task == 0 and self._wave.tasks > 1
        head_start = self._work.head_start(self._board.results) if leads else None
        try:
            with head_start or nullcontext():
                self._do_parts()
                self._board.look()
                if self._board.claim_join(early=bool(head_start)) and self._await_results():
                    with self._attempt.timed("join"):
                        report = self._work.join(self._board.results)
                    return report.model_copy(update={"phases": self._attempt.phases[-1:]})
        except OutOfTime:  # the next wave has time of its own
            log.warning("wave out of time")
        return None

    def sign_off(self) -> bool:
        """Whether the wave has ended."""
        worker = self._worker
        shift = Shift(
            task=worker.task,
            tries=worker.attempt + 1,
            began=self._began,
            ended=time.time(),
            parts=self._parts_done,
        )
        return self._board.sign_off(shift)

    def _do_parts(self) -> None:
        """However late the task starts, it makes some progress."""
        board, busy_at = self._board, time.time()
        while True:
            self._attempt.check()
            splits = self._worker.task == 0 and not board.tally.split_ended
            if splits:
                self._split_for_a_while()
                if self._more_tasks_would_pay():
                    return
            if this_try := board.claim_part():
                self._do(this_try)
                if self._more_tasks_would_pay():
                    return
                busy_at = time.time()
            elif board.tally.split_ended:
                return
            elif not splits:
                if not self._pause(busy_at, LEAST_SHARE):
                    return
                board.look()
            if time.time() >= self._wave_ends:
                return

    def _await_results(self) -> bool:
        """False if they take too long, so that the join is left to the next wave."""
        since = time.time()
        while self._board.tally.parts_left:
            if not self._pause(since, 2 * LEAST_SHARE):
                return False
            self._board.recount()
        return True

    def _pause(self, since: float, share_of_wave: float) -> bool:
        """False if it has waited for that long already, since waiting is billed too."""
        if (waited := time.time() - since) > self._wave.seconds * share_of_wave:
            return False
        self._attempt.stop.wait(min(LONGEST_POLL_SECONDS, SHORTEST_POLL_SECONDS + waited / 10))
        self._attempt.check()
        return True

    def _do(self, this_try: Try) -> None:
        planned, began = self._board.planned(this_try.number), time.time()
        log.info("part begun", part=this_try.number, deaths=this_try.deaths)
        made = self._work.do(planned.description, replace(this_try, until=self._wave_ends))
        self._attempt.check()
        self._board.store(this_try.number, made, planned.units, time.time() - began)
        self._parts_done += 1

    def _more_tasks_would_pay(self) -> bool:
        """Then a lone task ends its wave early, since a wave cannot gain tasks."""
        wave = self._wave
        if wave.tasks > 1 or not wave.could_grow:
            return False
        self._board.recount()
        tally = self._board.tally
        return tally.milestones > wave.tally.milestones and tally.tasks_worth_starting(wave.least_seconds) > 1

    def _split_for_a_while(self) -> None:
        """A lone task turns to the parts now and then, to learn how long they take."""
        until = self._wave_ends
        if self._wave.tasks == 1:
            until = min(until, time.time() + self._wave.seconds * LEAST_SHARE / 2)
        for _ in in_parallel(lambda ready: self._board.store(*ready, None), self._plan(until)):
            pass
        self._board.look()

    def _plan(self, until: float) -> Iterator[tuple[int, Made, int]]:
        """Stores parts in their order, and yields the results that came with them."""
        board, number, unit = self._board, self._board.tally.parts, self._work.unit
        split = self._paused_splits.pop(number, None)
        split = split or self._work.split(board.planned(number - 1).description if number else None)
        for part in split:
            self._attempt.check()
            if not board.add(number, part, unit):
                return
            if part.made:
                yield number, part.made, part.units
            number += 1
            if time.time() >= until:
                self._paused_splits = {number: split}
                return
        board.end_split(number, unit)
