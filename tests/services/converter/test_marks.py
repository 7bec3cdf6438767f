"""Judging and storing outputs by their marks. Storage is a dictionary here, so races can be tried in bulk."""

import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from recast.errors import ErrorCode, RequestError
from recast.files import naming
from recast.gcp.objects import Pin
from recast.ledger.marks import MARK, Listed
from recast.ledger.object_names import OWNER, key_of
from recast.ledger.records import Accepted, PinnedSource, Run
from recast.messages.mirrored import MirroredRequest, mirrored_stem
from recast.messages.request import Request
from recast.messages.result import Facts, Failure, File, OutputFiles
from recast.messages.storage_uri import MAX_NAME_BYTES, StorageUri
from recast.messages.warnings import ConversionWarning
from recast.messages.work import Ref
from recast_converter.destination import storing
from recast_converter.destination.judging import judge
from recast_converter.destination.storing import Made, store
from recast_converter.destination.target import Targets
from recast_gateway.actions.outputs_left import output_prefix, outputs_left

SETTINGS = SimpleNamespace(files_bucket="ours", replace_in=("gs://own/out/",))
SOURCE = StorageUri("own", "in/x/a.docx")
PNG, PDF = {"format": "png"}, {"format": "pdf"}


class Crash(Exception):
    pass


class Bucket:
    def __init__(self):
        self.blobs, self.calls, self.before_a_call = {}, [], lambda: None
        self._generations = itertools.count(1)

    def put(self, name, content, metadata=None):
        self.blobs[name] = blob = SimpleNamespace(
            name=name, content=content, size=len(content), metadata=metadata, md5_hash=f"md5 {content}"
        )
        blob.generation = next(self._generations)
        return blob

    def contents(self, folder="out/x/"):
        return {name[len(folder) :]: it.content for name, it in self.blobs.items() if name.startswith(folder)}

    def listing(self):
        return [Listed.of(blob) for _, blob in sorted(self.blobs.items())]

    def _call(self, verb):
        self.before_a_call()
        self.calls.append(verb)

    def describe(self, uri):
        self._call("get")
        return self.blobs.get(uri.name)

    def pin(self, uri):
        return (blob := self.describe(uri)) and Pin.of(blob)

    def under(self, prefix, start, end):
        self._call("list")
        return [blob for name, blob in sorted(self.blobs.items()) if start <= name < end]

    def write(self, uri, path, *, content_type, metadata, replacing):
        self._call("write")
        assert len(json.dumps(metadata)) < 8192
        if not self._may_change(uri, replacing):
            return None
        return self.put(uri.name, path.read_text(), metadata).generation

    def delete_if_live(self, uri, generation):
        self._call("delete")
        return self._may_change(uri, generation) and bool(self.blobs.pop(uri.name))

    def _may_change(self, uri, generation):
        assert generation is not None
        assert not generation or uri.name.startswith("out/"), "IAM would refuse this"
        return generation == getattr(self.blobs.get(uri.name), "generation", 0)


def accepted(request, pin, has_password=False):
    fields = {"run": 1, "delete_source": False, "message_id": "1", "published_at": 0, "accepted_at": 0}
    return Accepted(request=request, source=pin, has_password=has_password, **fields)


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setattr(storing, "side_by_side", lambda function, items: [*map(function, items)])
    return Bucket()


@pytest.fixture
def work(bucket, tmp_path):
    """Uploads a version of the source, and gives the target and the made files of a run for it."""
    numbers = itertools.count()

    def work(version="v1", parts=(1, 2), outputs=(PNG,), kind="folder", into="out", source=SOURCE, **more):
        number, live = next(numbers), bucket.blobs.get(source.name)
        pin = Pin.of(live if live and live.content == version else bucket.put(source.name, version))
        fields = {"id": f"run-{number}", "outputs": list(outputs), "destination": f"gs://own/{into}/"}
        request = {
            "folder": lambda: Request(folder="gs://own/in/", **fields),
            "inbox": lambda: MirroredRequest(source=str(source), mirrors="gs://own/in/", **fields),
            "plain": lambda: Request(source=str(source), **fields),
        }[kind]()
        record = work.accepted = accepted(request, pin, more.get("password", False))
        target = Targets(SETTINGS, Run(Ref(key=key_of(request.id), generation=1), record))
        (folder := tmp_path / str(number)).mkdir()
        sets = [(each["format"], {"pdf": [None], "mp3": []}.get(each["format"], parts)) for each in outputs]
        made, lack = [], Failure.of(more.get("lack", ErrorCode.UNSUPPORTED_CONVERSION), "No sound.")
        names = naming.output_names(naming.split(source.name)[0], sets)
        for (format, _), paths in zip(
            sets, ([folder / name for name in each] for each in names), strict=True
        ):
            for path in paths:
                path.write_text(version + more.get("take", ""))
            files = [File.at(path, Facts(width=7)) for path in paths]
            made.append(OutputFiles(format=format, files=files, error=None if files else lack))
        return target.of(PinnedSource(source, pin)), Made(made, more.get("warnings", ()))

    return work


