"""How far one conversion has come. The work only leaves numbers here, and whoever wants them looks."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from recast.messages.result import QUICK_SECONDS, Progress

# A second count in one unit makes the total grow, which is worth it only for one that lasts this long.
SECOND_COUNT_SECONDS = 10


@dataclass(eq=False)
class Gauge:
    """The count of one task, or of a bundle's files."""

    reading: tuple[int, int, str] | None = None  # done, total and unit
    began: float = field(default_factory=time.monotonic)


@dataclass
class _Shown:
    gauge: Gauge
    before: int  # the total of earlier gauges in this unit
    done: int = 0
    total: int = 0


class Meter:
    """Within a unit, what `read` gives never runs backwards, and stays below its total."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._gauges: list[Gauge] = []
        self._shown: dict[str, _Shown] = {}
        self._steps_taken, self._steps = 0, 1
        self._latest: Progress | None = None

    def expect_steps(self, left: int) -> None:
        with self._lock:
            self._steps = max(self._steps, self._steps_taken + left)

    def step_taken(self) -> None:
        with self._lock:
            self._steps_taken += 1

    @contextmanager
    def gauge(self) -> Iterator[Gauge]:
        """Of several at a time, the oldest that has a reading is shown, but see `_last_files`."""
        with self._lock:
            self._gauges.append(gauge := Gauge())
        try:
            yield gauge
        finally:
            with self._lock:
                self._gauges.remove(gauge)

    def read(self) -> Progress:
        """From any thread. While nothing counts, the unit is the plan's steps."""
        with self._lock:
            # While the outputs are stored, "0 of 1 steps" after a count would look like a new start.
            if self._steps_taken >= self._steps and self._latest and self._latest.unit != "steps":
                return self._latest.model_copy(update={"done": self._latest.total - 1})
            counted = next(filter(None, map(self._read, [*self._last_files(), *self._gauges])), None)
            steps = min(self._steps_taken, self._steps - 1)
            self._latest = counted or Progress(done=steps, total=self._steps, unit="steps")
            return self._latest

    def _last_files(self) -> list[Gauge]:
        """Once each of a bundle's files has been begun, the counts of the long ones say more than its own."""
        for place, gauge in enumerate(self._gauges):
            match gauge.reading:
                case done, total, "files" if total - done <= len(tasks := self._gauges[place + 1 :]):
                    return [task for task in tasks if time.monotonic() - task.began >= QUICK_SECONDS]
        return []

    def _read(self, gauge: Gauge) -> Progress | None:
        if not (reading := gauge.reading):
            return None
        done, total, unit = reading
        shown = self._shown.setdefault(unit, _Shown(gauge, before=0))
        if shown.gauge is not gauge:
            if time.monotonic() - gauge.began < SECOND_COUNT_SECONDS:
                return None
            shown.gauge, shown.before = gauge, shown.total
        shown.done = max(shown.done, shown.before + min(done, total - 1))
        shown.total = max(shown.before + total, shown.done + 1)
        return Progress(done=shown.done, total=shown.total, unit=unit)
