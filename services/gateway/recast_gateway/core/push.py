"""A message as Pub/Sub pushes it, and reading what an app put in it."""

import base64
import json
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from recast.errors import ErrorCode, RequestError
from recast.messages.action import Action, AnyAction, CustomerErase
from recast.messages.intercept import Intercept
from recast.messages.models import Record, explain
from recast.messages.request import MAX_LABEL_BYTES, MAX_MESSAGE_BYTES, Name, Request

_NAME = TypeAdapter[str](Name)


class Message(Record):
    id: str = Field(alias="messageId")
    publish_time: datetime = Field(alias="publishTime")
    data: str = Field("", repr=False)
    attributes: dict[str, str] = {}

    @property
    def published_at(self) -> float:
        return self.publish_time.timestamp()

    @cached_property
    def _body(self) -> dict[str, Any]:
        content = base64.b64decode(self.data)
        if len(content) > MAX_MESSAGE_BYTES:
            raise _invalid(f"The message has {len(content):,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}.")
        try:
            body = json.loads(content)
            json.dumps(body, ensure_ascii=False).encode()  # half a surrogate pair could not be stored
        except json.JSONDecodeError as error:
            raise _invalid(f"The message is not JSON: {error}.") from None
        except (ValueError, RecursionError):
            raise _invalid("The message is not JSON in UTF-8, or is nested too deeply.") from None
        if not isinstance(body, dict):
            raise _invalid("The message must be a JSON object with `id`, `source` and `outputs`.")
        return body

    @property
    def _kind(self) -> type[Request | Action | CustomerErase | Intercept]:
        if "intercept" in self._body:
            return Intercept
        if "action" in self._body:
            return CustomerErase if AnyAction.model_validate(self._body).customer else Action
        return Request

    def parse(self) -> Request | Action | CustomerErase | Intercept:
        try:
            return self._kind.model_validate(self._body)
        except ValidationError as error:
            raise _invalid(explain(error)) from None

    def name(self, field: str) -> str | None:
        """The `id` or `batch`, if it is usable, so that even the answer to a bad message can carry it."""
        try:
            return _NAME.validate_python(self._body.get(field))
        except (RequestError, ValidationError):
            return None

    def customer(self) -> str | None:
        """Also a number, which is refused, so that an erase of that customer finds the traces."""
        with suppress(RequestError, ValidationError):
            given = self._body.get("customer")
            return _NAME.validate_python(str(given) if type(given) is int else given)
        return None

    def labels(self) -> dict[str, str]:
        """Also of a bad message, as far as they are usable, so that an erase by label finds its traces."""
        try:
            given = self._body.get("labels")
        except RequestError:
            return {}
        usable, room = {}, MAX_LABEL_BYTES
        pairs = given.items() if isinstance(given, dict) else ()
        for key, value in sorted(pairs, key=lambda pair: len(str(pair))):  # no one selects by a long one
            text = value if isinstance(value, str) else json.dumps(value)
            if (size := len(json.dumps({key: text}, ensure_ascii=False).encode())) <= room:
                usable[key], room = text, room - size
        return dict(sorted(usable.items()))


class Push(Record):
    message: Message


def _invalid(message: str) -> RequestError:
    return RequestError(ErrorCode.INVALID_REQUEST, message)
