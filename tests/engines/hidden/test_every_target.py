"""Every source that can hide something, to every target, with a marker in each hiding place."""

import zipfile
from importlib import import_module
from pathlib import Path

import pikepdf
import pyarrow.parquet
import pytest

from recast import formats
from recast_engines.shared.hidden.rule import Hidden
from tests.engines.samples import page_texts

BUILDERS = {
    format: build
    for module in sorted(Path(__file__).parent.glob("*.py"))
    if not module.name.startswith("test_")
    for format, build in getattr(import_module(f"tests.engines.hidden.{module.stem}"), "SOURCES", {}).items()
}
PICTURES = ("png", "jpg", "webp")
RECORDS = ("csv", "json", "jsonl", "parquet")
GRID = {Hidden.ROWS, Hidden.COLUMNS, Hidden.CELLS}


def unpacked(path):
    yield path.read_bytes()
    if path.suffix == ".pdf":
        yield "".join(page_texts(path)).encode()
        with pikepdf.open(path) as pdf:
            for each in pdf.objects:
                if isinstance(each, pikepdf.Stream):
                    yield repr(each.stream_dict).encode()
                    if each.get("/Subtype") != "/Image":
                        yield each.read_bytes()
                else:
                    yield repr(each).encode()
    elif path.suffix == ".parquet":
        yield str(pyarrow.parquet.read_table(path).to_pydict()).encode()
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())


def found(markers, paths):
    """In any of the spellings that a PDF or a package has for text."""
    content = b"\n".join(part for path in paths for part in unpacked(path)).lower()
    spellings = {
        marker: [marker.encode(code) for code in ("utf-8", "utf-16-be", "utf-16-le")] for marker in markers
    }
    return {
        marker
        for marker, each in spellings.items()
        if any(spelling.lower() in content or spelling.hex().encode() in content for spelling in each)
    }


def warned(result):
    messages = [warning.message for warning in result.warnings if warning.code == "hidden_content"]
    return {kind for kind in Hidden if any(f"has {kind}," in message for message in messages)}


@pytest.fixture(scope="module", params=BUILDERS)
def source(request, engines, tmp_path_factory):
    return request.param, *BUILDERS[request.param](tmp_path_factory.mktemp("hiding"), engines)


def test_every_format_that_can_hide_something_is_walked():
    assert set(BUILDERS) >= {*formats.DOCUMENTS, *formats.SLIDES, *formats.READABLE_WORKBOOKS, "pdf"} - {
        "wpd"
    }  # nothing here writes one


def test_an_output_shows_what_a_reader_would_see(convert, source):
    format, path, visible, markers = source
    kinds = set(markers.values())
    for target in set(formats.targets_of(format)) - set(formats.EDITABLE):
        result = convert(path, {"format": target, "width": 99} if target in PICTURES else target)
        leaked = {markers[marker] for marker in found(markers, result.files[0])}
        assert target in PICTURES or found([visible], result.files[0]), target
        if target in RECORDS:
            assert (leaked, warned(result)) == (kinds & GRID, kinds), target
        elif target in ("txt", "md"):
            assert (leaked, warned(result)) == (set(), kinds)
        elif (format, target) != ("pdf", "pdf"):  # a page that stays a PDF is not redacted
            assert (leaked, warned(result)) == (set(), kinds & {Hidden.DELETED_TEXT}), target


def test_it_stays_hidden_in_a_file_that_keeps_it(convert, source):
    format, path, visible, markers = source
    keeping = ("pdf",) if format == "pdf" else formats.EDITABLE
    for target in set(formats.targets_of(format)) & set(keeping):
        result = convert(path, target)
        [made], dropped = result.files[0], "content_dropped" in [each.code for each in result.warnings]
        assert dropped or format == "pdf" or found(markers, [made]) == set(markers), target
        assert found([visible, *markers], convert(made, "txt").files[0]) == {visible}, target


def test_it_is_included_when_asked_for_or_else_warned_of(convert, source):
    format, path, _, markers = source
    for target in {"txt", "md", "csv"} & set(formats.targets_of(format)):
        result = convert(path, {"format": target, "hidden": True})
        shown = found(markers, result.files[0])
        assert shown, target
        assert {kind for marker, kind in markers.items() if marker not in shown} == warned(result), target
