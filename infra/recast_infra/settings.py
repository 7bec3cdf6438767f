"""The `recast:` keys of a stack file, typed and checked."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from recast.errors import RecastError
from recast.messages.converters import Converters, recipes_with
from recast.messages.inbox import Inbox
from recast.messages.limits import Limits
from recast.messages.models import Setting, explain, suggestion
from recast.messages.output import checked_against
from recast.messages.policy import Policy
from recast.messages.queue_names import JOB_QUEUES, queue_of
from recast.messages.remotes import HttpsUrl, Remote
from recast.messages.storage_uri import StorageUri
from recast_infra.inbox_rules import MAX_VARIABLE_BYTES, as_variable, check_inboxes
from recast_infra.regions import TASKS_REGIONS, Residency, lies_within
from recast_infra.setting_values import (
    BucketName,
    Channel,
    ConditionFolder,
    Digest,
    Email,
    Principal,
    Slug,
    WebOrigin,
    origin_key,
)

GATEWAY_MEMORY_GIB = 0.5
MAX_REMOTE_NAME = 30  # it is part of a queue's name
# Cloud Run's least and most GiB for each vCPU count that can also be doubled for the job.
_MEMORY_RANGES = {1: (1, 4), 2: (1, 8), 4: (2, 16)}


class MaxInFlight(Setting):
    interactive: int = Field(10, ge=1, le=5000)
    bulk: int = Field(10, ge=1, le=5000)
    job: int = Field(4, ge=1, le=1000)  # tasks, of all the job's executions together


class PerSecond(Setting):
    interactive: float = Field(50, gt=0, le=500)
    bulk: float = Field(50, gt=0, le=500)


class TenantSettings(Setting):
    region: str
    retention_days: int = Field(ge=1)
    members: list[Principal] = []
    residency: Residency | None = None
    buckets: list[BucketName] = []
    # IAM allows 20 conditions for one role and account.
    replace_in: list[ConditionFolder] = Field([], max_length=20)
    max_in_flight: MaxInFlight = MaxInFlight()
    per_second: PerSecond = PerSecond()
    min_instances: int = Field(0, ge=0, description="Converters to keep warm, with one gateway and one API.")
    webhook: HttpsUrl | None = None
    policy: Policy = Policy()
    origins: dict[Annotated[str, AfterValidator(origin_key)], Policy] = {}
    inboxes: list[Inbox] = []
    cors_origins: list[WebOrigin] = []
    api: bool = False
    deletion_protection: bool | None = None  # the stack's, unless set

    @field_validator("region")
    @classmethod
    def _has_cloud_tasks(cls, region: str) -> str:
        if region not in TASKS_REGIONS:
            raise ValueError(f"{region} has no Cloud Tasks{suggestion(region, TASKS_REGIONS)}")
        return region

    @model_validator(mode="after")
    def _stays_in_residency(self) -> Self:
        if self.residency and not lies_within(self.region, self.residency):
            raise ValueError(f"region {self.region} is outside residency {self.residency}")
        return self

    @model_validator(mode="after")
    def _replaces_in_own_buckets(self) -> Self:
        for folder in self.replace_in:
            if StorageUri.parse(folder).bucket not in self.buckets:
                raise ValueError(f"replaceIn: {folder} is not in one of the tenant's `buckets`")
        return self

    @model_validator(mode="after")
    def _has_sound_inboxes(self) -> Self:
        check_inboxes(
            self.inboxes,
            buckets=self.buckets,
            replace_in=self.replace_in,
            policy=self.policy,
            origins=self.origins,
        )
        return self

    @property
    def deletes_sources(self) -> bool:
        return any(policy.delete_source for policy in (self.policy, *self.origins.values()))

    @property
    def remotes(self) -> list[str]:
        """Those that at least one origin may use."""
        return sorted({name for policy in (self.policy, *self.origins.values()) for name in policy.remotes})

    @property
    def warm_fronts(self) -> int:
        """Of the gateway, and of the API. One instance of either takes hundreds of requests at once."""
        return min(self.min_instances, 1)

    @property
    def message_days(self) -> int:
        """How long an undelivered message is kept. Pub/Sub allows 31 days at most."""
        return min(self.retention_days, 31)


class RemoteSettings(Remote):
    residency: Residency | None = None


class QueueLimits(NamedTuple):
    """What one queue admits."""

    max_in_flight: int
    per_second: float


class ConverterSize(Setting):
    """The size of one converter instance. The job gets twice as much."""

    cpu: int = 2
    memory_gib: int = 4

    @model_validator(mode="after")
    def _exists_doubled(self) -> Self:
        if self.cpu not in _MEMORY_RANGES:
            raise ValueError(
                f"cpu must be 1, 2 or 4: Cloud Run must have both {self.cpu} vCPUs and, for the job, "
                f"{self.cpu * 2}"
            )
        least, most = _MEMORY_RANGES[self.cpu]
        if not least <= self.memory_gib <= most:
            raise ValueError(f"with cpu {self.cpu}, Cloud Run allows a memoryGib of {least} to {most}")
        return self

    @property
    def largest_source_bytes(self) -> int:
        """Of the service. A larger one goes straight to the job."""
        return self.memory_gib * 2**30 // 4

    @property
    def largest_file_megabytes(self) -> int:
        """Files on Cloud Run take memory. This leaves the job 1 GiB for everything else."""
        return (self.memory_gib * 2 - 1) * 2**30 // 10**6


class Timeouts(Setting):
    """In seconds."""

    convert: float = Field(840, gt=0, description="The converter gives up, and the job takes over.")
    service: int = Field(870, gt=0, description="Cloud Run gives up on the converter.")
    step: int = Field(900, gt=0, le=1800, description="The workflow gives up on Cloud Run.")
    job: int = Field(86400, gt=0, le=7 * 86400, description="For all of a task's tries together.")
    wave: float = Field(600, gt=0, le=3600, description="Big work takes the job's slots anew this often.")
    split: float = Field(120, gt=0, description="A file that would take one task longer is shared out.")
    watch: float = Field(1680, gt=0, le=1740, description="How long one task watches a run.")

    @model_validator(mode="after")
    def _nest(self) -> Self:
        if not self.convert < self.service < self.step:
            raise ValueError(
                f"convert ({self.convert:g}) must be less than service ({self.service}), "
                f"and that less than step ({self.step})"
            )
        return self


class Images(Setting):
    gateway: Digest
    converter: Digest


class Quotas(Setting):
    """What the project may use in each region. Cloud Run's differ by project, so they have no default."""

    executions: int = Field(10_000, gt=0)
    reads_per_minute: int = Field(6_000, gt=0)
    vcpus: int | None = Field(None, gt=0)
    memory_gib: int | None = Field(None, gt=0)


