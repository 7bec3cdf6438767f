import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from PIL import Image

from tests.engines.samples import look, picture
from tests.support.pipeline import pdf_pages, word_file

RECAST = Path(sys.executable).with_name("recast")


def recast(*arguments, cwd=None):
    return subprocess.run([RECAST, *arguments], cwd=cwd, capture_output=True, text=True)


def test_a_bad_file_does_not_stop_the_rest_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "bad.png").write_bytes(picture()[:40])
    (tmp_path / "good.png").write_bytes(original := picture())
    run = recast(
        "convert", "bad.png", "gone", "good.png", "--to=PNG", "--set=width=10", "--json", cwd=tmp_path
    )
    bad, gone, good = map(json.loads, run.stdout.splitlines())
    assert (run.returncode, run.stderr) == (1, "")
    assert (bad["error"]["code"], gone["error"]["code"]) == ("corrupt_input", "source_not_found")
    assert look(tmp_path / good["outputs"][0]["files"][0]["path"]).size == (10, 5)
    assert (tmp_path / "good.png").read_bytes() == original


def pictures(folder, *names):
    """Each is as wide as its place in `names`, plus 10."""
    for width, name in enumerate(names, 10):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (width, 8)).save(folder / name)
    return names


def widths(folder):
    return {str(path.relative_to(folder)): look(path).width for path in folder.rglob("*") if path.is_file()}


def test_outputs_say_which_source_they_are_from(tmp_path):
    names = pictures(tmp_path, "a.png", "A.gif", "may/b.png", "june/b.png", "c.png")
    run = recast("convert", *names, "--to=jpg", "-o", "out", "--json", cwd=tmp_path)
    assert [json.loads(line)["id"] for line in run.stdout.splitlines()] == list(names)
    expected = {"a-png/a.jpg": 10, "A-gif/A.jpg": 11, "may/b.jpg": 12, "june/b.jpg": 13, "c.jpg": 14}
    assert widths(tmp_path / "out") == expected


def test_many_files_of_one_name_keep_their_own_text_and_only_verbose_logs(tmp_path):
    for number in range(40):
        (tmp_path / f"in/{number}").mkdir(parents=True)
        (tmp_path / f"in/{number}/a.html").write_text(f"<p>Page {number}" * (number != 7))
    run = recast("convert", "in", "--to=md", "--to=txt", "-o", "out", cwd=tmp_path)
    assert run.stderr == "39 succeeded, 1 failed\n" and "engine" not in run.stdout
    made = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.glob("out/**/*.*")}
    assert made == {f"out/{n}/a.{to}": f"Page {n}\n" for n in range(40) if n != 7 for to in ("md", "txt")}
    assert "engine ready" in recast("convert", "in/0/a.html", "--to=md", "--verbose", cwd=tmp_path).stderr


def test_a_folder_keeps_its_structure(tmp_path):
    pictures(tmp_path, "a.png", "deep/a.png", ".hidden/b.png", "out/old.png")
    (tmp_path / "notes.zip").touch()
    run = recast("convert", ".", "--to=jpg", "-o", "out", cwd=tmp_path)
    assert run.returncode == 1 and "notes.zip: failed" in run.stdout
    assert widths(tmp_path / "out") == {"a.jpg": 10, "deep/a.jpg": 11, "old.png": 13}
    assert "No file was found" in recast("convert", "deep", "--to=jpg", "--include=x", cwd=tmp_path).stderr


def test_a_quick_file_waits_its_turn_to_print(tmp_path):
    word_file(tmp_path / "a.docx", "Words")
    run = recast("convert", "a.docx", *pictures(tmp_path, "a.png"), "--to=pdf", "--json", cwd=tmp_path)
    assert [json.loads(line)["id"] for line in run.stdout.splitlines()] == ["a.docx", "a.png"]
    assert [pdf_pages(tmp_path / name / "a.pdf") for name in ("a-docx", "a-png")] == [["Words"], [""]]


def test_a_terminal_shows_progress_and_results_stay_on_stdout(tmp_path):
    screen, terminal = pty.openpty()
    command = [RECAST, "convert", *pictures(tmp_path, "a.png", "b.png"), "--to=jpg", "--json"]
    env, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, env=env) as run:
        os.close(terminal)
        with (
            os.fdopen(screen, "rb", buffering=0) as output,
            suppress(OSError),
        ):  # how a terminal says "the end"
            while chunk := output.read(4096):
                shown += chunk
        assert [json.loads(line)["status"] for line in run.stdout] == ["succeeded"] * 2
    assert b"2/2" in shown


def test_ctrl_c_leaves_only_whole_files(tmp_path):
    pictures(tmp_path / "in", *(f"{number:03}.png" for number in range(600)))
    command = [RECAST, "convert", "in", "--to=jpg", "-o", "out", "--json"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as run:
        first = run.stdout.readline()
        tasks = Path(f"/proc/{run.pid}/task").glob("*/children")
        workers = [pid for children in tasks for pid in children.read_text().split()]
        run.send_signal(signal.SIGINT)
        listed = [json.loads(line)["outputs"][0]["files"][0]["path"] for line in (first, *run.stdout)]
    assert run.returncode == 130 and len(listed) < 600
    assert workers and not [pid for pid in workers if Path("/proc", pid).exists()]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [Path(path).name for path in listed]
    assert sorted(widths(tmp_path / "out").values()) == list(range(10, 10 + len(listed)))


def test_wrong_usage():
    run = recast("convert", "a.png", "--to", "jpgg")
    assert run.returncode == 2 and "did you mean 'jpg'" in run.stderr


def test_formats():
    rows = {
        row["from"]: row["to"] for row in map(json.loads, recast("formats", "--json").stdout.splitlines())
    }
    assert "dpi" in rows["docx"]["png"] and "dpi" not in rows["jpg"]["png"]
    assert "docx" in recast("formats").stdout
