"""Learning how far a text tells who will want an item, and how they will rate it."""

from collections.abc import Callable

import numpy as np

from models.compute.arrays import Floats, Ints
from models.data.biases import fit_biases
from models.data.catalog import NewItems
from models.data.matrix import RatingMatrix
from models.data.ratings import Ratings

_USERS, _NEGATIVES, _LENGTHS = 2_000, 100, (0, 1, 3, 10, 30, 100, 100, 300)


def held_out_examples(
    users: Ratings,
    held: Ints,
    inputs_of: Callable[[Ints, Floats], Floats],
    fixed: Floats,
    random: np.random.Generator,
) -> list[Floats]:
    """Who liked each held-out item, given some of their other likes: inputs, exposures and counts."""
    examples, places = [], np.full(users.item_count, -1)
    places[held] = np.arange(len(held))
    for user in random.permutation(users.user_count)[: _USERS if len(held) else 0].tolist():
        items, values = users.of_user(user)
        liked = items[users.scale.liked(values)].astype(np.int64)
        has = np.bincount(places[liked] + 1, minlength=len(held) + 1)[1:] > 0
        if len(others := liked[places[liked] < 0]):
            given = random.permutation(others)[: _LENGTHS[user % len(_LENGTHS)]]
            inputs = inputs_of(given, np.ones(len(given), np.float32))
            # Likely ones are sampled more often, since they weigh most in the fit.
            chances = np.exp(fixed @ inputs)
            chances = np.maximum(
                has, np.minimum(_NEGATIVES / 2 * (chances / chances.sum() + 1 / len(has)), 1)
            )
            kept = random.random(len(has)) < chances
            weight = len(others) ** -0.5  # or the busiest users would decide
            examples.append((inputs[:, kept].T, weight * len(others) / chances[kept], weight * has[kept]))
    return list(map(np.concatenate, zip(*examples, strict=True)))


def rating_trust(new_items: NewItems, ratings: RatingMatrix, usual: float) -> float:
    """The slope of the held-out items' offsets on their neighbours'."""
    offsets, raters = fit_biases(ratings).items, ratings.per_item
    guessed = new_items.confidence * (new_items.near @ offsets)
    weights = np.minimum(raters[new_items.rows], 20)
    prior = 20 * offsets.var() + 1e-9
    slope = (weights * guessed @ offsets[new_items.rows] + prior * usual) / (weights @ guessed**2 + prior)
    return float(np.clip(slope, 0, 1))
