"""Requests and replies about training and model versions."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictBool, StrictInt

from app.core.values import Request, from_microseconds
from app.ratings.schemas import ScaleReply
from app.training.store import StoredVersion
from models.data.options import LARGEST_SEED, SIZE_LIMITS, ModelName
from models.version.record import ListKind, RankerKind


def _size(name: str, meaning: str) -> Any:
    low, high = SIZE_LIMITS[name]
    return Field(default=None, ge=low, le=high, description=f"{meaning} By default the model chooses.")


def _if_measured(meaning: str) -> Any:
    return Field(default=None, exclude_if=lambda value: value is None, description=meaning)


class RetrainRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model": "dm", "seed": 0, "activate": True}]})

    model: ModelName | None = Field(
        default=None,
        description="By default the active version's model and `sizes`, or `dm` if there is none.",
    )
    seed: StrictInt = Field(default=0, ge=0, le=LARGEST_SEED, description="Same data and seed, same model.")
    activate: StrictBool = Field(default=True, description="False stores the model without serving it.")
    item_classes: StrictInt | None = _size("item_classes", "How many classes of items.")
    tastes: StrictInt | None = _size("tastes", "How many classes of taste.")
    factors: StrictInt | None = _size("factors", "How many dimensions of continuous taste.")
    styles: StrictInt | None = _size("styles", "How many ways of using the scale.")
    restarts: StrictInt | None = _size("restarts", "How many fits from different random starts.")

    def sizes(self) -> dict[str, int]:
        return self.model_dump(include=set(SIZE_LIMITS), exclude_none=True)


class ComparedModel(BaseModel):
    name: str
    rmse: float = Field(description="On held-out users.")


class ListMetrics(BaseModel):
    users: int = Field(description="How many held-out users it was measured on.")
    ndcg: float = Field(description="nDCG@10, for the items that they went on to choose.")
    popular_ndcg: float = Field(
        description="The same for a list of the most popular items. `one_view` and `similar` follow one "
        "item, and so may score below it."
    )


class ModelMetrics(BaseModel):
    """On held-out users' ratings, and on what came after a cut in time. Absent if not measured."""

    lists: dict[ListKind, ListMetrics] | None = _if_measured(
        "For each kind of request that could be measured, by the code that serves it. Older versions lack it."
    )
    training_log_loss: float | None = _if_measured("Per rating, at the last iteration.")
    held_out_users: int | None = _if_measured("How many users the errors of predictions were measured on.")
    rmse: float | None = _if_measured("The error of a prediction's `rating`.")
    bias_rmse: float | None = _if_measured("The same for the mean plus an item's and a user's offset.")
    mae: float | None = _if_measured("The error of a prediction's `median`.")
    log_loss: float | None = _if_measured("The loss of a prediction's `probabilities`.")
    ndcg: float | None = _if_measured("nDCG@10 of recommendations, for liked items.")
    most_liked_ndcg: float | None = _if_measured("The same for a list of the most popular items.")
    next_users: int | None = _if_measured("On how many users' next items the following were measured.")
    next_ndcg: float | None = _if_measured("nDCG@10 of recommendations for the next items, repeats included.")
    next_hit_rate: float | None = _if_measured("How often the first ten had one of them.")
    recent_popularity_ndcg: float | None = _if_measured("The same for a list of the most popular items.")
    recent_popularity_hit_rate: float | None = _if_measured("Its hit rate.")
    own_history_ndcg: float | None = _if_measured("The same for a list of the user's own items.")
    own_history_hit_rate: float | None = _if_measured("Its hit rate.")


class LearnedType(BaseModel):
    type: str
    events: int
    worth: float = Field(description="How well it foretells the next item, where 1 is usual.")


class LearnedTrait(BaseModel):
    name: str = Field(description="In lower case.")
    people: int = Field(description="How many of the users whom training read have it.")
    learnable: bool = Field(description="False if too few of them share any one value.")
    helped: bool = Field(description="Whether it foretold held-out users' likes. Only then do lists use it.")
    gain: float = Field(description="What it alone explains of those likes, where popularity explains 1.")


class ModelReply(BaseModel):
    version: int
    active: bool
    model: str
    seed: int
    sizes: dict[str, int] = Field(default={}, description="Those that were asked for.")
    settings: dict[str, JsonValue]
    metrics: ModelMetrics
    compared: list[ComparedModel] = Field(
        default=[], description="What `auto` tried, best first. It kept the first."
    )
    blend: dict[str, float] = Field(default={}, description="The weights in a recommendation's score.")
    users: int = Field(description="How many users it was trained on.")
    items: int
    ratings: int
    events: int = Field(default=0, description="Those that show interest, at most 1,000 of each user.")
    event_types: list[LearnedType] = Field(default=[], description="The commonest first.")
    traits: list[LearnedTrait] = Field(default=[], description="The most helpful first.")
    ranker: RankerKind | None = Field(
        default=None, description="How much of the ranking was learned. An older version may have none."
    )
    size: int = Field(description="In bytes, as stored.")
    created_at: datetime

    @classmethod
    def of(cls, stored: StoredVersion) -> Self:
        own = {"version": stored.version, "active": stored.active, "size": stored.size}
        return cls.model_validate(
            {**stored.record, **own, "created_at": from_microseconds(stored.created_at)}
        )


class ModelsReply(BaseModel):
    models: list[ModelReply]


class StyleReply(BaseModel):
    share: float | None = Field(
        description="Of users, where those who rate more count for more. Null if it was not measured."
    )
    probabilities: list[float] = Field(description="Of each of the scale's `values`.")


class NamedItem(BaseModel):
    item: str
    title: str | None


class TasteReply(BaseModel):
    share: float | None = Field(description="As a style's; also null where tastes are directions.")
    likes: list[NamedItem] = Field(description="Well-known items that it likes more than others do.")
    dislikes: list[NamedItem]


class ModelDetails(ModelReply):
    scale: ScaleReply | None = Field(description="The one that it was trained on; null without ratings.")
    history: list[float] = Field(description="The training log loss after each iteration.")
    styles: list[StyleReply] = Field(description="Ways of using the scale, the commonest first.")
    tastes: list[TasteReply] = Field(description="Look-alikes are merged, and deleted items left out.")
