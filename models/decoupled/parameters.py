"""One restart's parameters, and where EM starts from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, normalised
from models.data.axes import find_axes
from models.data.biases import fit_biases
from models.data.ratings import Ratings
from models.decoupled.settings import Settings

_AXES = 4


@dataclass(frozen=True)
class Parameters:
    """Each table sums to 1 along its last axis."""

    tastes: Floats  # [user, taste]
    styles: Floats  # [user, style]
    classes: Floats  # [item, class]
    liking: Floats  # [taste, class, level]
    voicing: Floats  # [style, level, rating]


def starts(ratings: Ratings, settings: Settings, seed: int) -> Iterator[Parameters]:
    """A starting point for each restart."""
    draw = _ordered_starts if settings.ordered_start else _noisy_starts
    return draw(ratings, settings, np.random.default_rng(seed))


def _noisy_starts(ratings: Ratings, settings: Settings, random: np.random.Generator) -> Iterator[Parameters]:
    """Noise, leaning only so that a higher level means a higher rating."""
    values = len(ratings.scale.values)
    distances = np.arange(values) - np.linspace(0, values - 1, settings.levels)[:, None]
    for _ in range(settings.restarts):
        yield Parameters(
            tastes=_noisy(np.ones((ratings.user_count, settings.tastes)), random),
            styles=_noisy(np.ones((ratings.user_count, settings.styles)), random),
            classes=_noisy(np.ones((ratings.item_count, settings.item_classes)), random),
            liking=_noisy(np.ones((settings.tastes, settings.item_classes, settings.levels)), random),
            voicing=_noisy(np.tile(np.exp(-1.5 * np.abs(distances)), (settings.styles, 1, 1)), random),
        )


def _ordered_starts(
    ratings: Ratings, settings: Settings, random: np.random.Generator
) -> Iterator[Parameters]:
    """Item classes run from bad to good and styles from harsh to generous, as in the bias baseline.

    Each taste and each class also faces a random way along the main axes of disagreement, and a taste likes
    the classes that face its way. From noise alone EM needs three times the iterations, and on little data
    the priors erase the tastes before they have formed.
    """
    biases = fit_biases(ratings)
    axes = find_axes(ratings, biases, _AXES, random)
    styles, classes = _by_rank(biases.users, settings.styles), _by_rank(biases.items, settings.item_classes)
    levels = np.linspace(0, 1, settings.levels)
    shares = ratings.per_bin / len(ratings)
    quantiles = shares.cumsum() - shares / 2
    generosity = _spread(-0.25, 0.25, settings.styles)[:, None, None]
    voicing = _bell(quantiles - levels[:, None] - generosity, 0.25) + 1e-6
    for _ in range(settings.restarts):
        of_taste = _directions(settings.tastes, axes.strengths, random)
        of_class = _directions(settings.item_classes, axes.strengths, random)
        appeal = _spread(0.1, 0.9, settings.item_classes) + 0.3 * of_taste @ of_class.T
        yield Parameters(
            tastes=_noisy(_facing(axes.users, of_taste), random),
            styles=_noisy(styles, random),
            classes=_noisy(classes * _facing(axes.items, of_class), random),
            liking=normalised(_bell(levels - appeal[..., None], 0.4)),
            voicing=_noisy(voicing, random),
        )


def _noisy(lean: Floats, random: np.random.Generator) -> Floats:
    return normalised(lean * random.standard_gamma(2.0, lean.shape, dtype=np.float32))


def _directions(count: int, strengths: Floats, random: np.random.Generator) -> Floats:
    """Unit vectors in opposite pairs, favouring the stronger axes."""
    drawn = random.standard_normal(((count + 1) // 2, len(strengths))) * strengths**2
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    return np.hstack([drawn, -drawn]).reshape(-1, len(strengths))[:count].astype(np.float32)


def _facing(coordinates: Floats, directions: Floats) -> Floats:
    return np.exp(np.clip(coordinates @ directions.T, -3, 3))


def _spread(low: float, high: float, count: int) -> Floats:
    return np.linspace(low, high, count) if count > 1 else np.array([(low + high) / 2])


def _bell(distance: Floats, width: float) -> Floats:
    return np.exp(-((distance / width) ** 2))


def _by_rank(offsets: Floats, count: int) -> Floats:
    ranks = ((offsets.argsort(kind="stable").argsort() + 0.5) / len(offsets) * (count - 1)).astype(np.float32)
    return _bell(np.arange(count, dtype=np.float32) - ranks[:, None], count / 5) + 0.02
