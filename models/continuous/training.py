"""Variational EM: users and items take turns as Bayesian linear regressions on each other."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from models.arrays import Floats, Progress, no_progress, normalised
from models.compute.lanes import aligned_zeros, padded, width_for
from models.compute.threads import all_cores
from models.continuous import kernel
from models.continuous.levels import cuts_for, initial_voicing, level_chances, level_slopes
from models.continuous.model import BIAS, OFFSET, ContinuousModel
from models.continuous.settings import Settings
from models.data.axes import find_axes
from models.data.biases import fit_biases
from models.data.choices import Choices, say_of_users
from models.data.features import ItemFeatures
from models.data.ratings import Ratings, even_blocks

_BLOCKS = 8  # fixed, so that the result does not depend on the number of cores
_GRID = np.linspace(-kernel.REACH, kernel.REACH, kernel.GRID)
_OF_STYLES = width_for(1)
_PSEUDO_ROWS = 3  # keep a prior's variance from collapsing on tiny data
_PSEUDO_USERS = 5  # pull a style's mean taste toward everyone's


@dataclass
class Side:
    """The Gaussian posteriors of all users or all items, and their prior's precisions."""

    means: Floats
    variances: Floats
    precisions: Floats  # 0 in a lane that is constant

    @classmethod
    def start(cls, rows: int, factors: int, offset_lane: int, offsets: Floats) -> "Side":
        means = padded(np.ones((rows, 2)), width_for(factors + 2))
        means[:, offset_lane] = offsets
        precisions = np.zeros(means.shape[1], dtype=np.float32)
        precisions[offset_lane], precisions[2 : factors + 2] = 4, 10
        return cls(means, aligned_zeros(means.shape), precisions)

    def learn_precisions(self, prior_means: Floats) -> None:
        free = self.precisions > 0
        squares = ((self.means - prior_means) ** 2 + self.variances).sum(axis=0, dtype=np.float64)[free]
        self.precisions[free] = (len(self.means) + _PSEUDO_ROWS) / (squares + _PSEUDO_ROWS * 0.01)


