"""A placement's report, and the estimate of how long an experiment will take."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.core.values import Number, Request
from app.events.schemas import TypeName
from app.placements.schemas import MAX_VARIANTS, FollowUp, Measure

MAX_DAYS = 366

Outcome = Literal["better", "worse", "too_early"]


class ReportQuery(Request):
    days: int = Field(default=30, ge=1, le=MAX_DAYS, description="Up to today, or to the comparison's end.")
    goal: TypeName | None = Field(default=None, description="Judge by this type, and not by the placement's.")
    measure: Measure | None = Field(default=None, description="Judge by this, and not by the placement's.")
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


class OutcomeFigures(BaseModel):
    count: int
    users: int = Field(description="Those with at least one such event.")
    rate: float | None = Field(description="`users` / `total_users`.")
    interval: list[float] = Field(description="The 95% interval of `rate`, valid however often you look.")
    value: float = Field(description="The sum of the events' values, with no cap.")
    value_per_user: float | None = Field(description="`value` / `total_users`.")
    value_interval: list[float] | None = Field(description="That of `value_per_user`. Null with no values.")


class Judged(BaseModel):
    """What the verdict compares."""

    users: int
    mean: float | None = Field(
        description="The share who reached the goal, or its capped value per user. Not adjusted."
    )


class DayFigures(BaseModel):
    day: date = Field(description="In UTC. An event counts on the day of its list.")
    lists: int
    users: int
    events: dict[str, EventSum]


class Verdict(BaseModel):
    """Against the first variant, over the whole comparison."""

    outcome: Outcome
    detail: str
    difference: float | None = Field(
        description="In the share of users who reached the goal, or in its value per user."
    )
    interval: list[float] | None
    more_users: int | None = Field(description="About how many more the placement needs, if it is too early.")


class VariantFigures(BaseModel):
    name: str
    share: float
    holdout: bool
    lists: int
    empty_lists: int | None = Field(description="Those with no item. Null if the comparison has no outcomes.")
    users: int = Field(description="Within `days`.")
    total_users: int = Field(
        description="In the whole comparison. One whose row of a page failed counts too."
    )
    waiting: int = Field(description="Of those, how many are not judged yet, as their follow-up is not over.")
    cut_short: int = Field(description="How many are never judged: the comparison ended in their follow-up.")
    mixed: int = Field(description="How many also got another variant's list, as before they signed in.")
    judged: Judged
    anonymous_lists: int = Field(description="Those that named no user. They are in no `rate`.")
    dropped: int = Field(
        description="Lists that were served but not recorded. That happens if a server's buffer is "
        "full or has waited an hour, if a token has had 10,000 lists that day, or while "
        "the variant's model version is loading."
    )
    outcomes: dict[str, OutcomeFigures] = Field(
        description="All events of all its users in their follow-up, through a list or not, whatever `days` "
        "says. Returns are taken off purchases."
    )
    events: dict[str, EventFigures] = Field(
        description="Only what came through the list, before returns. This is attribution, and not effect."
    )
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
    measure: Measure
    judged_by: Literal["outcomes", "events"]
    follow_up_days: int | None = Field(description="Null if the comparison began before outcomes were kept.")
    approximate: bool = Field(description="Whether the verdicts' intervals are, as with no follow-up.")
    cap: float | None = Field(description="A user's value counts for the verdict up to this. Null is no cap.")
    earlier_cap: float | None = Field(description="The same for their earlier spending, which CUPED takes.")
    currency: str | None
    method: str = Field(description="How the comparison is judged, in a few sentences.")
    variants: list[VariantFigures]
    split_is_off: bool = Field(
        description="Whether users are spread so unlike the shares that something is wrong."
    )
    dropped: int
    up_to_date: bool = Field(description="False while lists or events wait to be summed.")
    comparisons: list[Comparison] = Field(description="The newest 100, newest first.")


class EstimateRequest(Request):
    """What is left out is the placement's."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"lift": 0.05, "shares": [0.1, 0.9]}]})

    lift: Number = Field(default=0.05, ge=0.001, le=10, description="0.05 is 5% more than the first variant.")
    shares: (
        Annotated[
            list[Annotated[Number, Field(ge=0.0001, le=1)]], Field(min_length=2, max_length=MAX_VARIANTS)
        ]
        | None
    ) = Field(default=None, description="The variants' shares, in order. Without variants, two halves.")
    goal: TypeName | None = None
    measure: Measure | None = None
    follow_up_days: FollowUp | None = None


class Estimate(BaseModel):
    """The figures are null if the placement has had too little traffic to tell."""

    users: int | None = Field(description="In all variants, for four chances in five of a verdict.")
    users_without_cuped: int | None = Field(description="If nobody's earlier spending were known.")
    days: int | None = Field(description="Until so many have come, and their follow-up is over.")
    detail: str
