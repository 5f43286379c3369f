"""One restart's parameters, and where EM starts from."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from models.arrays import Floats, normalised
from models.data.biases import Biases
from models.data.ratings import Ratings
from models.decoupled.settings import Settings


@dataclass(frozen=True)
class Parameters:
    """Each table sums to 1 along its last axis."""

    tastes: Floats  # [user, taste]
    styles: Floats  # [user, style]
    classes: Floats  # [item, class]
    liking: Floats  # [taste, class, level]
    voicing: Floats  # [style, level, rating]


def start(ratings: Ratings, biases: Biases, settings: Settings, random: np.random.Generator) -> Parameters:
    """Noise, leaning so that a higher level means a higher rating.

    The ordered start also sorts item classes from bad to good and styles from harsh to generous, so that EM
    begins near the bias baseline and spends its iterations on taste.
    """

    def noisy(lean: Floats | float, *shape: int) -> Floats:
        return normalised(lean * random.standard_gamma(2.0, shape, dtype=np.float32))

    values, levels = len(ratings.scale.values), np.linspace(0, 1, settings.levels)
    styles: Floats | float = 1.0
    classes: Floats | float = 1.0
    liking: Floats | float = 1.0
    if settings.ordered_start:
        shares = ratings.per_bin / len(ratings)
        quantiles = shares.cumsum() - shares / 2
        generosity = _spread(-0.25, 0.25, settings.styles)[:, None, None]
        voicing = _bell(quantiles - levels[:, None] - generosity, 0.25) + 1e-6
        liking = _bell(levels - _spread(0.1, 0.9, settings.item_classes)[:, None], 0.4)
        styles = _by_rank(biases.users, settings.styles)
        classes = _by_rank(biases.items, settings.item_classes)
    else:
        voicing = np.exp(-1.5 * np.abs(np.arange(values) - levels[:, None] * (values - 1)))
    return Parameters(
        tastes=noisy(1.0, ratings.user_count, settings.tastes),
        styles=noisy(styles, ratings.user_count, settings.styles),
        classes=noisy(classes, ratings.item_count, settings.item_classes),
        liking=noisy(liking, settings.tastes, settings.item_classes, settings.levels),
        voicing=noisy(voicing, settings.styles, settings.levels, values),
    )


def _spread(low: float, high: float, count: int) -> Floats:
    return np.linspace(low, high, count) if count > 1 else np.array([(low + high) / 2])


def _bell(distance: Floats, width: float) -> Floats:
    return np.exp(-((distance / width) ** 2))


def _by_rank(offsets: Floats, count: int) -> Floats:
    ranks = ((rankdata(offsets) - 0.5) / len(offsets) * (count - 1)).astype(np.float32)
    return _bell(np.arange(count, dtype=np.float32) - ranks[:, None], count / 5) + 0.02
