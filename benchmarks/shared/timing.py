"""Time Recast and a peer on the same inputs, taking turns so that the machine's noise falls on both."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Made = TypeVar("Made")
Side = Callable[[Path, Path], Made]  # converts a source into an empty folder

WARM_UPS = 2
# Either side may tidy up after it has answered, which must not be charged to the other.
PAUSE_SECONDS = 0.05


def compare(
    title: str,
    *,
    make: Callable[[Path, int], Path],
    recast: Side[Made],
    peer: Side[Made],
    check: Callable[[int, Made, Made], None],
    rounds: int,
    pause: float = PAUSE_SECONDS,
) -> float:
    """Print the median time of each side, and return how many times faster Recast is.

    `make` writes the input for a seed into a folder. `check` gets the seed and both results, Recast's
    first, and raises unless they are equally good. Neither is timed.
    """
    seconds: tuple[list[float], list[float]] = [], []
    for seed in range(WARM_UPS + rounds):
        with tempfile.TemporaryDirectory() as scratch:
            source, results = make(Path(scratch), seed), {}
            for side in (0, 1) if seed % 2 else (1, 0):
                folder = Path(tempfile.mkdtemp(dir=scratch))
                time.sleep(pause)
                started = time.perf_counter()
                results[side] = (recast, peer)[side](source, folder)
                seconds[side].append(time.perf_counter() - started)
            check(seed, results[0], results[1])
    ours, theirs = (statistics.median(times[WARM_UPS:]) * 1000 for times in seconds)
    print(f"  {title:<32} Recast {ours:7.1f} ms   peer {theirs:7.1f} ms   {theirs / ours:5.2f}x", flush=True)
    return theirs / ours
