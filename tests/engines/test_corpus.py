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


def groups(only):
    """What each file must give, by the command that converts it. A start costs more than a conversion."""
    found = defaultdict(dict)
    with corpus("MANIFEST.tsv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if only and Path(case["file"]).name not in only:
                continue
            expected = json.loads(case["expect"])
            key = case["to"], expected.pop("password", None), "error" in expected
            found[key][corpus(case["file"])] = expected
    return found


def check_corpus(command, folder, variables, only=()):
    checker = runpy.run_path(corpus("..") / "check-corpus")

    def faults(number, key, cases):
        target, password, fails = key
        options = ["--to", target, "-o", folder / str(number), "--json"]
        options += ["--password", password] if password else []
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
