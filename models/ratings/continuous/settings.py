"""The continuous model's sizes and constants."""

from dataclasses import dataclass, replace

from models.data.matrix import RatingMatrix
from models.data.options import TrainingOptions


@dataclass(frozen=True)
class Settings:
    levels: int
    factors: int = 14  # with the two offsets, one vector of 16 lanes
    styles: int = 8
    restarts: int = 1
    iterations: int = 50
    # The precision of a rating's Gaussian pseudo-observation. A higher one prunes more factors.
    precision: float = 0.58
    # Training ratings fit better than new ones will, so styles are fitted as if μ had this variance.
    blur: float = 0.15
    voicing_prior: float = 20.0  # pseudo-counts toward the initial emission table, for each style and level
    fixed_prior_iterations: int = 4  # before the priors' variances are learned


def preset(options: TrainingOptions, ratings: RatingMatrix) -> Settings:
    settings = Settings(levels=9 if len(ratings.scale.values) <= 6 else 13)
    return replace(settings, **options.sizes_for("dm-continuous"))
