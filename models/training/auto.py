"""Model selection for `auto`: a few models are compared by their RMSE on held-out users."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from models.compute.arrays import Floats, Mask, Progress, no_progress, part_of
from models.data.matrix import RatingMatrix
from models.data.options import Recipe, TrainingOptions
from models.ratings.features import ItemFeatures
from models.ratings.fitting import TRIAL_RESTARTS, fit_one
from models.training.ratings import held_out_users, plan_folds
from models.version.record import Comparison

# The budget: four small fits for each fold, on a sample of users with about this many ratings in all.
MOST_RATINGS = 2_000_000
_CONTINUOUS_SIZES: tuple[dict[str, Any], ...] = ({"factors": 14}, {"factors": 30})
_DECOUPLED_SIZES: tuple[dict[str, Any], ...] = (
    {"item_classes": 16, "tastes": 16},
    {"item_classes": 32, "tastes": 32},
)
_CONTINUOUS_WEIGHTS = (0.75, 0.5)


def choose(
    ratings: RatingMatrix, options: TrainingOptions, progress: Progress = no_progress
) -> tuple[Recipe, list[Comparison]]:
    """Return the recipe with the lowest held-out RMSE, and a row for each one compared, best first."""
    continuous = _variants(
        replace(options, model="dm-continuous", item_classes=None, tastes=None), _CONTINUOUS_SIZES
    )
    decoupled = _variants(replace(options, model="dm", factors=None), _DECOUPLED_SIZES)
    singles = continuous + decoupled
    if not (folds := plan_folds(ratings, options.seed)):
        return [(singles[0], 1.0)], []
    errors = _held_out_errors(ratings, folds, singles, progress)

    def rmse(recipe: Recipe) -> float:
        return float(np.sqrt(np.mean(sum(weight * errors[member] for member, weight in recipe) ** 2)))

    recipes: list[Recipe] = [[(single, 1.0)] for single in singles]
    first, second = (min(kind, key=lambda single: rmse([(single, 1.0)])) for kind in (continuous, decoupled))
    recipes += [[(first, weight), (second, 1 - weight)] for weight in _CONTINUOUS_WEIGHTS]
    recipes.sort(key=rmse)
    return recipes[0], [{"name": _name(recipe), "rmse": rmse(recipe)} for recipe in recipes]


def _variants(options: TrainingOptions, sizes: tuple[dict[str, Any], ...]) -> list[TrainingOptions]:
    """Return the options at each of `sizes`. A size that the caller chose overrides them."""
    chosen: dict[str, Any] = options.sizes_for(options.model)
    return list(dict.fromkeys(replace(options, **(each | chosen)) for each in sizes))


def _held_out_errors(
    ratings: RatingMatrix, folds: list[Mask], singles: list[TrainingOptions], progress: Progress
) -> dict[TrainingOptions, Floats]:
    seed, step = singles[0].seed, 1 / (len(folds) * len(singles))
    sample = np.random.default_rng(seed).random(ratings.user_count) < MOST_RATINGS / len(ratings)
    errors: dict[TrainingOptions, list[Floats]] = {single: [] for single in singles}
    for number, (fold, single) in enumerate(product(folds, singles)):
        if single == singles[0]:
            others = ratings.of_users(sample & ~fold)
            features = ItemFeatures(others, seed)
        span = part_of(progress, number * step, (number + 1) * step)
        model = fit_one(others, features, single, span, TRIAL_RESTARTS).model
        for person in held_out_users(ratings, fold, seed):
            errors[single].append(model.fold_in(person.given).estimate(person.items).ratings - person.values)
    return {single: np.concatenate(parts) for single, parts in errors.items()}


def _name(recipe: Recipe) -> str:
    def of_member(options: TrainingOptions, weight: float) -> str:
        size = (
            f"{options.factors} factors"
            if options.factors
            else f"{options.item_classes} classes, {options.tastes} tastes"
        )
        return f"{f'{weight:.0%} ' if weight < 1 else ''}{options.model} ({size})"

    return " + ".join(of_member(*member) for member in recipe)
