"""Variational EM, which alternates Bayesian linear regressions of users on items and of items on users."""

import numpy as np

from models.compute.arrays import Floats, Progress, no_progress, normalised
from models.compute.lanes import ONE_VECTOR, padded, width_for
from models.compute.threads import in_parallel
from models.data.biases import fit_biases
from models.data.matrix import RatingMatrix
from models.ratings.axes import find_axes
from models.ratings.choices import Choices, UserWeights
from models.ratings.continuous import kernel
from models.ratings.continuous.levels import cuts_for, initial_emission, level_chances, level_slopes
from models.ratings.continuous.model import BIAS, OFFSET, ContinuousModel
from models.ratings.continuous.settings import Settings
from models.ratings.continuous.users import Side, Users
from models.ratings.features import ItemFeatures

_GRID = np.linspace(-kernel.REACH, kernel.REACH, kernel.GRID)
_ITEMS_AT_ONCE, _ITEMS_PER_BLOCK = 16_384, 512  # an item's sums are a matrix
_PSEUDO_ROWS = 3  # keep a prior's variance from collapsing on tiny data
_PSEUDO_USERS = 5  # pull a style's mean taste toward everyone's


class Run:
    """One run of variational EM.

    It holds the items' posteriors and the styles; the users' stay in their shards.
    """

    def __init__(self, matrix: RatingMatrix, features: ItemFeatures, settings: Settings, seed: int) -> None:
        self._matrix, self._features, self._settings = matrix, features, settings
        biases, values, shares = fit_biases(matrix), matrix.scale.values, matrix.per_bin / len(matrix)
        spread = float(np.sqrt(shares @ (values - shares @ values) ** 2)) + 1e-3 * matrix.scale.span
        self._users = matrix.shards().map(Users, settings, biases, spread)
        self._items = Side.start(settings.factors, BIAS, biases.items / spread)
        random = np.random.default_rng(seed)
        axes = find_axes(matrix, biases, settings.factors, random)
        self._items.means[:, 2 : 2 + len(axes.strengths)] = 0.3 * axes.items * axes.strengths
        self._items.means[:, 2 : 2 + settings.factors] += random.normal(
            0, 0.03, (matrix.item_count, settings.factors)
        )
        self._item_prior = np.zeros_like(self._items.means)
        self._item_prior[:, OFFSET] = 1
        self._user_precisions, self._item_precisions = (
            self._initial_precisions(own) for own in (OFFSET, BIAS)
        )

        self._cuts = cuts_for(settings.levels)
        self._initial_emission = initial_emission(
            matrix.per_bin.astype(float), settings.styles, settings.levels
        )
        self._emission, self._shares = self._initial_emission, normalised(np.ones(settings.styles))

    def iterate(self, iteration: int) -> float:
        """Run one iteration, and return the log-likelihood before it."""
        log_chances, slopes = log_chances_and_slopes(_GRID, self._emission)
        tables = padded(log_chances, ONE_VECTOR), padded(slopes / self._settings.precision, ONE_VECTOR)
        items, log_shares = self._items, np.log(self._shares).astype(np.float32)
        log_likelihood, counts, members, user_squares = self._users.update(
            0, Users.update, items.means, items.variances, self._user_precisions, log_shares, *tables
        )
        self._shares = normalised(members + 1)
        if iteration:
            levels = level_chances(_GRID, np.sqrt(1 + self._settings.blur), self._cuts)
            gradient = np.einsum(
                "gl,rgs->slr", levels, counts / _to_ratings(levels, self._emission), optimize=True
            )
            prior = self._settings.voicing_prior * self._initial_emission
            self._emission = normalised(self._emission * gradient + prior)

        items.means[:] = self._item_prior
        for first in range(0, len(items.means), _ITEMS_AT_ONCE):
            self._regress_items(slice(first, first + _ITEMS_AT_ONCE))
        self._item_prior = self._features.explain(items.means)
        self._item_prior[:, OFFSET] = 1
        if iteration >= self._settings.fixed_prior_iterations:
            _update_precisions(self._user_precisions, user_squares, self._matrix.user_count)
            _update_precisions(self._item_precisions, items.squares(self._item_prior), len(items.means))
        return log_likelihood

    def model(self) -> ContinuousModel:
        matrix, items, user_weights = self._matrix, self._items, UserWeights.of(self._matrix)
        shares, sums = self._users.total(Users.by_style, user_weights)
        everyone, members = sums.sum(axis=0), shares * matrix.user_count
        tastes = (sums * matrix.user_count + _PSEUDO_USERS * everyone) / (members + _PSEUDO_USERS)[:, None]
        tastes[:, BIAS] = 1

        typical, effects = self._features.new_item(items.means)
        typical[OFFSET], effects[:, OFFSET] = 1, 0
        # A new item has the prior's variance, plus the variance that its features would have explained.
        precisions = self._item_precisions
        new_item_variances = np.divide(1, precisions, where=precisions > 0, out=np.zeros_like(typical))
        new_item_variances += self._item_prior.var(axis=0)
        covariance = self._users.total(Users.covariance, tastes, user_weights)
        noise = 1 + np.vstack([items.variances, new_item_variances]) @ (covariance.diagonal() + everyone**2)
        return ContinuousModel(
            scale=matrix.scale,
            factors=np.vstack([items.means, typical]),
            noise=noise.astype(np.float32),
            category_effects=effects,
            moments=(items.means.T * (matrix.per_item / len(matrix))) @ items.means,
            shares=normalised(members + 1),
            tastes=tastes,
            covariance=covariance,
            emission=self._emission,
            choices=Choices.fit(matrix, self._features, self._users.map(Users.deviations, tastes)),
        )

    def _initial_precisions(self, offset_lane: int) -> Floats:
        """Return the initial prior precisions. A precision of 0 marks a lane that is constant."""
        precisions = np.zeros(self._items.means.shape[1], dtype=np.float32)
        precisions[offset_lane], precisions[2 : self._settings.factors + 2] = 4, 10
        return precisions

    def _regress_items(self, rows: slice) -> None:
        means, variances = self._items.means[rows], self._items.variances[rows]
        sums, width = self._users.total(Users.item_sums, rows.start, means), width_for(means.shape[1])

        def solve(first: int) -> None:
            own = slice(first, first + _ITEMS_PER_BLOCK)
            precision, precisions = self._settings.precision, self._item_precisions
            kernel.solve(sums[own], precision, means[own], variances[own], precisions, width)

        list(in_parallel(solve, range(0, len(means), _ITEMS_PER_BLOCK)))


