"""Build the images and try them: `make images`.

It checks their contents, and runs the doctor against a pipeline whose services are in containers, with the
commands and variables that would be deployed. It then tries the example converter, and the engines' tests.
"""

import asyncio
import copy
import json
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import uvloop

from recast_local.access.iam import Caller
from recast_local.apis.run.metadata import answer_metadata
from recast_local.core import data_folder
from recast_local.core.faults import Faults
from recast_local.http.server import HttpServer
from recast_local.runtime import running
from recast_local.stack.graph import Graph, evaluate
from recast_local.stack.names import DEFAULT_ACCOUNT
from scripts.images import builders, engine_tests, own_converter
from scripts.images.starts import Fault, Starts, free_port

STARTS = 5
IMAGE_OF = {"gateway": "gateway", "api": "gateway", "converter": "converter", "job": "converter"}


def containers_of(graph: Graph) -> dict[str, dict[str, Any]]:
    found = {}
    for resource in graph.of("cloudrunv2.Service") + graph.of("cloudrunv2.Job"):
        template = resource.inputs["template"]
        found[resource.inputs["labels"]["recast-role"]] = template.get("template", template)["containers"][0]
    return found


def check_contents(starts: Starts) -> None:
    if starts.run("gateway", "id", "-u").strip() == "0":
        raise Fault("The gateway runs as root.")
    engines = "recast_engines", "pyvips", "pypdfium2", "pyarrow"
    listing = f"from importlib.util import find_spec; print(*filter(find_spec, {engines}))"
    if found := starts.run("gateway", "python", "-c", listing).strip():
        raise Fault(f"The gateway holds {found}.")
    # First, because whatever uses fontconfig rewrites a stale cache.
    cache = "cat /var/cache/fontconfig/* | md5sum"
    before, after = starts.run("converter", "sh", "-c", f"{cache}; fc-list >/dev/null; {cache}").splitlines()
    if before != after:
        raise Fault("The converter's font cache is stale.")
    report = starts.run("converter", "recast", "doctor", "--json")
    sandbox = next(line for line in map(json.loads, report.splitlines()) if line["check"] == "sandbox")
    if "user" not in sandbox["detail"].partition(";")[0]:
        raise Fault("The converter's engines run as root.")
    print(f"The converter's sandbox: {sandbox['detail']}")


def check_pipeline(data: Path) -> None:
    print("\nThe pipeline, with the gateway, the converter and the job in their images:", flush=True)
    doctor = [
        sys.executable,
        "-m",
        "recast",
        "doctor",
        "--timeout=120",
        f"--env={data / data_folder.ENV_FILE}",
    ]
    if subprocess.run(doctor).returncode:
        logs = "".join(path.read_text(errors="replace") for path in sorted(data.glob("logs/*.log")))
        raise Fault(f"The pipeline does not work in the images. Its logs:\n{logs}")


def check_local_image(starts: Starts) -> None:
    print("\nThe local runtime's image:", flush=True)
    where = ["--host=127.0.0.2", f"--storage-port={free_port()}", f"--pubsub-port={free_port()}"]
    print(starts.run("local", "recast", "serve", *where, "--", "recast", "doctor", "--timeout=120"))


def measure(starts: Starts, containers: dict[str, dict[str, Any]], endpoint: str) -> None:
    for image in builders.DOCKERFILES:
        size = starts.run(image, "sh", "-c", "du --one-file-system -s -BMB / 2>/dev/null | cut -f1").strip()
        print(f"{image:<10} {size} unpacked")
    for role in "gateway", "api", "converter":
        up, down = zip(
            *(starts.service(IMAGE_OF[role], containers[role], endpoint) for _ in range(STARTS)), strict=True
        )
        print(
            f"{role:<10} first answer after {statistics.median(up):.2f} s (median of {STARTS}, "
            f"{min(up):.2f} to {max(up):.2f}); ends within {max(down):.2f} s of SIGTERM"
        )
    print(f"{'job':<10} ends {starts.job(containers['job']):.2f} s after SIGTERM")


async def try_images(builder: builders.Docker | builders.Buildah, graph: Graph, data: Path) -> None:
    prefixes = {image: builder.prefix(image) for image in builders.DOCKERFILES}
    as_deployed = copy.deepcopy(containers_of(graph))
    for role, container in containers_of(graph).items():
        container["commands"] = [*prefixes[IMAGE_OF[role]], *container["commands"]]
    async with running(graph, data, speed=1, faults=Faults([])) as runtime:
        metadata = HttpServer(partial(answer_metadata, graph, Caller(DEFAULT_ACCOUNT, "images")), spool=data)
        await metadata.start(runtime.cloud.cleanups)
        starts = Starts(builder, prefixes, metadata.address)
        await asyncio.to_thread(check_contents, starts)
        with data_folder.announce(data, runtime.env):
            await asyncio.to_thread(check_pipeline, data)
        await asyncio.to_thread(check_local_image, starts)
        await asyncio.to_thread(measure, starts, as_deployed, runtime.cloud.endpoint)


def main() -> None:
    with closing(builders.choose()) as builder, tempfile.TemporaryDirectory(prefix="recast-data-") as data:
        for image in builders.DOCKERFILES:
            builder.build(image)
        try:
            uvloop.run(try_images(builder, evaluate(), Path(data)))
            own_converter.run(builder)
            engine_tests.run(builder)
        except Fault as fault:
            sys.exit(str(fault))


main()
