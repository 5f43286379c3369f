"""What a model has learned, in terms that a person can look at."""

from dataclasses import dataclass

import numpy as np

from models.arrays import normalised
from models.data.evidence import Evidence
from models.recommender import Recommender
from models.selection.ranking import best

_WELL_KNOWN = 300  # items; a taste is best shown by ones that the reader knows
_TYPICAL = 5
_LEAST_SHARE = 0.01


@dataclass(frozen=True)
class Style:
    share: float  # of users
    probabilities: list[float]  # of each value of the scale, from a user of ordinary taste


@dataclass(frozen=True)
class Taste:
    share: float | None  # None where tastes are directions, which no one simply has or lacks
    likes: list[str]  # more than others do
    dislikes: list[str]


@dataclass(frozen=True)
class Insights:
    styles: list[Style]
    tastes: list[Taste]


def describe(model: Recommender) -> Insights:
    items, values = best(model.raters.astype(np.float64), _WELL_KNOWN), model.scale.values
    weights = normalised(model.raters[items].astype(np.float64))
    stranger = model.ratings.fold_in(Evidence.volunteered(items[:0], values[:0]))
    usual, archetypes = stranger.probabilities(items) @ values, model.ratings.archetypes()
    styles = [
        Style(share, (weights @ belief.probabilities(items)).tolist())
        for share, belief in sorted(archetypes.styles, key=lambda each: -each[0])
        if share >= _LEAST_SHARE
    ]
    tastes, count = [], min(_TYPICAL, len(items) // 2)
    for portion, belief in sorted(archetypes.tastes, key=lambda each: -(each[0] or 0)):
        if portion is None or portion >= _LEAST_SHARE:
            order = items[np.argsort(usual - belief.probabilities(items) @ values, kind="stable")]
            tastes.append(Taste(portion, model.items.at(order[:count]), model.items.at(order[::-1][:count])))
    return Insights(styles, tastes)
