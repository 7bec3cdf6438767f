"""Waiting for many requests, which may end in any order."""

import random
from types import SimpleNamespace

import pytest

from recast.client.waiting import Pause
from recast.client.waiting_many import answers


class Batch:
    """Requests that end at given times, on a clock that only pauses move."""

    def __init__(self, monkeypatch, ends):
        self.now, self.polls, self.ends = 0, 0, ends
        monkeypatch.setattr("recast.client.waiting.time", SimpleNamespace(monotonic=lambda: self.now))

    def seen(self, timeout):
        """Each request's end, and when its result came."""
        for step in answers(map(self._submission, self.ends), timeout, None, False):
            if isinstance(step, Pause):
                self.now += step.seconds
            else:
                yield step.end, self.now

    def _submission(self, end):
        def poll(until_accepted):
            self.polls += 1
            return SimpleNamespace(end=end) if self.now >= end else None

        return SimpleNamespace(id="one", poll=poll)


def test_a_result_is_seen_soon_wherever_it_stands(monkeypatch):
    batch = Batch(monkeypatch, random.Random(1).sample(range(1000), 1000))
    delays = [at - end for end, at in batch.seen(None)]

    assert len(delays) == 1000
    assert max(delays) < 12
    assert batch.polls < 110 * batch.now


def test_requests_that_end_roughly_in_order_are_seldom_asked_about_in_vain(monkeypatch):
    chance = random.Random(1)
    batch = Batch(monkeypatch, [number / 25 + chance.random() for number in range(3000)])
    delays = [at - end for end, at in batch.seen(None)]

    assert len(delays) == 3000
    assert max(delays) < 12
    assert batch.polls < 2.5 * 3000


def test_a_wait_times_out_only_when_none_has_an_answer(monkeypatch):
    seen = Batch(monkeypatch, [*[10**6] * 900, 3]).seen(timeout=4)

    assert next(seen)[0] == 3
    with pytest.raises(TimeoutError):
        next(seen)
