"""What apps get back."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    WithJsonSchema,
)

from recast.errors import ErrorCode, OpenEnum, RequestError
from recast.messages.models import Record
from recast.messages.warnings import ERROR_BYTES, ConversionWarning, shortened


class Status(OpenEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    ERASED = "erased"
    REJECTED = "rejected"
    # Seen only by asking; never published.
    QUEUED = "queued"
    RUNNING = "running"

    @property
    def final(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)


class Failure(Record):
    code: Annotated[ErrorCode, WithJsonSchema({"type": "string", "examples": list(ErrorCode)})]
    message: str
    retryable: bool

    @classmethod
    def of(cls, code: ErrorCode, message: str) -> Self:
        return cls(code=code, message=shortened(message, ERROR_BYTES), retryable=code.retryable)

    @classmethod
    def from_error(cls, error: RequestError) -> Self:
        return cls.of(error.code, error.message)


def _if_known(description: str, **limits: Any) -> Any:
    return Field(None, exclude_if=lambda value: value is None, description=description, **limits)


class Facts(Record):
    """Each is there if it applies to the file, and the conversion learnt it."""

    pages: int | None = _if_known("Or slides.")
    width: int | None = _if_known("In pixels, as it is shown.")
    height: int | None = _if_known("In pixels, as it is shown.")
    seconds: float | None = _if_known("How long it plays.", allow_inf_nan=False)


class _Source(Record):
    format: str | None = Field(None, description="By its content; null if the engines did not get that far.")
    bytes: int


class SourceInfo(Facts, _Source):
    """What the source is."""


class _Stored(Record):
    uri: str
    bytes: int
    path: str | None = _if_known("On this machine.")


class File(Facts, _Stored):
    """One file of an output."""

    @classmethod
    def at(cls, path: Path, facts: Facts | None = None) -> Self:
        place = {"uri": path.resolve().as_uri(), "bytes": path.stat().st_size, "path": str(path)}
        return cls.model_validate((vars(facts) if facts else {}) | place)


class OutputFiles(Record):
    """The files of one requested output, in page or sheet order."""

    format: str
    files: list[File] = []
    ocr_pages: str | None = _if_known('The pages that were read by OCR, such as "1-3,5".')
    error: Failure | None = _if_known("Why an `optional` output has no files.")
    manifest: str | None = _if_known(
        "Past 100 files or 32 KB, `files` is empty and this JSON object holds the whole output."
    )


class OutputsLeft(Record):
    """Outputs in the tenant's own buckets, where Recast may not delete."""

    count: int
    at_least: bool = Field(
        False, description="The destination was too large to search, so there may be more."
    )
    uris: list[str] = Field(description="The first 100.")
    prefixes: list[str] = Field(
        [], description="How the others begin, and any that a running attempt may still upload."
    )


class Erasure(Record):
    """What an erase deleted, and what it could not reach."""

    requests: int | None = _if_known("How many were erased, in the last event of a customer's erase.")
    deleted_files: int
    deleted_records: int
    beyond_reach: list[str]
    outputs_left: OutputsLeft | None = None


class Counts(Record):
    """What became of a folder's files."""

    converted: int = 0
    up_to_date: int = 0
    failed: int = 0

    def __str__(self) -> str:
        return f"{self.converted:,} converted, {self.up_to_date:,} up to date, {self.failed:,} failed"


QUICK_SECONDS = 3  # a conversion that takes less has no progress


class Progress(Record):
    """How far a running request has come."""

    done: int = Field(description="Within a unit it falls only if an attempt is tried again.")
    total: int = Field(description="It may be an estimate, and may grow.")
    unit: str = Field(
        description="What is counted. It may change from one step to the next.",
        examples=["files", "pages", "seconds", "rows", "steps"],
    )

    def __str__(self) -> str:
        return f"{self.done:,} of {self.total:,} {self.unit}"


class Result(Record):
    version: int = 1
    id: str | None
    run: int | None = None
    tenant: str | None = None
    status: Status
    execution_id: str | None = None
    route: str | None = Field(None, examples=["service", "job", "remote"])
    source: str | None = None
    name: str | None = _if_known("Of a bundle, if its request gave one.")
    sources: list[str] | None = _if_known("Of a bundle, in order, each with the #generation that was pinned.")
    source_generations: list[int | None] | None = _if_known(
        "In place of `sources` if those pass 48 KB: the generations alone, in the request's order."
    )
    folder: str | None = _if_known("In place of `source`, for a folder.")
    kept_sources: list[int] | None = _if_known(
        "Those that `deleteSource` spared after a success, by their place from 0. A single source is 0."
    )
    source_info: SourceInfo | None = None
    priority: str | None = Field(None, examples=["interactive", "bulk"])
    customer: str | None = _if_known("If the request named one.")
    batch: str | None = None
    labels: dict[str, str] = {}
    outputs: list[OutputFiles] = []
    warnings: list[ConversionWarning] = []
    counts: Counts | None = _if_known("Of a folder's files.")
    report: str | None = _if_known("A folder's report: an object with a line of JSON for each file.")
    progress: Progress | None = _if_known(f"Once it has run for {QUICK_SECONDS} s, and never in a result.")
    error: Failure | None = None
    message_id: str | None = Field(None, description="The message that a rejection answers.")
    erasure: Erasure | None = None

    @property
    def files(self) -> list[File]:
        return [file for output in self.outputs for file in output.files]

    @property
    def lacks_an_output(self) -> bool:
        """Whether an `optional` output could not be made."""
        return any(output.error for output in self.outputs)

    @property
    def source_count(self) -> int | None:
        """Of a bundle."""
        return len(self.sources or self.source_generations or ()) or None

    @property
    def error_code(self) -> ErrorCode | None:
        return self.error.code if self.error else None

    def attributes(self) -> dict[str, str]:
        """The Pub/Sub attributes of this result's event."""
        values = {"id": self.id, "status": self.status.value, "priority": self.priority, "batch": self.batch}
        return {name: value for name, value in values.items() if value is not None}


class ReportLine(Record):
    """What became of one of a folder's files."""

    source: str = Field(description="With the #generation that was listed.")
    status: str = Field(examples=["converted", "up_to_date", "failed"])
    outputs: list[OutputFiles] = []
    warnings: list[ConversionWarning] = []
    incomplete: bool | None = _if_known("True if a file inside it was left out of an output.")
    error: Failure | None = None
