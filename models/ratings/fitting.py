"""Fitting a rating model, or an ensemble, of the kinds and sizes in the training options."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from models.compute.arrays import Progress, part_of
from models.data.matrix import RatingMatrix
from models.data.options import Recipe, TrainingOptions
from models.ratings.anchored import Anchored
from models.ratings.average import Average
from models.ratings.continuous import settings as continuous_settings
from models.ratings.continuous import training as continuous
from models.ratings.decoupled import settings as decoupled_settings
from models.ratings.decoupled import training as decoupled
from models.ratings.features import ItemFeatures
from models.ratings.model import RatingModel

TRIAL_RESTARTS = 2  # a trial model is thrown away, so it gets a small ensemble


@dataclass(frozen=True)
class Fitted:
    model: RatingModel
    settings: dict[str, Any]
    history: list[float]  # the training log loss per rating, at each iteration


def fit_recipe(
    ratings: RatingMatrix, recipe: Recipe, progress: Progress, most_restarts: int | None = None
) -> Fitted:
    features, step = ItemFeatures(ratings, recipe[0][0].seed), 1 / len(recipe)
    parts = [
        fit_one(ratings, features, options, part_of(progress, n * step, (n + 1) * step), most_restarts)
        for n, (options, _) in enumerate(recipe)
    ]
    if recipe[0][0].model == "dm-paper":  # it stays the paper's estimator
        return parts[0]
    if len(parts) == 1:
        return replace(parts[0], model=Anchored.around(parts[0].model, ratings))
    described = [
        {"model": options.model, "weight": weight, **part.settings}
        for (options, weight), part in zip(recipe, parts, strict=True)
    ]
    model = average([part.model for part in parts], [weight for _, weight in recipe])
    return Fitted(Anchored.around(model, ratings), {"members": described}, parts[0].history)


def fit_one(
    ratings: RatingMatrix,
    features: ItemFeatures,
    options: TrainingOptions,
    progress: Progress,
    most_restarts: int | None,
) -> Fitted:
    if options.model != "dm-continuous":
        sizes = decoupled_settings.preset(options, ratings)
        sizes = replace(sizes, restarts=min(sizes.restarts, most_restarts or sizes.restarts))
        model, history = decoupled.fit(ratings, features, sizes, options.seed, progress)
        return Fitted(model, asdict(sizes), history)
    settings = continuous_settings.preset(options, ratings)
    count = 1 if most_restarts else settings.restarts
    runs = [
        continuous.fit(
            ratings, features, settings, options.seed + n, part_of(progress, n / count, (n + 1) / count)
        )
        for n in range(count)
    ]
    return Fitted(average([model for model, _ in runs], [1 / count] * count), asdict(settings), runs[0][1])


def average(models: Sequence[RatingModel], weights: Sequence[float]) -> RatingModel:
    """Combine the models into one ensemble. Nested ensembles are flattened."""
    if len(models) == 1:
        return models[0]
    nested = [each if isinstance(each, Average) else Average([each], np.ones(1)) for each in models]
    shares = [each.weights * weight for each, weight in zip(nested, weights, strict=True)]
    return Average([member for each in nested for member in each.members], np.concatenate(shares))
