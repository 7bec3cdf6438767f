"""What was read on pages, and the file in which a slice hands that to the join."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from recast_engines.families.ocr.layer import Layer
from recast_engines.families.ocr.reading import Way


class Found(NamedTuple):
    """On a page that is not blank."""

    number: int
    layer: Layer | None  # None if it has no text that can be read
    doubtful: bool
    way: Way  # in which it was read
    guess: Way | None  # the one that was tried first, if the page has too few words to be sure to correct it


def write(pages: Iterable[Found], path: Path) -> None:
    rows = [
        (number, layer and (b64encode(layer.packed).decode(), *layer[1:]), *rest)
        for number, layer, *rest in pages
    ]
    path.write_text(json.dumps(rows))


def read(path: Path) -> Iterator[Found]:
    for number, layer, doubtful, way, guess in json.loads(path.read_bytes()):
        layer = layer and Layer(b64decode(layer[0]), *layer[1:])
        yield Found(number, layer, doubtful, Way(*way), guess and Way(*guess))
