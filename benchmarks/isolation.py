"""Whether bulk work or a customer's flood delays anyone, and how much one gateway can watch."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from recast.operations import queues
from recast_local.stack.graph import evaluate
from tests.support.pipeline import App, new_id, picture, running, tenant, until, word_file, write_stack
from tests.support.rig import Rig

BACKLOG = 2000
WATCHED = 500
FLOOD = 500


def run(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        beside_a_flood(Path(scratch), max(rounds, 30))
    with tempfile.TemporaryDirectory() as scratch:
        beside_a_back_fill(Path(scratch), max(rounds, 100))
    with tempfile.TemporaryDirectory() as scratch:
        watching(Path(scratch))


def beside_a_flood(folder, rounds):
    with running(folder, speed=1) as pipeline:
        app, owner = App(pipeline), App(pipeline, account="owner").client.pipeline
        photo = app.upload(picture(folder / "photo.png", size=(800, 600)))
        letter = app.upload(word_file(folder / "letter.docx", "Dear customer"))

        def thumbnails():
            times = []
            for _ in range(rounds):
                began = time.perf_counter()
                assert app.convert(photo, "jpg", width=256, customer="other").status == "succeeded"
                times.append((time.perf_counter() - began) * 1000)
            return statistics.median(times), statistics.quantiles(times, n=20)[-1]

        def state():
            time.sleep(0.2)
            return queues.state_of(owner, "interactive")

        def letters(count, **fields):
            publish_many(app, count, source=letter, outputs=[{"format": "pdf"}], **fields)

        def letters_a_second(count, **fields):
            began, before = time.perf_counter(), len(app.events())
            letters(count, **fields)
            until(lambda: time.sleep(0.05) or len(app.events()) >= before + count)
            return count / (time.perf_counter() - began)

        letters_a_second(20)  # starts every converter
        unshared, alone = letters_a_second(60), letters_a_second(60, customer="flood")
        thumbnails()
        idle = thumbnails()
        with app.paused(app.resources["queues"]["interactive"]):
            letters(FLOOD, customer="flood")
            until(lambda: state().depth == FLOOD)
        busy = thumbnails()
        left = state().depth
    print(f"  letters a second: {alone:.1f} for a customer alone, {unshared:.1f} with no customer")
    for name, before, after in zip(("median", "p95"), idle, busy, strict=True):
        figures = f"idle {before:.0f} ms, busy {after:.0f} ms   {after / before:.2f}x"
        print(f"  {name} of a thumbnail beside another customer's {FLOOD} letters: {figures}")
    print(f"  {left} letters were still waiting after the timing")


def beside_a_back_fill(folder, rounds):
    tenants = {"acme": tenant("acme", maxInFlight={"bulk": 1}), "globex": tenant("globex")}
    with running(folder, tenants, speed=1) as pipeline:
        apps = {"same tenant": App(pipeline), "other tenant": App(pipeline, "globex")}
        photo = picture(folder / "photo.png", size=(800, 600))
        sources = {name: app.upload(photo) for name, app in apps.items()}

        def p95s(count):
            times = {name: [] for name in apps}
            for _ in range(count):
                for name, app in apps.items():
                    began = time.perf_counter()
                    assert app.convert(sources[name], "jpg").status == "succeeded"
                    times[name].append(time.perf_counter() - began)
            return {name: statistics.quantiles(values, n=20)[-1] * 1000 for name, values in times.items()}

        p95s(5)
        idle = p95s(rounds)
        back_fill(apps["same tenant"], sources["same tenant"], BACKLOG)
        busy = {"while it is taken in": p95s(rounds // 2)}
        back_fill(apps["same tenant"], sources["same tenant"], 1000)  # makes up for those that ran meanwhile
        App(pipeline).client.submit(
            sources["same tenant"], "jpg", priority="bulk"
        ).accepted()  # the last in line
        busy["while it waits"] = p95s(rounds)
        print(f"  {bulk_queue(pipeline).depth} bulk requests were still waiting after the timing")
    for phase, times in busy.items():
        for name in apps:
            figures = f"idle {idle[name]:.0f} ms, busy {times[name]:.0f} ms   {times[name] / idle[name]:.2f}x"
            print(f"  p95 beside bulk work, {phase}, {name}: {figures}")


def watching(folder):
    stack = write_stack(folder, {"acme": tenant("acme", maxInFlight={"bulk": WATCHED})})
    with Rig(evaluate(stack), folder, speed=1) as pipeline:  # `recast serve` would lower the number
        app = App(pipeline)
        source = app.upload(picture(folder / "photo.png"))
        pipeline.faults.replace(["converter=503"])  # keeps each execution alive for six minutes
        back_fill(app, source, WATCHED)
        until(lambda: time.sleep(0.5) or bulk_queue(pipeline).running == WATCHED)
        times = []
        for _ in range(50):
            began = time.perf_counter()
            app.client.submit(source, "jpg", priority="bulk").accepted()
            times.append(time.perf_counter() - began)
            time.sleep(0.2)
        children = psutil.Process().children(recursive=True)
        gateways = [child for child in children if child.cmdline()[1:] == ["-m", "recast_gateway"]]
        (gateway,) = [each for each in gateways if each.environ()["K_SERVICE"].endswith("-gateway")]
        state, megabytes = bulk_queue(pipeline), gateway.memory_info().rss / 2**20
        print(
            f"  one gateway process watches {state.running} requests in {megabytes:.0f} MiB, "
            f"and takes in {state.depth} more in {statistics.median(times) * 1000:.0f} ms each (median)"
        )


def back_fill(app, source, count):
    publish_many(app, count, source=source, outputs=[{"format": "jpg"}], priority="bulk")


def publish_many(app, count, **request):
    attributes = {"priority": request.get("priority", "interactive")}
    for sent in range(0, count, 500):
        bodies = [json.dumps({"id": new_id(), **request}).encode() for _ in range(min(count - sent, 500))]
        app.publish_all(bodies, attributes)


def bulk_queue(pipeline):
    return queues.state_of(App(pipeline, account="owner").client.pipeline, "bulk")
