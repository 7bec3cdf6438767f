"""What the tasks of a heavy file fetch, and the limits that hold for it. test_waves.py has its usual way."""

import gzip
import io
import os
from types import SimpleNamespace

import pytest
from PIL import Image

from recast.ledger.records import PinnedSource
from recast.messages.storage_uri import StorageUri
from recast_converter import cuts
from recast_converter.heavy import fetching
from recast_local.stack.graph import evaluate
from tests.engines.families.test_ocr import WHOLE_PAGE, scanned, stored
from tests.support.pipeline import PATIENCE, tenant, write_stack
from tests.support.rig import Rig


@pytest.mark.parametrize("packed", [False, True])
def test_a_task_fetches_only_the_ranges_of_its_slice(rig, tmp_path, monkeypatch, packed):
    monkeypatch.setattr(fetching, "GAP_BYTES", 10)
    monkeypatch.setattr(cuts, "PIECE_BYTES", 64)
    (source := tmp_path / "source").write_bytes(content := os.urandom(1000))
    uri, objects = StorageUri.parse(rig.owner.upload(source)), rig.owner.objects
    if packed:
        blob = rig.owner.cloud.storage.bucket(uri.bucket).blob(uri.name)
        blob.content_encoding = "gzip"
        blob.upload_from_string(gzip.compress(content))
    attempt = SimpleNamespace(
        converter=SimpleNamespace(objects=objects),
        run=SimpleNamespace(accepted=SimpleNamespace(pinned=[PinnedSource(uri, objects.pin(uri))])),
        folder=tmp_path,
        downloaded=[],
        download=lambda: [source],
        check=lambda: None,
    )

    ranges = [(900, 950), (-5, 20), (25, 200), (30, 40), (990, 5000), (2000, 3000)]
    with fetching.Fetcher(attempt).part(None, ranges) as (file, absent):
        sparse = content[:200] + bytes(700) + content[900:950] + bytes(40) + content[990:]
        assert file.read_bytes() == (content if packed else sparse)
        assert list(absent) == ([] if packed else [(200, 900), (950, 990)])


@pytest.mark.exhaustive
def test_a_limit_on_one_file_holds_for_the_outputs_and_not_for_the_slices(tmp_path):
    (source := tmp_path / "noise.pdf").write_bytes(
        scanned([WHOLE_PAGE] * 40, S=stored(Image.frombytes("L", (600, 600), os.urandom(360_000))))
    )
    settings = {"timeouts": {"split": 0.001}, "limits": {"outputMegabytes": 1}}
    stack = write_stack(tmp_path, {"acme": tenant("acme", maxInFlight={"job": 3})}, **settings)
    with Rig(evaluate(stack), tmp_path, speed=100) as rig:
        too_large = {"format": "png", "dpi": 400, "pages": "1", "optional": True}
        result = rig.app.client.submit(source, [{"format": "png", "dpi": 144}, too_large]).wait(PATIENCE)

        assert (result.status, result.route) == ("succeeded", "job"), result.error
        assert "slice refused" in rig.logs()
        pages, refused = result.outputs
        assert [Image.open(io.BytesIO(rig.app.content(file.uri))).width for file in pages.files] == [600] * 40
        assert refused.error.code == "limit_exceeded"


@pytest.mark.exhaustive
def test_slices_are_joined_if_the_outputs_fit_and_refused_once_they_cannot(tmp_path):
    """A page takes 4 MB, and a task has 630 MB for files and processes together."""
    noise = stored(Image.frombytes("L", (2000, 2000), os.urandom(4_000_000)))
    (source := tmp_path / "noise.pdf").write_bytes(scanned([WHOLE_PAGE] * 400, S=noise))
    stack = write_stack(tmp_path, {"acme": tenant("acme", maxInFlight={"job": 3})}, timeouts={"split": 0.001})
    [job] = (graph := evaluate(stack)).of("cloudrunv2.Job")
    for variable in job.inputs["template"]["template"]["containers"][0]["envs"]:
        if variable["name"] == "RECAST_MEMORY_MEGABYTES":
            variable["value"] = "700"
    with Rig(graph, tmp_path, speed=10) as rig:
        output = {"format": "png", "dpi": 480}
        fits = rig.app.client.submit(source, output | {"pages": "1-72"}).wait(PATIENCE * 3)
        assert (fits.status, fits.route) == ("succeeded", "job"), fits.error
        assert sum(file.bytes for file in fits.files) > 280e6
        assert "slices too large" not in rig.logs()

        error = rig.app.client.submit(source, output).wait(PATIENCE * 3).error
        assert error.code == "limit_exceeded"
        assert "left beside the source" in error.message
        assert rig.logs().count("slices fetched") == 1
