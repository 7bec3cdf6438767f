"""Replacing each picture with a smaller one, in its own object, so that nothing else in the PDF changes."""

import math
import os
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import pikepdf
from pikepdf import Name, Stream

from recast_engines.families.finish import encoding, stored, uses
from recast_engines.families.finish.encoding import Encoded
from recast_engines.shared.pdf_objects import Node, at, remove
from recast_engines.task import MEGA, Task

LEAST_BYTES = 2000
WORTH_REPLACING = 0.9  # a smaller gain does not pay for a second loss
SECONDS_PER_MEGAPIXEL, MEGABYTES_PER_MEGAPIXEL = 0.03, 16
SLOWNESS_OF_JPEG_2000 = 10
UNREADABLE = OSError, ValueError, SyntaxError, zlib.error, pikepdf.PdfError, pikepdf.DataDecodingError


def shrink(pages: list[Node], quality: int, task: Task) -> bool:
    """Returns whether any picture changed. One that is damaged, or too large to hold, stays as it is."""
    most = min(task.limits.megapixels, task.limits.memory_megabytes * 0.6 / MEGABYTES_PER_MEGAPIXEL)
    found = [
        use
        for use in uses.of(pages)
        if 0 < _megapixels(use.picture) <= most and _bytes(use.picture) > LEAST_BYTES
    ]
    if not found:
        return False
    lanes, changed = _probe([use.picture for use in found], task), False
    begun = deque[tuple[Stream, Future[Encoded | None]]]()
    with ThreadPoolExecutor(lanes) as threads:
        for use in found:
            with suppress(*UNREADABLE):
                if picture := stored.read(use.picture):
                    mask, points = stored.read_mask(use.picture), (use.width, use.height)
                    work = threads.submit(
                        encoding.smaller, picture, mask, points, quality, is_mask=use.is_mask
                    )
                    begun.append((use.picture, work))
            if len(begun) > lanes:
                changed |= _replace(*begun.popleft())
        while begun:
            changed |= _replace(*begun.popleft())
    return changed


def _probe(pictures: list[Stream], task: Task) -> int:
    """Returns how many to work on side by side."""
    each = max(map(_megapixels, pictures)) * MEGABYTES_PER_MEGAPIXEL
    room = min(task.limits.memory_megabytes, task.spare_megabytes) * 0.6
    lanes = max(1, min(len(os.sched_getaffinity(0)), len(pictures), int(room // each)))
    work = sum(
        _megapixels(picture) * (SLOWNESS_OF_JPEG_2000 if at(picture, "/Filter") == Name.JPXDecode else 1)
        for picture in pictures
    )
    task.expect(seconds=work * SECONDS_PER_MEGAPIXEL / lanes, megabytes=lanes * each)
    return lanes


def _replace(picture: Stream, work: Future[Encoded | None]) -> bool:
    try:
        made = work.result()
    except UNREADABLE:
        return False
    if not made or len(made.content) > WORTH_REPLACING * _bytes(picture):
        return False
    if not made.indexed and (base := stored.base_space(picture)) != picture.ColorSpace:
        picture.ColorSpace = base
        remove(picture, "/Decode")
    picture.write(made.content, filter=Name(made.filter))
    remove(picture, "/DecodeParms", "/DL")
    picture.Width, picture.Height, picture.BitsPerComponent = *made.size, 8
    return True


def _megapixels(picture: Stream) -> float:
    return math.prod(stored.size_of(picture)) / MEGA


def _bytes(picture: Stream) -> int:
    return length if isinstance(length := at(picture, "/Length"), int) else 0
