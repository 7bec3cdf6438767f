"""A conversion in slices, as the job makes it, on one set of engines."""

import shutil
from pathlib import Path

import pytest
import pyvips
from PIL import Image

from recast_engines.sliced_steps import EarlierStep, Sliced, SlicedStep
from recast_engines.slices import Slicing, all_but


def convert_in_slices(engines, source, outputs, into, *, tasks=2, password=None):
    """The conversion, and the cuts that it was made from. A slice sees only the bytes that it asked for."""
    given = {"name": source.name, "password": password}
    with pytest.raises(Sliced) as raised:
        engines.convert(source, outputs, into / "inputs", slicing=Slicing(0, tasks), **given)
    into.mkdir(parents=True, exist_ok=True)
    done = {
        key: EarlierStep.model_validate_json(step.model_dump_json())
        for key, step in raised.value.earlier.items()
    }
    for cut in raised.value.cuts:
        step, whole = SlicedStep.model_validate_json(cut.step.model_dump_json()), cut.input or source
        for number, each in enumerate(cut.slices):
            file = into / f"{step.key}-{number}"
            absent = all_but([*each.ranges, *cut.common], whole.stat().st_size) if each.ranges else ()
            input = without(absent, whole, file.with_suffix(".in"))
            engines.do_slice(step, each.what, input, file, absent=absent, password=password)
            done.setdefault(step.key, []).append((each.what, Path(shutil.copy(file, f"{file}.join"))))
    return engines.convert(source, outputs, into / "outputs", done=done, **given), raised.value.cuts


def tiff_of_lines(path, lines):
    """A scan with a small page for each."""
    inks = (pyvips.Image.text(line, font="Liberation Serif 12", dpi=200) for line in lines)
    size = 840, 200
    first, *rest = (
        Image.frombytes("L", size, bytes(ink.embed(60, 80, *size).invert().write_to_memory())) for ink in inks
    )
    first.save(path, save_all=True, append_images=rest, dpi=(200, 200))
    return path


def without(absent, whole, path):
    sparse = bytearray(whole.read_bytes())
    for start, end in absent:
        sparse[start:end] = bytes(end - start)
    path.write_bytes(sparse)
    return path