def _update_precisions(precisions: Floats, squares: Floats, rows: int) -> None:
    free = precisions > 0
    precisions[free] = (rows + _PSEUDO_ROWS) / (squares[free] + _PSEUDO_ROWS * 0.01)


def log_chances_and_slopes(means: Floats, emission: Floats) -> tuple[Floats, Floats]:
    """log P(rating | μ, style) and its derivative in μ, as [rating, μ, style]."""
    cuts = cuts_for(emission.shape[1])
    chances = _to_ratings(level_chances(means, 1, cuts), emission)
    return np.log(chances), _to_ratings(level_slopes(means, cuts), emission) / chances


def _to_ratings(of_levels: Floats, emission: Floats) -> Floats:
    of_ratings: Floats = of_levels @ emission.T
    return of_ratings


def fit(
    matrix: RatingMatrix,
    features: ItemFeatures,
    settings: Settings,
    seed: int,
    progress: Progress = no_progress,
) -> tuple[ContinuousModel, list[float]]:
    """Fit one restart. Return the model, and its training log loss per rating at each iteration."""
    run, history = Run(matrix, features, settings, seed), []
    for iteration in range(settings.iterations):
        history.append(-run.iterate(iteration) / len(matrix))
        progress((iteration + 1) / settings.iterations)
    return run.model(), history
