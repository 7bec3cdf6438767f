"""Recast as a user installs it: outside the checkout, from a wheel or from a git URL."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.pipeline import ROOT, pdf_pages, word_file

UV = Path(sys.executable).with_name("uv")
PINS = str(ROOT / "requirements/dev.txt")
# With the versions that `make setup` installed, everything comes from uv's cache.
ENV = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("RECAST_", "PYTHON"))},
    "PATH": f"{UV.parent}:{os.environ['PATH']}",
    "UV_CONSTRAINT": PINS,
    "UV_BUILD_CONSTRAINT": PINS,
}


def run(*command, status=0, **options):
    done = subprocess.run(command, **{"env": ENV, "capture_output": True, "text": True, **options})
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "venv/bin/python"
        run(UV, "venv", "--python", sys.executable, folder / "venv")
        word_file(folder / "letter.docx", "Dear reader")

    def install(self, requirement):
        run(UV, "pip", "install", "--python", self.python, "--reinstall-package=recast-pipeline", requirement)
        self.borrow_bytecode()

    def borrow_bytecode(self):
        """Or most of the test is compiling libraries. Python ignores a file whose source differs."""
        ours = Path(sysconfig.get_path("purelib"))
        theirs = self.folder / "venv" / ours.relative_to(sys.prefix)
        for folder, _, _ in os.walk(theirs):
            cache = Path(folder, "__pycache__")
            compiled = ours / cache.relative_to(theirs)
            if compiled.is_dir() and not cache.exists():
                with suppress(shutil.Error):  # another file system
                    shutil.copytree(compiled, cache, copy_function=os.link)

    def packages(self):
        listing = run(UV, "pip", "list", "--python", self.python, "--format=freeze").stdout
        return {line.partition("==")[0] for line in listing.splitlines()}

    def recast(self, arguments, status=0):
        env = ENV | {"PATH": f"{self.python.parent}:/usr/bin:/bin"}
        return run("recast", *arguments.split(), status=status, env=env, cwd=self.folder)

    def advice(self, arguments):
        [message] = self.recast(arguments, status=1).stderr.splitlines()
        return shlex.split(message.rpartition(": ")[2])

    def convert_through_the_pipeline(self, into):
        self.recast(f"serve -- recast submit letter.docx --to pdf --wait -o {into}")
        return pdf_pages((self.folder / into / "letter.pdf").read_bytes())


@pytest.fixture
def repository(tmp_path):
    """The work tree as it is now, committed to a repository of its own."""
    folder = tmp_path / "repository"
    for name in "sdk", "infra", "services", "local", "workflows":
        shutil.copytree(
            ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ROOT / "pyproject.toml", ROOT / "README.md", *ROOT.glob("LICEN*"):
        shutil.copy(file, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]:
        run(*git, *command)
    return folder


# One test and one environment, since a second would install the same libraries again.
def test_the_base_install_then_a_wheel_then_a_git_url(tmp_path, repository):
    run(
        UV, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, "-o", tmp_path, repository
    )
    [wheel] = tmp_path.glob("*.whl")
    user = Installation(tmp_path)

    user.install(wheel)
    heavy = {"pulumi", "pulumi-gcp", "fastapi", "pyvips", "pillow", "pypdfium2", "pyarrow"}
    assert not heavy & user.packages()
    assert "docx" in user.recast("formats").stdout
    assert user.advice("convert letter.docx --to pdf")[-1] == f"recast-pipeline[engines] @ {wheel.as_uri()}"
    assert wheel.as_uri() in user.recast("doctor", status=1).stdout
    line = user.advice("serve")
    assert line[-1] == f"recast-pipeline[local] @ {wheel.as_uri()}"

    run(*line)
    user.borrow_bytecode()
    assert heavy <= user.packages()
    assert user.convert_through_the_pipeline("from-wheel") == ["Dear reader"]

    user.install(f"recast-pipeline[local] @ git+{repository.as_uri()}")
    assert user.convert_through_the_pipeline("from-git") == ["Dear reader"]
    run(UV, "pip", "uninstall", "--python", user.python, "lark")
    line = user.advice("serve")
    assert line[-1].startswith(f"recast-pipeline[local] @ git+{repository.as_uri()}@")
    run(*line)
    assert "lark" in user.packages()
