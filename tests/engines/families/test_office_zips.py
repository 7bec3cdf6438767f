"""Zips as careless writers make them. Office opens these, and newer LibreOffices refuse some."""

import io
import warnings
import zipfile

import pytest

from recast.errors import ErrorCode
from tests.engines import samples


def with_part(name):
    def write(source):
        with (
            warnings.catch_warnings(action="ignore"),
            zipfile.ZipFile(file := io.BytesIO(source), "a") as archive,
        ):
            archive.writestr(name, samples.unzipped(source).get(name, b""))
        return file.getvalue()

    return write


def streamed(source):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w") as archive:
        for name, content in samples.unzipped(source).items():
            with archive.open(name, "w", force_zip64=True) as part:
                part.write(content)
    return pipe.getvalue()


FLAWS = {
    "a leading slash": with_part("/extra/_rels/a.xml"),  # as XlsxWriter does for a picture in a cell
    "backslashes": lambda source: samples.zipped(
        {name.replace("/", "\\"): part for name, part in samples.unzipped(source).items()}
    ),
    "a part twice": with_part("docProps/core.xml"),
    "a folder": with_part("docProps/"),
    "padding at the end": lambda source: source + bytes(100),
    "streamed": streamed,
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_it_is_printed(convert, flaw):
    for source in samples.document("Hello"), samples.saved(samples.workbook(["Hello"])):
        [[pdf]] = convert(FLAWS[flaw](source), "pdf").files
        assert samples.page_texts(pdf) == ["Hello"]


def test_a_missing_sheet_or_slide_is_damage(convert):
    (book := samples.workbook(["Text"])).create_sheet().append(["More"])
    for file, part in (book, "xl/worksheets/sheet2.xml"), (samples.slides("A", "B"), "ppt/slides/slide2.xml"):
        parts = samples.unzipped(samples.saved(file))
        del parts[part]
        with samples.refused(ErrorCode.CORRUPT_INPUT):
            convert(samples.zipped(parts), "pdf")
