"""The exact top n by the weighted sum of features, by branch and bound.

Slow scorers first give upper bounds. The items that lead by those are scored, and then every other whose
bound reaches the nth score. So the result is that of scoring them all.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.top import best, leading
from models.ranking.candidates import Candidates
from models.ranking.ranker import Weights
from models.scorers.base import Features, UserState

_SPARE = 54  # scored at first beyond the n. Usually no second round is then needed
_ROUNDING = 1e-4

_Score = Callable[[UserState, Ints], Features]


class Ranked(NamedTuple):
    """Rows of the catalogue, best first."""

    items: Ints
    scores: Floats

    def part(self, places: slice | Ints) -> "Ranked":
        return Ranked(self.items[places], self.scores[places])


NOTHING = Ranked(np.empty(0, np.int64), np.empty(0, np.float32))


def joined(*parts: Ranked) -> Ranked:
    return Ranked(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))


def top(user: UserState, weights: Weights, candidates: Candidates, n: int) -> Ranked:
    trained = _top(user, weights, candidates.trained, n, -np.inf, is_new=False)
    if not len(candidates.new):
        return trained
    least = float(trained.scores[-1]) if len(trained.items) == n else -np.inf
    both = joined(trained, _top(user, weights, candidates.new, n, least, is_new=True))
    return both.part(best(both.scores, n))


def _top(user: UserState, weights: Weights, items: Ints, n: int, least: float, *, is_new: bool) -> Ranked:
    """Items that are sure to score below `least` may be left out."""
    if not len(items):
        return NOTHING
    quick, bounds, slow = np.zeros(len(items), np.float32), [], []
    for scorer in user.scorers.values():
        if not (own := [weight for feature in scorer.features if (weight := weights.get(feature.name))]):
            continue
        score, bound = (scorer.score_new, scorer.bound_new) if is_new else (scorer.score, scorer.bound)
        # Under a negative weight, an upper bound on the feature is none on the score.
        if min(own) > 0 and (found := bound(user, items)) is not None:
            bounds.append(found)
            slow.append(score)
        else:
            _add(quick, weights, score(user, items))
    if not slow:
        return Ranked(items, quick).part(best(quick, n))

    def exact(places: Ints) -> Floats:
        scores, rows = quick[places], items[places]
        for score in slow:
            _add(scores, weights, score(user, rows))
        return scores

    reach = quick.copy()
    for found in bounds:
        _add(reach, weights, found)
    if is_new and reach.max() < least - _ROUNDING:
        return NOTHING
    places = leading(reach, n + _SPARE)
    chosen = best(scores := exact(places), n)
    if len(places) < len(items):
        others = _reaching(reach, places, max(least, float(scores[chosen[-1]])) - _ROUNDING)
        if len(others):
            places, scores = np.concatenate([places, others]), np.concatenate([scores, exact(others)])
            chosen = np.lexsort((places, -scores))[:n]
    return Ranked(items[places[chosen]], scores[chosen])


def _add(scores: Floats, weights: Weights, features: Features) -> None:
    for name, values in features.items():
        if not (weight := weights.get(name)):
            continue
        if isinstance(values, np.ndarray):
            _add_weighted(scores, weight, values.astype(np.float32, copy=False))
        elif values:
            scores += weight * values


@kernel
def _add_weighted(scores: Floats, weight: float, values: Floats) -> None:
    """Not a matrix product, whose rounding depends on an item's place and so would split ties."""
    if len(values) != len(scores):
        raise ValueError("A feature needs one value for each item.")
    for n in range(len(scores)):
        scores[n] += np.float32(weight) * values[n]


@kernel
def _reaching(reach: Floats, done: Ints, least: float) -> Ints:
    """The places that are not done and reach `least`. It overwrites `reach`."""
    reach[done] = -np.inf
    count = 0
    for place in range(len(reach)):
        count += reach[place] >= np.float32(least)
    return np.flatnonzero(reach >= np.float32(least)) if count else np.empty(0, np.int64)
