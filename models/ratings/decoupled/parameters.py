"""The decoupled model's parameters, and their initialisation for EM."""

from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Floats, Ints, normalised
from models.compute.lanes import LANES, aligned_zeros
from models.compute.shards import Shards
from models.data.biases import Biases, fit_biases
from models.data.matrix import RatingMatrix, shards_for_item_sums
from models.data.ratings import Ratings
from models.ratings.axes import Axes, find_axes
from models.ratings.decoupled.settings import Settings

_AXES = 4
_RATINGS_PER_SHARD = 250_000
_OFFSET_STEPS = 4096


@dataclass(frozen=True)
class Parameters:
    """The parameters that all users share in one restart. Each table sums to 1 along its last axis."""

    classes: Floats  # [item, class]
    liking: Floats  # [taste, class, level]
    emission: Floats  # [style, level, rating]


@dataclass(frozen=True)
class Users:
    """The mixes of a shard's users in every restart. They never leave the process that holds the ratings."""

    ratings: Ratings
    mixes: Floats  # [restart, 0, user, taste] and [restart, 1, user, style], as vectors


@dataclass(frozen=True)
class _Ordering:
    """The axes and offsets from which the users' mixes are initialised."""

    axes: Axes
    offset_counts: Ints  # a histogram of everyone's offsets
    directions: list[Floats]  # for each restart, [taste, axis]


def start(matrix: RatingMatrix, settings: Settings, seed: int) -> tuple[list[Parameters], Shards[Users]]:
    random, shards = np.random.default_rng(seed), shards_for_item_sums(matrix, _RATINGS_PER_SHARD)
    if settings.ordered_start:
        members, ordering = _ordered_start(matrix, settings, random)
    else:
        members, ordering = [_noisy_start(matrix, settings, random) for _ in range(settings.restarts)], None
    return members, shards.map(_start_users, settings, seed, ordering)


def _noisy_start(matrix: RatingMatrix, settings: Settings, random: np.random.Generator) -> Parameters:
    """Random initialisation, biased only so that a higher level means a higher rating."""
    values = len(matrix.scale.values)
    distances = np.arange(values) - np.linspace(0, values - 1, settings.levels)[:, None]
    return Parameters(
        classes=_noisy(np.ones((matrix.item_count, settings.item_classes)), random),
        liking=_noisy(np.ones((settings.tastes, settings.item_classes, settings.levels)), random),
        emission=_noisy(np.tile(np.exp(-1.5 * np.abs(distances)), (settings.styles, 1, 1)), random),
    )


def _ordered_start(
    matrix: RatingMatrix, settings: Settings, random: np.random.Generator
) -> tuple[list[Parameters], _Ordering]:
    """Initialise from the bias model and an SVD of its residuals.

    Item classes run from bad to good, and styles from harsh to generous. Each taste and each class also gets
    a random direction in the SVD's space, and a taste likes the classes whose direction is near its own. From
    noise alone EM needs three times the iterations, and on little data the priors erase the tastes before
    they have formed.
    """
    biases = fit_biases(matrix)
    axes, span = find_axes(matrix, biases, _AXES, random), matrix.scale.span
    ranks = _ranks(biases.items, _histogram(biases.items, span), span)
    classes = _by_rank(ranks, settings.item_classes)
    levels = np.linspace(0, 1, settings.levels)
    shares = matrix.per_bin / len(matrix)
    quantiles = shares.cumsum() - shares / 2
    generosity = _spread(-0.25, 0.25, settings.styles)[:, None, None]
    emission = _gaussian(quantiles - levels[:, None] - generosity, 0.25) + 1e-6
    members, directions = [], []
    for _ in range(settings.restarts):
        of_taste = _directions(settings.tastes, axes.strengths, random)
        of_class = _directions(settings.item_classes, axes.strengths, random)
        appeal = _spread(0.1, 0.9, settings.item_classes) + 0.3 * of_taste @ of_class.T
        directions.append(of_taste)
        members.append(
            Parameters(
                classes=_noisy(classes * _alignment(axes.items, of_class), random),
                liking=normalised(_gaussian(levels - appeal[..., None], 0.4)),
                emission=_noisy(emission, random),
            )
        )
    return members, _Ordering(axes, matrix.shards().total(_offset_counts, biases), directions)


def _start_users(ratings: Ratings, settings: Settings, seed: int, ordering: _Ordering | None) -> Users:
    sizes = settings.tastes, settings.styles
    mixes = aligned_zeros((settings.restarts, 2, ratings.user_count, LANES * len(settings.width)))
    centres: list[Floats] = [np.ones((ratings.user_count, size), dtype=np.float32) for size in sizes]
    if ordering:
        coordinates, offsets = ordering.axes.of_users(ratings), ordering.axes.biases.of_users(ratings)
        centres[1] = _by_rank(_ranks(offsets, ordering.offset_counts, ratings.scale.span), settings.styles)
    for restart in range(settings.restarts):
        if ordering:
            centres[0] = _alignment(coordinates, ordering.directions[restart])
        for side, size in enumerate(sizes):
            # Each user has their own stretch of the random stream, whichever shard they are in.
            stream = np.random.PCG64([seed, restart, side]).advance(ratings.first_user * size)
            mixes[restart, side, :, :size] = _noisy(centres[side], np.random.Generator(stream))
    return Users(ratings, mixes)


def _noisy(centre: Floats, random: np.random.Generator) -> Floats:
    """Multiply by Gamma(2) noise and normalise. Each entry uses exactly one 64-bit random number."""
    uniform = 1 - random.random((*centre.shape, 2), dtype=np.float32)
    return normalised(centre * (1e-6 - np.log(uniform[..., 0] * uniform[..., 1])))


def _directions(count: int, strengths: Floats, random: np.random.Generator) -> Floats:
    """Draw unit vectors in opposite pairs, favouring the stronger axes."""
    drawn = random.standard_normal(((count + 1) // 2, len(strengths))) * strengths**2
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    return np.hstack([drawn, -drawn]).reshape(-1, len(strengths))[:count].astype(np.float32)


def _alignment(coordinates: Floats, directions: Floats) -> Floats:
    return np.exp(np.clip(coordinates @ directions.T, -3, 3))


def _spread(low: float, high: float, count: int) -> Floats:
    return np.linspace(low, high, count) if count > 1 else np.array([(low + high) / 2])


def _gaussian(distance: Floats, width: float) -> Floats:
    return np.exp(-((distance / width) ** 2))


def _offset_counts(ratings: Ratings, biases: Biases) -> Ints:
    return _histogram(biases.of_users(ratings), ratings.scale.span)


def _histogram(offsets: Floats, span: float) -> Ints:
    # An odd number of steps keeps the common offset of zero away from an edge.
    return np.histogram(offsets.clip(-span, span), _OFFSET_STEPS + 1, (-span, span))[0]


def _ranks(offsets: Floats, counts: Ints, span: float) -> Floats:
    """The share of the histogram that lies below each offset."""
    below = np.append(0, counts.cumsum() / counts.sum())
    ranks: Floats = np.interp(offsets, np.linspace(-span, span, len(below)), below)
    return ranks


def _by_rank(ranks: Floats, count: int) -> Floats:
    places = (ranks * (count - 1)).astype(np.float32)
    return _gaussian(np.arange(count, dtype=np.float32) - places[:, None], count / 5) + 0.02
