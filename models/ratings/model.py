"""What every rating model offers: fold a user in, then predict."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, Mask
from models.compute.jit import kernel
from models.data.history import History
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
        mean, median, std = _summaries(probabilities, values)
        return cls(mean, median, std, probabilities, known)


@kernel
def _summaries(probabilities: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    count = len(probabilities)
    means, medians, deviations = np.zeros(count), np.zeros(count), np.zeros(count)
    for n in range(count):
        below = variance = 0.0
        for place, value in enumerate(values):
            means[n] += probabilities[n, place] * value
            if below < 0.5:
                medians[n] = value
            below += probabilities[n, place]
        for place, value in enumerate(values):
            variance += probabilities[n, place] * (value - means[n]) ** 2
        deviations[n] = np.sqrt(variance)
    return means, medians, deviations


@dataclass(frozen=True)
class Estimate:
    """A served or baseline model's predictions for some items."""

    ratings: Floats  # its own point predictions, within the scale
    order: Floats  # the ranking score; it breaks ties where `ratings` are whole numbers
    probabilities: Floats | None  # [item, value of the scale], if the model has a distribution
    covered: Mask  # false where the model had no data and fell back on a default

    @classmethod
    def of(cls, probabilities: Floats, scale: Scale, covered: Mask) -> Self:
        """Build the estimate of a model whose point prediction is its distribution's mean."""
        mean = probabilities @ scale.values
        return cls(mean, mean, probabilities, covered)


class UserModel(Protocol):
    """A model folded in for one user. Items are positions in its vocabulary, or UNKNOWN."""

    def estimate(self, items: Ints) -> Estimate: ...


class Predictor(Protocol):
    """The interface of every rating model, served or baseline."""

    @property
    def scale(self) -> Scale: ...

    def fold_in(self, history: History) -> UserModel: ...


class Posterior(UserModel, Protocol):
    """A served model's posterior for one user, which can also score questions."""

    def probabilities(self, items: Ints) -> Floats:
        """P(rating | item), as [item, value of the scale]."""

    def new_item_probabilities(self, categories: "sparse.csr_array[Any]") -> Floats:
        """P(rating | item) for new items, from their rows of the [item, category] matrix."""

    def liking(self, items: Ints) -> Floats:
        """P(a rating in the scale's top quarter). It is fast enough to score a whole catalogue."""

    def error_reduction(self, items: Ints) -> Floats:
        """The expected squared change of the predicted ratings, over the catalogue, from rating each item."""

    def information_gain(self, items: Ints) -> Floats:
        """The Bayesian criterion: the expected information gain from a rating of each item, in nats."""


@dataclass(frozen=True)
class Archetypes:
    """Synthetic users who each have one pure style or taste and are otherwise average, with their shares."""

    styles: list[tuple[float, Posterior]]
    tastes: list[tuple[float | None, Posterior]]


class RatingModel(Predictor, Protocol):
    """A model that can be stored and served."""

    kind: ClassVar[str]

    @property
    def item_count(self) -> int: ...

    def fold_in(self, history: History) -> Posterior: ...

    def archetypes(self) -> Archetypes: ...

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self: ...
