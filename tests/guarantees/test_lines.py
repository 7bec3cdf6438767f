"""The gateway's lines on a platform in memory, where a test chooses the order of every call."""

import random
import threading
from collections import Counter
from itertools import count, islice
from types import SimpleNamespace

import pytest
from google.api_core.exceptions import Conflict, NotFound

from recast.ledger.lines import Ticket
from recast.ledger.object_names import key_of
from recast.ledger.records import Accepted, Run
from recast.messages.request import Request
from recast.messages.work import Ref
from recast.operations import lines
from recast_gateway.capacity import shares
from recast_gateway.core.ledger import WritableLedger
from recast_gateway.core.queues import TICKET_HEADER, Queues, Tending


class Crash(Exception):
    pass


class Platform:
    """Storage and Cloud Tasks, as far as lines use them. `step` comes before each call."""

    def __init__(self, places):
        self.records, self.tasks, self.names, self.cost = {}, {}, set(), Counter()
        self.clock, self.step = count(1), lambda: None
        paths = {name: name for name in ("interactive", "bulk", "watch")}
        self.gateway = SimpleNamespace(
            settings=SimpleNamespace(places={"interactive": places}),
            ledger=WritableLedger(self, "ledger"),
            queues=Queues(SimpleNamespace(tasks=self), paths, url="http://gateway", caller="caller"),
        )

    def call(self):
        self.step()
        self.cost["calls"] += 1

    def write(self, uri, content, *, metadata, replacing):
        self.call()
        if getattr(self.records.get(uri.name), "generation", 0) != replacing:
            return None
        now = next(self.clock)
        self.records[uri.name] = SimpleNamespace(name=uri.name, generation=now, time_created=now)
        return now

    def delete(self, uri):
        self.call()
        if uri.name in self.records and uri.generation in (None, self.records[uri.name].generation):
            del self.records[uri.name]

    def describe(self, uri):
        self.call()
        return self.records.get(uri.name)

    def read(self, uri):
        return None

    def under(self, prefix, start, *, limit):
        self.call()
        names = sorted(
            name for name in self.records if name.startswith(prefix.name) and name >= (start or "")
        )
        self.cost["listed"] += len(names[:limit])
        return [self.records[name] for name in names[:limit]]

    def create_task(self, request, **_):
        self.call()
        name = request["task"]["name"]
        if name in self.names:
            raise Conflict("taken", response=SimpleNamespace(text="ALREADY_EXISTS"))
        self.names.add(name)
        self.tasks[name] = request["task"]["http_request"]

    def get_task(self, name, **_):
        self.call()
        if name not in self.tasks:
            raise NotFound("gone")

    def run(self, number, customer="a"):
        request = Request(
            id=f"{customer}{number}", customer=customer, source="gs://bucket/a", outputs=[{"format": "pdf"}]
        )
        accepted = Accepted.model_construct(request=request, accepted_at=number + 1, published_at=0)
        return Run(Ref(key=key_of(request.id), generation=number), accepted)

    def send(self, numbers, customer="a"):
        for number in numbers:
            shares.enqueue(self.gateway, self.run(number, customer))

    def queued(self):
        """The ticket of each task, in the order in which they were made."""
        tickets = {name: task["headers"].get(TICKET_HEADER) for name, task in self.tasks.items()}
        return {name: Ticket.parse(ticket) for name, ticket in tickets.items() if ticket}

    def stored(self, ticket):
        return getattr(self.records.get(ticket.entry), "generation", 0) == ticket.generation

    def answer(self, name, ticket):
        shares.leave(self.gateway, ticket)
        del self.tasks[name]

    def serve(self):
        while tasks := self.queued():
            for name, ticket in tasks.items():
                self.answer(name, ticket)
                yield ticket.ref.generation

    def tend(self):
        for name in [name for name in self.tasks if name.startswith("watch/")]:
            shares.tend(self.gateway, Tending.model_validate_json(self.tasks.pop(name)["body"]).line)


@pytest.fixture(autouse=True)
def one_call_at_a_time(monkeypatch):
    monkeypatch.setattr(shares, "side_by_side", lambda function, items: list(map(function, items)))