class Run:
    def __init__(self, ratings: Ratings, features: ItemFeatures, settings: Settings, seed: int) -> None:
        self._ratings, self._features, self._settings = ratings, features, settings
        self._width = width_for(settings.factors + 2)
        biases, spread = fit_biases(ratings), ratings.values.std(dtype=np.float64) + 1e-3 * ratings.scale.span
        self._users = Side.start(ratings.user_count, settings.factors, OFFSET, biases.users / spread)
        self._items = Side.start(ratings.item_count, settings.factors, BIAS, biases.items / spread)
        random = np.random.default_rng(seed)
        axes = find_axes(ratings, biases, settings.factors, random)
        self._items.means[:, 2 : 2 + len(axes.strengths)] = 0.3 * axes.items * axes.strengths
        self._items.means[:, 2 : 2 + settings.factors] += random.normal(
            0, 0.03, (ratings.item_count, settings.factors)
        )
        self._user_prior, self._item_prior = np.eye(2, len(self._users.precisions), dtype=np.float32)

        self._cuts = cuts_for(settings.levels)
        self._first_voicing = initial_voicing(ratings.per_bin.astype(float), settings.styles, settings.levels)
        self._voicing, self._shares = self._first_voicing, normalised(np.ones(settings.styles))
        self._styles = aligned_zeros((ratings.user_count, 16))
        self._targets = np.empty(len(ratings), dtype=np.float32)
        self._by_user = ratings.as_matrix(self._targets)
        self._by_item = ratings.as_matrix(np.arange(len(ratings), dtype=self._by_user.indptr.dtype)).tocsc()

    def iterate(self, iteration: int, pool: Executor) -> float:
        """Returns the log-likelihood before it."""
        log_likelihood, counts = self._linearise(pool)
        self._shares = normalised(self._styles[:, : self._settings.styles].sum(axis=0, dtype=np.float64) + 1)
        if iteration:
            levels = level_chances(_GRID, np.sqrt(1 + self._settings.blur), self._cuts)
            gradient = np.einsum(
                "gl,rgs->slr", levels, counts / _through(levels, self._voicing), optimize=True
            )
            prior = self._settings.voicing_prior * self._first_voicing
            self._voicing = normalised(self._voicing * gradient + prior)

        self._regress(self._users, self._user_prior, self._items, self._by_user, self._targets, pool)
        targets = self._targets[self._by_item.data]
        self._regress(self._items, self._item_prior, self._users, self._by_item, targets, pool)
        self._item_prior = self._features.explain(self._items.means)
        self._item_prior[:, OFFSET] = 1
        if iteration >= self._settings.fixed_prior_iterations:
            self._users.learn_precisions(self._user_prior)
            self._items.learn_precisions(self._item_prior)
        return log_likelihood

    def model(self) -> ContinuousModel:
        ratings, users, items = self._ratings, self._users, self._items
        say, styles = say_of_users(ratings), self._styles[:, : self._settings.styles]
        members, everyone = styles * (say * len(say))[:, None], say @ users.means
        tastes = (members.T @ users.means + _PSEUDO_USERS * everyone) / (members.sum(0) + _PSEUDO_USERS)[
            :, None
        ]
        tastes[:, BIAS] = 1
        deviations = users.means - styles @ tastes
        deviations[:, BIAS] = 0
        covariance = (deviations.T * say) @ deviations + np.diag(say @ users.variances)

        typical, effects = self._features.newcomer(items.means)
        typical[OFFSET], effects[:, OFFSET] = 1, 0
        # A newcomer is as uncertain as the prior, and the features are not there to place it.
        unplaced = np.divide(1, items.precisions, where=items.precisions > 0, out=np.zeros_like(typical))
        unplaced += self._item_prior.var(axis=0)
        return ContinuousModel(
            scale=ratings.scale,
            factors=np.vstack([items.means, typical]),
            noise=1 + np.vstack([items.variances, unplaced]) @ (covariance.diagonal() + everyone**2),
            category_effects=effects,
            moments=(items.means.T * (ratings.per_item / len(ratings))) @ items.means,
            shares=normalised(members.sum(axis=0, dtype=np.float64) + 1),
            tastes=tastes,
            covariance=covariance,
            voicing=self._voicing,
            choices=Choices.fit(ratings, self._features, deviations),
        )

    def _linearise(self, pool: Executor) -> tuple[float, Floats]:
        ratings = self._ratings
        log_chances, slopes = log_chances_and_slopes(_GRID, self._voicing)
        tables = padded(log_chances, _OF_STYLES), padded(slopes / self._settings.precision, _OF_STYLES)
        log_shares = np.log(self._shares).astype(np.float32)

        def of_block(block: slice) -> tuple[float, Floats]:
            counts, rows = aligned_zeros(tables[0].shape), ratings.starts[block.start : block.stop + 1]
            means, written = (
                (self._users.means[block], self._items.means),
                (self._targets, self._styles[block]),
            )
            arguments = rows, ratings.items, ratings.bins, *means, *tables, log_shares, *written, counts
            return kernel.linearise(*arguments, self._width), counts[..., : len(log_shares)]

        log_likelihoods, counts = zip(*pool.map(of_block, ratings.blocks(_BLOCKS)), strict=True)
        return float(sum(log_likelihoods)), np.sum(counts, axis=0)

    def _regress(
        self,
        side: Side,
        prior_means: Floats,
        other: Side,
        grouped: "sparse.csr_array[Any] | sparse.csc_array[Any]",
        targets: Floats,
        pool: Executor,
    ) -> None:
        def of_block(block: slice) -> None:
            starts = grouped.indptr[block.start : block.stop + 1]
            own, others = (
                (side.means[block], side.variances[block], side.precisions),
                (other.means, other.variances),
            )
            kernel.regress(
                starts, grouped.indices, targets, self._settings.precision, *own, *others, self._width
            )

        side.means[:] = prior_means
        # A row costs as much as some ratings, and one without any must be in a block too.
        list(pool.map(of_block, even_blocks(grouped.indptr + 20 * np.arange(len(grouped.indptr)), _BLOCKS)))


def log_chances_and_slopes(means: Floats, voicing: Floats) -> tuple[Floats, Floats]:
    """log P(rating | μ, style) and its derivative in μ, as [rating, μ, style]."""
    cuts = cuts_for(voicing.shape[1])
    chances = _through(level_chances(means, 1, cuts), voicing)
    return np.log(chances), _through(level_slopes(means, cuts), voicing) / chances


def _through(of_levels: Floats, voicing: Floats) -> Floats:
    of_ratings: Floats = of_levels @ voicing.T
    return of_ratings


def fit(
    ratings: Ratings, features: ItemFeatures, settings: Settings, seed: int, progress: Progress = no_progress
) -> tuple[ContinuousModel, list[float]]:
    """One restart, and its training log loss per rating at each iteration."""
    history = []
    with all_cores() as pool:
        run = Run(ratings, features, settings, seed)
        for iteration in range(settings.iterations):
            history.append(-run.iterate(iteration, pool) / len(ratings))
            progress((iteration + 1) / settings.iterations)
        return run.model(), history
