"""A back-fill waits where it is in no one's way. `benchmarks/burst.py` has the full size and the times."""

import asyncio

import pytest

from recast_gateway.app import INTAKE_PATIENCE_SECONDS
from recast_gateway.taking_in.turns import NoTurn, Turns
from recast_local.apis.pubsub.push import WINDOW
from recast_local.http.wire import seconds
from recast_local.stack.graph import evaluate
from tests.support.pipeline import new_id, until, write_stack
from tests.support.rig import Redeliveries, Rig

SLOTS = 40


@pytest.fixture
def graph(tmp_path):
    return evaluate(write_stack(tmp_path))


def test_a_stalled_back_fill_takes_no_slot_from_an_interactive_request(graph, tmp_path, photo):
    for service in graph.of("cloudrunv2.Service"):
        if service.inputs["labels"]["recast-role"] == "gateway":
            service.inputs["scaling"]["maxInstanceCount"] = 1
            service.inputs["template"]["maxInstanceRequestConcurrency"] = SLOTS

    with Rig(graph, tmp_path, speed=1000) as rig, rig.intercepting(Redeliveries()) as seen:
        rig.owner.cloud.tasks.pause_queue(name=rig.app.resources["queues"]["bulk"])
        source, ids = rig.app.upload(photo, "back-fill.png"), [new_id() for _ in range(SLOTS)]
        request = {"source": source, "outputs": [{"format": "jpg"}], "priority": "bulk"}
        with rig.holding(lambda call: call.resource.endswith("back-fill.png")) as gate:
            for id in ids:
                rig.app.publish({"id": id, **request}, priority="bulk")
            until(lambda: len(seen.pushes) == SLOTS and gate.held, "the back-fill to fill its slots")
            assert rig.app.convert(photo, "jpg").status == "succeeded"
        rig.taken_in()

        assert all(rig.app.accepted(id) for id in ids)
        assert len(seen.pushes) == SLOTS + 1, "a message was pushed twice"


def test_a_full_window_has_slots_and_is_answered_within_the_ack_deadline(graph):
    templates = {each.outputs["uri"]: each.inputs["template"] for each in graph.of("cloudrunv2.Service")}
    intakes = [each.inputs for each in graph.of("pubsub.Subscription") if "-intake-" in each.name]
    assert len(intakes) == 2
    for intake in intakes:
        service = templates[intake["pushConfig"]["pushEndpoint"].removesuffix("/intake")]
        assert service["scaling"]["maxInstanceCount"] * service["maxInstanceRequestConcurrency"] > WINDOW
        assert 2 * INTAKE_PATIENCE_SECONDS <= intake["ackDeadlineSeconds"] <= seconds(service["timeout"])


def test_a_push_that_waits_too_long_gives_up_and_costs_no_turn():
    async def scenario():
        turns = Turns(1, patience=0.01)
        for _ in range(2):
            async with turns.take():
                with pytest.raises(NoTurn):
                    async with turns.take():
                        pass

    asyncio.run(scenario())
