"""Events and their types as clients write and read them."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema

from app.core.values import MAX_N, MAX_OFFSET, Entries, Id, Number, Request, Time
from app.events.tables import MAX_TYPE_LENGTH, Meaning, Role
from app.events.types import type_problem


def _check_type(text: str) -> str:
    if problem := type_problem(text):
        raise ValueError(problem)
    return text


TypeName = Annotated[
    str,
    AfterValidator(_check_type),
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": MAX_TYPE_LENGTH}),
]
Order = Annotated[
    Id | None,
    Field(description="The basket that it was part of. Otherwise, events at one time are a basket."),
]


class EventWrite(Request):
    user: Id | None = Field(
        default=None, description="An account or a session. Required, except with a visitor's token."
    )
    item: Id
    type: TypeName = Field(description="Your own word for what happened, such as `view` or `purchase`.")
    timestamp: Time | None = Field(default=None, description="Now, by default.")
    value: Number | None = Field(default=None, description="A quantity, a price or a duration.")
    id: Id | None = Field(
        default=None, description="An event with a stored one's id, user, item and type is not added again."
    )
    recommendation: Id | None = Field(default=None, description="The id of the list that led to it.")
    order: Order = None


class EventsRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "events": [
                        {"user": "u17", "item": "318", "type": "view", "timestamp": "2025-01-31T09:30:00Z"}
                    ]
                }
            ]
        }
    )

    events: Entries[EventWrite]


class EventCounts(BaseModel):
    added: int
    unchanged: int = Field(description="Those that were stored already, or came twice.")


class Event(BaseModel):
    item: str
    type: str
    timestamp: datetime
    value: float | None
    id: str | None
    recommendation: str | None
    order: str | None


class EventsQuery(Request):
    user: Id = Field(examples=["u17"])
    n: int = Field(default=50, ge=1, le=MAX_N, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class DeletionQuery(Request):
    user: Id = Field(examples=["u17"])
    item: Id | None = Field(default=None, description="Only the user's events on this item.")
    type: TypeName | None = Field(default=None, description="Only the user's events of this type.")


class DeletedEvents(BaseModel):
    deleted: int


class EventPage(BaseModel):
    events: list[Event]
    next_offset: int | None = Field(description="Null on the last page.")


class EventTypeRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"meaning": "dislike"}]})

    meaning: Meaning = "interest"
    public: bool = Field(default=False, strict=True, description="Marks a type that visitors may report.")
    role: Role | None = Field(default=None, description="If it is left out, it goes by the type's name.")


class EventType(BaseModel):
    type: str
    meaning: Meaning
    public: bool
    role: Role | None
    count: int = Field(description="How many events of this type are stored.")


class EventTypes(BaseModel):
    event_types: list[EventType]