def sync(bucket, target, made):
    listed = bucket.listing()
    return judge(target, listed) or store(bucket, target, made, listed)


def refusal(action, *arguments):
    with pytest.raises(RequestError) as refused:
        action(*arguments)
    assert refused.value.code == "destination_exists"
    return refused.value.message


def pages(content, *parts):
    return {f"a.docx-{part}.png": content for part in parts}


@pytest.mark.parametrize("into", ["out", "fixed"])
def test_a_master_playlist_never_leads_to_half_a_set(bucket, work, into):
    def stream(version, count):
        parts = [None, *(f"{version}-{number}.ts" for number in range(count))]
        target, made = work(version, parts, [{"format": "hls"}], into=into)
        master, *segments = (Path(file.path) for file in made.outputs[0].files)
        master.write_text("\n".join(path.name for path in segments))
        return target, made

    def is_whole():
        if master := bucket.blobs.get(f"{into}/x/a.docx.m3u8"):
            assert all(f"{into}/x/{name}" in bucket.blobs for name in master.content.split())

    bucket.before_a_call = is_whole
    for version, count in [("v1", 3), ("v2", 2)] if into == "out" else [("v1", 1200)]:
        target, made = stream(version, count)
        [output] = sync(bucket, target, made).outputs
        is_whole()
        assert output.files[0].uri.endswith("/a.docx.m3u8") and len(bucket.contents(f"{into}/")) == count + 1
        assert judge(target, bucket.listing()).outputs == [output]


def test_no_two_sources_share_a_stem():
    long = "é" * 480
    names = ["a", " a", "a ", "a.", "A", "a:", "a_", "x/../a", "x//a", "x/a", "..", long + "1", long + "2"]
    folder, destination = StorageUri("own", "in/"), StorageUri("own", "out/" * 100)
    stems = [mirrored_stem(folder / name, folder, destination).name for name in names]

    assert len(set(stems)) == len(names)
    assert all(stem.startswith(destination.name) for stem in stems)
    [[ending]] = naming.output_names("", [("parquet", ["é" * 99])])
    assert max(len(f"{stem}.20{ending}-999".encode()) for stem in stems) <= MAX_NAME_BYTES


def test_only_a_stored_run_can_be_mirrored():
    fields = {"id": "1", "source": str(SOURCE), "destination": "gs://own/out/", "outputs": [PDF]}
    stored = accepted(MirroredRequest(mirrors="gs://own/in/", **fields), None).model_dump_json()

    assert Accepted.model_validate_json(stored).request.mirrors == "gs://own/in/"
    with pytest.raises(ValidationError, match="unknown field 'mirrors'"):  # as an older release reads it
        Request.model_validate(json.loads(stored)["request"])


def test_new_files_take_a_write_each_and_then_are_up_to_date(bucket, work):
    warnings = [ConversionWarning(code="hidden_content", message="The sheet Salaries is hidden.")]
    first = sync(bucket, *work(parts=range(1, 12), outputs=[PNG, PDF], warnings=warnings))
    assert bucket.calls == ["write"] * 12
    assert bucket.contents() == pages("v1", *range(1, 12)) | {"a.docx.pdf": "v1"}
    assert "Salaries" not in str(bucket.blobs)

    bucket.put(SOURCE.name, "v1")
    again = judge(work(outputs=[PNG, PDF])[0], bucket.listing())
    assert (again.outputs, again.changed, first.changed) == (first.outputs, False, True)
    assert (again.outputs[0].files[1].uri, again.outputs[0].files[1].width) == (
        "gs://own/out/x/a.docx-2.png",
        7,
    )
    assert [warning.code for warning in again.warnings] == ["hidden_content"]


def test_each_output_stands_alone(bucket, work):
    sync(bucket, *work())
    sync(bucket, *work(outputs=[PDF]))
    sync(bucket, *work(outputs=[PNG | {"pages": "9"}], parts=[9]))
    bucket.calls.clear()
    sync(bucket, *work(outputs=[{"format": "jpg"}, PDF, PNG | {"optional": True}], parts=[1]))
    assert bucket.calls == ["write"]

    sync(bucket, *work("v2", parts=[1]))
    assert bucket.contents() == pages("v2", 1) | pages("v1", 9) | {"a.docx.pdf": "v1", "a.docx-1.jpg": "v1"}


