"""Waiting for any number of requests, in bounded memory."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from recast.client.results import ClientResult
from recast.client.submission import Submission
from recast.client.waiting import Patience, Pause
from recast.errors import RequestError
from recast.files.finding import Location
from recast.gcp.parallel import THREADS
from recast.messages.result import Failure, Status

MOST_UNANSWERED = 1000
IN_A_ROUND = 100
LOOK_AHEAD = 16
VAIN_POLLS_A_SECOND = 100
REST_FOR_EACH_UNASKED = 0.002  # seconds: a long queue keeps the pipeline busy without us


class _Unanswered:
    """The submissions that have no answer yet, by their place in the order of sending."""

    def __init__(self, submissions: Iterable[Submission]) -> None:
        self.by_place: dict[int, Submission] = {}
        self._coming = enumerate(submissions)
        self._furthest_answered = -1

    def take_more(self) -> int:
        taken = dict(islice(self._coming, min(IN_A_ROUND, MOST_UNANSWERED - len(self.by_place))))
        self.by_place |= taken
        return len(taken)

    def remove(self, place: int) -> None:
        del self.by_place[place]
        self._furthest_answered = max(self._furthest_answered, place)

    def likely_among(self, places: list[int]) -> list[int]:
        """Those that may well have an answer. The more were overtaken, the less the order says."""
        overtaken = sum(place < self._furthest_answered for place in self.by_place)
        return places[: bisect(places, self._furthest_answered + LOOK_AHEAD + overtaken)]


def answers(
    submissions: Iterable[Submission], timeout: float | None, folder: Location | None, until_accepted: bool
) -> Iterator[ClientResult | Pause]:
    """Asks in turns, oldest first, and pauses for those that had no answer.

    Requests mostly end in order, so a turn stops soon after the answers do. Queues promise no order, so
    a turn that finds nothing is followed by a whole one.
    """

    def ask(submission: Submission) -> ClientResult | None:
        result = submission.poll(until_accepted=until_accepted)
        return _downloaded(result, Path(folder, submission.folder)) if result and folder else result

    waiting, patience, whole = _Unanswered(submissions), Patience(timeout), False
    with ThreadPoolExecutor(THREADS) as pool:
        while (taken := waiting.take_more()) or waiting.by_place:
            unasked, progress, rest = list(waiting.by_place), taken, 0.0
            while asked := (unasked if whole else waiting.likely_among(unasked))[:IN_A_ROUND]:
                if rest and taken < IN_A_ROUND:  # or there may be more to send at once
                    yield Pause(rest)
                del unasked[: len(asked)]
                rest = 0
                results = pool.map(ask, [waiting.by_place[place] for place in asked])
                for place, result in zip(asked, results, strict=True):
                    if result:
                        waiting.remove(place)
                        progress += 1
                        yield result
                    else:
                        rest += 1 / VAIN_POLLS_A_SECOND
                taken = waiting.take_more()
                progress += taken
            whole = not progress
            if progress:
                patience.renew()
            if whole and not unasked:  # only a whole turn shows that none has an answer
                yield patience.pause(next(iter(waiting.by_place.values())).id, shortest=rest)
            elif taken < IN_A_ROUND:
                yield Pause(rest + len(unasked) * REST_FOR_EACH_UNASKED)


def _downloaded(result: ClientResult, folder: Path) -> ClientResult:
    try:
        return result.downloaded(folder, reuse=True)
    except RequestError as error:
        return result.model_copy(update={"status": Status.FAILED, "error": Failure.from_error(error)})
