"""Real files from other projects, through the command line: directly, and through the local pipeline."""

import csv
import json
import os
import runpy
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recast_local.testing import LocalPipeline
from tests.engines.samples import corpus

RECAST = Path(sys.executable).with_name("recast")
# A file for each main engine, one with a password, and a damaged one.
SAMPLE = (
    "page-breaks.docx",
    "email.html",
    "four-sheets.xlsx",
    "cmyk.jpg",
    "h264.mov",
    "with-password.pdf",
    "corrupt.jpg",
)


def rows(folder, *kinds):
    if not folder.is_dir():
        return []
    with (folder / "MANIFEST.tsv").open(encoding="utf-8") as file:
        cases = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [
            (folder.resolve() / case["file"], case) for case in cases if case["file"].startswith(kinds or "")
        ]


def groups(only):
    """What each file must give, by the command that converts it. A start costs more than a conversion."""
    found = defaultdict(dict)
    for path, case in [*rows(corpus(".")), *rows(corpus("../samples"), "scan/", "text/", "mail/")]:
        if only and path.name not in only:
            continue
        expected = json.loads(case["expect"])
        options = [word for option in expected.pop("set", []) for word in ("--set", option)]
        options += ["--password", expected.pop("password")] if "password" in expected else []
        found[case["to"], tuple(options), "error" in expected][path] = expected
    return found


def check_corpus(command, folder, variables, only=()):
    checker = runpy.run_path(corpus("..") / "check-corpus")

    def faults(number, key, cases):
        target, own, fails = key
        options = ["--to", target, "-o", folder / str(number), "--json", *own]
        run = subprocess.run(
            [RECAST, *command, *cases, *options], env=os.environ | variables, capture_output=True, text=True
        )
        printed = map(json.loads, run.stdout.splitlines())
        results = {Path(result["source"]).name.partition("#")[0]: result for result in printed}
        assert (sorted(results), run.returncode) == (sorted(path.name for path in cases), fails), run
        for path, expected in cases.items():
            result = results[path.name]
            assert (result.get("error") or {}).get("code") == expected.get("error"), result
            if not fails:
                files = [Path(file["path"]) for file in result["outputs"][0]["files"]]
                for fault in checker["differences"](expected, checker["measure"](files, target)):
                    yield f"{path.name} to {target}: {fault}"

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(list, (faults(n, *group) for n, group in enumerate(groups(only).items()))))
    assert found and not any(found), found


@pytest.mark.timeout(400)
def test_the_corpus_directly(tmp_path):
    check_corpus(["convert"], tmp_path, {})


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    "only", [pytest.param(SAMPLE, id="sample"), pytest.param((), id="all", marks=pytest.mark.exhaustive)]
)
def test_the_corpus_through_the_pipeline(tmp_path, only):
    corpus("MANIFEST.tsv")  # skips before anything starts
    with LocalPipeline(tmp_path / "data") as pipeline:
        check_corpus(["submit", "--wait"], tmp_path, pipeline.variables, only)
