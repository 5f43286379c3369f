"""The exact top n by the weighted sum of features, by branch and bound.

Slow scorers first give upper bounds. The items that lead by those are scored, and then every other whose
bound reaches the nth score. So the result is that of scoring them all.
"""

from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.rows import every_row
from models.compute.top import best, nth_highest
from models.ranking.boosts import Boosts
from models.ranking.candidates import Candidates
from models.ranking.ranker import Weights
from models.scorers.base import Features, UserState
from models.scorers.popularity import PopularityScorer

_SPARE = 40  # scored at first beyond the n. Usually no second round is then needed
_ROUNDING = 1e-4


class Ranked(NamedTuple):
    """Rows of the catalogue, best first."""

    items: Ints
    scores: Floats

    def part(self, places: slice | Ints) -> "Ranked":
        return Ranked(self.items[places], self.scores[places])


NOTHING = Ranked(np.empty(0, np.int64), np.empty(0, np.float32))


def joined(*parts: Ranked) -> Ranked:
    return Ranked(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))


def top(
    user: UserState, weights: Weights, candidates: Candidates, n: int, boosts: Boosts | None = None
) -> Ranked:
    trained = _top(user, weights, candidates.trained, n, -np.inf, boosts, is_new=False)
    if not len(candidates.new):
        return trained
    least = float(trained.scores[-1]) if len(trained.items) == n else -np.inf
    both = joined(trained, _top(user, weights, candidates.new, n, least, boosts, is_new=True))
    return both.part(best(both.scores, n))


def scores_of(user: UserState, weights: Weights, items: Ints, *, is_new: bool = False) -> Floats:
    """The weighted sums of a few trained items, or of new ones."""
    scores = np.zeros(len(items), np.float32)
    for scorer in user.scorers.values():
        if any(weights.get(feature.name) for feature in scorer.features):
            _add(scores, weights, (scorer.score_new if is_new else scorer.score)(user, items))
    return scores


def _top(
    user: UserState,
    weights: Weights,
    items: Ints,
    n: int,
    least: float,
    boosts: Boosts | None,
    *,
    is_new: bool,
) -> Ranked:
    """Items that are sure to score below `least` may be left out."""
    if not len(items):
        return NOTHING
    # Whole tables are read much faster than most of their rows.
    count = user.scorer(PopularityScorer).item_count
    is_dense = not is_new and 2 * len(items) > count
    rows, places = (every_row(count), items) if is_dense else (items, np.arange(len(items)))
    quick, bounds, slow = np.zeros(len(rows), np.float32), [], []
    for scorer in user.scorers.values():
        if not (own := [weight for feature in scorer.features if (weight := weights.get(feature.name))]):
            continue
        score, bound = (scorer.score_new, scorer.bound_new) if is_new else (scorer.score, scorer.bound)
        # Under a negative weight, an upper bound on the feature is none on the score.
        if min(own) > 0 and (found := bound(user, rows)) is not None:
            bounds.append(found)
            slow.append(score)
        else:
            _add(quick, weights, score(user, rows))

    if boosts:  # a sum that is no logarithm has no slow part
        quick = boosts.applied(quick, rows)

    def exact(some: Ints) -> Floats:
        scores, own_rows = quick[some], rows[some]
        for score in slow:
            _add(scores, weights, score(user, own_rows))
        return scores

    reach = quick.copy()
    for found in bounds:
        _add(reach, weights, found)
    reach, first, cut = _leading(reach, places, min(n + _SPARE, len(places)), least - _ROUNDING)
    if not len(first):
        return NOTHING
    chosen = best(scores := exact(first), n)
    needed = max(least, float(scores[chosen[-1]]) if len(chosen) == n else least) - _ROUNDING
    if needed < cut and len(others := _between(reach, places, needed, cut)):
        first, scores = np.concatenate([first, others]), np.concatenate([scores, exact(others)])
        chosen = np.lexsort((first, -scores))[:n]
    return Ranked(rows[first[chosen]], scores[chosen])


def _add(scores: Floats, weights: Weights, features: Features) -> None:
    for name, values in features.items():
        if weight := weights.get(name):
            if isinstance(values, np.ndarray):
                _add_weighted(scores, weight, values)
            elif values:
                scores += weight * values


@kernel
def _add_weighted(scores: Floats, weight: float, values: Floats) -> None:
    """Not a matrix product, whose rounding depends on an item's place and so would split ties."""
    if len(values) != len(scores):
        raise ValueError("A feature needs one value for each item.")
    for n in range(len(scores)):
        scores[n] += np.float32(weight) * np.float32(values[n])


@kernel
def _leading(values: Floats, places: Ints, count: int, least: float) -> tuple[Floats, Ints, float]:
    """`values[places]`; the places whose value reaches a cut; and the cut, which is not below `least`.

    It is the `count`th highest of the maxima of a few groups, so at least `count` places reach it.
    """
    own, maxima = np.empty(len(places), np.float32), np.empty(4 * count, np.float32)
    for n in range(len(maxima)):
        maxima[n] = -np.inf
    for n in range(len(places)):
        own[n] = values[np.uint64(places[n])]
    for start in range(0, len(own), len(maxima)):
        run = own[start : start + len(maxima)]
        for n in range(len(run)):
            maxima[n] = max(maxima[n], run[n])
    cut = max(nth_highest(maxima, count), least)
    return own, _between(own, places, cut, np.inf), cut


@kernel
def _between(values: Floats, places: Ints, low: float, high: float) -> Ints:
    found, count = np.empty(len(places), np.int64), 0
    for n in range(len(values)):
        if values[n] >= low and values[n] < high:
            found[count] = places[n]
            count += 1
    return found[:count]
