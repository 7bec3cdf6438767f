"""A remote converter, as the stack declares it."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from recast.messages.models import Setting


def _https(url: str) -> str:
    parts = urlsplit(url)
    on_loopback = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1")
    if not (parts.scheme == "https" and parts.hostname) and not on_loopback:
        raise ValueError("must be an https:// URL")
    if parts.username or parts.password:
        raise ValueError("must not hold a user name or a password")
    return url


HttpsUrl = Annotated[str, AfterValidator(_https)]


class Remote(Setting):
    url: HttpsUrl
    max_in_flight: int = Field(10, ge=1, le=1000)
    per_second: float = Field(10, gt=0, le=500)
    token_secret: str | None = Field(None, pattern="^(projects/[a-z0-9.:-]+/secrets/)?[A-Za-z0-9_-]+$")
    id_token: bool = False
    slow: bool = False
    # A week of polls stays within an execution's 100,000 steps.
    deadline_seconds: float = Field(86400, gt=0, le=7 * 86400)
    max_megabytes: float = Field(1000, gt=0)

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        if self.token_secret and self.id_token:
            raise ValueError("set tokenSecret or idToken, not both")
        return self

    def secret_path(self, project: str) -> str | None:
        secret = self.token_secret
        return secret if secret is None or "/" in secret else f"projects/{project}/secrets/{secret}"
