"""The kinds of model: what Recast writes, what users write, and the settings among those."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel


class Record(BaseModel):
    """Written by Recast. Unknown fields are skipped, so an old reader survives a newer writer."""

    model_config = ConfigDict(frozen=True)


class Input(BaseModel):
    """Written by a user. An unknown field is a mistake, and is refused by name."""

    # Inputs hold passwords, so errors never repeat them.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        known = _spellings(cls)
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise ValueError(f"unknown field {str(key)[:80]!r}{suggestion(str(key), known)}")
        return data


@cache
def _spellings(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def suggestion(word: str, known: Iterable[str]) -> str:
    """A hint to append to a message about a misspelt word."""
    close = get_close_matches(word[:80], list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def explain(error: ValidationError) -> str:
    """The first few problems, each with the field that it is about."""
    problems = []
    for problem in error.errors()[:3]:
        field = ".".join(str(part)[:80] for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)


class Setting(Input):
    """Part of a stack file, where keys are in camelCase."""

    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True)
