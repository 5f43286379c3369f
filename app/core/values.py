"""The values that requests and files share: ids, text, ratings, times, and their limits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_KEYLESS_BODY_BYTES = 512 * 1024  # room for 1,000 answers with ids of 480 bytes
MAX_UPLOAD_BYTES = 2 * 1024**3
UPLOAD_PATH = "/v1/admin/imports"  # the one route whose body is a file and not JSON
MAX_NESTING = 32
MAX_FIELDS = 200  # of one JSON object; each unknown one would cost an error
MAX_ID_LENGTH = 256
MAX_LIST_LENGTH = 10_000
MAX_N = 1_000
MAX_OFFSET = 1_000_000_000
MAX_QUESTIONS = 50
SECOND = 1_000_000  # times are stored in microseconds

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NOT_IN_ID = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_PLAIN_ID = "^[0-~][ -~]*$"
_NOT_IN_TEXT = re.compile(r"[\x00\ud800-\udfff]")
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]")

T = TypeVar("T")


class Request(BaseModel):
    """The base of every request body. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


@dataclass
class WriteCounts:
    """What became of the entries of a write. Each entry is counted once."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    stale: int = 0

    def __add__(self, other: "WriteCounts") -> "WriteCounts":
        return WriteCounts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def id_problem(text: str) -> str | None:
    """Why `text` cannot be an id, or None if it can."""
    if not text:
        return "an id cannot be empty"
    if len(text) > MAX_ID_LENGTH:
        return f"an id has at most {MAX_ID_LENGTH} characters"
    if text in (".", ".."):
        return "an id cannot be '.' or '..'"
    if _NOT_IN_ID.search(text):
        return "an id cannot hold control characters or invalid Unicode"
    return None


def now() -> int:
    """The present, as times are stored: in microseconds since 1970."""
    return to_microseconds(datetime.now(UTC))


def to_microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_microseconds(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def batches(values: Sequence[T], size: int = 5_000) -> Iterator[Sequence[T]]:
    """Slices that are short enough for the parameters of one SQL statement."""
    return (values[start : start + size] for start in range(0, len(values), size))


def _parse_id(value: object) -> str:
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        raise ValueError("an id is text or an integer")
    if problem := id_problem(value):
        raise ValueError(problem)
    return value


def _id_schema(*_: object) -> CoreSchema:
    """Straight from JSON, an id of plain ASCII passes without a call into Python, which is slow."""
    plain = core_schema.str_schema(pattern=_PLAIN_ID, max_length=MAX_ID_LENGTH, strict=True)
    any_id = core_schema.no_info_plain_validator_function(_parse_id)
    return core_schema.json_or_python_schema(
        core_schema.union_schema([plain, any_id], mode="left_to_right"),
        any_id,
        serialization=core_schema.simple_ser_schema("str"),
    )


def check_text(text: str) -> str:
    if _NOT_IN_TEXT.search(text):
        raise ValueError("text cannot hold NUL or invalid Unicode")
    return text


def _refuse_bare_numbers(value: object) -> object:
    # A number could be seconds or milliseconds, and a wrong guess would reorder writes.
    if isinstance(value, str) and _DATE_AND_TIME.match(value):
        return value
    raise ValueError("a time is RFC 3339 text, such as 2025-01-31T09:30:00Z")


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("a time lies in the years 1 to 9999") from None


Id = Annotated[
    str,
    GetPydanticSchema(_id_schema),
    WithJsonSchema(
        {"anyOf": [{"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}, {"type": "integer"}]},
        mode="validation",
    ),
    WithJsonSchema({"type": "string"}, mode="serialization"),
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Time = Annotated[AwareDatetime, BeforeValidator(_refuse_bare_numbers), AfterValidator(_in_utc)]
Entries = Annotated[list[T], Field(max_length=MAX_LIST_LENGTH, fail_fast=True)]
STORABLE = AfterValidator(check_text)
