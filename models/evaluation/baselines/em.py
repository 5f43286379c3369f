"""The EM driver of all the mixtures, and the steps that they share."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, normalised
from models.data.ratings import Ratings

Tables: TypeAlias = dict[str, Floats]
HISTOGRAM_PRIOR = 5.0  # pseudo-ratings that pull an item's own distribution toward that of all items
_BLOCK = 1 << 17  # observations at a time, so that their posteriors stay small
_FOLD_IN_STEPS = 30


def run_em(
    start: Tables,
    observations: int,
    expect: Callable[[Tables, slice], Tables],
    maximise: Callable[[Tables], Tables],
    iterations: int,
) -> Tables:
    """Run EM.

    `expect` returns a block of observations' expected counts; `maximise` turns their sum into tables.
    """
    tables = start
    for _ in range(iterations):
        counts = expect(tables, slice(0, _BLOCK))
        for first in range(_BLOCK, observations, _BLOCK):
            for name, more in expect(tables, slice(first, first + _BLOCK)).items():
                counts[name] += more
        tables = maximise(counts)
    return tables


def smoothed(counts: Floats, mass: float) -> Floats:
    """Normalise along the last axis, after adding `mass` pseudo-counts in the overall proportions."""
    return normalised(counts + mass * overall(counts))


def overall(counts: Floats) -> Floats:
    """The distribution along the last axis, with the others summed out. No share is zero."""
    return normalised(counts.reshape(-1, counts.shape[-1]).sum(axis=0) + 1.0)


def sums(groups: Ints, rows: Floats, group_count: int) -> Floats:
    """The sum of the rows in each group."""
    size = len(groups)
    members = sparse.csc_array((np.ones(size), groups, np.arange(size + 1)), shape=(group_count, size))
    return np.asarray(members @ rows)


def noise(random: np.random.Generator, *shape: int) -> Floats:
    return normalised(random.standard_gamma(2.0, shape))


def users_of(ratings: Ratings) -> Ints:
    return np.repeat(np.arange(ratings.user_count), ratings.per_user)


def cells_of(ratings: Ratings) -> Ints:
    """Each rating's place in a flattened [item, value] table."""
    return ratings.items.astype(np.int64) * len(ratings.scale.values) + ratings.bins


def item_histograms(ratings: Ratings) -> Floats:
    """Counts as [item, value], with a last row of zeros that UNKNOWN (-1) selects."""
    shape = (ratings.item_count + 1, len(ratings.scale.values))
    return np.bincount(cells_of(ratings), minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)


def fold_in_counts(likelihoods: Floats, prior: Floats, weight: float = 1.0) -> Floats:
    """Fold a user in by EM, and return the prior plus responsibilities.

    `likelihoods` is P(observation | class), as [observation, class].
    """
    counts = prior
    for _ in range(_FOLD_IN_STEPS):
        counts = prior + weight * counts * ((1 / (likelihoods @ counts)) @ likelihoods)
    return counts