class Alerts(Setting):
    emails: list[Email] = []
    channels: list[Channel] = []
    failure_percent: float = Field(5, gt=0, lt=100)
    interactive_wait_minutes: int = Field(10, gt=0)
    bulk_wait_minutes: int = Field(720, gt=0)


class Settings(Setting):
    # First, since the tenants' inboxes may use their formats.
    converters: Converters = {}
    tenants: dict[Slug, TenantSettings] = Field(min_length=1)
    operators: list[Principal] = []
    remotes: dict[Slug, RemoteSettings] = {}
    converter: ConverterSize = ConverterSize()
    timeouts: Timeouts = Timeouts()
    limits: Limits = Limits()
    images: Images | None = None
    quotas: Quotas = Quotas()
    alerts: Alerts = Alerts()
    deletion_protection: bool = True

    @field_validator("converters")
    @classmethod
    def _fit_in_a_variable(cls, converters: Converters) -> Converters:
        if (size := len(as_variable(converters))) > MAX_VARIABLE_BYTES:
            raise ValueError(
                f"they take {size:,} bytes as JSON, and an environment variable holds "
                f"{MAX_VARIABLE_BYTES:,}. Move long commands into scripts"
            )
        return converters

    @field_validator("tenants", mode="wrap")
    @classmethod
    def _with_own_formats(
        cls, tenants: Any, usual: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        converters = info.data.get("converters")  # absent if they are wrong, which is reported by itself
        with checked_against(None if converters is None else recipes_with(converters)):
            return usual(tenants)

    @property
    def regions(self) -> list[str]:
        return sorted({tenant.region for tenant in self.tenants.values()})

    @property
    def fitted_limits(self) -> Limits:
        """No source or output can be larger than the job can hold, so the limits on them say so."""
        most = self.converter.largest_file_megabytes
        fitted = {
            name: min(getattr(self.limits, name), most) for name in ("source_megabytes", "output_megabytes")
        }
        return self.limits.model_copy(update=fitted)

    def remotes_of(self, tenant: TenantSettings) -> dict[str, Remote]:
        """Each with this tenant's share of its limits."""
        shares = {}
        for name in tenant.remotes:
            remote, users = self.remotes[name], self._users_of(name)
            share = {"maxInFlight": remote.max_in_flight // users, "perSecond": remote.per_second / users}
            shares[name] = Remote.model_validate(remote.model_dump(exclude={"residency"}) | share)
        return shares

    def queue_limits(self, tenant: TenantSettings) -> dict[str, QueueLimits]:
        """The queues that start work, by name."""
        cap, rate = tenant.max_in_flight, tenant.per_second
        remotes = self.remotes_of(tenant).items()
        return {
            "interactive": QueueLimits(cap.interactive, rate.interactive),
            "bulk": QueueLimits(cap.bulk, rate.bulk),
            **{
                queue_of(name): QueueLimits(remote.max_in_flight, remote.per_second)
                for name, remote in remotes
            },
        }

    def places(self, tenant: TenantSettings) -> dict[str, int]:
        """Of each queue that customers share."""
        starting = {name: queue.max_in_flight for name, queue in self.queue_limits(tenant).items()}
        return starting | dict.fromkeys(JOB_QUEUES, tenant.max_in_flight.job)

    def converter_instances(self, tenant: TenantSettings) -> int:
        """The most instances. Each takes one request, so they hold all that the queues admit."""
        return sum(queue.max_in_flight for queue in self.queue_limits(tenant).values())

    def gateways(self, tenant: TenantSettings) -> int:
        """The most instances: some for intake and the watch queue, and more as the queues admit more."""
        return 4 + self.converter_instances(tenant) // 250

    def _users_of(self, remote: str) -> int:
        return sum(remote in tenant.remotes for tenant in self.tenants.values())

    def protects(self, tenant: TenantSettings) -> bool:
        return self.deletion_protection if tenant.deletion_protection is None else tenant.deletion_protection

    def protects_region(self, region: str) -> bool:
        return any(self.protects(tenant) for tenant in self.tenants.values() if tenant.region == region)

    @model_validator(mode="after")
    def _hold_the_largest_source(self) -> Self:
        asked, most = self.limits.source_megabytes, self.converter.largest_file_megabytes
        if "source_megabytes" in self.limits.model_fields_set and asked > most:
            raise ValueError(
                f"limits.sourceMegabytes ({asked:,}) is more than the job can hold in memory ({most:,}), "
                "so raise converter.memoryGib too"
            )
        return self

    @model_validator(mode="after")
    def _outlast_the_job(self) -> Self:
        for name, tenant in self.tenants.items():
            if tenant.retention_days * 86400 < self.timeouts.job:
                raise ValueError(
                    f"tenants.{name}.retentionDays ({tenant.retention_days}) is shorter than timeouts.job "
                    f"({self.timeouts.job} s), so a request could be forgotten while it runs"
                )
        return self

    @model_validator(mode="after")
    def _use_only_fitting_remotes(self) -> Self:
        for owner, tenant in self.tenants.items():
            for name in tenant.remotes:
                if problem := self._unfit(name, tenant):
                    raise ValueError(f"tenants.{owner} lists the remote {name}, {problem}")
        return self

    @model_validator(mode="after")
    def _warm_only_what_may_run(self) -> Self:
        for name, tenant in self.tenants.items():
            if tenant.min_instances > (most := self.converter_instances(tenant)):
                raise ValueError(
                    f"tenants.{name}.minInstances ({tenant.min_instances}) is more than the {most} "
                    "converters that its queues can use. Lower it, or raise maxInFlight"
                )
        return self

    def _unfit(self, name: str, tenant: TenantSettings) -> str | None:
        remote = self.remotes.get(name)
        if remote is None:
            return f"which recast:remotes lacks{suggestion(name, self.remotes)}"
        if tenant.residency and remote.residency != tenant.residency:
            return f"whose residency is {remote.residency or 'not set'} and not {tenant.residency}"
        if remote.max_in_flight < self._users_of(name):
            return f"whose maxInFlight is too low to share among {self._users_of(name)} tenants"
        if remote.deadline_seconds > tenant.retention_days * 86400:
            return "whose deadlineSeconds is longer than retentionDays"
        if len(name) > MAX_REMOTE_NAME:
            return f"whose name is longer than {MAX_REMOTE_NAME} characters"
        return None

    @model_validator(mode="after")
    def _share_no_bucket(self) -> Self:
        owners: dict[str, str] = {}
        for name, tenant in self.tenants.items():
            for bucket in tenant.buckets:
                if owners.setdefault(bucket, name) != name:
                    raise ValueError(f"tenants {owners[bucket]} and {name} both list the bucket {bucket}")
        return self

    @classmethod
    def from_config(cls, config: Mapping[str, str]) -> Self:
        return cls.checked(stated_in(config))

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise RecastError(f"The stack's recast: settings are wrong. {explain(error)}") from None


def stated_in(config: Mapping[str, str]) -> dict[str, Any]:
    """Pulumi hands every value over as text, and structured ones as JSON."""
    return {
        key.removeprefix("recast:"): _decoded(text)
        for key, text in config.items()
        if key.startswith("recast:")
    }


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text
