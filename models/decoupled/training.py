"""EM for a committee of restarts, each swept in shards of users on all cores."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from models.arrays import Floats, Progress, no_progress, normalised
from models.compute.lanes import aligned_zeros, padded, width_for
from models.compute.threads import all_cores
from models.data.choices import Choices, say_of_users
from models.data.features import ItemFeatures
from models.data.ratings import Ratings
from models.decoupled import kernel
from models.decoupled.confidence import choose_prior_mass
from models.decoupled.model import DecoupledModel
from models.decoupled.parameters import Parameters, starts
from models.decoupled.settings import Settings

_RATINGS_PER_SHARD = 250_000
_MOST_SHARDS = 16
_PRIOR_EVERY = 5  # iterations
_LEAST_PRIOR_SHARE = 1e-4  # an unused class stays reachable, and clear of slow subnormal numbers
_LEAST_CLASS_SHARE = 2e-3  # a linear regression can predict less than none


@dataclass(frozen=True)
class Gradients:
    """What a shard of users hands back, beside the items' gradient."""

    log_likelihood: float
    liking: Floats
    voicing: Floats


class Restart:
    """One run of EM. An iteration is `anneal`, a `sweep` of every shard in any order, then `maximise`."""

    def __init__(
        self,
        ratings: Ratings,
        features: ItemFeatures,
        initial: Parameters,
        settings: Settings,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self._settings, self._dtype = settings, dtype
        self._width = width = width_for(settings.item_classes, settings.tastes, settings.styles)
        # The shards depend on the data alone, so the result does not depend on the number of cores.
        # Each has its own gradient for every item, which pays only if it has many ratings per item.
        shard_count = len(ratings) // max(_RATINGS_PER_SHARD, 32 * ratings.item_count)
        blocks = ratings.blocks(min(max(shard_count, 1), _MOST_SHARDS))
        self.shards = [(users, ratings.of_block(users)) for users in blocks]

        self._tastes = padded(initial.tastes, width, dtype)
        self._styles = padded(initial.styles, width, dtype)
        self._classes = padded(initial.classes, width, dtype)
        self._class_gradients = aligned_zeros((len(blocks), *self._classes.shape), dtype)
        self._set_tables(initial.liking.astype(np.float64), initial.voicing.astype(np.float64))

        self._features = features
        self.centre_priors()

    @property
    def parameters(self) -> Parameters:
        sizes = self._settings
        return Parameters(
            self._tastes[:, : sizes.tastes],
            self._styles[:, : sizes.styles],
            self._classes[:, : sizes.item_classes],
            self._liking,
            self._voicing,
        )

    def centre_priors(self) -> None:
        """Move the users' prior to their mean, and each item's to what its features predict."""
        sizes = self._settings
        self.typical_tastes = _reachable(self._tastes.mean(axis=0, dtype=np.float64)[: sizes.tastes])
        self.typical_styles = _reachable(self._styles.mean(axis=0, dtype=np.float64)[: sizes.styles])
        classes = self._classes[:, : sizes.item_classes]
        self.typical_classes = normalised(np.maximum(self._features.explain(classes), _LEAST_CLASS_SHARE))
        self._user_priors = sizes.user_prior * np.stack(
            [self._padded(self.typical_tastes), self._padded(self.typical_styles)]
        )
        self._class_priors = self._padded(sizes.item_prior * self.typical_classes)

    def anneal(self, inverse_temperature: float) -> None:
        """Flatten the next E-step's posterior by raising each of its factors to a power."""
        if inverse_temperature < 1:
            for mixes in (self._tastes, self._styles, self._classes):
                mixes **= inverse_temperature
            self._set_tables(self._liking**inverse_temperature, self._voicing**inverse_temperature)

    def sweep(self, shard: int) -> Gradients:
        users, ratings = self.shards[shard]
        liking, liking_by_class, voicing = self._tables
        d_liking, d_voicing = np.zeros(liking.shape), np.zeros(voicing.shape)
        log_likelihood = kernel.sweep(
            ratings.starts,
            ratings.items,
            ratings.bins,
            self._tastes[users],
            self._styles[users],
            self._classes,
            liking,
            liking_by_class,
            voicing,
            self._user_priors,
            self._settings.mix_floor,
            self._class_gradients[shard],
            d_liking,
            d_voicing,
            self._width,
        )
        return Gradients(log_likelihood, d_liking, d_voicing)

    def maximise(self, parts: list[Gradients]) -> None:
        sizes = self._settings
        kernel.update_classes(
            self._classes, self._class_gradients, self._class_priors, sizes.mix_floor, self._width
        )
        d_liking = np.sum([part.liking for part in parts], axis=0)[..., : sizes.item_classes]
        d_voicing = np.sum([part.voicing for part in parts], axis=0)[..., : sizes.styles]
        self._set_tables(
            self._updated(self._liking * d_liking.transpose(1, 2, 0)),
            self._updated(self._voicing * d_voicing.T),
        )

    def _updated(self, counts: Floats) -> Floats:
        shares = normalised(counts + (self._settings.table_prior + 1e-300))  # a row without counts is uniform
        return normalised(np.maximum(shares, self._settings.table_floor))

    def _set_tables(self, liking: Floats, voicing: Floats) -> None:
        self._liking, self._voicing = liking, voicing
        self._tables = (
            self._padded(liking.transpose(2, 0, 1)),
            self._padded(liking.T),
            self._padded(voicing.T),
        )

    def _padded(self, table: Floats) -> Floats:
        return padded(table, self._width, self._dtype)


def iterate(committee: list[Restart], inverse_temperature: float, pool: Executor) -> float:
    """One iteration of every restart. Returns their mean log-likelihood before it."""
    for restart in committee:
        restart.anneal(inverse_temperature)
    sweeps = [
        [pool.submit(restart.sweep, shard) for shard in range(len(restart.shards))] for restart in committee
    ]
    log_likelihood = 0.0
    for restart, pending in zip(committee, sweeps, strict=True):
        parts = [future.result() for future in pending]
        restart.maximise(parts)
        log_likelihood += sum(part.log_likelihood for part in parts)
    return log_likelihood / len(committee)


def fit(
    ratings: Ratings, features: ItemFeatures, settings: Settings, seed: int, progress: Progress = no_progress
) -> tuple[DecoupledModel, list[float]]:
    """The model, and the training log loss per rating at each iteration after annealing."""
    history = []
    with all_cores() as pool:
        committee = [
            Restart(ratings, features, initial, settings) for initial in starts(ratings, settings, seed)
        ]
        for iteration in range(1, settings.iterations + 1):
            inverse_temperature = settings.inverse_temperature(iteration - 1)
            log_likelihood = iterate(committee, inverse_temperature, pool)
            if inverse_temperature == 1:
                history.append(-log_likelihood / len(ratings))
            if iteration % _PRIOR_EVERY == 0:
                list(pool.map(Restart.centre_priors, committee))
            progress(iteration / settings.iterations)
        return _model(committee, ratings, features, settings, seed), history


def _model(
    committee: list[Restart], ratings: Ratings, features: ItemFeatures, settings: Settings, seed: int
) -> DecoupledModel:
    members = [run.parameters for run in committee]
    classes = np.stack([member.classes for member in members], axis=1)
    typical, effects = features.newcomer(classes.reshape(len(classes), -1))
    popularity = (ratings.per_item / len(ratings)).astype(np.float32)[:, None]
    mixes = np.hstack([np.hstack([member.tastes, member.styles]) for member in members])
    everyone = say_of_users(ratings) @ mixes
    choices = Choices.fit(ratings, features, mixes - everyone)
    tables = {
        "classes": np.concatenate([classes, typical.reshape(1, *classes.shape[1:])]),
        "liking": np.stack([member.liking for member in members]),
        "voicing": np.stack([member.voicing for member in members]),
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


def _reachable(shares: Floats) -> Floats:
    return normalised(np.maximum(shares, _LEAST_PRIOR_SHARE))
