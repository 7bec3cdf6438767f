"""How far a conversion has come: what the engines count, and what the caller is shown."""

import json
import random
import struct
import wave
import zipfile
from contextlib import contextmanager
from math import inf, nan

import pytest
from PIL import Image

from recast.messages.output import Output
from recast_engines import Source, meter
from recast_engines.isolation import exchange
from recast_engines.meter import Meter
from tests.engines.hidden.workbooks import xlsb_parts, xlsb_sheet
from tests.engines.samples import zipped
from tests.engines.spreadsheets import xls_record
from tests.support.pipeline import picture


class Watched(Meter):
    """Looks as each count ends."""

    def __init__(self):
        super().__init__()
        self.seen = []

    @contextmanager
    def gauge(self):
        with super().gauge() as gauge:
            yield gauge
            self.seen.append(str(self.read()))


def pages(path):
    first, *others = (Image.new("L", (40, 40), 255) for _ in range(5))
    first.save(path, save_all=True, append_images=others)


def silence(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 8000 * 5))


def bare_xls(texts):
    cells = (struct.pack("<4HB", row, 0, 0, len(text), 0) + text.encode() for row, text in enumerate(texts))
    start = xls_record(0x809, struct.pack("<2H12x", 0x600, 0x10))
    start += xls_record(0x200, struct.pack("<2I2H2x", 0, len(texts), 0, 1))
    return start + b"".join(xls_record(0x204, cell) for cell in cells) + xls_record(0xA)


@pytest.fixture
def counted(convert, monkeypatch):
    """Converts, and checks that the engine counted up to the total once, in however many passes."""
    said, read = [], exchange.read_progress
    monkeypatch.setattr(exchange, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(exchange, "read_progress", lambda reading: said.append(reading) or read(reading))

    def counted(source, targets, total, unit):
        said.clear()
        conversion = convert(source, *targets, meter=(shown := Watched()))
        done, totals, units = zip(*said, strict=True)
        assert {*units} == {unit} and [*totals, max(done)] == pytest.approx([total] * (len(said) + 1), 0.02)
        assert done[0] < total * 0.6 and any(each.endswith(unit) for each in shown.seen)
        return conversion.files[0][0]

    return counted


def test_pages_are_counted(counted, tmp_path):
    pages(tiff := tmp_path / "a.tiff")
    pdf = counted(tiff, ["pdf"], 5, "pages")
    counted(pdf, ["png", {"format": "txt", "ocr": False}], 5, "pages")
    counted(pdf, [{"format": "pdf", "ocr": True}], 5, "pages")


def test_seconds_are_counted(counted, tmp_path):
    silence(sound := tmp_path / "a.wav")
    counted(sound, ["flac", "mp3"], 5, "seconds")


def test_rows_are_counted(counted, tmp_path):
    texts = [f"x{random.randbytes(500).hex()}" for _ in range(2000)]
    sources = {
        "csv": "".join(f"{text},b\n" for text in texts).encode(),
        "json": json.dumps({"rows": [{"a": text[:550], "b": [{}, {}]} for text in texts]}).encode(),
        "html": ("<table>" + "".join(f"<TR><td>{text[:550]}" for text in texts)).encode(),
        "xls": bare_xls(texts),
        "xlsb": zipped(
            xlsb_parts(("A", 0, xlsb_sheet([[text[:300]] for text in texts]))), zipfile.ZIP_STORED
        ),
    }
    for format, content in sources.items():
        (table := tmp_path / f"a.{format}").write_bytes(content)
        counted(table, ["jsonl"], 2000, "rows")
    counted(counted(tmp_path / "a.csv", ["xlsx"], 2000, "rows"), ["txt"], 2000, "rows")


def test_a_task_sends_nothing_before_its_time(convert, tmp_path, monkeypatch):
    monkeypatch.setattr(exchange, "PROGRESS_SECONDS", 600)
    pages(tiff := tmp_path / "a.tiff")
    convert(tiff, "pdf", meter=(shown := Watched()))
    assert {*shown.seen} == {"0 of 1 steps"}


def test_only_plain_numbers_and_a_known_unit_pass_from_a_worker():
    assert exchange.read_progress([2.9, 7.5, "seconds"]) == (2, 8, "seconds")
    numbers = [[-1, 8], [nan, 8], [1, inf], [1, 10**400], ["1", 8], [0, 0]]
    for said in None, "abc", [1, 8, "a private name"], [1, 8, []], *([*each, "pages"] for each in numbers):
        assert exchange.read_progress(said) is None


def test_what_is_shown_never_falls_or_reaches_its_total(monkeypatch):
    shown, seen = Meter(), []

    def step(*counts):
        with shown.gauge() as gauge:
            seen.append(str(shown.read()))
            for done in counts:
                gauge.reading = done, 8, "pages"
                seen.append(str(shown.read()))
        shown.step_taken()

    shown.expect_steps(3)
    step(5, 2, 9)
    step(1)
    monkeypatch.setattr(meter, "SECOND_COUNT_SECONDS", 0)
    step(1)
    assert [*seen, str(shown.read())] == [
        *("0 of 3 steps", "5 of 8 pages", "5 of 8 pages", "7 of 8 pages"),
        *("1 of 3 steps", "1 of 3 steps"),
        *("2 of 3 steps", "9 of 16 pages", "15 of 16 pages"),
    ]


def test_a_bundles_last_files_show_their_own_counts_if_they_are_long():
    with (shown := Meter()).gauge() as files, shown.gauge() as scan:
        files.reading, scan.reading = (2, 3, "files"), (4, 90, "pages")
        assert str(shown.read()) == "2 of 3 files"
        scan.began -= 60
        assert str(shown.read()) == "4 of 90 pages"
        files.reading = 2, 4, "files"
        assert str(shown.read()) == "2 of 4 files", "one has not been begun"


def test_a_bundle_counts_its_files_and_then_its_steps(engines, tmp_path):
    seen = (shown := Watched()).seen
    sources = [Source(picture(tmp_path / f"{n}.png"), f"{n}.png") for n in range(3)]
    engines.convert(sources, [Output(format="png")], tmp_path / "out", name="all", meter=shown)
    assert "0 of 3 files" in seen and seen[-3:] == ["2 of 3 files", "0 of 2 steps", "1 of 2 steps"]
