"""Requests for predictions, questions and lists, and their replies."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.catalog.schemas import Category, ItemDescription
from app.core.values import MAX_N, MAX_OFFSET, MAX_QUESTIONS, Entries, Id, Number, Request
from app.ratings.schemas import ScaleReply
from app.serving.index import Filters
from models.selection import Strategy

_EXAMPLE_RATINGS: JsonValue = [
    {"item": "318", "rating": 5},
    {"item": "296", "rating": 4},
    {"item": "1", "rating": 2},
]


class Rating(Request):
    item: Id
    rating: Number


class Answer(Request):
    item: Id
    rating: Number | None = Field(description='Null means "don\'t know it".')


class ProfileRequest(Request):
    user: Id | None = Field(default=None, description="Start from what is stored of this user.")
    ratings: Entries[Rating] = Field(default_factory=list, description="These win over stored ratings.")
    answers: Entries[Answer] = Field(
        default_factory=list, description="Replies to questions. These win over `ratings`, unless null."
    )


class FilterFields(Request):
    model_config = ConfigDict(cache_strings="keys")  # thousands of candidates would only churn the cache

    candidates: Entries[Id] | None = Field(default=None, description="Only these items.")
    exclude: Entries[Id] | None = Field(default=None, description="None of these items.")
    categories: Entries[Category] | None = Field(default=None, description="Only items in any of these.")

    def filters(self) -> Filters:
        return Filters(
            candidates=None if self.candidates is None else frozenset(self.candidates),
            categories=frozenset(self.categories) if self.categories else None,
            exclude=frozenset(self.exclude or ()),
        )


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


class RecommendationsRequest(FilterFields, ProfileRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "n": 5}]})

    n: int = Field(default=10, ge=1, le=MAX_N, strict=True)
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET, strict=True, description="How many to skip.")


class SimilarItemsRequest(FilterFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"item": "318", "n": 5}]})

    item: Id
    n: int = Field(default=10, ge=1, le=MAX_N, strict=True)


class Prediction(BaseModel):
    item: str
    rating: float = Field(description="The mean of the predicted distribution.")
    median: float
    std: float
    probabilities: list[float] = Field(description="One for each of `scale.values`.")
    known: bool = Field(
        description="False if the model was never trained on the item, and used the prior for its categories."
    )


class PredictionsReply(BaseModel):
    model_version: int
    scale: ScaleReply
    unknown_items: list[str] = Field(description="Rated in the profile, but unknown to the model.")
    predictions: list[Prediction]


class ListEntry(ItemDescription):
    score: float = Field(description="Comparable only within one reply.")


class QuestionsReply(BaseModel):
    model_version: int | None
    scale: ScaleReply | None
    questions: list[ListEntry]


class Reason(BaseModel):
    item: str
    title: str | None


class Recommendation(ListEntry):
    rating: float | None = Field(description="The predicted rating; null before the first model.")
    because: list[Reason] = Field(description="The rated items that speak most for this one.")


class RecommendationsReply(BaseModel):
    model_version: int | None
    recommendations: list[Recommendation]


class SimilarItemsReply(BaseModel):
    model_version: int
    known: bool = Field(
        description="False if the model was never trained on the item, and lists the most rated."
    )
    items: list[ListEntry]
