"""All that is stored of a person, as they get it."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from app.catalog.attributes import Value
from app.events.schemas import Event
from app.questionnaires.flow import Step
from app.users.schemas import UserPick, UserRating

ListId = Annotated[str, Field(description="The list's id.")]
NamedUser = Annotated[str, Field(description="Which of their ids it is stored under.")]
PlacementName = Annotated[str | None, Field(description="Null if the placement has been deleted.")]


class ExportedMerge(BaseModel):
    user: str
    merged_at: datetime | None = Field(description="Null if an earlier release merged it.")
    last_used_at: datetime | None = Field(description="To within an hour.")


class ExportedDeletion(BaseModel):
    item: str
    timestamp: datetime = Field(description="A rating with an earlier one is not stored.")
    deleted_at: datetime


class ExportedDontKnow(BaseModel):
    item: str
    timestamp: datetime


class ExportedPicks(BaseModel):
    questionnaire: str = Field(description="It may have been deleted since.")
    timestamp: datetime
    picks: list[UserPick]
    interests: list[str]


class ExportedEvent(Event):
    import_number: int | None = Field(description="The import that added it, unless it was also sent.")


class ExportedAnswer(BaseModel):
    item: str
    rating: float | None = Field(description='Null means "don\'t know it".')
    asked: bool
    timestamp: datetime
    replaced: UserRating | None = Field(description="Their earlier rating, which an undo would bring back.")


class ExportedQuestionnaire(BaseModel):
    id: str
    created_at: datetime
    linked_at: datetime | None
    answered_at: datetime | None
    done_at: datetime | None
    expires_at: datetime = Field(description="When its token stops working.")
    filters: dict[str, Any] = Field(description="The filters and rules that it was started with.")
    traits: dict[str, Value]
    steps: list[Step]
    skipped: list[Step]
    question: str | None = Field(description="The item that they are to rate next.")
    answers: list[ExportedAnswer]
    interests: list[str]
    screens: list[list[str]] = Field(description="The covers that were shown, an unanswered screen last.")
    picks: list[UserPick]
    ticks: list[str] = Field(description="Covers tapped on the unanswered screen.")


class ExportedToken(BaseModel):
    user: NamedUser
    expires_at: datetime
    last_event_day: date | None = Field(description="The last day on which it sent events.")
    events_that_day: int


class ExportedList(BaseModel):
    recommendation: ListId
    timestamp: datetime
    user: NamedUser
    placement: PlacementName
    comparison: int
    variant: str
    items: list[str]


class ExportedImpression(BaseModel):
    recommendation: ListId
    timestamp: datetime
    placement: str
    visit: str
    items: list[str]


class ExportedResponse(BaseModel):
    recommendation: ListId
    timestamp: datetime = Field(description="The event's.")
    item: str | None = Field(description="Null if the event has expired, and only its group is left.")
    group: str | None


class ExportedSearch(BaseModel):
    timestamp: datetime
    query: str
    found_part: bool = Field(description="Whether it found items with some of its words.")


class ExportedOutcome(BaseModel):
    count: int
    value: float


class ExportedMembership(BaseModel):
    placement: PlacementName
    comparison: int
    variant: str
    first_list: datetime
    mixed: bool = Field(description="Whether they also got a list of another variant.")
    spent_before: float | None = Field(description="In the year before the first list; null until counted.")
    outcomes: dict[str, ExportedOutcome] = Field(description="By type of event.")


class ExportedActivity(BaseModel):
    user: NamedUser
    placement: PlacementName
    comparison: int
    type: str | None = Field(description="Of an event that came through a list. Null for any list.")
    day: date = Field(description="That of the latest such list.")


class ExportedAudience(BaseModel):
    job: str
    created_at: datetime | None
    items: list[str] = Field(description="What they are expected to want.")
    position: int
    score: float


class ExportedImport(BaseModel):
    job: str
    created_at: datetime
    rows: list[dict[str, str]] = Field(description="Their rows in the sample of its summary.")


class UserExport(BaseModel):
    user: str
    merged_into: str | None = Field(description="The user whose data this is, if the id was merged.")
    exported_at: datetime
    merged_ids: list[ExportedMerge] = Field(description="The other ids that stand for this person.")
    traits: dict[str, Value]
    ratings: list[UserRating]
    deleted_ratings: list[ExportedDeletion] = Field(description="Kept for a week, to keep late writes out.")
    dont_knows: list[ExportedDontKnow] = Field(description='"Don\'t know" answers, of items rated since too.')
    picks: list[ExportedPicks]
    events: list[ExportedEvent] = Field(description="All of them, oldest first.")
    questionnaires: list[ExportedQuestionnaire]
    tokens: list[ExportedToken] = Field(description="Their visitor's tokens, without the secrets.")
    lists: list[ExportedList] = Field(description="What placements served them, oldest first.")
    impressions: list[ExportedImpression] = Field(description="What rotation counts as shown.")
    responses: list[ExportedResponse] = Field(description="Their events that were credited to a named list.")
    missed_searches: list[ExportedSearch] = Field(description="No other search is stored.")
    experiments: list[ExportedMembership] = Field(description="The comparisons that they are counted in.")
    last_activity: list[ExportedActivity] = Field(description="By which reports count them once.")
    audiences: list[ExportedAudience]
    imports: list[ExportedImport] = Field(description="The jobs that name them.")
