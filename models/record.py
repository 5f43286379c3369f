"""How a version was trained and how it measured. It is stored as JSON."""

from typing import TypeAlias, TypedDict

from models.options import ModelName

Settings: TypeAlias = dict[str, object]  # they differ with the kind of model


class Metrics(TypedDict, total=False):
    """With nobody held out, there are only the first two."""

    training_log_loss: float
    held_out_users: int
    rmse: float
    bias_rmse: float
    mae: float
    log_loss: float
    ndcg: float
    most_liked_ndcg: float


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
    blend: dict[str, float]  # the weights that were fitted
    metrics: Metrics
