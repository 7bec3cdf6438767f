"""What runs a tenant's code: the two gateway services, the converter, the job and the workflow."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.resources import files

import pulumi
import pulumi_gcp as gcp

from recast_infra.images import ImageRefs
from recast_infra.inbox_rules import as_variable
from recast_infra.quotas import BULK_GATEWAYS, JOB_SIZE
from recast_infra.settings import GATEWAY_MEMORY_GIB
from recast_infra.tenant.accounts import Accounts
from recast_infra.tenant.buckets import Buckets
from recast_infra.tenant.messaging import INTAKE_ACK_SECONDS, Topics
from recast_infra.tenant.scope import Scope

Variables = Mapping[str, pulumi.Input[str]]

TASK_DEADLINE_SECONDS = 1800  # the longest that Cloud Tasks waits for an answer
GATEWAY_CONCURRENCY = 1000
JOB_GRACE_SECONDS = 60  # for the job to store its report after its own deadline

# A command replaces the image's entry point, so it names the init. With -s, tini reaps as any process id.
JOB_INIT = ("tini", "-s", "--")
# For a service, to be ended by SIGTERM (status 143) is no failure. For a job it must be one, to be retried.
SERVICE_INIT = ("tini", "-s", "-e", "143", "--")


class Compute:
    def __init__(
        self,
        scope: Scope,
        images: ImageRefs,
        accounts: Accounts,
        buckets: Buckets,
        topics: Topics,
        queue_paths: Mapping[str, pulumi.Output[str]],
    ) -> None:
        names, stack, tenant = scope.names, scope.stack, scope.tenant
        shared: Variables = {
            "PROJECT": names.project,
            "TENANT": names.tenant,
            "FILES_BUCKET": buckets.files.name,
            "LEDGER_BUCKET": buckets.ledger.name,
            "PASSWORD_BUCKET": buckets.passwords.name,
            "JOB_TASKS": str(tenant.max_in_flight.job),
            "SPLIT_SECONDS": str(stack.timeouts.split),
            "REMOTES": json.dumps(
                {name: remote.model_dump() for name, remote in stack.remotes_of(tenant).items()}
            ),
        }
        if stack.converters:
            shared = {**shared, "CONVERTERS": as_variable(stack.converters)}
        converting: Variables = {
            **shared,
            "REPLACE_IN": json.dumps(tenant.replace_in),
            "LIMITS": stack.fitted_limits.model_dump_json(exclude_unset=True, by_alias=True),
        }
        origins = {key: policy.model_dump(exclude_unset=True) for key, policy in tenant.origins.items()}
        self.workflow_path = names.path("workflows", names.of("convert"))

        gateway = partial(
            service,
            scope,
            role="gateway",
            image=images["gateway"],
            account=accounts.gateway,
            variables={
                **shared,
                "OWN_BUCKETS": json.dumps(tenant.buckets),
                "URL": names.url("gateway"),
                "CALLER": accounts.caller.email,
                "QUEUES": pulumi.Output.json_dumps(queue_paths),
                "PLACES": json.dumps(stack.places(tenant)),
                "WORKFLOW": self.workflow_path,
                "RESULT_TOPIC": topics.results.id,
                "RETENTION_DAYS": str(tenant.retention_days),
                "MESSAGE_DAYS": str(tenant.message_days),
                "WATCH_SECONDS": str(stack.timeouts.watch),
                # Half of a task's time is left for the part that it began last.
                "WAVE_SECONDS": str(min(stack.timeouts.wave, stack.timeouts.job / 2)),
                "POLICY": tenant.policy.model_dump_json(),
                "ORIGINS": json.dumps(origins),
                "INBOXES": as_variable(tenant.inboxes),
            },
            resources={"cpu": "1", "memory": f"{GATEWAY_MEMORY_GIB * 1024:.0f}Mi"},
            concurrency=GATEWAY_CONCURRENCY,
        )
        self.gateway = gateway(
            "gateway",
            min_instances=tenant.warm_fronts,
            max_instances=stack.gateways(tenant),
            timeout=TASK_DEADLINE_SECONDS,
        )
        # Pub/Sub cannot be told to push less, so bulk messages wait in request slots that nothing else needs.
        self.bulk_gateway = gateway("bulk", max_instances=BULK_GATEWAYS, timeout=INTAKE_ACK_SECONDS)
        self.converter = service(
            scope,
            "converter",
            role="converter",
            image=images["converter"],
            account=accounts.converter,
            variables={
                **converting,
                "SECONDS": str(stack.timeouts.convert),
                "TASK_SIZE": str(JOB_SIZE),
                **_memory(scope, times=1),
            },
            resources=_converter_size(scope, times=1),
            concurrency=1,
            min_instances=tenant.min_instances,
            max_instances=stack.converter_instances(tenant),
            timeout=stack.timeouts.service,
        )
        job_seconds = max(stack.timeouts.job - JOB_GRACE_SECONDS, stack.timeouts.job / 2)
        self.job = _job(
            scope,
            images["converter"],
            accounts.converter,
            {**converting, "SECONDS": str(job_seconds), **_memory(scope, times=JOB_SIZE)},
        )
        # In an upgrade, the new workflow then never calls an old service.
        self.workflow = _workflow(
            scope,
            accounts.workflow,
            topics.results,
            after=[self.gateway, self.bulk_gateway, self.converter, self.job],
        )


def _environment(variables: Variables) -> list[tuple[str, pulumi.Input[str]]]:
    return [
        *((f"RECAST_{name}", value) for name, value in variables.items()),
        # Or Storage's client asks for each bucket's location, is refused, and fills the audit log.
        ("DISABLE_GCS_PYTHON_CLIENT_OTEL_BUCKET_METADATA", "true"),
    ]


def _converter_size(scope: Scope, *, times: int) -> dict[str, str]:
    size = scope.stack.converter
    return {"cpu": str(size.cpu * times), "memory": f"{size.memory_gib * times}Gi"}


def _memory(scope: Scope, *, times: int) -> Variables:
    return {"MEMORY_MEGABYTES": str(scope.stack.converter.memory_gib * times * 2**30 // 10**6)}


def service(
    scope: Scope,
    part: str,
    *,
    role: str,
    image: pulumi.Input[str],
    account: gcp.serviceaccount.Account,
    variables: Variables,
    resources: dict[str, str],
    concurrency: int,
    min_instances: int = 0,
    max_instances: int,
    timeout: int,
    ingress: str = "INGRESS_TRAFFIC_INTERNAL_ONLY",
    after: Sequence[pulumi.Resource] = (),
) -> gcp.cloudrunv2.Service:
    return gcp.cloudrunv2.Service(
        scope.child(part),
        project=scope.project.id,
        location=scope.tenant.region,
        name=scope.names.of(part),
        labels=scope.names.labels(role),
        ingress=ingress,
        deletion_protection=scope.protected,
        # The service and its revision each have a cap, with a default of Google's, and the lower one holds.
        scaling={"max_instance_count": max_instances},
        template={
            "service_account": account.email,
            "execution_environment": "EXECUTION_ENVIRONMENT_GEN2",
            "max_instance_request_concurrency": concurrency,
            "scaling": {"min_instance_count": min_instances, "max_instance_count": max_instances},
            "timeout": f"{timeout}s",
            "containers": [
                {
                    "image": image,
                    "commands": [*SERVICE_INIT, "python", "-m", f"recast_{role}"],
                    "envs": [{"name": name, "value": value} for name, value in _environment(variables)],
                    "resources": {"limits": resources, "cpu_idle": True, "startup_cpu_boost": True},
                }
            ],
        },
        opts=scope.options(*after),
    )


def _job(
    scope: Scope, image: pulumi.Input[str], account: gcp.serviceaccount.Account, variables: Variables
) -> gcp.cloudrunv2.Job:
    return gcp.cloudrunv2.Job(
        scope.child("job"),
        project=scope.project.id,
        location=scope.tenant.region,
        name=scope.names.of("job"),
        labels=scope.names.labels("job"),
        deletion_protection=scope.protected,
        template={
            "template": {
                "service_account": account.email,
                "max_retries": 3,
                "timeout": f"{scope.stack.timeouts.job}s",
                "containers": [
                    {
                        "image": image,
                        "commands": [*JOB_INIT, "python", "-m", "recast_converter.job"],
                        "envs": [{"name": name, "value": value} for name, value in _environment(variables)],
                        "resources": {"limits": _converter_size(scope, times=JOB_SIZE)},
                    }
                ],
            }
        },
        opts=scope.options(),
    )


def _workflow(
    scope: Scope,
    account: gcp.serviceaccount.Account,
    results: gcp.pubsub.Topic,
    after: Sequence[pulumi.Resource],
) -> gcp.workflows.Workflow:
    names = scope.names
    stack = {
        "converter": names.url("converter"),
        "gateway": names.url("gateway"),
        "job": names.path("jobs", names.of("job")),
        "job_seconds": scope.stack.timeouts.job,
        "result_topic": results.id,
        "slow_remotes": [name for name in scope.tenant.remotes if scope.stack.remotes[name].slow],
        "step_seconds": scope.stack.timeouts.step,
        # Files on Cloud Run take memory, and the outputs and the engine need theirs too.
        "service_max_bytes": scope.stack.converter.largest_source_bytes,
    }
    return gcp.workflows.Workflow(
        scope.child("convert"),
        project=scope.project.id,
        region=scope.tenant.region,
        name=names.of("convert"),
        labels=names.labels("workflow"),
        service_account=account.email,
        source_contents=files("recast_infra").joinpath("convert.yaml").read_text("utf-8"),
        # One variable for all, because each look-up is a billed step.
        user_env_vars={"RECAST_STACK": pulumi.Output.json_dumps(stack)},
        # Call logs and detailed history would keep file names where an erase cannot reach.
        call_log_level="LOG_NONE",
        execution_history_level="EXECUTION_HISTORY_BASIC",
        deletion_protection=scope.protected,
        opts=scope.options(*after),
    )
