"""The progress that an attempt notes, as a status shows it."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from recast.ledger import progress as reading
from recast.ledger import record_names
from recast.messages.result import Progress
from recast.messages.waves import Sums, Tally
from recast_engines import OutOfTime
from recast_local.errors import ApiError
from tests.support.http_api import caller
from tests.support.pipeline import OPERATOR, App, until
from tests.support.progress import noting, waiting_run


def test_a_long_attempt_shows_in_a_status_until_it_fails_and_an_erase_clears_it(rig, photo, monkeypatch):
    client, reads = rig.app.client, []

    async def fail_once(call, effect):
        if "/progress/" in call.resource and call.method.endswith(".get"):
            reads.append(call)
        elif "/progress/" in call.resource and not attempt_failed:
            attempt_failed.append(call)
            raise ApiError(501, "Broken by the test.")
        return await effect()

    attempt_failed = []
    with waiting_run(rig, photo) as run, rig.intercepting(fail_once):
        id = run.accepted.request.id
        note = rig.ledger.uri(record_names.progress(run.ref.key, run.ref.generation))
        monkeypatch.setattr(reading, "QUICK_SECONDS", 600)
        with noting(rig, run, quick_seconds=600) as quick:
            assert client.status(id).progress is None
        assert (quick.tried, reads) == ([], []), "a quick request gains no call"

        monkeypatch.setattr(reading, "QUICK_SECONDS", 0)
        with pytest.raises(OutOfTime), noting(rig, run) as attempt, attempt.meter.gauge() as gauge:
            attempt.await_writes(2)
            assert attempt_failed and str(client.status(id).progress) == "0 of 1 steps" and len(reads) == 1
            gauge.reading = 3, 8, "pages"
            attempt.await_writes(3)
            assert str(App(rig, account=OPERATOR).client.status(id).progress) == "3 of 8 pages"
            with caller(rig) as api:  # its process has the real QUICK_SECONDS
                shown = until(lambda: api.get(f"/v1/requests/{id}").json().get("progress"), "the progress")
            assert shown == {"done": 3, "total": 8, "unit": "pages"}
            raise OutOfTime
        until(lambda: str(client.status(id).progress) == "0 of 1 steps", "the note to be withdrawn")

        for nonsense in "{", '{"version": 1, "progress": 7}':
            rig.owner.objects.write(note, nonsense, replacing=None)
            assert (client.status(id).status, str(client.status(id).progress)) == ("running", "0 of 1 steps")
    assert client.wait(id).progress is None
    client.erase(id).wait()
    assert rig.owner.objects.describe(note) is None


def test_a_split_file_is_not_shown_as_done_while_it_is_joined(monkeypatch):
    monkeypatch.setattr(reading, "count", lambda objects, names, tally: SimpleNamespace(tally=tally))
    run, ledger = Mock(**{"accepted.request.folder": None, "accepted.request.via": None}), Mock()

    def shown(done, noted):
        ledger.latest_wave().wave.tally = Tally(unit="seconds", units=60, done=Sums(units=done))
        ledger.noted_progress.return_value = noted and Progress(done=1, total=60, unit=noted)
        execution = SimpleNamespace(number=1, started_at=0, left_to_wait=False)
        return str(reading.Progresses(ledger, Mock(), Mock()).of_run(run, execution))

    assert [shown(30, "steps"), shown(60, None), shown(60, "seconds"), shown(60, "steps")] == [
        *("30 of 60 seconds", "59 of 60 seconds", "61 of 120 seconds", "1 of 60 steps")
    ]
