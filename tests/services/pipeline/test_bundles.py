"""Bundles and optional outputs, from the message to the result."""

import asyncio
import gzip
import json

import pikepdf
import pytest

import recast
from recast.messages.storage_uri import StorageUri
from tests.engines import clips
from tests.engines.samples import zipped
from tests.support.pipeline import PATIENCE, App, new_id, pdf_pages, picture, run_cli, until


def pdf(path, *pages):
    path.parent.mkdir(parents=True, exist_ok=True)
    with pikepdf.new() as made:
        font = {
            "/F": pikepdf.Dictionary({"/Subtype": pikepdf.Name.Type1, "/BaseFont": pikepdf.Name.Helvetica})
        }
        for text in pages:
            page = made.add_blank_page()
            page.Resources = {"/Font": font}
            page.Contents = made.make_stream(f"BT /F 12 Tf 72 72 Td ({text}) Tj ET".encode())
        made.save(path)
    return path


def send(app, sources, status, **fields):
    request = {"id": new_id(), "sources": sources, "outputs": [{"format": "pdf"}], **fields}
    app.publish(request)
    return request, app.event(id=request["id"], status=status)


def test_files_folders_and_objects_join_in_order_once(app, tmp_path):
    for name in ("scan 10", "Scan 2", "scan"):
        pdf(tmp_path / f"scans/{name}.pdf", name)
    prefix = new_id()
    objects = [app.upload(pdf(tmp_path / "o.pdf", f"object {n}"), f"{prefix}/{n}.pdf") for n in (9, 10)]
    long = pdf(tmp_path / "long.pdf", "one", "two", "three")
    sources = [{"uri": long, "title": "End", "pages": 3}, tmp_path / "scans", objects[0][:-5], long]

    result = app.client.merge(sources, name="claim.v2", batch=prefix).wait(PATIENCE)

    pages = ["three", "scan", "Scan 2", "scan 10", "object 9", "object 10", "one", "two", "three"]
    assert pdf_pages(result.read()) == pages
    assert (result.files[0].uri.rpartition("/")[2], result.source) == ("claim.v2.pdf", None)
    assert [uri.partition("#")[0] for uri in result.sources[4:6]] == objects
    assert result.source_info.bytes == sum(len(app.content(uri)) for uri in result.sources)
    trace = app.client.trace(result.id)
    assert (trace.name, trace.source_count) == ("claim.v2", 7)

    async def again():
        submission = await recast.AsyncClient(app.client).merge(sources, name="claim.v2", batch=prefix)
        return await submission.wait(PATIENCE)

    assert asyncio.run(again()).execution_id == result.execution_id
    assert app.client.erase(result.id).wait(PATIENCE).status == "erased"
    assert not any(map(app.exists, result.sources))


def test_a_rerun_gives_no_stale_bundle_of_an_object_that_the_app_cannot_read(app, owner, tmp_path):
    name = f"{new_id()}/a.pdf"
    for text in ("old", "new"):
        source = owner.upload(pdf(tmp_path / "a.pdf", text), name, bucket="acme-uploads")
        assert pdf_pages(app.client.merge([source]).wait(PATIENCE).read()) == [text]


def test_each_error_names_its_source_and_a_replay_pins_them_anew(app, tmp_path):
    first = app.upload(pdf(tmp_path / "a.pdf", "first"))
    late = StorageUri.parse(first.replace("a.pdf", "late.pdf"))

    def store(content):
        blob = app.cloud.storage.bucket(late.bucket).blob(late.name)
        blob.content_encoding = "gzip"
        blob.upload_from_string(content)

    request, event = send(app, [first, str(late)], "failed")
    assert event["error"]["message"].startswith(f"{late} did not exist")

    store(b"not gzip")
    assert app.client.replay(request["id"]).wait(PATIENCE).error.message.startswith(f"{late}: The object")

    store(gzip.compress(pdf(tmp_path / "late.pdf", "late").read_bytes()))
    result = app.client.replay(request["id"]).wait(PATIENCE)
    assert (pdf_pages(result.read()), result.files[0].uri[-11:]) == (["first", "late"], "/bundle.pdf")

    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7 damaged")
    _, event = send(app, [first, app.upload(tmp_path / "a.pdf")], "failed")
    assert "sources.1/a.pdf" in event["error"]["message"]

    store(b"changed")
    app.publish(request)
    error = app.event(id=request["id"], status="rejected")["error"]
    assert (error["code"], f"{late} has changed" in error["message"]) == ("id_conflict", True)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"sources": ["gs://acme-uploads/a", "gs://other/b"]}, "sources.1 (gs://other/b): the bucket"),
        ({"sources": ["gs://acme-uploads/a", {"uri": "gs://acme-uploads/"}]}, "sources.1.uri: must name"),
        ({"sources": ["gs://acme-uploads/a"] * 201}, "at most 200"),
        ({"sources": []}, "at least 1"),
        ({"sources": ["gs://acme-uploads/a", None]}, "sources.1: must be a gs:// URI"),
        ({"source": "gs://acme-uploads/a"}, "not both"),
        ({"via": "cad"}, "cannot join"),
        (
            {"sources": None, "source": "gs://acme-uploads/a", "via": "cad"}
            | {"outputs": [{"format": "pdf", "optional": True}]},
            "cannot be `optional`",
        ),
    ],
)
def test_a_bad_bundle_is_rejected(app, fields, words):
    _, event = send(app, **{"sources": ["gs://acme-uploads/a"]} | fields, status="rejected")
    assert words in event["error"]["message"]


