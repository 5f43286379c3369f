"""Requests for predictions and questions, and their replies."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.catalog.schemas import Category, ItemDescription
from app.ratings.schemas import ScaleReply
from app.values import MAX_QUESTIONS, Entries, Id, Number, Request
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
    user: Id | None = Field(default=None, description="Start from this user's stored ratings.")
    ratings: Entries[Rating] = Field(default_factory=list, description="These win over stored ratings.")
    answers: Entries[Answer] = Field(
        default_factory=list, description="Replies to questions. These win over `ratings`, unless null."
    )

    def size(self) -> int:
        """How many entries the request's lists hold, as a measure of the work it asks for."""
        return sum(len(value) for value in vars(self).values() if type(value) is list)


class FilteredRequest(ProfileRequest):
    candidates: Entries[Id] | None = Field(default=None, description="Only these items.")
    exclude: Entries[Id] | None = Field(default=None, description="None of these items.")
    categories: Entries[Category] | None = Field(default=None, description="Only items in any of these.")


class PredictionsRequest(ProfileRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "items": ["50", "260"]}]}
    )

    items: Entries[Id]


class QuestionsRequest(FilteredRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"ratings": _EXAMPLE_RATINGS, "exclude": ["50"], "n": 3}]}
    )

    n: int = Field(default=1, ge=1, le=MAX_QUESTIONS, strict=True)
    strategy: Strategy = "bayesian"


class Prediction(BaseModel):
    item: str
    rating: float = Field(description="The mean of the predicted distribution.")
    median: float
    std: float
    probabilities: list[float] = Field(description="One for each of `scale.values`.")
    known: bool = Field(description="False if the model was never trained on the item, and used its prior.")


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
