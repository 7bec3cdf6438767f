"""Putting the files that answer a request's outputs into the caller's folder, under their final names."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from recast.files import naming
from recast.messages.result import File, OutputFiles
from recast_engines.isolation.assignments import Made
from recast_engines.plan import Product, ancestors
from recast_engines.shared import pages


def deliver(
    stem: str, answers: Sequence[Product], made: Mapping[Product, Made], into: Path
) -> list[OutputFiles]:
    parts = [(answer.output.format, _parts(answer, made[answer])) for answer in answers]
    into.mkdir(parents=True, exist_ok=True)
    return [
        OutputFiles(
            format=answer.output.format,
            files=[
                File.at(_place(file.path, into / name), file.facts)
                for file, name in zip(made[answer].files, names, strict=True)
            ],
            ocr_pages=_ocr_pages(answer, made),
        )
        for answer, names in zip(answers, naming.output_names(stem, parts), strict=True)
    ]


def _parts(product: Product, made: Made) -> list[int | str | None]:
    held = pages.spans(product.held_pages)
    return [pages.original(part, held) if isinstance(part, int) else part for _, part, _ in made.files]


def _ocr_pages(answer: Product, made: Mapping[Product, Made]) -> str | None:
    """Only the answer's own pages: another output may have had more of them read."""

    def originals(product: Product, places: Sequence[int]) -> set[int]:
        held = pages.spans(product.held_pages)
        return {pages.original(place, held) for place in places}

    read = {
        n for product in (*ancestors(answer), answer) for n in originals(product, made[product].ocr_pages)
    }
    if not read:
        return None
    own = originals(answer, pages.within(answer.output.pages, max(read)))
    return pages.spell(pages.united((number, number) for number in read & own)) or None


def _place(file: Path, path: Path) -> Path:
    try:
        os.link(file, path)
    except FileExistsError:
        raise
    except OSError:  # another file system
        with file.open("rb") as original, path.open("xb") as copy:
            shutil.copyfileobj(original, copy)
    return path
