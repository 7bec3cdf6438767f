"""Each job in `shared/jobs.py`, small and large, through each interface that users call.

Every run has new inputs. FEATURES="hls,bundle" runs only the jobs named, and FEATURES_SEED repeats a run.
"""

import io
import json
import os
import random
import shutil
import statistics
import tempfile
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import requests
import yaml

import recast
from benchmarks.shared.jobs import JOBS, OWN_CONVERTERS
from recast.files import own_converters
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines
from recast_engines.engines import Source
from recast_local.testing import LocalPipeline
from tests.engines.samples import page_texts
from tests.support.pipeline import new_id, run_cli

SMALL_ROUNDS = 3
PAUSE_SECONDS = 0.2  # the last request's tidying up is not this one's cost
BUNDLE = "claim"


def run(rounds):
    seed = int(os.environ.get("FEATURES_SEED", random.randrange(10_000)))
    names = os.environ.get("FEATURES", ",".join(JOBS)).split(",")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as open_things:
        interfaces = Interfaces(Path(scratch), open_things).by_name
        print(f"  {f'milliseconds, seed {seed}':<44}" + "".join(f"{name:>9}" for name in interfaces))
        for name in names:
            job = JOBS[name]
            # The first round of the small input starts the engines.
            for size, untimed, timed in (job.sizes[0], 1, min(rounds, SMALL_ROUNDS)), (job.sizes[1], 0, 1):
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    source = job.write(Path(folder), seed, size)
                    times = [_round(interfaces, source, job.output, folder) for _ in range(untimed + timed)]
                medians = (statistics.median(each) * 1000 for each in zip(*times[untimed:], strict=True))
                title = f"{name}, {size:,} {job.unit}"
                print(f"  {title:<44}" + "".join(f"{each:9,.0f}" for each in medians), flush=True)


def _round(interfaces, source, output, scratch):
    """The seconds of each interface, from the files on disk to the outputs. All must make the same."""
    seconds, made = [], []
    for name, convert in interfaces.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        time.sleep(PAUSE_SECONDS)
        began = time.perf_counter()
        convert(source, output, folder)
        seconds.append(time.perf_counter() - began)
        made.append([_content(file) for file in sorted(folder.rglob("*")) if file.is_file()])
        assert made[0] and made[-1] == made[0], f"{name} made other files than the engines"
        shutil.rmtree(folder)
    return seconds


def _content(file):
    """A PDF holds the time at which it was made."""
    return page_texts(file) if file.suffix == ".pdf" else file.read_bytes()


class Interfaces:
    def __init__(self, folder, open_things):
        self._stack = _stack_with_api(folder)
        converters = own_converters.install(own_converters.read(self._stack), self._stack.parent, print)
        self._engines = open_things.enter_context(Engines(Limits(), converters=converters))
        self._pipeline = open_things.enter_context(LocalPipeline(folder / "data", stack=self._stack))
        self._client = open_things.enter_context(recast.Client.from_env(self._pipeline.env_file))
        self._http = open_things.enter_context(requests.Session())
        self._http.trust_env = False
        self._http.hooks["response"].append(lambda answer, **_: answer.raise_for_status())
        self._url = f"{self._pipeline.variables['RECAST_API_URL']}/v1"
        self.by_name = {
            "engines": self._by_engines,
            "convert": self._by_convert,
            "submit": self._by_submit,
            "client": self._by_client,
            "API": self._by_api,
        }

    def _by_engines(self, source, output, folder):
        if isinstance(source, list):
            self._engines.convert(
                [Source(each, each.name) for each in source], [Output(**output)], folder, name=BUNDLE
            )
        else:
            self._engines.convert(source, [Output(**output)], folder, name=source.name)

    def _by_convert(self, source, output, folder):
        stack = ["--stack", self._stack] if isinstance(source, Path) and source.suffix == ".clm" else []
        run_cli(None, "convert", *_arguments(source, output, folder), *stack, check=True)

    def _by_submit(self, source, output, folder):
        """With an id of its own, or a bundle would find its earlier result."""
        run_cli(self._pipeline, "submit", *_arguments(source, output, folder), "--id", new_id(), check=True)

    def _by_client(self, source, output, folder):
        if isinstance(source, list):
            self._client.merge(source, output, name=BUNDLE, id=new_id()).wait().download(folder)
        else:
            self._client.submit(source, output).wait().download(folder)

    def _by_api(self, source, output, folder):
        if isinstance(source, list):
            request = {"id": new_id(), "name": BUNDLE, "sources": [self._uploaded(each) for each in source]}
            result = self._http.post(f"{self._url}/requests?wait=600", json=request | {"outputs": [output]})
            (file,) = result.json()["outputs"][0]["files"]
            (folder / f"{BUNDLE}.pdf").write_bytes(self._http.get(file["url"]).content)
            return
        form = {"to": output["format"]} | _options(output)
        answer = self._http.post(
            f"{self._url}/convert", form, files={"file": (source.name, source.read_bytes())}
        )
        if answer.headers["Content-Type"] == "application/zip":
            zipfile.ZipFile(io.BytesIO(answer.content)).extractall(folder)
        else:
            (folder / f"made.{output['format']}").write_bytes(answer.content)

    def _uploaded(self, file):
        link = self._http.post(
            f"{self._url}/uploads", json={"name": file.name, "bytes": file.stat().st_size}
        ).json()
        self._http.request(link["method"], link["url"], headers=link["headers"], data=file.read_bytes())
        return link["source"]


def _stack_with_api(folder):
    path = Path(shutil.copytree(OWN_CONVERTERS, folder / "stack"), "Pulumi.claims.yaml")
    stack = yaml.safe_load(path.read_text())
    stack["config"]["recast:tenants"]["demo"]["api"] = True
    path.write_text(yaml.safe_dump(stack))
    return path


def _options(output):
    return {key: json.dumps(value).strip('"') for key, value in output.items() if key != "format"}


def _arguments(source, output, folder):
    files = [*source, "--merge", BUNDLE] if isinstance(source, list) else [source]
    options = (f"--set={key}={value}" for key, value in _options(output).items())
    return *files, "--to", output["format"], *options, "-o", folder
