"""The users' side of training. It stays in the process that holds their ratings, and hands back sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.compute.lanes import LANES, aligned_zeros, padded, width_for
from models.compute.shards import added_up
from models.compute.threads import in_parallel
from models.continuous import kernel
from models.continuous.model import BIAS, OFFSET
from models.continuous.settings import Settings
from models.data.biases import Biases
from models.data.choices import UserWeights
from models.data.ratings import Ratings, even_blocks

_BLOCKS = 16  # fixed, so that the result does not depend on the number of cores
_RATINGS_PER_BLOCK = 20_000
_ROW_COST = 20  # in ratings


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
        """Each user's styles and taste, given the items.

        Returns the log-likelihood, the counts by [rating, point, style], each style's members, and squares.
        """
        ratings, side, styles = self._ratings, self._side, self._settings.styles

        def of_block(users: slice) -> tuple[float, Floats, Floats, Floats]:
            starts, own = (
                ratings.starts[users.start : users.stop + 1],
                Side(side.means[users], side.variances[users]),
            )
            counts, memberships = aligned_zeros(steps.shape), self._styles[users]
            given = starts, ratings.items, ratings.bins, own.means, factors, log_chances, steps, log_shares
            log_likelihood = kernel.linearise(*given, self._targets, memberships, counts, self._width)
            own.means[:] = np.arange(len(precisions)) == BIAS  # the prior's
            observed = starts, ratings.items, self._targets, self._settings.precision
            kernel.regress(*observed, own.means, own.variances, precisions, factors, variances, self._width)
            members = memberships[:, :styles].sum(axis=0, dtype=np.float64)
            return log_likelihood, counts[..., :styles], members, own.squares(0)

        return added_up(in_parallel(of_block, _blocks(ratings.starts)))

    def item_sums(self, first: int, prior_means: Floats) -> Floats:
        """What a run of items needs for its regression on these users."""
        by_item, side, (count, lanes) = self._by_item, self._side, prior_means.shape
        starts, sums = by_item.indptr[first : first + count + 1], aligned_zeros((count, lanes + 2, lanes))

        def of_block(items: slice) -> None:
            own = starts[items.start : items.stop + 1]
            rows = slice(own[0], own[-1])
            observed = own - own[0], by_item.indices[rows], self._targets[by_item.data[rows]]
            kernel.gather(*observed, prior_means[items], side.means, side.variances, sums[items], self._width)

        list(in_parallel(of_block, _blocks(starts - starts[0])))
        return sums

    def by_style(self, say: UserWeights) -> tuple[Floats, Floats]:
        """Each style's share of the population, and the same times its mean taste."""
        members = self._styles[:, : self._settings.styles] * say.of_users(self._ratings)[:, None]
        return members.sum(axis=0), members.T @ self._side.means

    def deviations(self, tastes: Floats) -> tuple[Ratings, Floats]:
        """Each user's taste, less their style's."""
        deviations = self._side.means - self._styles[:, : len(tastes)] @ tastes
        deviations[:, BIAS] = 0
        return self._ratings, deviations

    def covariance(self, tastes: Floats, say: UserWeights) -> Floats:
        (_, deviations), shares = self.deviations(tastes), say.of_users(self._ratings)
        covariance: Floats = (deviations.T * shares) @ deviations + np.diag(shares @ self._side.variances)
        return covariance


def _blocks(starts: Ints) -> list[slice]:
    """A row has a cost of its own, and one without ratings must be in a block too."""
    costs = starts + _ROW_COST * np.arange(len(starts))
    return even_blocks(costs, min(int(costs[-1]) // _RATINGS_PER_BLOCK + 1, _BLOCKS))
