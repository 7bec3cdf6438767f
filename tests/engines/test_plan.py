"""The plan as a graph, run through real workers with a table and options that only these tests have."""

import re
from typing import Annotated

import pytest
from pydantic import Field

from recast.formats import Recipe
from recast.messages.option_scopes import Applies, In
from recast.messages.output import Output, RemoteOutput
from recast_engines import Source
from recast_engines.plan import plan
from scripts import generate
from tests.engines.samples import refused

RECIPES = (
    Recipe("scribe", ("txt",), ("html",), onward=True),
    Recipe("scribe", ("html",), ("pdf",), onward=True),
    Recipe("scribe", ("md",), ("pdf",)),
    Recipe("scribe", ("pdf",), ("png", "txt"), onward=True),
    Recipe("scribe", ("pdf",), ("pdf",)),
    Recipe("scribe", ("png",), ("jpg",)),
    Recipe("scribe", ("json",), ("csv",)),
    Recipe("scribe", ("pdf",), ("pdf",), joins=True, onward=True),
    Recipe("scribe", ("pdf",), ("pdf",), extra="read"),
    Recipe("scribe", ("pdf",), ("pdf",), extra="finish"),
)


class Wanted(RemoteOutput):
    read: Annotated[bool | None, Applies(In(extra="read", selects=True))] = Field(None, description="Read.")
    stamp: Annotated[str | None, Applies(In(extra="finish", outputs=("pdf",), selects=True))] = None


@pytest.fixture
def run(stub_engines, tmp_path):
    """Returns the name and text of each output's files, and the calls that the engine had."""
    engines = stub_engines(recipes=RECIPES)

    def run(texts, *outputs):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        sources = [Source(tmp_path / name, name) for name in texts]
        source, name = (sources, "all") if len(sources) > 1 else sources[0][:2]
        result = engines.convert(source, [Wanted(**o) for o in outputs], tmp_path / "out", name=name)
        files = [{path.name: path.read_text().splitlines() for path in output} for output in result.files]
        return files, [warning.message for warning in result.warnings]

    return run


def test_three_hops_print_only_the_wanted_page_and_keep_its_number(run):
    files, calls = run({"a.txt": "one\ntwo\nthree"}, {"format": "png", "pages": 2})
    assert files == [{"a-2.png": ["png(pdf(html(two)))"]}]
    assert calls == ["1: a txt to html", "2: a html to pdf", "3: a pdf to png"]


def test_a_step_takes_each_of_the_files_that_the_step_before_made(run):
    files, _ = run({"a.txt": "one\ntwo"}, {"format": "jpg"})
    assert list(files[0].values()) == [["jpg(png(pdf(html(one))))"], ["jpg(png(pdf(html(two))))"]]


def test_several_sources_are_joined_in_order(run):
    texts = {"a.txt": "one\ntwo", "b.md": "three", "c.pdf": "%PDF-1.7 four"}
    files, calls = run(texts, {"format": "pdf", "stamp": "S"}, {"format": "png", "pages": 3})
    joined = ["pdf(pdf(html(one)))", "pdf(pdf(html(two)))", "pdf(pdf(three))", "pdf(pdf(%PDF-1.7 four))"]
    assert files == [
        {"all.pdf": [f"finish S({line})" for line in joined]},
        {"all-3.png": ["png(pdf(pdf(three)))"]},
    ]
    assert [re.sub(r"\d: ", "", call) for call in calls] == [
        *("a.txt: a txt to html", "a.txt: a html to pdf", "b.md: b md to pdf", "c.pdf: c pdf to pdf"),
        *("a+b+c pdf to pdf", "all pdf finish pdf", "all pdf to png"),
    ]


def test_each_part_takes_an_early_step_unless_only_some_pages_are_wanted(stub_engines, tmp_path):
    engines = stub_engines(recipes=tuple(row._replace(early=row.extra == "read") for row in RECIPES))
    (source := tmp_path / "a.pdf").write_text("%PDF-1.7 a")
    outputs = [Wanted(format="pdf", read=True), Wanted(format="pdf", read=True, pages=2)]
    result = engines.convert([Source(source, "a.pdf")] * 2, outputs, tmp_path / "out", name="all")
    assert [path.read_text().splitlines() for [path] in result.files] == [
        ["pdf(pdf(read(%PDF-1.7 a)))"] * 2,
        ["read(pdf(pdf(%PDF-1.7 a)))"],
    ]


