"""What a check finds. Marketers and viewers read it, so it names no person, address or import's error."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, Field

Status = Literal["ok", "warning", "problem"]

STATUSES: tuple[Status, ...] = get_args(Status)  # the mildest first
MAX_EXAMPLES = 5


class Check(BaseModel):
    name: str = Field(description="Such as `item_ids` or `worker`. More may come.")
    status: Status
    detail: str = Field(description="What was looked at, and what was found.")
    remedy: str | None = Field(description="Null if the status is `ok`.")
    examples: list[str] = Field(description="A few ids of items, or names of placements or feeds.")


class Checks(BaseModel):
    checks: list[Check] = Field(description="All of them, always in the same order.")


class Finding(NamedTuple):
    status: Status
    detail: str
    remedy: str | None = None
    examples: Sequence[str] = ()

    def named(self, name: str) -> Check:
        examples = list(dict.fromkeys(self.examples))[:MAX_EXAMPLES]
        return Check(name=name, status=self.status, detail=self.detail, remedy=self.remedy, examples=examples)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=STATUSES.index, default="ok")


def together(faults: Sequence[Finding], lead: str = "") -> Finding:
    """Several faults as one finding, the gravest first."""
    ordered = sorted(faults, key=lambda each: -STATUSES.index(each.status))
    told, left = ordered[:MAX_EXAMPLES], len(ordered[MAX_EXAMPLES:])
    details = [lead, *(each.detail for each in told), f"And {left:,} more." * bool(left)]
    remedy = " ".join(dict.fromkeys(each.remedy for each in told if each.remedy))
    examples = [name for each in told for name in each.examples]
    return Finding(told[0].status, " ".join(filter(None, details)), remedy, examples)