def test_a_changed_source_is_replaced_only_under_replace_in(bucket, work):
    for into in "out", "outside":
        sync(bucket, *work(parts=[1, 2, 3], into=into))
    original = bucket.blobs["out/x/a.docx-3.png"]
    bucket.put("out/x/a.docx-3 copy.png", "mine", original.metadata)

    sync(bucket, *work("v2"))
    assert bucket.contents() == pages("v2", 1, 2) | {"a.docx-3 copy.png": "mine"}
    assert "`replaceIn`" in refusal(judge, work("v2", into="outside")[0], bucket.listing())
    assert "`replaceIn`" in refusal(store, bucket, *work("v2", into="outside", kind="inbox"))
    assert bucket.contents("outside/x/") == pages("v1", 1, 2, 3)


def test_nothing_else_is_overwritten(bucket, work):
    bare = StorageUri("own", "in/bare")  # its outputs have the same names, mirrored or not
    bucket.put("out/x/a.docx.pdf", "mine")
    sync(bucket, *work(parts=[None], source=SOURCE / "-2"))
    sync(bucket, *work(outputs=[{"format": "jpg", "width": 9}]))
    store(bucket, *work(source=bare, kind="plain"))
    before = bucket.contents("out/")

    assert "Recast did not make it" in refusal(judge, work(outputs=[PDF])[0], bucket.listing())
    assert "another source" in refusal(sync, bucket, *work())
    assert "other options" in refusal(judge, work(outputs=[{"format": "jpg"}])[0], bucket.listing())
    assert "other options" in refusal(store, bucket, *work("v2", outputs=[{"format": "jpg"}], kind="inbox"))
    for kind in "plain", "inbox":
        assert "another version" in refusal(store, bucket, *work("v2", source=bare, kind=kind))
    assert bucket.contents("out/") == before


@pytest.mark.parametrize("kind", ["folder", "plain"])
def test_a_half_written_set_is_finished(bucket, work, kind):
    def half_written(into):
        stored = store(bucket, *work(parts=[1, 2, 3], into=into, kind=kind))
        del bucket.blobs[StorageUri.parse(stored.outputs[0].files[1].uri).name]

    half_written("kept")
    assert "unfinished set of 3" in refusal(store, bucket, *work(into="kept", kind=kind))
    stored = store(bucket, *work(parts=[1, 2, 3], take=" again", into="kept", kind=kind))
    assert [file.bytes for file in stored.outputs[0].files] == [2, 8, 2]
    # Once it is whole, it stands, however a later release would cut the pages.
    assert store(bucket, *work(into="kept", kind=kind)).outputs == stored.outputs

    for parts in ([1, 2, 3], [1, 2]) if kind == "folder" else ():
        half_written("out")
        sync(bucket, *work(parts=parts, take=f" in {len(parts)}"))
        assert bucket.contents() == pages(f"v1 in {len(parts)}", *parts)


def test_an_output_that_the_source_lacks_is_remembered(bucket, work):
    outputs = [PDF, {"format": "mp3", "optional": True}]
    sync(bucket, *work(outputs=outputs))
    assert judge(work(outputs=outputs)[0], bucket.listing()).outputs[1].error.code == "unsupported_conversion"
    assert judge(work(outputs=[PDF, {"format": "mp3"}])[0], bucket.listing()) is None

    sync(bucket, *work("v2", outputs=outputs, lack=ErrorCode.LIMIT_EXCEEDED))
    assert judge(work("v2", outputs=outputs)[0], bucket.listing()) is None


def test_what_a_password_opened_is_never_taken_without_opening_it_again(bucket, work):
    sync(bucket, *work(password=True))
    for password in True, False:
        assert judge(work(password=password)[0], bucket.listing()) is None
    assert not sync(bucket, *work(password=True)).changed


def test_a_file_with_no_mark_belongs_to_its_own_request_alone(bucket, work):
    target, made = work(kind="plain")
    bucket.put("out/a-1.png", "older", {OWNER: target.owner})
    assert [file.bytes for file in store(bucket, target, made).outputs[0].files] == [5, 2]
    assert "another request" in refusal(store, bucket, *work(kind="plain"))
    bucket.put("out/a-1.png", "odd", {MARK: "{"})
    assert "Recast did not" in refusal(store, bucket, target, made)


