"""The gateway's settings, and its handles on the platform."""

from typing import Any

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from recast.gcp.cloud import Cloud
from recast.gcp.executions import Executions
from recast.gcp.objects import Objects
from recast.ledger.object_names import ObjectNames
from recast.messages.inbox import Inbox
from recast.messages.output import checked_against
from recast.messages.policy import Policy
from recast.messages.result import Result
from recast_gateway.core.ledger import WritableLedger
from recast_gateway.core.queues import Queues
from recast_gateway.core.wakeups import Wakeups
from recast_service.settings import ServiceSettings


class Settings(ServiceSettings):
    url: str
    caller: str
    queues: dict[str, str]
    places: dict[str, int]  # the maxInFlight of each queue that has lines
    workflow: str
    result_topic: str
    own_buckets: list[str]
    retention_days: int
    message_days: int
    watch_seconds: float
    wave_seconds: float
    split_seconds: float
    job_tasks: int
    policy: Policy
    origins: dict[str, Policy]
    inboxes: list[Inbox] = []
    service: str = Field("", validation_alias="K_SERVICE")  # these two are set by Cloud Run
    revision: str = Field("", validation_alias="K_REVISION")

    @field_validator("inboxes", mode="wrap")
    @classmethod
    def _as_the_preview_passed_them(cls, inboxes: Any, usual: ValidatorFunctionWrapHandler) -> Any:
        with checked_against(None):
            return usual(inboxes)


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cloud = Cloud(settings.project, settings.google_endpoint)
        self.objects = Objects(self.cloud)
        self.ledger = WritableLedger(self.objects, settings.ledger_bucket)
        self.object_names = ObjectNames(settings.files_bucket)
        self.executions = Executions(self.cloud, settings.workflow)
        self.queues = Queues(self.cloud, settings.queues, url=settings.url, caller=settings.caller)
        self.wakeups = Wakeups()

    def publish(self, result: Result) -> None:
        self.cloud.publish(self.settings.result_topic, result.model_dump_json(), result.attributes())
