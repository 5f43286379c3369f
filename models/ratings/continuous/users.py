"""The users' side of training. It stays in the process that holds their ratings, and returns only sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.lanes import LANES, aligned_zeros, padded, width_for
from models.compute.shards import added_up
from models.compute.threads import in_parallel
from models.data.biases import Biases
from models.data.ratings import Ratings, even_blocks
from models.ratings.choices import UserWeights
from models.ratings.continuous import kernel
from models.ratings.continuous.model import BIAS, OFFSET
from models.ratings.continuous.settings import Settings

_BLOCKS = 16  # fixed, so that the result does not depend on the number of cores
_RATINGS_PER_BLOCK = 20_000
_ROW_COST = 20  # the fixed cost of a row, counted in ratings


@dataclass(frozen=True)
class Side:
    """The Gaussian posteriors of some users or all items."""

    means: Floats
    variances: Floats

    @classmethod
    def start(cls, factors: int, offset_lane: int, offsets: Floats) -> Self:
        means = padded(np.ones((len(offsets), 2)), width_for(factors + 2))
        means[:, offset_lane] = offsets
        return cls(means, aligned_zeros(means.shape))

    def squares(self, prior_means: Floats | float) -> Floats:
        squares: Floats = ((self.means - prior_means) ** 2 + self.variances).sum(axis=0, dtype=np.float64)
        return squares


class Users:
    def __init__(self, ratings: Ratings, settings: Settings, biases: Biases, spread: float) -> None:
        self._ratings, self._settings, self._width = ratings, settings, width_for(settings.factors + 2)
        self._side = Side.start(settings.factors, OFFSET, biases.of_users(ratings) / spread)
        self._styles = aligned_zeros((ratings.user_count, LANES))
        self._targets = np.empty(len(ratings), dtype=np.float32)
        numbers: Ints = np.arange(len(ratings), dtype=np.min_scalar_type(-len(ratings) - 1))
        self._by_item = ratings.as_matrix(numbers).tocsc()

    def update(
        self,
        factors: Floats,
        variances: Floats,
        precisions: Floats,
        log_shares: Floats,
        log_chances: Floats,
        steps: Floats,
    ) -> tuple[float, Floats, Floats, Floats]:
        """Update each user's style and taste posteriors, given the items.

        Returns the log-likelihood, the expected counts by [rating, point, style], each style's expected
        number of users, and the sum of the user vectors' second moments.
        """
        ratings, side, styles = self._ratings, self._side, self._settings.styles

        def of_block(users: slice) -> tuple[float, Floats, Floats, Floats]:
            starts = ratings.starts[users.start : users.stop + 1]
            own = Side(side.means[users], side.variances[users])
            counts, memberships = aligned_zeros(steps.shape), self._styles[users]
            given = starts, ratings.items, ratings.bins, own.means, factors, log_chances, steps, log_shares
            log_likelihood = kernel.linearise(*given, self._targets, memberships, counts, self._width)
            own.means[:] = np.arange(len(precisions)) == BIAS  # `regress` starts from the prior means
            observed = starts, ratings.items, self._targets, self._settings.precision
            kernel.regress(*observed, own.means, own.variances, precisions, factors, variances, self._width)
            members = memberships[:, :styles].sum(axis=0, dtype=np.float64)
            return log_likelihood, counts[..., :styles], members, own.squares(0)

        return added_up(in_parallel(of_block, _blocks(ratings.starts)))

    def item_sums(self, first: int, prior_means: Floats) -> Floats:
        """Return these users' sufficient statistics for the regressions of the items from `first` on."""
        by_item, side, (count, lanes) = self._by_item, self._side, prior_means.shape
        starts, sums = by_item.indptr[first : first + count + 1], aligned_zeros((count, lanes + 2, lanes))

        def of_block(items: slice) -> None:
            own = starts[items.start : items.stop + 1]
            rows = slice(own[0], own[-1])
            observed = own - own[0], by_item.indices[rows], self._targets[by_item.data[rows]]
            kernel.gather(*observed, prior_means[items], side.means, side.variances, sums[items], self._width)

        list(in_parallel(of_block, _blocks(starts - starts[0])))
        return sums

    def by_style(self, user_weights: UserWeights) -> tuple[Floats, Floats]:
        """Return each style's share of the population, and that share times its mean taste."""
        members = self._styles[:, : self._settings.styles] * user_weights.of_users(self._ratings)[:, None]
        return members.sum(axis=0), members.T @ self._side.means

    def deviations(self, tastes: Floats) -> tuple[Ratings, Floats]:
        """Return the ratings, and each user's taste minus the mean taste of their style."""
        deviations = self._side.means - self._styles[:, : len(tastes)] @ tastes
        deviations[:, BIAS] = 0
        return self._ratings, deviations

    def covariance(self, tastes: Floats, user_weights: UserWeights) -> Floats:
        (_, deviations), shares = self.deviations(tastes), user_weights.of_users(self._ratings)
        covariance: Floats = (deviations.T * shares) @ deviations + np.diag(shares @ self._side.variances)
        return covariance


def _blocks(starts: Ints) -> list[slice]:
    """Split rows into blocks of equal work. Each row has a fixed cost, so empty rows are in a block too."""
    costs = starts + _ROW_COST * np.arange(len(starts))
    return even_blocks(costs, min(int(costs[-1]) // _RATINGS_PER_BLOCK + 1, _BLOCKS))