@pytest.mark.parametrize("kind", ["folder", "inbox", "plain"])
def test_an_erase_lists_what_its_request_found_up_to_date(bucket, work, kind):
    target, made = work(kind=kind)
    uris = [file.uri for file in store(bucket, target, made).outputs[0].files]
    store(bucket, *work(kind=kind, outputs=[PDF]))
    bucket.put(f"{target.stem.name}-copy.png", "mine", bucket.blobs[f"{target.stem.name}-1.png"].metadata)
    gateway = SimpleNamespace(
        objects=SimpleNamespace(under=lambda _: bucket.blobs.values()), settings=SETTINGS
    )

    def left(**changes):
        record = work.accepted.model_copy(
            update={"request": work.accepted.request.model_copy(update=changes)}
        )
        prefix = output_prefix(record.request, StorageUri("own", "out/"))
        found = outputs_left(gateway, key_of(record.request.id), record, prefix, interrupted=False)
        return found and sorted(found.uris)

    assert not store(bucket, *work(kind=kind)).changed
    assert left() == uris
    if kind == "folder":
        assert left(include=["*.xlsx"]) is left(folder="gs://own/other/") is None
    else:
        work("v2", kind=kind)
        assert left() is None


def test_a_crash_at_any_call_of_a_replacement_is_mended(bucket, work):
    for crash_at in itertools.count():
        bucket.before_a_call = lambda: None
        sync(bucket, *work(parts=[1, 2, 3, 4]))
        bucket.calls.clear()

        def crash(at=crash_at):
            if len(bucket.calls) == at:
                raise Crash

        bucket.before_a_call = crash
        with suppress(Crash):
            sync(bucket, *work("v2"))
            break
        bucket.before_a_call = lambda: None
        sync(bucket, *work("v2"))
        assert bucket.contents() == pages("v2", 1, 2)
    assert crash_at == 6


def test_a_late_older_version_changes_nothing_even_if_the_source_has_gone(bucket, work):
    older = work(parts=[1, 2, 3], kind="inbox")
    store(bucket, *work("v2", kind="inbox"))
    for _ in range(2):
        with pytest.raises(RequestError, match="newer version"):
            store(bucket, *older)
        bucket.blobs.pop(SOURCE.name, None)
    assert bucket.contents() == pages("v2", 1, 2)


def test_a_late_version_spares_the_outputs_that_a_later_upload_was_deleted_for(bucket, work):
    store(bucket, *work("v1", kind="inbox"))
    mistake = work("v2", kind="inbox")
    assert not store(bucket, *work("v1", kind="inbox")).changed
    del bucket.blobs[SOURCE.name]  # as `delete_sources` does

    with pytest.raises(RequestError, match="newer version"):
        store(bucket, *mistake)
    assert bucket.contents() == pages("v1", 1, 2)


def take_turns(bucket, chance, first, second):
    """Runs both, and passes from one to the other at random calls. The second begins at its first turn."""
    turn, state = threading.Condition(), SimpleNamespace(running=0, ended=False)
    me, eagerness = threading.local(), chance.uniform(0.1, 0.6)

    def before_a_call():
        if not state.ended and chance.random() < eagerness:
            state.running = 1 - me.number
            turn.notify_all()
            turn.wait_for(lambda: state.ended or state.running == me.number)

    def run(number, action):
        me.number = number
        with turn:
            turn.wait_for(lambda: state.ended or state.running == number)
            try:
                return action()
            finally:
                state.ended = True
                turn.notify_all()

    bucket.before_a_call = before_a_call
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(run, *each) for each in enumerate([first, second])]
    bucket.before_a_call = lambda: None
    return runs


@pytest.mark.parametrize("kinds", list(itertools.product(["folder", "inbox"], repeat=2)))
def test_a_race_ends_with_the_newest_version_whole(bucket, work, kinds):
    shapes = [[1], [1, 2], [1, 2, 3, 4]] + ([[None], ["Jan", "Feb"]] if "folder" not in kinds else [])
    for seed in range(60):
        chance = random.Random(seed)
        bucket.blobs.clear()
        if chance.random() < 0.5:
            sync(bucket, *work("v0", chance.choice(shapes)))

        def run(version, kind, parts):
            target, made = work(version, parts, kind=kind)
            return sync(bucket, target, made) if kind == "folder" else store(bucket, target, made)

        older, newer = take_turns(
            bucket,
            chance,
            lambda: run("v1", kinds[0], chance.choice(shapes)),  # noqa: B023
            lambda: run("v2", kinds[1], chance.choice(shapes)),  # noqa: B023
        )
        names = [file.uri.rpartition("/")[2] for file in newer.result().outputs[0].files]
        assert bucket.contents() == dict.fromkeys(names, "v2"), seed
        assert not older.exception() or older.exception().code == "source_not_found"
