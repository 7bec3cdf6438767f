"""Writing pictures, for every engine that makes them."""

from pathlib import Path
from typing import Any

import pyvips

from recast.formats import LONGEST_SIDE
from recast_engines.shared import resolution
from recast_engines.task import Task

# No operation's result may be reused: the next file has the same path.
pyvips.cache_set_max(0)

SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "jpg": {"Q": 85},
    "png": {"compression": 3},
    "webp": {"Q": 80, "effort": 2},
    "avif": {"Q": 55, "effort": 2},
    "gif": {"effort": 4},
    "tiff": {"compression": "deflate"},
}


def scale_to_fit(
    width: float, height: float, format: str, box: tuple[int | None, int | None], task: Task
) -> float:
    """The factor, at most 1, that fits a picture inside the wanted box and what the format can hold."""
    wanted = min(1, (box[0] or width) / width, (box[1] or height) / height)
    if (side := LONGEST_SIDE.get(format)) and max(width, height) * wanted > side:
        task.warn(
            "scaled_down", f"The picture was scaled down, because {format} holds {side:,} pixels a side."
        )
        return side / max(width, height)
    return wanted


def save(image: pyvips.Image, path: Path, quality: int | None = None, **options: Any) -> None:
    """Write an sRGB or grey image with no metadata, in the format of the path's extension, and check it."""
    options = SAVE_OPTIONS[path.suffix[1:]] | ({"Q": quality} if quality else {}) | options
    resolution.write(image, path, keep="none", **options)
    if pyvips.Image.new_from_file(str(path)).width != image.width:
        raise ValueError("the written picture has the wrong size")
