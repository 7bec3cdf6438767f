"""Every grant is needed, and none reaches another tenant."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.api_core.exceptions import Forbidden

from recast.ledger.lines import Line, Ticket
from recast.ledger.object_names import key_of
from recast.messages.storage_uri import StorageUri
from recast.messages.work import Ref
from recast.operations import queues
from recast_gateway.core.queues import Queues, Tending
from recast_infra.tenant.access import ONLY_GOOGLE_NEEDS
from recast_local.access import iam
from recast_local.access.iam import EVERYONE, Iam
from tests.infra.stacks import named, of_tenant, with_basic_roles
from tests.support import flows
from tests.support.http_api import caller as api_caller
from tests.support.inboxes import drop
from tests.support.pipeline import OPERATOR, App, member_of, picture, tenant, until
from tests.support.progress import noting, waiting_run


@pytest.fixture(scope="module")
def rig(rig_with):
    # Nothing listens there, so every event becomes a dead letter.
    acme = {"webhook": "http://127.0.0.1:9/", "api": True}
    with rig_with(speed=10_000, acme=acme, globex=tenant("globex", buckets=["globex-uploads"])) as rig:
        yield rig


def own_bucket(rig, photo):
    source = rig.owner.upload(photo, bucket="acme-uploads")
    for _ in range(2):  # the second run meets the first's file
        rig.app.convert(source, "jpg", destination=source.rpartition("/")[0], priority="bulk")
        rig.at_rest()
        rig.owner.upload(photo, StorageUri.parse(source).name, bucket="acme-uploads")


def bundle(rig, photo):
    flows.bundle(rig, photo, lambda: None, buckets=(None, "acme-uploads"))


def inbox(rig, photo):
    name = drop(rig, photo).name
    rig.at_rest()
    drop(rig, picture(photo.with_name("changed.png"), "blue"), name)
    rig.at_rest()


def job_queues(rig, photo):
    flows.job_queues(rig, photo, lambda: None)


def crashed_job(rig, photo):
    with rig.faulty("converter=timeout", "job=crash"):
        rig.app.convert(photo, "jpg")


def consume(rig, photo):
    id = rig.app.convert(photo, "jpg").id
    rig.app.events("failure_subscription")
    rig.app.event("dead_letter_subscription", id=id)


def operate(rig, photo):
    operator = App(rig, account=OPERATOR).client
    operator.trace(rig.app.convert(photo, "jpg").execution_id)
    for name in rig.app.resources["queues"]:
        queues.state_of(operator.pipeline, name)


def convert_and_erase(rig, photo):
    flows.service(rig, photo, lambda: None)
    flows.erase(rig, photo, lambda: None)


def remote(rig, photo):
    flows.remote(rig, photo, lambda: None)


def failing_remote(rig, photo):
    rig.vendor.script((500, {}, b""), (200, {}, photo.read_bytes()))
    rig.app.convert(photo, "png", via="cad")


def lose_tasks(rig, photo):
    """Each queue has a line whose task is gone."""
    resources, customer = rig.app.resources, flows.new_id()
    push = named(rig.cloud.graph, "pubsub.Subscription", "acme-intake-interactive").inputs["pushConfig"]
    url, caller = push["pushEndpoint"].removesuffix("/intake"), push["oidcToken"]["serviceAccountEmail"]
    tasks = Queues(rig.owner.cloud, resources["queues"], url=url, caller=caller)
    for name in resources["queues"].keys() - {"watch"}:
        ticket = Ticket(Line(name, key_of(customer), 0), 0, Ref(key=key_of(customer), generation=1))
        rig.ledger.add_entry(ticket)
        rig.ledger.add_admission(rig.ledger.stored_ticket(ticket))
        tasks.step_later("/tend", Tending(line=ticket.line))
    until(lambda: not any("/waiting/" in name for name in flows.line_records(rig, customer)))


def job(rig, photo):
    flows.job(rig, photo, lambda: None)


def long_attempt(rig, photo):
    with waiting_run(rig, photo) as run, noting(rig, run) as attempt:
        attempt.await_writes(1)
    rig.at_rest()  # the workflow settles the run only afterwards


def links(rig, photo):
    flows.links(rig, photo, lambda: None)


def http_api(rig, photo):
    with api_caller(rig) as api:
        api.get("/openapi.json")


USES = (
    consume,
    convert_and_erase,
    links,
    own_bucket,
    bundle,
    inbox,
    operate,
    remote,
    failing_remote,
    job_queues,
    crashed_job,
    job,
    lose_tasks,
    http_api,
    long_attempt,
)


def test_removing_any_grant_gets_a_call_refused(rig, photo, monkeypatch):
    graph, whole = rig.cloud.graph, Iam(rig.cloud.graph)
    in_force, checks, refused = whole, set(), []

    def allows(caller, permission, resource):
        allowed = in_force.allows(caller, permission, resource)
        if caller.email != EVERYONE and whole.allows(caller, permission, resource):
            checks.add((caller, permission, resource))
            if not allowed:
                refused.append((caller.email, permission))
        return allowed

    monkeypatch.setattr(rig.cloud.iam, "allows", allows)
    needs = {}
    for use in USES:
        checks = needs[use] = set()
        use(rig, photo)
        rig.at_rest()
        if use is not long_attempt:  # on a busy machine, any other may note its progress by chance
            checks -= {check for check in checks if "/progress/" in check[2]}
    checks = set()

    # The other tenant's grants come from the same code, and the API's are a member's.
    grants = [each for each in graph.resources if each.kind.lower().endswith("iammember")]
    grants = [grant for grant in grants if not grant.name.startswith(("globex-", "acme-api-"))]
    grants = [grant for grant in grants if not grant.name.endswith(tuple(ONLY_GOOGLE_NEEDS))]
    assert len(grants) > 30
    for grant in grants:
        without = Iam(
            dataclasses.replace(graph, resources=[each for each in graph.resources if each is not grant])
        )
        use = next((use for use in USES if not all(without.allows(*check) for check in needs[use])), None)
        assert use, f"nothing needs {grant.name}"
        refused.clear()
        in_force = without
        with ThreadPoolExecutor(1) as pool:
            attempt = pool.submit(use, rig, photo)
            until(lambda: refused or attempt.done())  # noqa: B023
            in_force = whole  # or the pipeline would retry for ever
        assert refused, f"{use.__name__} got by without {grant.name}"
        rig.at_rest()


def test_the_api_has_a_members_rights_and_only_members_may_call_it(rig):
    graph = rig.cloud.graph
    api, member = named(graph, "cloudrunv2.Service", "acme-api"), member_of("acme")
    everyones = [(grant.member.rpartition(":")[2], grant.role, grant.resource) for grant in iam.grants(graph)]
    own, members = (
        {(role, resource) for who, role, resource in everyones if who == holder and resource != api.id}
        for holder in (api.inputs["template"]["serviceAccount"], member)
    )
    assert own == members and own
    assert [who for who, _, resource in everyones if resource == api.id] == [member]
    assert [each for each in graph.of("cloudrunv2.Service") if "ALL" in each.inputs["ingress"]] == [api]


def test_no_account_of_one_tenant_has_any_right_in_another(rig):
    graph = rig.cloud.graph
    grants = [each for each in graph.resources if each.kind.lower().endswith("iammember")]
    for name, other in (("acme", "globex"), ("globex", "acme")):
        own = [grant for grant in grants if name in grant.inputs["member"]]
        project_wide = {
            grant.inputs["role"].rpartition("_")[2] for grant in own if grant.kind == "projects.IAMMember"
        }
        assert project_wide == {"executionRunner", "callbackSender"}, "Workflows has no narrower IAM"
        assert [grant.name for grant in own if other in str(grant.inputs)] == []


@pytest.mark.parametrize("who", ["viewer", "editor"])
def test_a_basic_role_reads_no_file_record_or_password(rig, photo, monkeypatch, who):
    monkeypatch.setattr(rig.cloud.iam, "allows", Iam(with_basic_roles(rig.cloud.graph)).allows)
    theirs = App(rig, account=f"{who}@example.com").objects
    with rig.holding() as gate:  # a password is stored only while its request runs
        flows.publish_request(rig, photo)
        gate.await_calls()
        for bucket in of_tenant(rig.cloud.graph, "acme", "storage.Bucket"):
            root = StorageUri(bucket.id, "")
            with pytest.raises(Forbidden):
                theirs.read(root / next(rig.owner.objects.under(root)).name)
            with pytest.raises(Forbidden):
                list(theirs.under(root))
    rig.at_rest()


def test_the_converter_can_write_no_record_that_decides_anything(rig, photo):
    rig.app.convert(photo, "jpg")
    converter = App(rig, account=rig.app.resources["accounts"]["converter"]).objects
    ledger = StorageUri(rig.app.resources["ledger_bucket"], "")
    record = next(converter.under(ledger / "requests/")).name
    for name in (record, "requests/new", "executions/new", "remote-failures-new", "progress-new"):
        with pytest.raises(Forbidden):
            converter.write(ledger / name, "{}", replacing=None)
    with pytest.raises(Forbidden):
        converter.delete(ledger / record)


def test_a_member_gets_403_on_everything_of_another_tenant(rig, photo):
    result = App(rig, "globex").convert(photo, "jpg")
    theirs, cloud, objects = rig.env["tenants"]["globex"], rig.app.cloud, rig.app.objects
    buckets = [
        bucket.inputs["name"] for bucket in rig.cloud.graph.of("storage.Bucket") if "globex" in bucket.name
    ]
    executions = f"/v1/{theirs['workflow']}/executions"
    calls = [lambda: rig.app.content(result.files[0].uri)]
    for bucket in [*buckets, "globex-uploads"]:
        uri = StorageUri(bucket, "x")
        calls += [
            lambda uri=uri: objects.write(uri, "x"),
            lambda uri=uri: objects.read(uri),
            lambda uri=uri: objects.delete(uri),
            lambda uri=uri: list(objects.under(uri)),
        ]
    for topic in ("request_topic", "result_topic"):
        calls.append(lambda topic=topic: cloud.publish(theirs[topic], "{}", {}))
        subscription = {"name": f"projects/{cloud.project}/subscriptions/mine", "topic": theirs[topic]}
        calls.append(lambda subscription=subscription: cloud.subscriber.create_subscription(subscription))
    for each in rig.cloud.graph.of("pubsub.Subscription"):
        if "globex" in each.name:
            calls.append(lambda name=each.id: cloud.subscriber.pull(subscription=name, max_messages=1))
    for queue in theirs["queues"].values():
        task = {"http_request": {"url": "http://127.0.0.1:9/"}}
        calls += [
            lambda queue=queue: cloud.tasks.pause_queue(name=queue),
            lambda queue=queue: cloud.tasks.list_tasks(parent=queue),
            lambda queue=queue, task=task: cloud.tasks.create_task(parent=queue, task=task),
        ]
    (their_job,) = [each.id for each in rig.cloud.graph.of("cloudrunv2.Job") if "globex" in each.name]
    calls += [
        lambda: cloud.call("run", "POST", f"/v2/{their_job}:run", json={}),
        lambda: cloud.call("workflowexecutions", "POST", executions, json={}),
        lambda: cloud.call("workflowexecutions", "GET", executions),
        lambda: cloud.call("workflowexecutions", "GET", f"{executions}/{result.execution_id}"),
    ]

    assert len(buckets) == 3
    for call in calls:
        with pytest.raises(Forbidden):
            call()
