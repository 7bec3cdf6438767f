"""Wait until a page that has loaded has also finished drawing itself.

The page's clock is virtual: it jumps from one timer to the next, so ten seconds of animation take a moment.
Between its leaps, the work that takes real time is given that time.
"""

import time
from pathlib import Path
from typing import Any

from recast_engines.families.browser.page import Page

PRELUDE = Path(__file__).with_name("prelude.js").read_text()
FINISH = Path(__file__).with_name("finish.js").read_text()
WORK = 'window[Symbol.for("recast")]'

# Ten seconds in all. They begin again if real work ends in the last, since its result may be animated.
LEAPS_MILLISECONDS = (50, 950, 9000)
MOST_ROUNDS = 5  # a page may do real work on every tick of a timer, for ever
POLL_SECONDS = 0.004
ANSWER_SECONDS = 1  # for an idle worker, which may have nothing to say


def prepare(page: Page) -> None:
    """Before a page whose scripts will run is loaded."""
    page.call("Page.addScriptToEvaluateOnNewDocument", source=PRELUDE)


def settle(page: Page, seconds: float) -> bool:
    """Returns whether the page came to rest within these real seconds."""
    if not page.scripts:
        page.evaluate(f"({FINISH})(false)")
        return True
    settled = _Clock(page, time.monotonic() + seconds).run()
    page.call("Emulation.setVirtualTimePolicy", policy="pause")
    page.evaluate(f"({FINISH})(true)")
    if address := page.evaluate(f"{WORK}.leftFor", as_the_page=True):
        page.gate.note_departure(address)
    return settled


class _Clock:
    def __init__(self, page: Page, deadline: float) -> None:
        self._page, self._deadline = page, deadline
        self._silent_workers = 0

    def run(self) -> bool:
        try:
            for _ in range(MOST_ROUNDS):
                for milliseconds in LEAPS_MILLISECONDS:
                    events = self._await_real_work()
                    self._leap(milliseconds)
                if self._await_real_work() == events:
                    break
        except TimeoutError:
            return False
        return True

    def _leap(self, milliseconds: float) -> None:
        if not self._page.advance_clock(milliseconds, self._seconds_left()):
            raise TimeoutError

    def _await_real_work(self) -> int:
        """Returns how many pieces of it have ended so far."""
        animations = self._page.evaluate(f"({FINISH})(true)")
        # A page hears of an animation's end at the next real frame, too.
        self._work(f"({animations} || work.wantsFrames) && work.awaitFrame()")
        quiet_since, events = time.monotonic(), -1
        while True:
            began = time.monotonic()
            if not self._page.await_workers(self._seconds_left()):
                raise TimeoutError
            quiet_since += time.monotonic() - began
            if self._page.has_workers:
                self._leap(1)  # for their messages to arrive
            work = self._work()
            if time.monotonic() > quiet_since + ANSWER_SECONDS:
                self._silent_workers = work["unanswered"]
            moved = self._page.has_workers and events != work["events"]
            events = work["events"]
            if not work["pending"] and work["unanswered"] <= self._silent_workers and not moved:
                return int(events)
            self._page.idle(POLL_SECONDS)
            self._leap(POLL_SECONDS * 1000)

    def _work(self, first: str = "") -> Any:
        return self._page.evaluate(f"(work => {{ {first}; return work }})({WORK})", as_the_page=True)

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left
