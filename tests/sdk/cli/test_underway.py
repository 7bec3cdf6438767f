"""The rows that show how far long conversions have come."""

import io
from types import SimpleNamespace

import pytest

from recast.cli import underway
from recast.cli.progress import report
from recast.messages.result import Progress, Result
from tests.support.pipeline import until


@pytest.fixture
def open_screen(monkeypatch):
    monkeypatch.setattr(underway, "QUICK_SECONDS", 0)
    monkeypatch.setattr(underway, "SECONDS_BETWEEN_LOOKS", 0.01)
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    screen.isatty = lambda: True
    return lambda: monkeypatch.setattr("sys.stderr", screen) or screen


def test_one_files_row_follows_its_unit(open_screen):
    screen, rows = open_screen(), underway.Underway()
    readings = [Progress(done=1, total=2, unit="steps")]
    with rows.watching("in/[red]\x1b.pdf", lambda: readings[-1]), rows.drawn():
        until(lambda: "steps" in screen.getvalue())
        readings.append(Progress(done=3, total=8, unit="pages"))
        until(lambda: "pages" in screen.getvalue())
    assert "3/8" in screen.getvalue() and "[red]" in screen.getvalue() and "\x1b.pdf" not in screen.getvalue()


@pytest.mark.parametrize("many", [False, True])
def test_a_log_gets_lines(capsys, monkeypatch, many):
    monkeypatch.setattr(underway, "LOG_AFTER_SECONDS", 0)
    monkeypatch.setattr(underway, "SECONDS_BETWEEN_LOOKS", 0.001)
    rows, left = underway.Underway(), [None, 1, 2, 55, 56, None]

    def look():
        done = left.pop(0)
        return done and Progress(done=done, total=100, unit="pages")

    def results():
        until(lambda: not left)
        yield from ()

    with rows.watching("in/a\udcff.pdf", look):
        if many:
            report(results(), lambda: 1, ["succeeded"], True, rows)
        else:
            with rows.drawn():
                list(results())
    assert capsys.readouterr() == (
        "",
        "".join(f"in/a\ufffd.pdf: running, {n} of 100 pages\n" for n in (1, 55)),
    )


def test_of_many_only_the_oldest_that_have_no_answer_are_asked(open_screen):
    screen, rows, asked = open_screen(), underway.Underway(), set()

    def sent(id):
        so_far = Progress(done=3, total=8, unit="pages")
        return SimpleNamespace(id=id, name=f"{id}.pdf", progress=lambda: asked.add(id) or so_far)

    def results():
        first, *_ = rows.sent(map(sent, "abcdefg"))
        until(lambda: "d.pdf" in screen.getvalue())
        yield Result(id=first.id, status="succeeded")
        until(lambda: "e.pdf" in screen.getvalue())

    report(rows.answered(results()), lambda: 7, ["succeeded"], False, rows)
    assert asked == {*"abcde"}
