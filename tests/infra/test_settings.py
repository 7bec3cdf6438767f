"""Settings that cannot work are refused, by name."""

import json

import pytest
import yaml

from recast.errors import RecastError
from recast_gateway.running.dispatch import EXECUTION_POLL_SECONDS
from recast_infra.names import MAX_STACK_AND_TENANT, check_names
from recast_infra.quotas import STARTER_MEMORY_GIB, STARTER_VCPUS, WATCH_POLL_SECONDS, regional_needs
from recast_infra.settings import Settings
from recast_local.stack.graph import evaluate_config
from tests.infra.stacks import CAD, config
from tests.support.pipeline import ROOT, tenant


def check(stack):
    settings = Settings.from_config({key: json.dumps(value) for key, value in stack.items()})
    for needs in regional_needs(settings):
        needs.check()
    return settings


def acme(**settings):
    return config({"acme": tenant("acme", **settings)})


def using(remote, users=1, **settings):
    return config(tenants(users, policy={"remotes": ["cad"]}, **settings), remotes={"cad": CAD | remote})


def tenants(count, **settings):
    return {f"t{number}": tenant("t", **settings) for number in range(count)}


@pytest.mark.parametrize(
    ("stack", "words"),
    [
        (config(deletionProtecton=False), ["'deletionProtecton'", "did you mean 'deletionProtection'"]),
        (acme(retentiondays=3), ["tenants.acme", "did you mean 'retentionDays'"]),
        (acme(maxInFlight={"blk": 1}), ["tenants.acme.maxInFlight", "did you mean 'bulk'"]),
        (acme(region="europe-west4"), ["tenants.acme.region", "europe-west4 has no Cloud Tasks"]),
        (acme(region="europe-west2", residency="eu"), ["acme", "europe-west2 is outside residency eu"]),
        (acme(members=["allUsers"]), ["tenants.acme.members", "'allUsers'"]),
        (acme(corsOrigins=["*"]), ["tenants.acme.corsOrigins", "such as https://app.example.com"]),
        (acme(corsOrigins=["https://app.example/"]), ["corsOrigins", "last slash"]),
        (acme(corsOrigins=["https://App.example"]), ["corsOrigins", "lower case"]),
        (acme(corsOrigins=["https://app.example:443"]), ["corsOrigins", "leave out :443"]),
        (acme(corsOrigins=["http://localhost.example"]), ["corsOrigins", "must use https"]),
        (acme(buckets=["gs://uploads"]), ["tenants.acme.buckets", "no gs://"]),
        (acme(buckets=["ours"], replaceIn=["gs://theirs/"]), ["replaceIn", "gs://theirs/", "`buckets`"]),
        (acme(buckets=["ours"], replaceIn=['gs://ours/a") || ("/']), ["acme.replaceIn", "no quote"]),
        (acme(buckets=["ours"], replaceIn=["gs://ours/a\\"]), ["acme.replaceIn", "backslash"]),
        (acme(buckets=["ours"], replaceIn=["gs://ours/*"]), ["acme.replaceIn", "not a pattern"]),
        (config(tenants(2, buckets=["uploads"])), ["t0 and t1", "bucket uploads"]),
        (config({"Acme_1": tenant("acme")}), ["Acme_1", "lower-case"]),
        (acme(policy={"remotes": ["cad"]}), ["acme", "remote cad", "recast:remotes lacks"]),
        (using({"url": "http://cad.example/"}), ["remotes.cad.url", "https://"]),
        (using({"residency": "us"}, residency="eu"), ["t0", "remote cad", "residency is us and not eu"]),
        (using({"residency": None}, residency="eu"), ["remote cad", "residency is not set"]),
        (using({"maxInFlight": 1}, users=2), ["remote cad", "among 2 tenants"]),
        (using({"idToken": True}), ["remotes.cad", "not both"]),
        (config(timeouts={"convert": 880}), ["timeouts", "convert (880)", "service (870)"]),
        (config(timeouts={"service": 900}), ["timeouts", "step (900)"]),
        (config(tenants(1, retentionDays=1), timeouts={"job": 90_000}), ["t0.retentionDays", "timeouts.job"]),
        (config(converter={"cpu": 6}), ["converter", "1, 2 or 4", "12"]),
        (config(converter={"cpu": 2, "memoryGib": 16}), ["converter", "memoryGib of 1 to 8"]),
        (config(converter={"cpu": 4, "memoryGib": 1}), ["converter", "memoryGib of 2 to 16"]),
        (config(images={"gateway": "r/g:latest", "converter": "r/c:v1"}), ["images.gateway", "@sha256"]),
        (config(alerts={"channels": ["pager"]}), ["alerts.channels", "notificationChannels"]),
        (config(alerts={"emails": ["group:a@example.com"]}), ["alerts.emails", "email address"]),
        (config(tenants(4, maxInFlight={"bulk": 500})), ["europe-west1", "2,040", "quotas.readsPerMinute"]),
        (config(quotas={"executions": 19}), ["24 active executions", "quotas.executions"]),
        (config(quotas={"vcpus": 20}), ["64 vCPUs", "maxInFlight.job", "quotas.vcpus"]),
        (config(quotas={"memoryGib": 40}), ["116 GiB", "quotas.memoryGib"]),
    ],
)
def test_a_wrong_setting_is_named(stack, words):
    with pytest.raises(RecastError) as refusal:
        check(stack)
    assert [word for word in words if word not in str(refusal.value)] == [], refusal.value


