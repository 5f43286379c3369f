"""A placement's report."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from app.core.values import Request
from app.events.schemas import TypeName

MAX_DAYS = 366

Outcome = Literal["better", "worse", "too_early"]


class ReportQuery(Request):
    days: int = Field(default=30, ge=1, le=MAX_DAYS, description="Up to today, or to the comparison's end.")
    goal: TypeName | None = Field(default=None, description="Judge by this type, and not by the placement's.")
    comparison: int | None = Field(
        default=None, ge=1, le=2**31 - 1, description="By default, the running one."
    )


class EventSum(BaseModel):
    count: int
    value: float = Field(description="The sum of the events' values.")
    per_list: float | None = Field(description="`count` / `lists`.")


class EventFigures(EventSum):
    users: int = Field(description="Those with at least one such event.")
    rate: float | None = Field(description="Their share of the variant's users.")
    interval: list[float] = Field(description="The 95% interval of `rate`, valid however often you look.")


class DayFigures(BaseModel):
    day: date = Field(description="In UTC. An event counts on the day of its list.")
    lists: int
    users: int
    events: dict[str, EventSum]


class Verdict(BaseModel):
    """Against the first variant, over the whole comparison."""

    outcome: Outcome
    detail: str
    difference: float | None = Field(description="In the share of users who reached the goal.")
    interval: list[float] | None
    more_users: int | None = Field(description="About how many more the placement needs, if it is too early.")


class VariantFigures(BaseModel):
    name: str
    share: float
    lists: int
    users: int
    anonymous_lists: int = Field(description="Those that named no user. They are in no `rate`.")
    dropped: int = Field(description="Lists that were served but not recorded.")
    events: dict[str, EventFigures]
    days: list[DayFigures]
    verdict: Verdict | None = Field(description="Null for the first variant, and for one with no share.")


class Comparison(BaseModel):
    id: int
    started_at: datetime
    ended_at: datetime | None
    variants: list[dict[str, Any]] = Field(description="As they were defined.")


class Report(BaseModel):
    placement: str
    comparison: int
    goal: str
    variants: list[VariantFigures]
    split_is_off: bool = Field(
        description="Whether users are spread so unlike the shares that something is wrong."
    )
    dropped: int
    up_to_date: bool = Field(description="False while lists or events wait to be summed.")
    comparisons: list[Comparison] = Field(description="The newest 100, newest first.")