@pytest.mark.parametrize(("places", "share"), [(1, 1), (2, 1), (10, 9)])
def test_each_customer_gets_all_places_but_one_and_keeps_its_order(places, share):
    platform = Platform(places)
    for first, customer in (0, "a"), (100, "b"), (200, "c"), (0, "a"):  # the first flood is sent again
        platform.send(range(first, first + 40), customer)
    assert list(Counter(each.line for each in platform.queued().values()).values()) == [share] * 3

    served = list(platform.serve())
    assert {number // 100 for number in served[: 3 * share]} == {0, 1, 2}
    for first in 0, 100, 200:
        assert [number for number in served if first <= number < first + 100] == [*range(first, first + 40)]
    assert platform.records == {}


def test_a_run_costs_the_same_in_a_long_line_and_a_wide_queue():
    platform = Platform(5000)
    lane = (number for number in count() if int(key_of(f"a{number}"), 16) % 157 == 0)
    platform.send(islice(lane, 150))
    platform.cost.clear()
    platform.send([next(lane)])
    next(platform.serve())
    assert platform.cost["calls"] <= 8
    assert platform.cost["listed"] == 2 * (2 * shares.LANE_PLACES + shares.LOOK_AHEAD)


def test_lanes_add_up_to_the_share_and_drain_after_it_is_changed():
    platform = Platform(71)
    platform.send(range(150))
    assert len(platform.queued()) == 70
    platform.gateway.settings.places["interactive"] = 2
    served = list(islice(platform.serve(), 70))
    assert len(platform.queued()) == 3, "one for each lane"
    platform.gateway.settings.places["interactive"] = 20
    served += islice(platform.serve(), 3)
    assert len(platform.queued()) == 19 + 2
    assert sorted([*served, *platform.serve()]) == [*range(150)]


def test_cancelled_runs_take_no_turn():
    platform = Platform(3)
    platform.send(range(100))
    for number in range(99):
        shares.withdraw(platform.gateway, platform.run(number))
    assert list(platform.serve()) == [0, 1, 99], "only those that had a task already"
    assert platform.records == {}


@pytest.mark.parametrize("mend", [Platform.tend, lambda platform: platform.send([0, 1])])
def test_a_purge_strands_no_line(mend):
    platform = Platform(3)
    platform.send(range(6))
    mend(platform)
    assert len(platform.queued()) == 2, "a task that only waits is not replaced"
    platform = Platform(3)
    platform.send(range(6))
    for name in platform.queued():
        del platform.tasks[name]
    mend(platform)
    assert sorted(platform.serve()) == [*range(6)]


def test_the_line_of_a_remote_that_has_left_the_stack_still_drains():
    platform = Platform(3)
    platform.send(range(4))
    for name in platform.queued():
        del platform.tasks[name]
    del platform.gateway.queues._paths["interactive"]
    platform.tend()
    assert sorted(platform.serve()) == [*range(4)]


def test_counting_is_bounded_and_a_flood_hides_no_one(monkeypatch):
    platform = Platform(3)
    for customer, runs in ("a", 200), ("b", 7), ("c", 200):
        platform.send(range(runs), customer)
    monkeypatch.setattr(lines, "PAGE", 10)
    whole = lines.count(platform.gateway.ledger, "interactive")
    assert (sorted(whole.waiting.values()), whole.admitted.total(), whole.since) == ([5, 198, 198], 6, 3)
    assert whole.complete

    monkeypatch.setattr(lines, "COUNT_UP_TO", 20)
    platform.cost.clear()
    cut = lines.count(platform.gateway.ledger, "interactive")
    assert (cut.waiting[key_of("b")], len(cut.waiting), cut.complete) == (5, 3, False)
    assert platform.cost["calls"] <= 8


class Race:
    """Runs actors in threads, one call at a time in a seeded order. One that crashes starts again."""

    def __init__(self, chance):
        self._chance, self._back, self._turn = chance, threading.Semaphore(0), threading.local()
        self.waiting, self.errors = [], []

    def step(self):
        self.waiting.append(self._turn.mine)
        self._back.release()
        self._turn.mine.acquire()
        if self._chance.random() < 0.08:
            raise Crash

    def start(self, action, *arguments):
        def act():
            self._turn.mine = threading.Semaphore(0)
            while True:
                try:
                    action(*arguments)
                except Crash:
                    continue
                except Exception as error:
                    self.errors.append(error)
                return self._back.release()

        threading.Thread(target=act, daemon=True).start()
        self._back.acquire()

    def advance(self):
        self.waiting.pop(self._chance.randrange(len(self.waiting))).release()
        self._back.acquire()


@pytest.mark.parametrize("cancels", [0, 3])
def test_no_race_or_crash_strands_a_run_or_widens_a_share(cancels):
    """Without any tending, which is only for tasks that were lost."""
    for seed in range(20):
        chance = random.Random(seed)
        share = chance.choice([1, 2, 3])
        platform, race, served = Platform(share + 1), Race(chance), {}
        platform.step = race.step
        runs = [platform.run(number) for number in range(8)]
        cancelled = chance.sample(runs, cancels)
        messages = [(shares.enqueue, run) for run in runs] + [(shares.withdraw, run) for run in cancelled]
        chance.shuffle(messages)
        while messages or race.waiting or platform.queued():
            due = [task for task in platform.queued().items() if task[0] not in served]
            if messages and chance.random() < 0.3:
                action, run = messages.pop()
                race.start(action, platform.gateway, run)
            elif due and chance.random() < 0.2:
                name, served[name] = chance.choice(due)
                race.start(platform.answer, name, served[name])
            elif race.waiting:
                race.advance()
            holders = [each for each in platform.queued().values() if platform.stored(each)]
            assert len(holders) <= share, seed
        assert race.errors == []
        assert {each.ref for each in served.values()} >= {run.ref for run in runs if run not in cancelled}, (
            seed
        )
        assert not any("/waiting/" in name for name in platform.records), seed
