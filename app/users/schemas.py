"""A user as clients read and merge them."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from app.catalog.attributes import Value
from app.core.values import Id, Request
from app.events.schemas import Event
from app.ratings.tables import Source
from app.traits.schemas import AnyTraits

NEWEST_EVENTS = 1_000
MAX_TOKEN_DAYS = 365


class UserRating(BaseModel):
    item: str
    rating: float
    timestamp: datetime | None
    source: Source = Field(description="`asked` if it answers a question.")


class UserAnswer(BaseModel):
    item: str
    rating: None


class UserPick(BaseModel):
    item: str
    picked: bool


class User(BaseModel):
    user: str
    ratings: list[UserRating]
    answers: list[UserAnswer] = Field(description="The user's stored \"don't know\" answers.")
    picks: list[UserPick] = Field(description="The covers that linked questionnaires showed.")
    interests: list[str]
    traits: dict[str, Value]
    events: list[Event] = Field(description=f"The newest {NEWEST_EVENTS:,}, oldest first.")
    merged_into: str | None = Field(description="The user whose data this is, if the id was merged.")


class MergeRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"from": "visit-8f3a", "into": "u17"}]})

    source: Id = Field(alias="from")
    into: Id


class MergeCounts(BaseModel):
    """What the user gained. A repeat counts nothing."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    user: str = Field(description="Who has it all now: `into`, or the user that it was merged into.")
    events: int = 0
    ratings: int = 0
    answers: int = Field(default=0, description='"Don\'t know" answers.')
    picks: int = 0
    traits: int = 0
    questionnaires: int = 0


class TokenRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17"}]})

    user: Id
    days: int = Field(default=30, ge=1, le=MAX_TOKEN_DAYS, strict=True)
    traits: AnyTraits = Field(
        default_factory=dict, description="Stored with the user. One that cannot be used is ignored."
    )


class VisitorToken(BaseModel):
    token: str = Field(description="It cannot be read again.")
    expires_at: datetime


class TokensQuery(Request):
    user: Id | None = Field(
        default=None, examples=["u17"], description="Required with a key, and refused with a visitor's token."
    )
