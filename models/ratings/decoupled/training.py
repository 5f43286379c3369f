"""EM for an ensemble of restarts. Shards of users return the statistics that update the shared tables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from models.compute.arrays import Floats, Progress, no_progress, normalised
from models.compute.lanes import LANES, aligned_zeros, padded
from models.compute.shards import Shards
from models.compute.threads import together
from models.data.history import History
from models.data.matrix import RatingMatrix
from models.data.ratings import Ratings
from models.ratings.choices import Choices, UserWeights
from models.ratings.decoupled import kernel
from models.ratings.decoupled.model import DecoupledModel
from models.ratings.decoupled.parameters import Parameters, Users, start
from models.ratings.decoupled.settings import Settings
from models.ratings.features import ItemFeatures
from models.ratings.model import RatingModel

_MASSES = (0.7, 1.4, 2.8)  # evenly spaced in their logarithm
_USERS, _FEWEST_USERS = 300, 30
_LEAST_RATERS = 20  # a rarer item is overfitted to these same users, and would flatter the model
_GIVEN, _MOST_HIDDEN = 8, 60
_PRIOR_EVERY = 5  # iterations
_LEAST_PRIOR_SHARE = 1e-4  # an unused class stays reachable, and clear of slow subnormal numbers
_LEAST_CLASS_SHARE = 2e-3  # a linear regression can predict a negative share


def choose_prior_mass(with_mass: Callable[[float], RatingModel], ratings: RatingMatrix, seed: int) -> float:
    """Choose the mass with the lowest given-N log loss, by fitting a parabola through three trial masses."""
    random = np.random.default_rng(seed)
    well_rated = ratings.per_item >= _LEAST_RATERS
    chosen = np.zeros(ratings.user_count, dtype=np.bool_)
    chosen[random.permutation(np.flatnonzero(ratings.per_user >= 4))[:_USERS]] = True
    sample = ratings.collect(chosen)
    users = [sample.of_user(user) for user in range(sample.user_count)]
    users = [(items[kept], values[kept]) for items, values in users if (kept := well_rated[items]).sum() >= 4]
    if len(users) < _FEWEST_USERS:
        return _MASSES[1]
    models, losses = [with_mass(mass) for mass in _MASSES], np.zeros(len(_MASSES))
    for items, values in users:
        order = random.permutation(len(items))[: _GIVEN + _MOST_HIDDEN]
        shown, hidden = np.split(order, [min(_GIVEN, len(items) // 2)])
        given = History.volunteered(items[shown], values[shown])
        cells = np.arange(len(hidden)), ratings.scale.bins(values[hidden])
        losses -= [np.log(model.fold_in(given).probabilities(items[hidden])[cells]).sum() for model in models]
    curvature = max(losses[0] - 2 * losses[1] + losses[2], 1e-9)
    return float(_MASSES[1] * 2 ** np.clip((losses[0] - losses[2]) / (2 * curvature), -1, 1))


def sweep(
    users: Users, restart: int, settings: Settings, inverse_temperature: float, *tables: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """A shard's E-step and its users' M-step. Returns the log-likelihood and the three gradients."""
    classes, liking, liking_by_class, emission, priors = tables
    ratings, mixes = users.ratings, users.mixes[restart]
    if inverse_temperature < 1:
        mixes **= inverse_temperature
    gradients = aligned_zeros(classes.shape, classes.dtype), np.zeros(liking.shape), np.zeros(emission.shape)
    given = ratings.starts, ratings.items, ratings.bins, mixes[0], mixes[1]
    shared = classes, liking, liking_by_class, emission, priors
    return kernel.sweep(*given, *shared, settings.mix_floor, *gradients, settings.width), *gradients


def kernel_layouts(liking: Floats, emission: Floats, settings: Settings, dtype: DTypeLike) -> list[Floats]:
    lanes, (tastes, classes, levels) = LANES * len(settings.width), liking.shape
    rows = -(-levels // kernel.LEVEL_GROUP) * kernel.LEVEL_GROUP
    by_taste, by_class = aligned_zeros((2, rows, lanes, lanes), dtype)
    by_rating = aligned_zeros((emission.shape[2], rows, lanes), dtype)
    by_taste[:levels, :tastes, :classes] = liking.transpose(2, 0, 1)
    by_class[:levels, :classes, :tastes] = liking.T
    by_rating[:, :levels, : len(emission)] = emission.T
    return [by_taste, by_class, by_rating]


class Restart:
    """One run of EM. It holds the shared tables; `number` selects its part of the users' mixes."""

    def __init__(
        self,
        users: Shards[Users],
        number: int,
        features: ItemFeatures,
        initial: Parameters,
        settings: Settings,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self._users, self._number, self._features = users, number, features
        self._settings, self._dtype = settings, dtype
        self._classes = self._padded(initial.classes)
        self._liking: Floats = initial.liking.astype(np.float64)
        self._emission: Floats = initial.emission.astype(np.float64)
        self.centre_priors()

    @property
    def parameters(self) -> Parameters:
        return Parameters(self._classes[:, : self._settings.item_classes], self._liking, self._emission)

    def centre_priors(self) -> None:
        """Empirical Bayes: centre the users' prior on their mean, and the items' on a feature regression."""
        sizes, mean = self._settings, normalised(self._users.total(_mix_sums, self._number))
        self.typical_tastes = _floored(mean[0, : sizes.tastes])
        self.typical_styles = _floored(mean[1, : sizes.styles])
        classes = self._classes[:, : sizes.item_classes]
        self.typical_classes = normalised(np.maximum(self._features.explain(classes), _LEAST_CLASS_SHARE))
        self._user_priors = sizes.user_prior * np.stack(
            [self._padded(self.typical_tastes), self._padded(self.typical_styles)]
        )
        self._class_priors = self._padded(sizes.item_prior * self.typical_classes)

    def iterate(self, inverse_temperature: float = 1) -> float:
        """Run one EM iteration, and return the log-likelihood before it.

        Annealing raises each factor of the posterior to the power `inverse_temperature`.
        """
        sizes = self._settings
        if inverse_temperature < 1:
            for table in (self._classes, self._liking, self._emission):
                table **= inverse_temperature
        layouts = kernel_layouts(self._liking, self._emission, sizes, self._dtype)
        log_likelihood, d_classes, d_liking, d_emission = self._users.update(
            self._number,
            sweep,
            self._number,
            sizes,
            inverse_temperature,
            self._classes,
            *layouts,
            self._user_priors,
        )
        kernel.update_classes(self._classes, d_classes, self._class_priors, sizes.mix_floor, sizes.width)
        d_liking = d_liking[: sizes.levels, : sizes.tastes, : sizes.item_classes]
        self._liking = self._updated(self._liking * d_liking.transpose(1, 2, 0))
        self._emission = self._updated(self._emission * d_emission[:, : sizes.levels, : sizes.styles].T)
        return log_likelihood

    def _updated(self, counts: Floats) -> Floats:
        shares = normalised(counts + (self._settings.table_prior + 1e-300))  # a row without counts is uniform
        return normalised(np.maximum(shares, self._settings.table_floor))

    def _padded(self, table: Floats) -> Floats:
        return padded(table, self._settings.width, self._dtype)


def fit(
    matrix: RatingMatrix,
    features: ItemFeatures,
    settings: Settings,
    seed: int,
    progress: Progress = no_progress,
) -> tuple[DecoupledModel, list[float]]:
    """Return the model, and the training log loss per rating at each iteration after annealing."""
    initial, users = start(matrix, settings, seed)

    def run(number: int, report: Progress) -> tuple[Parameters, list[float]]:
        restart, history = Restart(users, number, features, initial[number], settings), []
        for iteration in range(1, settings.iterations + 1):
            inverse_temperature = settings.inverse_temperature(iteration - 1)
            log_likelihood = restart.iterate(inverse_temperature)
            if inverse_temperature == 1:
                history.append(-log_likelihood / len(matrix))
            if iteration % _PRIOR_EVERY == 0:
                restart.centre_priors()
            report(iteration / settings.iterations)
        return restart.parameters, history

    runs = together([partial(run, number) for number in range(settings.restarts)], progress)
    model = _model([member for member, _ in runs], users, matrix, features, settings, seed)
    return model, np.mean([history for _, history in runs], axis=0).tolist()


def _model(
    members: list[Parameters],
    users: Shards[Users],
    ratings: RatingMatrix,
    features: ItemFeatures,
    settings: Settings,
    seed: int,
) -> DecoupledModel:
    classes = aligned_zeros((ratings.item_count + 1, len(members), settings.item_classes))
    np.stack([member.classes for member in members], axis=1, out=classes[:-1])
    typical, effects = features.new_item(classes[:-1].reshape(ratings.item_count, -1))
    classes[-1] = typical.reshape(classes.shape[1:])
    popularity = (ratings.per_item / len(ratings)).astype(np.float32)[:, None]
    mixes = users.map(_stacked_mixes, settings)
    everyone = mixes.total(_weighted_sum, UserWeights.of(ratings))
    choices = Choices.fit(ratings, features, mixes)
    tables = {
        "classes": classes,
        "liking": np.stack([member.liking for member in members]),
        "emission": np.stack([member.emission for member in members]),
        "class_moments": np.stack([member.classes.T @ (member.classes * popularity) for member in members]),
        "category_effects": effects,
    }

    def with_prior(prior: Floats, links: Floats) -> DecoupledModel:
        taste_prior, style_prior = np.split(prior.reshape(len(members), -1), [settings.tastes], axis=1)
        return DecoupledModel(
            ratings.scale,
            **tables,
            taste_prior=taste_prior,
            style_prior=style_prior,
            choices=replace(choices, links=links),
            fold_in_steps=settings.fold_in_steps,
            leave_one_out=settings.leave_one_out,
        )

    def with_mass(mass: float) -> DecoupledModel:
        return with_prior(mass * everyone, mass * choices.links)

    if not settings.learned_fold_in_prior:
        return with_prior(np.ones_like(everyone), np.zeros_like(choices.links))
    return with_mass(choose_prior_mass(with_mass, ratings, seed))


def _mix_sums(users: Users, restart: int) -> Floats:
    sums: Floats = users.mixes[restart].sum(axis=1, dtype=np.float64)
    return sums


def _stacked_mixes(users: Users, settings: Settings) -> tuple[Ratings, Floats]:
    """Return the ratings, and their users' mixes as [user, restart × (taste, then style)]."""
    sides = [(tastes[:, : settings.tastes], styles[:, : settings.styles]) for tastes, styles in users.mixes]
    return users.ratings, np.hstack([table for both in sides for table in both])


def _weighted_sum(shard: tuple[Ratings, Floats], user_weights: UserWeights) -> Floats:
    ratings, mixes = shard
    return user_weights.of_users(ratings) @ mixes


def _floored(shares: Floats) -> Floats:
    return normalised(np.maximum(shares, _LEAST_PRIOR_SHARE))
