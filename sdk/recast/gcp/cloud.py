"""Builds every Google client, from one endpoint (Google's own by default) and credentials.

The clients own the retries of a single call, briefly. Past that the error goes to whoever delivered the work
(Pub/Sub, Cloud Tasks or the workflow), which retries the whole of it.
"""

from __future__ import annotations

import time
from base64 import b64encode
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import google.auth
import google.cloud.storage
import requests
from google.api_core import exceptions
from google.api_core.retry import Retry
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY

from recast.gcp.session import Adapter, Session

if TYPE_CHECKING:
    from google.cloud.tasks_v2 import CloudTasksClient
    from google.pubsub_v1 import SubscriberClient

    Client = TypeVar("Client", CloudTasksClient, SubscriberClient)

RETRY_SECONDS = 20
# Storage's test for a passing fault (408, 429, 5xx, a broken connection) suits the other APIs too.
RETRY = DEFAULT_RETRY.with_delay(initial=0.1, maximum=4).with_timeout(RETRY_SECONDS)
PLATFORM_ERRORS = (exceptions.GoogleAPIError, GoogleAuthError, requests.RequestException, DataCorruption)
CALL_SECONDS = 30
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def retry_while_growing(size: Callable[[], int]) -> Retry:
    """For a download, which Storage's client resumes but times from its start, however far it has come."""
    reached, since = 0, time.monotonic()

    def give_up_if_stuck(error: Exception) -> None:
        nonlocal reached, since
        if (now_at := size()) > reached:
            reached, since = now_at, time.monotonic()
        elif time.monotonic() - since > RETRY_SECONDS:
            raise exceptions.RetryError(f"A download was stuck for {RETRY_SECONDS} s", error) from error

    return Retry(RETRY._predicate, initial=0.1, maximum=4, timeout=None, on_error=give_up_if_stuck)


class Cloud:
    def __init__(
        self, project: str, endpoint: str | None = None, credentials: Credentials | None = None
    ) -> None:
        self.project = project
        self._endpoint = endpoint
        self._credentials = credentials or google.auth.default(SCOPES)[0]
        self._session = Session(self._credentials)
        # Read once, since scanning the environment for a proxy on each call is slow.
        found = self._session.merge_environment_settings(self._root("storage"), {}, None, None, None)
        self._session.proxies, self._session.verify = dict(found["proxies"]), found["verify"]
        self._session.trust_env = False
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, Adapter())
        self.storage = google.cloud.storage.Client(
            project,
            self._credentials,
            _http=self._session,
            client_options={"api_endpoint": self._root("storage")},
        )

    # These take a few tenths of a second to import, so they wait until they are wanted.

    @cached_property
    def subscriber(self) -> SubscriberClient:
        from google.pubsub_v1 import SubscriberClient

        return self._rest_client(SubscriberClient, "pubsub")

    @cached_property
    def tasks(self) -> CloudTasksClient:
        from google.cloud.tasks_v2 import CloudTasksClient

        return self._rest_client(CloudTasksClient, "cloudtasks")

    def publish(self, topic: str, data: str, attributes: dict[str, str]) -> str:
        """Returns the message's id. Pub/Sub's own client would add a fifth to a command's start."""
        body = {"messages": [{"data": b64encode(data.encode()).decode(), "attributes": attributes}]}
        return str(RETRY(self.call)("pubsub", "POST", f"/v1/{topic}:publish", json=body)["messageIds"][0])

    def call(self, api: str, method: str, path: str, **arguments: Any) -> Any:
        """One REST call, where the official client has no REST transport or is too slow to load."""
        response = self._session.request(method, self._root(api) + path, timeout=CALL_SECONDS, **arguments)
        if not response.ok:
            raise exceptions.from_http_response(response)
        return response.json() if response.content else None

    def close(self) -> None:
        self._session.close()
        for name in ("subscriber", "tasks"):
            if client := vars(self).get(name):
                client.transport.close()

    def _root(self, api: str) -> str:
        return self._endpoint or f"https://{api}.googleapis.com"

    def _rest_client(self, kind: type[Client], api: str) -> Client:
        # Given only the transport's name, Pub/Sub's client fails when PUBSUB_EMULATOR_HOST is set.
        transport: Any = kind.get_transport_class("rest")
        return kind(transport=transport(host=self._root(api), credentials=self._credentials))
