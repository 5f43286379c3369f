"""How a version was trained and how it measured. It is stored as JSON."""

from typing import Literal, TypeAlias, TypedDict

from models.data.options import ModelName
from models.scorers.traits.fitting import Finding

Settings: TypeAlias = dict[str, object]  # they differ with the kind of model
RankerKind: TypeAlias = Literal["fixed", "linear", "hidden-layer"]


ListKind: TypeAlias = Literal["ratings", "picks", "one_view", "several_views", "next", "similar"]


class ListFigures(TypedDict):
    users: int
    ndcg: float
    popular_ndcg: float  # of a list of the most popular items


class Metrics(TypedDict, total=False):
    """Of held-out people. Those on ratings, and those on what came next, may be missing."""

    lists: dict[ListKind, ListFigures]
    training_log_loss: float
    held_out_users: int
    rmse: float
    bias_rmse: float
    mae: float
    log_loss: float
    ndcg: float
    most_liked_ndcg: float
    next_users: int
    next_ndcg: float
    next_hit_rate: float
    recent_popularity_ndcg: float
    recent_popularity_hit_rate: float
    own_history_ndcg: float
    own_history_hit_rate: float


class TypeWorth(TypedDict):
    type: str
    events: int
    worth: float  # its events' mean, where 1 is usual


class Comparison(TypedDict):
    name: str
    rmse: float


class Record(TypedDict, total=False):
    model: ModelName
    seed: int
    sizes: dict[str, int]
    settings: Settings
    history: list[float]  # the training log loss per rating, at each iteration
    compared: list[Comparison]  # by `auto`, best first
    shares: dict[str, list[float]]  # of users, for each taste and style of a model whose prior is flat
    scale: dict[str, float | None]
    users: int
    items: int
    ratings: int
    events: int
    event_types: list[TypeWorth]  # the commonest first
    traits: list[Finding]  # the most helpful first
    ranker: RankerKind  # how much of it was learned
    held_out_share: float  # its trial has seen nobody whose key is below this
    blend: dict[str, float]  # the weights that were fitted
    metrics: Metrics
