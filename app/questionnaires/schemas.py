"""Questionnaires as clients start, answer and read them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool
from typing_extensions import TypedDict

from app.catalog.schemas import Category, Corrected, Words
from app.core.values import MAX_N, MAX_OFFSET, Entries, Id, Request
from app.questionnaires.flow import Step
from app.ratings.schemas import ScaleReply
from app.serving.rules import RuleFields
from app.serving.schemas import Answer, FilterFields, Interests, ListedItem, ListEntry, Pick, Warned
from app.traits.schemas import AnyTraits

MAX_ANSWERS = 1_000
MAX_VISITOR_CHANGES = 25  # in one request, since other writers of ratings wait for it
MAX_SCREENS = 50
MOST_UNKNOWN_CATEGORIES = 20


class StartRequest(RuleFields, FilterFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"max_questions": 10, "exclude": ["50"]}]})

    user: Id | None = Field(default=None, description="Link it to this user at once. Needs the API key.")
    max_questions: int = Field(default=15, ge=1, le=MAX_ANSWERS, strict=True)
    steps: list[Step] = Field(
        default_factory=list,
        min_length=1,
        max_length=3,
        description="In their order. By default `rating`, or `grid` on a site that has items but no "
        "scale. `interests` is passed over if there are fewer than two categories, and "
        "`rating` if there is no scale, unless it is the only step.",
    )
    max_screens: int = Field(default=3, ge=1, le=MAX_SCREENS, strict=True, description="Of a `grid` step.")
    interests: Interests = Field(default_factory=list)
    traits: AnyTraits = Field(
        default_factory=dict, description="They steer the questions, and become the linked user's."
    )


class Tick(Request):
    step: Literal["interests", "grid"]
    name: Category = Field(description="A category in `interests`, an item in `grid`.")
    ticked: StrictBool


class AnswersRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"answers": [{"item": "42", "rating": 4}]}]})

    answers: Entries[Answer] = Field(default_factory=list)
    picks: Entries[Pick] = Field(
        default_factory=list,
        description="Naming an item of the pending screen answers it; its other items count as not picked.",
    )
    interests: Interests | None = Field(default=None, description="Replaces them, and ends their step.")
    skip: Step | None = Field(default=None, description="Ends this step.")
    resume: Step | None = Field(default=None, description="Opens this step again, and keeps what it holds.")
    ticks: Entries[Tick] = Field(
        default_factory=list, description="Single taps. They count at once, and end no screen or step."
    )
    screen: int | None = Field(
        default=None,
        ge=1,
        le=MAX_SCREENS,
        strict=True,
        description="Answers this screen with its ticks, if it is the pending one. The first is 1.",
    )


class LinkRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17"}]})

    user: Id


class Page(Request):
    n: int = Field(default=10, ge=1, le=MAX_N, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class Search(Page):
    q: Words = ""
    limit: int | None = Field(default=None, ge=1, le=MAX_N, description="Another name for `n`.")
    rated: bool = Field(default=False, description="Also find the items that this questionnaire has rated.")


class GivenAnswer(ListedItem):
    rating: Annotated[float | None, Field(description='Null means "don\'t know it".')]
    asked: Annotated[bool, Field(description="False for a rating that was volunteered.")]


class GivenPick(ListedItem):
    picked: bool


class QuestionnaireState(TypedDict):
    id: str
    scale: Annotated[ScaleReply | None, Field(description="Null until a scale is set.")]
    answers: Annotated[list[GivenAnswer], Field(description="Oldest first.")]
    questions: Annotated[
        list[ListEntry], Field(description="The next question, or a whole screen of covers.")
    ]
    progress: Annotated[float, Field(ge=0, le=1)]
    done: bool
    max_questions: int
    steps: list[Step]
    step: Annotated[Step | None, Field(description="The pending one; null when done.")]
    interests: list[str]
    picks: Annotated[list[GivenPick], Field(description="Oldest first.")]
    ticks: Annotated[list[ListedItem], Field(description="Covers tapped on a screen that is unanswered.")]
    skipped: Annotated[
        list[Step], Field(description="Steps that a `skip` ended, unless it answered a screen too.")
    ]
    screens: Annotated[int, Field(description="How many were answered.")]
    max_screens: int
    unknown_categories: Annotated[
        list[str], Field(description="Of its `categories` and `interests`, up to 20 that no listed item has.")
    ]
    model_version: int | None
    expires_at: Annotated[datetime, Field(description="When the token stops working.")]


class StartedQuestionnaire(QuestionnaireState, Warned):
    token: Annotated[str, Field(description="Opens this questionnaire alone. It cannot be read again.")]


class DroppedAnswer(TypedDict):
    item: str
    rating: float


class LinkedQuestionnaire(QuestionnaireState):
    off_scale: Annotated[
        list[DroppedAnswer],
        Field(description="Answers that were dropped, because the scale was narrowed after they were given."),
    ]


class NewToken(BaseModel):
    token: str
    expires_at: datetime


class FoundItem(ListEntry):
    rating: Annotated[float | None, Field(description="This questionnaire's rating of it, if any.")]


class FoundItems(TypedDict):
    items: list[FoundItem]
    corrected: Corrected
