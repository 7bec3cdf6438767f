"""A pipeline whose every call a test can see, hold or break."""

import asyncio
import base64
import json
from contextlib import contextmanager

from recast.ledger.object_names import key_of
from recast.messages.storage_uri import StorageUri
from recast_gateway.core.ledger import WritableLedger
from recast_local.errors import ApiError
from tests.support.pipeline import App, until
from tests.support.threaded_runtime import ThreadedRuntime

_UNFINISHED = """
SELECT (SELECT count(*) FROM backlog WHERE subscription LIKE '%-intake-%')
     + (SELECT count(*) FROM notifications)
     + (SELECT count(*) FROM tasks WHERE queue NOT LIKE '%-watch-%' OR instr(task, 'moved_to=watch'))
     + (SELECT count(*) FROM workflow_executions WHERE state = 'ACTIVE')
     + (SELECT count(*) FROM job_executions WHERE running)
"""


class Rig(ThreadedRuntime):
    def __enter__(self):
        super().__enter__()
        self.env_file = self.cloud.data / "env.json"
        self.env_file.write_text(json.dumps(self.env))
        self.app = App(self)
        self.owner = App(self, account="owner")
        self.ledger = WritableLedger(self.owner.objects, self.owner.resources["ledger_bucket"])
        return self

    def set_secret(self, name, value):
        path = f"/v1/projects/{self.cloud.graph.project}/secrets/{name}:addVersion"
        self.owner.cloud.call(
            "secretmanager", "POST", path, json={"payload": {"data": base64.b64encode(value).decode()}}
        )

    def query(self, sql, *parameters):
        async def ask():
            return self.cloud.store.all(sql, *parameters)

        return self.submit(ask()).result()

    @contextmanager
    def intercepting(self, interceptor):
        self.cloud.calls.interceptors.insert(0, interceptor)
        try:
            yield interceptor
        finally:
            self.cloud.calls.interceptors.remove(interceptor)

    @contextmanager
    def faulty(self, *specs):
        self.faults.replace(specs)
        try:
            yield
        finally:
            self.faults.replace([])

    @contextmanager
    def holding(self, matches=lambda call: call.target == "converter"):
        with self.intercepting(Gate(self.loop, matches)) as gate:
            try:
                yield gate
            finally:
                gate.open()

    def taken_in(self, but=0):
        waiting = "SELECT 1 FROM backlog WHERE subscription LIKE '%-intake-%'"
        until(lambda: len(self.query(waiting)) <= but, "intake")

    def put_off_chores(self):
        """From now on the watch queue only watches. Its other tasks, such as sweeps, wait until moved."""
        self.query(
            "CREATE TRIGGER put_off AFTER INSERT ON tasks "
            "WHEN new.queue LIKE '%-watch-%' AND NOT instr(new.task, 'moved_to=watch') "
            "BEGIN UPDATE tasks SET due = due + 86400 WHERE rowid = new.rowid; END"
        )

    def run_next_task_of(self, id):
        """Move the request's earliest task from the watch queue to one that runs, and make it due."""
        assert self.run_next_task_with(key_of(id))

    def run_next_task_with(self, text):
        """Says whether the watch queue had such a task."""
        queues = self.app.resources["queues"]
        found = "SELECT name FROM tasks WHERE queue = ? AND instr(task, ?) ORDER BY due LIMIT 1"
        for (name,) in self.query(found, queues["watch"], text.encode()):
            self.query("UPDATE tasks SET queue = ?, due = 0 WHERE name = ?", queues["interactive"], name)
            self.owner.cloud.tasks.resume_queue(name=queues["interactive"])  # wakes it
            return True
        return False

    def run_steps_of(self, message_id):
        """Those of a customer's erase, which wait on the watch queue. Returns how many tasks that took."""
        steps = 0
        while self.at_rest() or self.run_next_task_with(f'"message_id":"{message_id}"'):
            steps += 1
        return steps

    def ledger_holds(self, text):
        rows = self.query("SELECT name, blob, fields FROM objects WHERE bucket LIKE '%-ledger-%'")
        blobs = self.cloud.data / "blobs"
        return any(text in name + fields + (blobs / blob).read_text() for name, blob, fields in rows)

    def at_rest(self):
        until(lambda: self.query(_UNFINISHED)[0][0] == 0, "the pipeline to come to rest")

    def stored(self, id):
        """Every object of a request, by the last word of its bucket's purpose, with its content."""
        rows = self.query("SELECT bucket, name FROM objects WHERE instr(name, ?)", key_of(id))
        found = {"files": {}, "ledger": {}, "passwords": {}}
        for bucket, name in rows:
            found[bucket.split("-")[-2]][name] = self.owner.objects.read(StorageUri(bucket, name))[0]
        return found

    def logs(self):
        return "".join(path.read_text() for path in self.cloud.data.glob("logs/*.log"))


class Gate:
    """Holds matching calls until they are released, to go ahead or to fail with a status."""

    def __init__(self, loop, matches):
        self._loop, self._matches = loop, matches
        self.held = []

    async def __call__(self, call, effect):
        if self._matches(call):
            self.held.append(verdict := self._loop.create_future())
            try:
                status = await verdict
            finally:
                self.held.remove(verdict)
            if status:
                raise ApiError(status, "The test failed this call.")
        return await effect()

    def await_calls(self, count=1):
        until(lambda: len(self.held) >= count, f"{count} held calls")

    def open(self):
        """For good. A released call that fails is tried again at once, and must not be held again."""
        self._matches = lambda call: False
        self.release()

    def release(self, status=None):
        async def decide():
            for verdict in self.held:
                if not verdict.done():
                    verdict.set_result(status)
            await asyncio.sleep(0)

        asyncio.run_coroutine_threadsafe(decide(), self._loop).result()


class Redeliveries:
    """Keeps each push to the gateway, so that it can be delivered again at any later time."""

    def __init__(self):
        self.pushes = []

    async def __call__(self, call, effect):
        if call.role == "pubsub":
            self.pushes.append(effect)
        return await effect()
