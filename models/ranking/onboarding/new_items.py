"""Exploration: a share of the questions goes to new items, so that they get their first ratings."""

import numpy as np

from models.compute.arrays import Ints, Mask
from models.ranking.scoring import Ranked, joined
from models.scorers.base import UserState
from models.scorers.rating import RatingScorer

_DRAWN_PER_PLACE = 4
_LEAST_WEIGHT = 0.1  # so that an item that nobody is expected to like is still sometimes asked


def explore(user: UserState, eligible: Mask, seen: Ints, share: float, asked: Ranked) -> Ranked:
    """A rule that gives the last places of a batch to new items, favouring those that the user may like."""
    random, rating = np.random.default_rng(), user.scorer(RatingScorer)
    places = int(random.random() + share * len(asked.items))  # rounded at random, so the mean is the share
    if not places:
        return asked
    new = user.catalog.new_rows
    new = np.setdiff1d(new[eligible[new]], seen, assume_unique=True)
    drawn = random.choice(new, min(_DRAWN_PER_PLACE * places, len(new)), replace=False)
    weights = rating.new_item_liking(user, drawn) + _LEAST_WEIGHT
    # A weighted draw without replacement.
    chosen = drawn[np.argsort(random.exponential(size=len(drawn)) / weights)[:places]]
    kept = asked.part(np.flatnonzero(~np.isin(asked.items, chosen))[: len(asked.items) - len(chosen)])
    return joined(kept, Ranked(chosen, np.zeros(len(chosen), np.float32)))
