"""What a tenant's requests may ask for."""

from datetime import timedelta

from recast.errors import ErrorCode, RequestError
from recast.files.folder_rules import check_deletion, check_folder
from recast.messages.mirrored import mirrored_folder
from recast.messages.policy import policy_for
from recast.messages.request import Request
from recast.messages.storage_uri import StorageUri
from recast_gateway.core.context import Settings
from recast_gateway.core.push import Message

LONGEST_SCHEDULE = timedelta(days=30)  # Cloud Tasks'
# Time to run before the ledger forgets the request or Cloud Tasks drops the task.
MARGIN = timedelta(days=1)


def check(request: Request, message: Message, settings: Settings) -> None:
    if request.folder and request.destination:
        check_folder(request.folder, request.destination, settings.own_buckets, settings.files_bucket)
    allowed = [settings.files_bucket, *settings.own_buckets]
    sources = {f"sources.{index} ({part.uri})": part.uri for index, part in enumerate(request.sources or ())}
    for field, uri in {"source": request.source, **sources, "destination": request.destination}.items():
        if uri and (bucket := StorageUri.parse(uri).bucket) not in allowed:
            raise RequestError(
                ErrorCode.FORBIDDEN,
                f"{field}: the bucket {bucket} is not one of this tenant's. Use {' or '.join(allowed)}.",
            )
    if settings.origins and request.origin is None:
        raise RequestError(
            ErrorCode.INVALID_REQUEST,
            "origin: this tenant's policy depends on it. Give a country code such as DE.",
        )
    check_policy(request, settings)
    reach = min(LONGEST_SCHEDULE, timedelta(days=settings.retention_days))
    reach -= min(MARGIN, reach / 2)
    if request.via:
        deadline = timedelta(seconds=settings.remotes[request.via].deadline_seconds)
        reach = min(reach, max(timedelta(days=settings.retention_days) - deadline, timedelta()))
    if request.not_before and request.not_before > message.publish_time + reach:
        raise RequestError(
            ErrorCode.INVALID_REQUEST,
            f"not_before: must be at most {reach / timedelta(days=1):g} days ahead for this tenant.",
        )


def check_policy(request: Request, settings: Settings) -> None:
    """Before each run, since the policy may have changed."""
    check_remote(request, settings)
    if mirrored_folder(request):
        check_deletion(request.delete_sources, policy_for(request.origin, settings.policy, settings.origins))


def check_remote(request: Request, settings: Settings) -> None:
    allowed = policy_for(request.origin, settings.policy, settings.origins).remotes
    if request.via and request.via not in allowed:
        whose = f"files from {request.origin}" if settings.origins and request.origin else "this tenant"
        raise RequestError(
            ErrorCode.FORBIDDEN,
            f"via: the remote {request.via!r} is not allowed for {whose}. "
            f"Allowed: {', '.join(allowed) or 'none'}.",
        )