def test_options_switch_steps_on_and_equal_steps_run_once(run):
    files, calls = run(
        {"a.txt": "one"},
        {"format": "pdf", "read": False},
        {"format": "pdf", "read": True, "stamp": "S"},
        {"format": "png", "read": True, "stamp": "only for pdf"},
        {"format": "txt", "read": True},
    )
    assert [line for output in files for [line] in output.values()] == [
        "pdf(html(one))",
        "finish S(read(pdf(html(one))))",
        "png(read(pdf(html(one))))",
        "txt(read(pdf(html(one))))",
    ]
    assert calls == [
        *("1: a txt to html", "2: a html to pdf", "3: a pdf read pdf"),
        *("4: a pdf finish pdf", "5: a pdf to png+txt"),
    ]


def test_scattered_pages_keep_their_numbers(run):
    text = "\n".join(f"p{number}" for number in range(1, 10))
    files, _ = run({"a.txt": text}, {"format": "png", "pages": "2,8-"}, {"format": "png", "pages": "5,20"})
    assert [list(output.values()) for output in files] == [
        [[f"png(pdf(html(p{number})))"] for number in numbers] for numbers in ((2, 8, 9), (5,))
    ]
    assert [re.findall(r"\d+", name)[-1] for output in files for name in output] == ["2", "8", "9", "5"]


def test_an_engine_has_a_step_taken_only_for_the_outputs_that_need_it(run):
    files, calls = run(
        {"a.txt": "scan"}, {"format": "txt"}, {"format": "png"}, {"format": "pdf", "read": True}
    )
    assert [line for output in files for [line] in output.values()] == [
        "txt(read(pdf(html(scan))))",
        "png(pdf(html(scan)))",
        "read(pdf(html(scan)))",
    ]
    assert [call.partition(": a ")[2] for call in calls].count("pdf read pdf") == 1


@pytest.mark.parametrize(
    ("texts", "output", "message"),
    [
        ({"a.txt": "one", "b.json": "[1]"}, {"format": "pdf"}, "json, which cannot become pdf"),
        ({"a.json": "[1]", "b.json": "[2]"}, {"format": "csv"}, "cannot become one csv file"),
        ({"a.md": "one"}, {"format": "png"}, "cannot become png; choose from pdf."),
    ],
)
def test_what_the_table_cannot_do_is_refused(run, texts, output, message):
    with refused("unsupported_conversion", message):
        run(texts, output)


def steps(source, *outputs, model=Output, **table):
    planned, _ = plan(source, [model(**output) for output in outputs], **table)
    return [(s.extra or s.engine, [(p.output.format, p.output.pages) for p in s.products]) for s in planned]


def test_previews_share_the_wanted_pdf():
    assert steps("docx", {"format": "png", "pages": 2}, {"format": "pdf"}, {"format": "jpg"}) == [
        ("office", [("pdf", None)]),
        ("pdf", [("png", "2"), ("jpg", None)]),
    ]


def test_a_preview_alone_exports_only_its_page():
    assert steps("docx", {"format": "png", "pages": 7}) == [
        ("office", [("pdf", "7")]),
        ("pdf", [("png", "1")]),
    ]


def test_an_extra_step_works_only_on_the_pages_that_are_wanted_of_it():
    outputs = {"format": "txt", "pages": "7-8", "read": True}, {"format": "png", "pages": 5}
    assert steps("html", *outputs, model=Wanted, recipes=RECIPES) == [
        ("scribe", [("pdf", "5,7-8")]),
        ("read", [("pdf", "2-3")]),
        ("scribe", [("txt", "1-2")]),
        ("scribe", [("png", "1")]),
    ]


@pytest.mark.parametrize(
    ("options", "engine"), [({}, "office"), ({"encoding": "cp1252"}, "office"), ({"header": 0}, "table")]
)
def test_an_option_selects_between_two_recipes(options, engine):
    assert steps("xls", {"format": "xlsx", **options}) == [(engine, [("xlsx", None)])]


def test_a_declared_option_becomes_a_typed_keyword():
    assert '    read: bool | None\n    """Read."""\n' in generate.keywords(Wanted)