def test_the_longest_bundle_gets_its_result(app, photo):
    folder = "/".join(["é" * 100] * 5)
    sources = [f"gs://{app.resources['bucket']}/{folder}/{n:03}.png" for n in range(200)]
    app.upload(photo, StorageUri.parse(sources[1]).name)

    _, event = send(app, [{"uri": uri, "title": "é" * 256} for uri in sources], "failed")

    assert [bool(each) for each in event["source_generations"]] == [n == 1 for n in range(200)]
    assert "and 196 more did not exist" in event["error"]["message"]


def test_the_commands_merge_and_never_read_their_own_output(pipeline, tmp_path):
    for number in (10, 2):
        pdf(tmp_path / f"in/page-{number}.pdf", f"page {number}")
    pdf(tmp_path / "cover.pdf", "cover")
    batch = new_id()

    def run(*words):
        return run_cli(pipeline, *words, cwd=tmp_path)

    submit = ["submit", "--tenant", "acme", "--batch", batch]
    for command, name in ((["convert"], "all.pdf"), (submit, "all")):
        done = run(*command, "cover.pdf", "in", "--merge", name, "-o", command[0])
        assert "bundle of 3 sources" in done.stdout, done.stderr
        assert pdf_pages(tmp_path / command[0] / "all.pdf") == ["cover", "page 2", "page 10"]
    assert json.loads(run("list", "--tenant", "acme", "--batch", batch, "--json").stdout)["source_count"] == 3
    for words in (
        ["convert/all.pdf", "cover.pdf", "-o", "convert"],
        ["in", "--include", "*.pdf", "-o", "in"],
    ):
        assert (
            "all.pdf would be both an output and a source" in run("convert", *words, "--merge", "all").stderr
        )


def test_the_client_refuses_a_bad_bundle_before_it_sends_anything(app, tmp_path):
    (tmp_path / "empty").mkdir()
    photo, there = picture(tmp_path / "a.png"), f"gs://{app.resources['bucket']}/out/"
    for sources, options, words in [
        ([], {}, "No file was found to merge"),
        ([photo, tmp_path / "empty"], {}, "No file was found in"),
        ([photo] * 201, {}, "at most 200 files"),
        ([photo, tmp_path / "gone.pdf"], {}, "gone.pdf"),
        ([photo, {"uri": photo, "titel": "x"}], {}, "sources.1: unknown field 'titel'"),
        ([there], {"destination": there}, "both an output and a source"),
        ([f"{there}bundle.pdf"], {"destination": there}, "both an output and a source"),
    ]:
        with pytest.raises(recast.RequestError, match=words):
            app.client.merge(sources, **options)


def test_an_optional_output_that_fails_leaves_the_others_and_the_source(pipeline, tmp_path):
    clips.ffmpeg(clips.frames(), clips.H264, silent := tmp_path / "silent.mp4")
    globex = App(pipeline, "globex")  # which deletes sources from the EU

    result = globex.convert(silent, [{"format": "mp3", "optional": True}, "jpg"], origin="DE")

    assert (result.status, result.outputs[0].files) == ("succeeded", [])
    assert [path.name for path in result.download(tmp_path / "out")] == ["silent.jpg"]
    with pytest.raises(recast.RequestError, match="The mp3 was not made"):
        result.read()
    assert "no mp3 (" in run_cli(pipeline, "status", result.id, "--tenant", "globex").stdout
    globex.client.cancel(result.id)  # its answer comes from the step that deletes sources
    until(lambda: len(globex.events(id=result.id)) > 1)
    assert (globex.exists(result.source), result.kept_sources) == (True, [0])


def test_a_source_is_kept_when_a_file_inside_it_is_left_out(pipeline, tmp_path):
    globex, good = App(pipeline, "globex"), pdf(tmp_path / "good.pdf", "one", "two")

    def packed(name, *others):
        (tmp_path / name).write_bytes(zipped({"a.pdf": good.read_bytes(), **dict.fromkeys(others, b"\0\1")}))
        return globex.upload(tmp_path / name)

    def kept(result):
        assert result.status == "succeeded", result.error
        globex.client.cancel(result.id)  # its answer comes from the step that deletes sources
        until(lambda: len(globex.events(id=result.id)) > 1)
        uris, places = result.sources or [result.source], result.kept_sources or []
        until(lambda: [place for place, uri in enumerate(uris) if globex.exists(uri)] == places)
        names = [each.message.partition(":")[0] for each in result.warnings if each.code == "source_kept"]
        return places, names

    lossy, hiding = packed("lossy.zip", "plan.bin"), packed("hiding.zip", ".notes")
    sources = [packed("whole.zip", ".DS_Store"), lossy, {"uri": good, "pages": "1"}, hiding, lossy]
    result = globex.client.merge(sources, origin="DE").wait(PATIENCE)
    assert kept(result) == ([1, 3, 4], ["lossy.zip, hiding.zip"])
    assert kept(globex.convert(lossy, origin="DE")) == ([0], ["lossy.zip"])
    assert kept(globex.convert(good, pages="1", origin="DE")) == ([], [])

    with pikepdf.open(good) as invoice:
        invoice.attachments["invoice.xml"] = b"<sum>7</sum>"
        invoice.save(tmp_path / "invoice.pdf")
    sources = [picture(tmp_path / "a.png"), tmp_path / "invoice.pdf"]
    assert kept(globex.client.merge(sources, pdfa=True, origin="DE").wait(PATIENCE)) == ([1], ["invoice.pdf"])
