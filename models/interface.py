"""What every rating model offers: fold a user in, then predict."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np

from models.arrays import Arrays, Floats, Ints, Mask
from models.data.scale import Scale


@dataclass(frozen=True)
class Predictions:
    """One entry per item. `known` is false where the model never saw the item and used its prior."""

    mean: Floats
    median: Floats
    std: Floats
    probabilities: Floats  # [item, value of the scale]
    known: Mask

    @classmethod
    def of(cls, probabilities: Floats, values: Floats, known: Mask) -> Self:
        mean = probabilities @ values
        deviations = values - mean[:, None]
        std = np.sqrt((probabilities * deviations * deviations).sum(axis=1))
        median = values[(probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)]
        return cls(mean, median, std, probabilities, known)


class Belief(Protocol):
    """What a model makes of one user. Items are positions in its vocabulary, or UNKNOWN."""

    def probabilities(self, items: Ints) -> Floats:
        """P(rating | item), as [item, value of the scale]."""

    def liking(self, items: Ints) -> Floats:
        """P(a rating in the scale's top quarter), for whole catalogues at a time."""

    def error_reduction(self, items: Ints) -> Floats:
        """The expected squared change of the predicted ratings, over the catalogue, from rating each item."""

    def information_gain(self, items: Ints) -> Floats:
        """The Bayesian criterion: how much a rating of each item is expected to teach, in nats."""


class RatingModel(Protocol):
    kind: ClassVar[str]

    @property
    def scale(self) -> Scale: ...

    @property
    def item_count(self) -> int: ...

    def fold_in(self, items: Ints, values: Floats) -> Belief:
        """The belief about a user who gave these ratings to items that the model knows."""

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self: ...
