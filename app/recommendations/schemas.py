"""Requests for predictions, questions and lists, and their replies."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, JsonValue
from typing_extensions import TypedDict

from app.catalog.attributes import Name
from app.core.errors import BadField
from app.core.values import MAX_N, MAX_OFFSET, MAX_QUESTIONS, Entries, Id, Number, Request, Time
from app.events.schemas import Order, TypeName
from app.events.tables import VIEW
from app.ratings.schemas import ScaleReply
from app.serving.rules import RelationFields, RuleFields
from app.serving.schemas import Answer, FilterFields, Interests, ListEntry, Pick, Segment, Warned
from app.traits.schemas import AnyTraits
from models.ranking.onboarding import Strategy

MAX_CART = 200
MAX_SEGMENTS, MAX_ITEMS_EACH = 200, 50

_EXAMPLE_RATINGS: JsonValue = [
    {"item": "318", "rating": 5},
    {"item": "296", "rating": 4},
    {"item": "1", "rating": 2},
]


class Rating(Request):
    item: Id
    rating: Number


class ProfileEvent(Request):
    item: Id
    type: TypeName = VIEW
    timestamp: Time | None = Field(default=None, description="By default just before the next event, or now.")
    value: Number | None = None
    order: Order = None


class ProfileRequest(Request):
    user: Id | None = Field(default=None, description="Start from what is stored of this user.")
    ratings: Entries[Rating] = Field(default_factory=list, description="These win over stored ratings.")
    answers: Entries[Answer] = Field(
        default_factory=list,
        description="Replies to questions. These win over `ratings`, unless null. A null never "
        "removes a rating.",
    )
    picks: Entries[Pick] = Field(
        default_factory=list, description="Covers that were shown. They are no ratings."
    )
    interests: Interests = Field(default_factory=list)
    events: Entries[ProfileEvent] = Field(
        default_factory=list,
        description="Oldest first, after the stored ones. The newest 1,000 steer. One that is dated "
        "over a day ahead counts as the oldest.",
    )
    traits: AnyTraits = Field(
        default_factory=dict, description="These win over stored traits. One that cannot be used is ignored."
    )
    at: Time | None = Field(
        default=None,
        description="The moment that the list is for: by default the newest event's, or now if earlier.",
    )

    def excluding(self) -> frozenset[str] | None:
        """The types of event whose items are left out of a list; None for all."""
        return None

    def named_types(self) -> set[str]:
        """A view needs no stored type to mean what it says."""
        named = {each.type for each in self.events if each.type != VIEW} if self.events else set()
        return named.union(self.excluding() or ())


class PredictionsRequest(ProfileRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "items": ["50", "260"]}]}
    )

    items: Entries[Id]


class QuestionsRequest(FilterFields, ProfileRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "exclude": ["50"], "n": 3}]}
    )

    n: int = Field(default=1, ge=1, le=MAX_QUESTIONS, strict=True)
    strategy: Strategy = "bayesian"
    format: Literal["rating", "grid"] = Field(
        default="rating", description="A grid is `n` covers that are chosen jointly. It takes no `strategy`."
    )


class PageRequest(RuleFields, FilterFields, ProfileRequest):
    n: int = Field(default=10, ge=1, le=MAX_N, strict=True)
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET, strict=True, description="How many to skip.")


class BuyAgainRequest(PageRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17", "n": 5}]})


class ListRequest(PageRequest):
    exclude_events: Entries[TypeName] | None = Field(
        default=None,
        description="Types whose items are left out: by default all but ignored ones. [] allows repeats.",
    )

    def excluding(self) -> frozenset[str] | None:
        return None if self.exclude_events is None else frozenset(self.exclude_events)


class RecommendationsRequest(ListRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "n": 5}]})


class SegmentsRequest(ListRequest):
    """Filters hold for the items, and so do rules, within each segment."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17", "by": "categories", "n": 3}]})

    by: Name = Field(description="An attribute, or `categories`.")
    n: int = Field(default=10, ge=1, le=MAX_SEGMENTS, strict=True, description="How many segments.")
    items_each: int = Field(default=3, ge=1, le=MAX_ITEMS_EACH, strict=True)


class CartFields(Request):
    item: Id | None = None
    items: Annotated[list[Id], Field(min_length=1, max_length=MAX_CART, fail_fast=True)] | None = Field(
        default=None, description="A cart, in place of `item`."
    )

    def cart(self) -> list[str]:
        if (self.item is None) == (self.items is None):
            raise BadField("item", "give either `item` or `items`")
        return list(dict.fromkeys(self.items or [str(self.item)]))


class SimilarItemsRequest(RelationFields, CartFields, ListRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"item": "318", "n": 5}]})


class Prediction(TypedDict):
    item: str
    rating: Annotated[float, Field(description="The mean of the predicted distribution.")]
    median: float
    std: float
    probabilities: Annotated[list[float], Field(description="One for each of `scale.values`.")]
    known: Annotated[
        bool,
        Field(description="False if the model was never trained on the item, and went by its text."),
    ]


class PredictionsReply(TypedDict):
    model_version: int
    scale: ScaleReply
    unknown_items: Annotated[list[str], Field(description="Rated in the profile, but unknown to the model.")]
    predictions: list[Prediction]


class QuestionsReply(Warned):
    model_version: int | None
    scale: ScaleReply | None
    questions: list[ListEntry]


class SegmentsReply(Warned):
    model_version: int | None
    segments: list[Segment]


class SimilarItemsReply(Warned):
    model_version: int
    known: Annotated[
        bool, Field(description="False if the model was never trained on the item, or on any of the cart.")
    ]
    items: list[ListEntry]
