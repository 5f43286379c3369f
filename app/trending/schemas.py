"""The request for what is trending, and its reply."""

from datetime import datetime
from typing import Annotated

from pydantic import ConfigDict, Field

from app.core.values import MAX_N, MAX_OFFSET, Number, Request
from app.events.schemas import TypeName
from app.events.tables import MAX_TYPES
from app.serving.rules import RuleFields
from app.serving.schemas import FilterFields, ListEntry, Warned

MAX_HOURS = 1_000_000


class TrendFields(Request):
    hours: Annotated[Number, Field(gt=0, le=MAX_HOURS)] | None = Field(
        default=None, description="Count everyone in so many hours alike. By default, people fade with age."
    )
    types: Annotated[list[TypeName], Field(max_length=MAX_TYPES, fail_fast=True)] | None = Field(
        default=None,
        description="Only events of these types. By default, all that mean `interest`. It may name "
        "returns, dislikes and ignored types. Returned purchases, and events dated over a "
        "day ahead, are left out.",
    )


class TrendingRequest(TrendFields, RuleFields, FilterFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"hours": 24, "types": ["purchase"], "n": 5}]})

    n: int = Field(default=10, ge=1, le=MAX_N, strict=True)
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET, strict=True, description="How many to skip.")


class TrendingReply(Warned):
    since: Annotated[datetime | None, Field(description="The time of the oldest event that was counted.")]
    until: Annotated[datetime | None, Field(description="The time from which ages were counted back.")]
    items: list[ListEntry]
