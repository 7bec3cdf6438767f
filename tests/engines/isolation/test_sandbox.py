"""Each layer alone, beside a run with none, which shows that the attempts can succeed."""

import json
import os
import subprocess
import sys

import pytest

ATTEMPTS = """
import json, socket, subprocess, sys
from pathlib import Path
from recast_engines.isolation import sandbox
layer, marker, port, folder = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4])
if eval(layer) is False:
    sys.exit(77)
attempts = {
    "connect": lambda: socket.create_connection(("127.0.0.1", port)),
    "read": marker.read_text,
    "read in a child": lambda: subprocess.run(["cat", marker], check=True, capture_output=True),
    "write": lambda: marker.write_text("changed"),
    "work": lambda: (folder / "out" / "file").write_text("result"),
    "import": lambda: (__import__("json.tool"), __import__("_decimal"), __import__("PIL.Image")),
}
def succeeds(attempt):
    try:
        return attempt() is not False
    except (OSError, ImportError, subprocess.CalledProcessError):
        return False
print(json.dumps([name for name, attempt in attempts.items() if not succeeds(attempt)]))
"""


@pytest.mark.parametrize(
    ("layer", "denied"),
    [
        ("None", []),
        ("sandbox.deny_network()", ["connect"]),
        ("sandbox.restrict_files(folder)", ["read", "read in a child", "write"]),
        pytest.param(
            "sandbox.become(39999)",
            ["read", "read in a child", "write"],
            marks=pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user"),
        ),
    ],
)
def test_a_layer_alone(canary, layer, denied):
    canary.text.chmod(0o600)
    folder = canary.folder / "worker"
    (folder / "out").mkdir(parents=True)
    (folder / "out").chmod(0o777)
    command = [sys.executable, "-P", "-c", ATTEMPTS, layer, canary.text, str(canary.port), folder]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode == 77:
        pytest.skip("this kernel has no Landlock")
    assert json.loads(run.stdout) == denied, run.stderr
    assert canary.called == ("connect" not in denied)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
def test_packages_in_a_closed_folder_still_find_their_data(tmp_path):
    tmp_path.chmod(0o700)
    (site := tmp_path / "site").mkdir(0o755)
    (site / "data").write_text("found")
    (site / "library.py").write_text(
        "from pathlib import Path; print(Path(__file__).resolve().with_name('data').read_text())"
    )
    script = "from recast_engines.isolation import sandbox; sandbox.become(39999); import library"
    assert subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": site}) == b"found\n"
