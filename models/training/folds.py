"""The folds on which rating models are measured, by the given-N protocol."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.history import History
from models.data.matrix import RatingMatrix

_WANTED_USERS, _FEWEST_USERS = 400, 30
_MOST_SHARE = 5  # a fold takes at most one in this many of the users who qualify
_LEAST_RATINGS = 4
_GIVEN = (5, 10)  # but never more than half of a user's ratings
_MOST_HIDDEN = 1_000


@dataclass(frozen=True)
class Trial:
    """A held-out user treated as a new user: some ratings are given, and the others are hidden."""

    user: int  # their number among the held-out users
    given: History
    items: Ints
    values: Floats


def plan_folds(ratings: RatingMatrix, seed: int) -> list[Mask]:
    """Choose the users to hold out: one fold for large data, several for small, and none for tiny data."""
    users = np.random.default_rng(seed).permutation(np.flatnonzero(ratings.per_user >= _LEAST_RATINGS))
    if len(users) < _FEWEST_USERS:
        return []
    size = min(len(users) // _MOST_SHARE, _WANTED_USERS)
    count = min(round(_WANTED_USERS / size), _MOST_SHARE)
    everyone = np.arange(ratings.user_count)
    return [np.isin(everyone, users[fold * size : (fold + 1) * size]) for fold in range(count)]


def trials(ratings: RatingMatrix, held_out: Mask, seed: int) -> Iterator[Trial]:
    random, users = np.random.default_rng(seed), ratings.collect(held_out)
    for user in range(users.user_count):
        items, values = users.of_user(user)
        asked = users.asked_of_user(user)
        for given in _GIVEN:
            shown, hidden = np.split(random.permutation(len(items)), [min(given, len(items) // 2)])
            hidden = hidden[:_MOST_HIDDEN]
            yield Trial(
                user,
                History.volunteered(items[shown], values[shown])._replace(asked=asked[shown]),
                items[hidden].astype(np.int64),
                values[hidden],
            )
