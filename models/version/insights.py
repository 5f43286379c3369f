"""A readable summary of a model's rating styles and tastes.

A share is the mean of the users' mixture weights. As in a learned prior, users who rate more count for more.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from models.compute.arrays import Floats, Ints, normalised
from models.compute.top import best
from models.data.history import History
from models.data.matrix import RatingMatrix
from models.ratings.choices import UserWeights
from models.ratings.decoupled.model import DecoupledModel
from models.ratings.model import Posterior
from models.version.recommender import Recommender

_WELL_KNOWN = 300  # items; a taste is best shown by ones that the reader knows
_TYPICAL = 5
_LEAST_SHARE = 0.01
_LEAST_DEVIATION = 0.001  # of the scale's span
_ALIKE = 0.9  # tastes whose deviations correlate this much are merged
_MEASURED_USERS = 2_000


@dataclass(frozen=True)
class Style:
    share: float | None  # None if it was not measured
    probabilities: list[float]  # of each value of the scale, from a user of ordinary taste


@dataclass(frozen=True)
class Taste:
    share: float | None  # None if not measured, or where tastes are directions and not classes
    likes: list[str]  # the items that it rates furthest above the average
    dislikes: list[str]


@dataclass(frozen=True)
class Insights:
    styles: list[Style]
    tastes: list[Taste]


@dataclass(frozen=True, eq=False)
class _Group:
    """Tastes that are shown as one."""

    weight: float
    deviation: Floats  # [item]: its mean rating minus everyone's, as a share of the scale's span

    def __add__(self, other: "_Group") -> "_Group":
        weight = self.weight + other.weight
        return _Group(weight, (self.weight * self.deviation + other.weight * other.deviation) / weight)

    def typical(self, sign: int) -> Ints:
        """Return the items that it rates furthest above average, or below with -1. There may be none."""
        first = np.argsort(-sign * self.deviation, kind="stable")[: min(_TYPICAL, len(self.deviation) // 2)]
        return first[sign * self.deviation[first] > _LEAST_DEVIATION]


def with_shares(model: Recommender, ratings: RatingMatrix) -> Recommender:
    """Record the shares of a model whose prior is flat, by folding in a sample of its training users."""
    if not (_has_flat_prior(model) and isinstance(model.rating_model, DecoupledModel)):
        return model
    draws = np.random.default_rng(model.record["seed"]).random(ratings.user_count)
    users = ratings.collect(draws < _MEASURED_USERS / ratings.user_count)
    mixes = [
        model.rating_model.mixes(History.volunteered(*users.of_user(n))) for n in range(users.user_count)
    ]
    weights = UserWeights.of(ratings).of_users(users)
    tastes, styles = (np.average(part, axis=0, weights=weights).tolist() for part in zip(*mixes, strict=True))
    return replace(model, record=model.record | {"shares": {"tastes": tastes, "styles": styles}})


def describe(model: Recommender, without: Collection[str] = ()) -> Insights:
    """Summarise the model's styles and tastes. No item in `without` is used as an example."""
    if not model.predicts_ratings:
        return Insights([], [])
    archetypes, raters = model.rating_model.archetypes(), model.people.astype(np.float64)
    items = best(raters, _WELL_KNOWN)
    weights, shares = normalised(raters[items]), _shares(model, "styles", [n for n, _ in archetypes.styles])
    styles = [
        Style(shares[n] if shares else None, (weights @ posterior.probabilities(items)).tolist())
        for n, (_, posterior) in enumerate(archetypes.styles)
        if shares is None or shares[n] >= _LEAST_SHARE
    ]
    raters[model.items.positions([item for item in without if item in model.items])] = -1
    items = best(raters, _WELL_KNOWN)
    tastes = _tastes(model, archetypes.tastes, items[raters[items] >= 0])
    return Insights(sorted(styles, key=lambda style: -(style.share or 0)), tastes)


def _has_flat_prior(model: Recommender) -> bool:
    return model.record["settings"].get("learned_fold_in_prior") is False


def _shares(model: Recommender, part: str, prior: Sequence[float | None]) -> list[float] | None:
    """Return the prior's shares, or the measured ones if the prior is flat and so says nothing of users."""
    if _has_flat_prior(model):
        measured: list[float] | None = model.record.get("shares", {}).get(part)
        return measured
    return [share for share in prior if share is not None] or None


def _tastes(model: Recommender, archetypes: list[tuple[float | None, Posterior]], items: Ints) -> list[Taste]:
    if not archetypes or len(items) < 2:
        return []
    shares = _shares(model, "tastes", [share for share, _ in archetypes])
    weights = normalised(np.array(shares or [1.0] * len(archetypes)) + 1e-12)
    means = np.array(
        [posterior.probabilities(items) @ model.rating_model.scale.values for _, posterior in archetypes]
    )
    # Centre on the tastes' own mean: they come from one member, which differs from the whole ensemble.
    deviations = (means - weights @ means) / model.rating_model.scale.span
    groups = _merged([_Group(*each) for each in zip(weights.tolist(), deviations, strict=True)])
    if shares:
        groups = sorted((g for g in groups if g.weight >= _LEAST_SHARE), key=lambda group: -group.weight)
    tastes = [
        Taste(group.weight if shares else None, *(model.items.at(items[group.typical(s)]) for s in (1, -1)))
        for group in groups
    ]
    return [taste for taste in tastes if taste.likes or taste.dislikes]


def _merged(groups: list[_Group]) -> list[_Group]:
    """Cluster agglomeratively by centroid, until no two groups correlate highly or share most likes."""
    while len(groups) > 1:
        deviations = np.array([group.deviation - group.deviation.mean() for group in groups])
        deviations /= np.linalg.norm(deviations, axis=1, keepdims=True) + 1e-12
        correlations, likes = deviations @ deviations.T, [set(group.typical(1).tolist()) for group in groups]
        alike = [
            (a, b)
            for a, b in combinations(range(len(groups)), 2)
            if correlations[a, b] >= _ALIKE or _mostly_the_same(likes[a], likes[b])
        ]
        if not alike:
            break
        a, b = max(alike, key=lambda pair: correlations[pair])
        groups[a] += groups.pop(b)
    return groups


def _mostly_the_same(first: set[int], second: set[int]) -> bool:
    return 2 * len(first & second) > max(len(first), len(second))