@pytest.mark.parametrize(
    "stack",
    [
        config(tenants(20)),
        config(tenants(3, maxInFlight={"bulk": 500})),
        config(tenants(4, maxInFlight={"bulk": 500}), quotas={"readsPerMinute": 12_000}),
        config(converter={"cpu": 4, "memoryGib": 16}),
        acme(retentionDays=1),
    ],
)
def test_settings_that_can_work_pass(stack):
    assert check(stack).tenants.keys() == stack["recast:tenants"].keys()


@pytest.mark.parametrize(
    ("stack", "name", "words"),
    [
        ("Prod_EU", "acme", "'Prod_EU'"),
        ("prod", "a" * (MAX_STACK_AND_TENANT - 3), "32 characters"),
        ("prod", "google-ads", "tenants.google-ads"),
    ],
)
def test_names_that_google_would_refuse_are_refused(stack, name, words):
    with pytest.raises(RecastError, match=words):
        check_names(stack, [name])


@pytest.mark.parametrize(
    ("stack", "words"),
    [
        (acme(residency="eu", buckets=["uploads"]), "acme.buckets: uploads is in US, outside residency eu"),
        (acme(buckets=["recast-local-globex-files-123456789012"]), "one of Recast's own buckets"),
        (acme(buckets=["uploads"], replaceIn=["gs://uploads/"]), "replaceIn: .* uniform bucket-level access"),
        (config(tenant={}), "did you mean 'tenants'"),
        (config(quotas={"vcpus": 20}), "quotas.vcpus"),
        (config({"a" * 27: tenant("a")}), "32 characters"),
    ],
)
def test_the_program_stops_with_the_refusal(stack, words):
    with pytest.raises(RecastError, match=words) as refusal:
        evaluate_config(stack, own_buckets={"uploads": {"location": "US", "uniformBucketLevelAccess": False}})
    assert "Traceback" not in str(refusal.value)


def test_preview_prints_the_quota_that_the_resources_need(graph):
    for region in ("europe-west1", "us-central1"):
        templates = [
            each.inputs["template"]
            for each in graph.of("cloudrunv2.Service")
            if each.inputs["location"] == region
        ]
        vcpus = sum(
            each["scaling"]["maxInstanceCount"] * int(each["containers"][0]["resources"]["limits"]["cpu"])
            for each in templates
        )
        jobs = [each for each in graph.of("cloudrunv2.Job") if each.inputs["location"] == region]
        for job in jobs:
            [container] = job.inputs["template"]["template"]["containers"]
            vcpus += 4 * int(container["resources"]["limits"]["cpu"])  # the default of maxInFlight.job
        (printed,) = [message for message in graph.messages if region in message]
        assert f"Cloud Run: {vcpus:,} vCPUs" in printed
    assert "2,125 GiB" in printed
    assert "526 active executions (of 10,000), 1,578 reads a minute" in printed
    assert EXECUTION_POLL_SECONDS[1] == WATCH_POLL_SECONDS


@pytest.mark.parametrize(
    ("settings", "cautioned"),
    [
        ({}, True),
        ({"quotas": {"vcpus": 200}}, True),
        ({"quotas": {"vcpus": 200, "memoryGib": 400}}, False),
        ({"converter": {"cpu": 1, "memoryGib": 2}}, False),
    ],
)
def test_preview_says_when_a_new_project_may_refuse_the_converter(settings, cautioned):
    (needs,) = regional_needs(check(config(**settings)))
    assert ("less than 40 vCPUs and 80 GiB, Cloud Run refuses" in str(needs)) is cautioned
    assert ("refuses" in str(needs)) is cautioned


def test_a_source_limit_must_fit_the_job():
    limits = {"sourceMegabytes": 12_000}
    with pytest.raises(RecastError, match=r"sourceMegabytes \(12,000\).*converter.memoryGib"):
        check(config(limits=limits))
    assert check(config(limits=limits, converter={"memoryGib": 8})).fitted_limits.source_megabytes == 12_000


@pytest.mark.parametrize(
    ("settings", "megabytes"),
    [
        ({}, 7_516),
        ({"limits": {"outputMegabytes": 20_000}}, 7_516),
        ({"limits": {"outputMegabytes": 50}}, 50),
        ({"converter": {"cpu": 4, "memoryGib": 16}}, 20_000),
    ],
)
def test_the_output_limit_is_what_the_job_can_hold(settings, megabytes):
    assert check(config(**settings)).fitted_limits.output_megabytes == megabytes


def test_the_converter_and_the_job_are_told_their_memory(graph):
    templates = [each.inputs["template"] for each in graph.of("cloudrunv2.Service")]
    templates += [each.inputs["template"]["template"] for each in graph.of("cloudrunv2.Job")]
    told = {
        (container["resources"]["limits"]["memory"], variable["value"])
        for template in templates
        for container in template["containers"]
        for variable in container["envs"]
        if variable["name"] == "RECAST_MEMORY_MEGABYTES"
    }
    assert told == {("4Gi", "4294"), ("8Gi", "8589")}


def test_every_stack_wide_setting_is_in_the_manual():
    manual = (ROOT / "docs/reference/settings.md").read_text()  # the limits have a generated table
    for key, value in check(config()).model_dump(exclude={"tenants", "limits"}).items():
        for name in [f"{key}.{part}" for part in value] if isinstance(value, dict) else [key]:
            assert f"`{name}`" in manual


def test_the_dev_stack_fits_a_new_projects_quotas_with_every_queue_full():
    stack = yaml.safe_load((ROOT / "Pulumi.dev.yaml").read_text())["config"]
    stack["recast:quotas"] = {"vcpus": STARTER_VCPUS, "memoryGib": STARTER_MEMORY_GIB}

    check(stack)
