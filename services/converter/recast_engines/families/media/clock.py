"""Where the clock of a ts, mpg or flv file jumps, as it does between recordings that were put end to end."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from recast_engines.families.media import probing

# In seconds.
LONGEST_STEP = 1.0  # after a packet's end; the next one that comes later begins a new run
LONGEST_STEP_BACK = 0.1
MOST_SKEW = 2.0  # between the picture and the sound that lie side by side in a file
LONGEST_PAUSE = 60.0

MPEG_TICKS = 90_000
MPEG_TURN = 1 << 33  # ticks, after which the clock starts again
BREAK = re.compile(r"Packet corrupt \(stream = (\d+), dts = (\d*)")
ENTRIES = "packet=stream_index,pts_time,dts_time,duration_time,pos,flags"

Packet = tuple[int, float, float, float, int, bool]


@dataclass
class Run:
    """Packets of one stream whose times follow on from each other."""

    stream: int
    start: float
    end: float
    jump: float  # from the run before it
    places: "array[int]" = field(default_factory=lambda: array("q"))  # of the packets that state a time
    begins_with_key: bool = False
    last_key_place: int = 0
    packets: int = 0
    filled: float = 0  # the sum of the packets' lengths
    shift: float = 0  # that makes it follow on from what comes before it
    begins_a_piece: bool = False

    @property
    def is_steady(self) -> bool:
        return self.filled >= max(LONGEST_STEP, 0.95 * (self.end - self.start))


def read(source: list[str], streams: Sequence[int], video: int | None) -> tuple[list[Run], set[int]]:
    """The runs, in the order in which they begin, and the streams that lost packets. Nothing is decoded."""
    wanted = "-v", "repeat+warning", "-of", "csv=p=0", "-show_entries", ENTRIES
    with closing(probing.Probe(source, wanted)) as probe:
        found, breaks = probe.read(lambda lines: _runs(_packets(lines, streams), video), _breaks)
    runs, endings = found
    runs.sort(key=lambda run: run.places[0])
    _close_jumps(runs)
    return runs, {stream for stream, _ in breaks - endings}


def _runs(packets: Iterable[Packet], video: int | None) -> tuple[list[Run], set[tuple[int, int]]]:
    """With the stream and the ticks of each frame that may end a file which the next follows without a loss.

    A ts numbers its packets, and each file starts afresh. ffmpeg takes that for a loss in the frame before.
    """
    runs, latest, times = list[Run](), dict[int, Run](), dict[int, tuple[float, float]]()
    endings = set[tuple[int, int]]()
    for stream, shown, decoded, length, place, is_key in packets:
        before, due = times.get(stream, (math.inf, math.inf))
        # The time of a packet that has no place of its own is only the demuxer's guess.
        if place >= 0 and not before - LONGEST_STEP_BACK <= decoded <= due + LONGEST_STEP:
            latest[stream] = Run(stream, shown, shown, decoded - due if stream in latest else 0)
            runs.append(latest[stream])
        elif stream not in latest or abs(decoded - due) > LONGEST_STEP:
            continue
        elif shown > decoded + LONGEST_STEP:  # guessed from the next piece
            shown = decoded + length
        run, times[stream] = latest[stream], (decoded, decoded + length)
        is_on_time = not run.packets or decoded - due < 0.9 * length
        if stream == video and is_key and is_on_time and before < math.inf:
            endings.add((stream, round(before * MPEG_TICKS) % MPEG_TURN))
        run.start, run.end = min(run.start, shown), max(run.end, shown + length)
        run.packets, run.filled = run.packets + 1, run.filled + length
        if place >= 0 and place not in run.places[-1:]:
            run.places.append(place)
        if is_key and place >= 0:
            run.last_key_place = place
            run.begins_with_key |= run.packets == 1
    return runs, endings


def _packets(lines: Iterable[str], streams: Sequence[int]) -> Iterator[Packet]:
    for line in lines:
        row = line.replace("N/A", "").split(",")
        if len(row) >= 6 and int(row[0]) in streams and (row[1] or row[2]):
            times = float(row[1] or row[2]), float(row[2] or row[1]), float(row[3] or 0)
            yield int(row[0]), *times, int(row[4] or -1), row[5].startswith("K")


def _breaks(log: Iterable[str]) -> set[tuple[int, int]]:
    return {(int(m[1]), int(m[2] or -1)) for line in log if (m := BREAK.search(line))}


def _close_jumps(runs: Sequence[Run]) -> None:
    """The picture and the sound move together, so that they stay in step however many pieces there are."""
    latest, shift, end = dict[int, Run](), 0.0, -math.inf
    for group in _side_by_side(runs):
        first = group[0]
        if latest and (len(group) > 1 or _is_a_join(first, latest)):
            first.begins_a_piece, shift = True, end - min(run.start for run in group)
        for run in group:
            latest[run.stream], run.shift = run, shift
        # A time that reception has garbled must not move all that follows.
        end = max([end, *(run.end + shift for run in group if run.packets > 1 or not run.jump)])


def _side_by_side(runs: Sequence[Run]) -> list[list[Run]]:
    groups = list[list[Run]]()
    for run in runs:
        last = groups[-1] if groups else []
        if len(last) == 1 and last[0].stream != run.stream and abs(last[0].start - run.start) <= MOST_SKEW:
            last.append(run)
        else:
            groups.append([run])
    return groups


def _is_a_join(run: Run, latest: dict[int, Run]) -> bool:
    """One stream may only pause, as a screen recording does while nothing moves."""
    if any(other.places[-1] > run.places[0] for other in latest.values()):
        return False
    before = latest.get(run.stream)
    return not 0 <= run.jump <= LONGEST_PAUSE or bool(before and before.is_steady and run.is_steady)
