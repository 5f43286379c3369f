"""Asking for an audience, and reading it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from app.core.values import Entries, Id, Request
from app.events.schemas import TypeName

AUDIENCE = "audience"  # the kind of job
MAX_ITEMS, MAX_USERS = 200, 1_000_000


class AudienceRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"items": ["318"], "n": 200}]})

    items: Annotated[list[Id], Field(min_length=1, max_length=MAX_ITEMS, fail_fast=True)]
    n: int = Field(default=200, ge=1, le=MAX_USERS, strict=True, description="How many users.")
    exclude_events: Entries[TypeName] | None = Field(
        default=None,
        description="The types by which a user has had an item: by default all but ignored ones.",
    )


class AudienceMember(BaseModel):
    user: str
    position: int = Field(description="From 1. One who has been erased since leaves a gap.")
    score: float = Field(description="The share of the user's attention that the items are expected to get.")


class AudiencePage(BaseModel):
    users: list[AudienceMember]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")
