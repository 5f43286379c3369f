"""Tuning a new user's prior mass, in pseudo-ratings. It comes out lower where users differ more."""

from collections.abc import Callable

import numpy as np

from models.data.history import History
from models.data.matrix import RatingMatrix
from models.ratings.model import RatingModel

_MASSES = (0.7, 1.4, 2.8)  # evenly spaced in their logarithm
_USERS, _FEWEST_USERS = 300, 30
_LEAST_RATERS = 20  # a rarer item is overfitted to these same users, and would flatter the model
_GIVEN, _MOST_HIDDEN = 8, 60


def choose_prior_mass(with_mass: Callable[[float], RatingModel], ratings: RatingMatrix, seed: int) -> float:
    """Choose the mass with the lowest given-N log loss, by fitting a parabola through three trial masses."""
    random = np.random.default_rng(seed)
    well_rated = ratings.per_item >= _LEAST_RATERS
    chosen = np.zeros(ratings.user_count, dtype=np.bool_)
    chosen[random.permutation(np.flatnonzero(ratings.per_user >= 4))[:_USERS]] = True
    sample = ratings.collect(chosen)
    users = [sample.of_user(user) for user in range(sample.user_count)]
    users = [(items[kept], values[kept]) for items, values in users if (kept := well_rated[items]).sum() >= 4]
    if len(users) < _FEWEST_USERS:
        return _MASSES[1]
    models, losses = [with_mass(mass) for mass in _MASSES], np.zeros(len(_MASSES))
    for items, values in users:
        order = random.permutation(len(items))[: _GIVEN + _MOST_HIDDEN]
        shown, hidden = np.split(order, [min(_GIVEN, len(items) // 2)])
        given = History.volunteered(items[shown], values[shown])
        cells = np.arange(len(hidden)), ratings.scale.bins(values[hidden])
        losses -= [np.log(model.fold_in(given).probabilities(items[hidden])[cells]).sum() for model in models]
    curvature = max(losses[0] - 2 * losses[1] + losses[2], 1e-9)
    return float(_MASSES[1] * 2 ** np.clip((losses[0] - losses[2]) / (2 * curvature), -1, 1))
