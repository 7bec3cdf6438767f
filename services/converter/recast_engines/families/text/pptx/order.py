"""The order in which a slide is read: it is cut at its widest gap, again and again."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from recast_engines.shared.structure.blocks import Block

Box = list[float]  # a left, top, width and height
ACROSS, DOWN = 0, 1
OVERLAP = 90_000  # by which boxes may reach into each other, as their text keeps that far from the edge
MOST_CUT = 300


class Piece(NamedTuple):
    box: Box
    blocks: list[Block]


class Band(NamedTuple):
    gap: float  # before it
    pieces: list[Piece]


def in_order(pieces: list[Piece]) -> Iterator[Block]:
    waiting = [sorted(pieces, key=lambda piece: (piece.box[DOWN], piece.box[ACROSS]))]
    while waiting:
        group = waiting.pop()
        if 1 < len(group) <= MOST_CUT:
            waiting += reversed(_cut(group))
        else:
            yield from (block for piece in group for block in piece.blocks)


def around(pieces: list[Piece]) -> Box:
    starts = [min(piece.box[axis] for piece in pieces) for axis in (ACROSS, DOWN)]
    ends = [max(piece.box[axis] + piece.box[axis + 2] for piece in pieces) for axis in (ACROSS, DOWN)]
    return [*starts, ends[ACROSS] - starts[ACROSS], ends[DOWN] - starts[DOWN]]


def _cut(pieces: list[Piece]) -> list[list[Piece]]:
    columns, rows = _bands(pieces, ACROSS), _bands(pieces, DOWN)
    if len(columns) == len(rows) == 1:
        first = min(pieces, key=lambda piece: (piece.box[DOWN], piece.box[ACROSS]))
        return [[first], [piece for piece in pieces if piece is not first]]
    # Such as terms on the left and their meanings on the right.
    paired = len(columns) == 2 and len(rows) > 2 and all(len(row.pieces) == 2 for row in rows)
    stepped = len(rows) == len(pieces) and len(columns) < len(rows)  # nothing stands beside anything
    bands = rows if paired or stepped or _widest(rows) >= _widest(columns) else columns
    cuts = [at for at, band in enumerate(bands) if band.gap >= 0.9 * _widest(bands)]
    runs = (bands[start:end] for start, end in pairwise([0, *cuts, len(bands)]))
    return [[piece for band in run for piece in band.pieces] for run in runs]


def _widest(bands: list[Band]) -> float:
    return max(band.gap for band in bands)


def _bands(pieces: list[Piece], axis: int) -> list[Band]:
    extents = []
    for piece in pieces:
        start, size = piece.box[axis], piece.box[axis + 2]
        margin = min(OVERLAP, size / 4)
        extents.append((start + margin, start + size - margin, piece))
    bands: list[Band] = []
    reach = float("-inf")
    for start, end, piece in sorted(extents, key=lambda extent: extent[0]):
        if not bands or start > reach:
            bands.append(Band(start - reach if bands else -1, []))
        bands[-1].pieces.append(piece)
        reach = max(reach, end)
    return bands
