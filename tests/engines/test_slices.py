"""Pages that are done in slices come out as they do when done whole."""

import hashlib
import os

import pytest
from PIL import Image

from recast.errors import RequestError
from recast.messages.output import Output
from recast_engines.isolation import supervisor
from recast_engines.isolation.workers import Workers
from recast_engines.sliced_steps import Sliced
from recast_engines.slices import Slicing, all_but
from tests.engines.clips import ffmpeg
from tests.engines.families.test_ocr import TEXTS, WHOLE_PAGE, scan, scanned, stored
from tests.engines.pdfs import build, packed, words
from tests.engines.samples import page_texts
from tests.support.slices import convert_in_slices, tiff_of_lines, without


def told(conversion):
    """All that a result says, with each file's name and content."""

    def content(path):  # a PDF has an id of its own
        return page_texts(path) if path.suffix == ".pdf" else hashlib.sha256(path.read_bytes()).hexdigest()

    facts = [
        each.model_dump(exclude={"files": {"__all__": {"uri", "path", "bytes"}}})
        for each in conversion.outputs
    ]
    files = [(path.name, content(path)) for paths in conversion.files for path in paths]
    return conversion.source_info, conversion.warnings, facts, files


def compared(engines, source, outputs, folder, password=None):
    outputs = [Output(**each) for each in outputs]
    whole = engines.convert(source, outputs, folder / "whole", name=source.name, password=password)
    joined, cuts = convert_in_slices(engines, source, outputs, folder / "joined", password=password)
    assert told(joined) == told(whole)
    for ours, theirs in zip(joined.files, whole.files, strict=True):
        assert sum(path.stat().st_size for path in ours) <= sum(path.stat().st_size for path in theirs) * 1.02
    return joined, [(cut.step.engine, sum(each.units for each in cut.slices)) for cut in cuts]


def test_a_locked_scan_is_read_and_drawn_in_slices(engines, tmp_path):
    pages = [WHOLE_PAGE, WHOLE_PAGE, words("Typed already"), WHOLE_PAGE.replace("/S", "/G")]
    source = tmp_path / "scan.pdf"
    source.write_bytes(packed(scanned(pages, G=stored(scan("Every quiz is over by July 29"))), "secret"))
    outputs = [
        {"format": "pdf", "ocr": True, "pages": "2-4"},
        {"format": "png", "pages": "1,3-4", "dpi": 30},
        {"format": "jpg", "pages": "2", "dpi": 20},
    ]

    joined, cuts = compared(engines, source, outputs, tmp_path, "secret")

    assert sorted(cuts) == [("ocr", 2), ("pdf", 4)]
    texts = [text.strip() for text in page_texts(joined.files[0][0])]
    assert texts == [TEXTS["eng"], "Typed already", "Every quiz is over by July 29"]


def test_the_join_of_a_tiff_takes_no_step_again_and_keeps_the_warnings(engines, tmp_path, monkeypatch):
    """The second page begins a slice, and only the first shows that it is in German."""
    lines = [TEXTS["deu"], "Tür 12", TEXTS["eng"], "\N{BLACK CIRCLE}"]
    source = tiff_of_lines(tmp_path / "scan.tiff", lines)
    asked, run = [], Workers.run

    def noting(self, engine, *others, **named):
        asked.append(engine)
        return run(self, engine, *others, **named)

    monkeypatch.setattr(Workers, "run", noting)

    joined, cuts = compared(engines, source, [{"format": "txt"}, {"format": "md"}], tmp_path)

    assert cuts == [("ocr", 4)]
    assert asked.count("image") == 2, "once for the whole conversion, and once before the cut"
    assert joined.files[0][0].read_text().split() == " ".join(lines[:3]).split()
    assert "no_text_found" in [warning.code for warning in joined.warnings]


@pytest.mark.parametrize("output", [{"format": "png", "dpi": 10}, {"format": "pdf", "ocr": True}])
def test_a_slice_needs_only_its_own_pictures_and_fails_without_them(engines, tmp_path, output):
    faint = (
        Image.frombytes("L", (200, 200), os.urandom(40_000)).point(lambda n: n // 16) for _ in "ABCDEFGH"
    )
    pictures = dict(zip("ABCDEFGH", map(stored, faint), strict=True))
    pages = [
        (WHOLE_PAGE.replace("/S", f"/{name}"), "/CropBox[0 0 99 99]/Annots[<</Subtype/Link/Dest[@p8/Fit]>>]")
        for name in pictures
    ]
    (source := tmp_path / "scan.pdf").write_bytes(packed(scanned(pages, **pictures), "secret"))
    given, size = {"password": "secret"}, source.stat().st_size
    with pytest.raises(Sliced) as raised:
        engines.convert(source, [Output(**output)], tmp_path, name="a.pdf", slicing=Slicing(0, 1), **given)
    [cut] = raised.value.cuts
    first = cut.slices[0]  # enough pages for several processes to draw them

    def made(ranges):
        absent = all_but([*ranges, *cut.common], size)
        input = without(absent, source, tmp_path / "input")
        engines.do_slice(cut.step, first.what, input, tmp_path / "slice", absent=absent, **given)

    assert first.units == len(first.ranges) == 4
    assert sum(end - start for start, end in [*first.ranges, *cut.common]) < size * 0.6
    made(first.ranges)
    assert cut.common[-1][0] < size - 4096
    *others, (start, end) = first.ranges
    with pytest.raises(RequestError):
        made([*others, (start, start + 2000), (start + 2001, end)])
    source.write_bytes(source.read_bytes() + b"\n99 0 obj\n<</Length 9")  # an update that was cut off
    with pytest.raises(RequestError, match="damaged"):
        engines.convert(source, [Output(**output)], tmp_path, name="a.pdf", slicing=Slicing(0, 1), **given)


@pytest.mark.parametrize("format", ["png", "mp4", "hls"])
def test_a_join_frees_each_slice_that_it_has_read(engines, tmp_path, monkeypatch, format):
    source = tmp_path / ("a.pdf" if format == "png" else "a.mp4")
    if format == "png":
        source.write_bytes(build([words("Short")] * 2))
    else:
        ffmpeg("-f lavfi -i testsrc2=s=32x24:r=30:d=17 -preset ultrafast -g 30", source)
    freed, release = [], supervisor._release

    def noting(slices):
        freed.extend(what for what, _ in slices if len(slices) == 1)  # at the end, all go together
        release(slices)
        assert not any(path.stat().st_size for _, path in slices)

    monkeypatch.setattr(supervisor, "_release", noting)

    _, [cut] = convert_in_slices(engines, source, [Output(format=format, width=16)], tmp_path)

    assert freed[: len(cut.slices) - 1] == [each.what for each in cut.slices[:-1]]
    assert not list(tmp_path.glob("*.join"))
    if format != "png":
        large, slicing = [Output(format=format, bitrate=1000)], Slicing(0, 2, megabytes=2)
        with pytest.raises(RequestError, match="more than the 2 MB of memory"):
            engines.convert(source, large, tmp_path, name=source.name, slicing=slicing)


@pytest.mark.parametrize(("pages", "least_seconds"), [(3, 1), (1, 0)])
def test_a_file_is_done_whole_where_slicing_does_not_pay(convert, pages, least_seconds):
    source, slicing = build([words("Short")] * pages), Slicing(least_seconds, 20)
    assert len(convert(source, {"format": "png", "dpi": 20}, name="a.pdf", slicing=slicing).files[0]) == pages
