"""A rating model held to the bias model, as far as held-out users showed it to need that.

On sparse ratings a flexible model can explain each rating by its user or by its item. It tends to overfit one
side and starve the other, while two damped offsets are close to the best that can be done. So a predicted
rating has two parts, the item's and the user's, and each is a weighted mean of the two models'.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, lazy, prefixed, under
from models.compute.jit import kernel
from models.data.biases import fit_biases, user_offset
from models.data.history import History
from models.data.matrix import RatingMatrix
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.average import MEMBER_KINDS, Average
from models.ratings.model import Archetypes, Estimate, Posterior, RatingModel

_MOST_OF_THE_WAY = 0.8  # to an end of the scale, at which every other value would be impossible
_MOST_STEPS, _LARGEST_STEP, _TOLERANCE = 30, 2.0, 1e-9  # on a scale from 0 to 1
PLAIN_KINDS: dict[str, type[RatingModel]] = MEMBER_KINDS | {Average.kind: Average}


@kernel
def tilted(probabilities: Floats, values: Floats, shifts: Floats) -> Floats:
    """Exponential tilting: the least change, by KL divergence, that adds its shift to each row's mean."""
    span = values[-1] - values[0]
    table, places = np.empty(probabilities.shape), np.empty(len(values))
    for n in range(len(values)):
        places[n] = (values[n] - values[0]) / span
    for row in range(len(table)):
        slope = target = 0.0
        for step in range(_MOST_STEPS):  # Newton's method
            for n, place in enumerate(places):
                table[row, n] = probabilities[row, n] * math.exp(slope * place)
            # In a loop that also stores, the order of these sums would depend on where the arrays lie.
            mass = mean = square = 0.0
            for n, place in enumerate(places):
                share = table[row, n]
                mass, mean, square = mass + share, mean + share * place, square + share * place * place
            mean /= mass
            if step == 0:
                down, up = -_MOST_OF_THE_WAY * mean, _MOST_OF_THE_WAY * (1 - mean)
                target = mean + min(max(shifts[row] / span, down), up)
            if abs(target - mean) < _TOLERANCE:
                break
            variance = max(square / mass - mean * mean, _TOLERANCE)
            slope += min(max((target - mean) / variance, -_LARGEST_STEP), _LARGEST_STEP)
        for n in range(len(places)):
            table[row, n] /= mass
    return table


class Pull(NamedTuple):
    """The bias model's weight, from 0 to 1, in each part of a predicted rating."""

    item: float = 0.0  # what a user without ratings is predicted to give the item
    user: float = 0.0  # what the user's ratings add to that


@dataclass(frozen=True, eq=False)
class Anchored:
    kind: ClassVar[str] = "anchored"

    inner: RatingModel
    typical: Floats  # [item]: the mean rating plus the item's offset; UNKNOWN (-1) selects the mean
    pull: Pull

    @classmethod
    def around(cls, inner: RatingModel, ratings: RatingMatrix) -> Self:
        """There is no pull until validation has measured it."""
        return cls(inner, fit_biases(ratings).typical, Pull())

    @property
    def scale(self) -> Scale:
        return self.inner.scale

    @property
    def item_count(self) -> int:
        return self.inner.item_count

    @cached_property
    def prior(self) -> Posterior:
        return self.inner.fold_in(History.empty())

    def fold_in(self, history: History) -> "AnchoredPosterior":
        history = history.with_untrained()
        return AnchoredPosterior(self, self.inner.fold_in(history), history)

    def archetypes(self) -> Archetypes:
        return self.inner.archetypes()

    def to_arrays(self) -> Arrays:
        inner = prefixed(f"{self.inner.kind}/", self.inner.to_arrays())
        return inner | {"typical": self.typical, "pull": np.array(self.pull)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self:
        (inner,) = (
            kind.from_arrays(own, scale)
            for name, kind in PLAIN_KINDS.items()
            if (own := under(f"{name}/", arrays))
        )
        return cls(inner, arrays["typical"], Pull(*arrays["pull"].tolist()))


@dataclass(eq=False)
class AnchoredPosterior:
    """Only predicted ratings are pulled. The weights of lists and questions are made for the inner model."""

    model: Anchored
    inner: Posterior
    history: History

    @lazy
    def offset(self) -> float:
        """The user's, in the bias model."""
        return user_offset(self.model.typical, self.history)

    def gaps(self, items: Ints, probabilities: Floats) -> Floats:
        """The bias model's prediction minus the inner model's `probabilities`, as [part, item]."""
        values = self.model.scale.values
        usual = self.model.prior.probabilities(items) @ values
        return np.array([self.model.typical[items] - usual, self.offset - (probabilities @ values - usual)])

    def probabilities(self, items: Ints) -> Floats:
        own, pull = self.inner.probabilities(items), self.model.pull
        return tilted(own, self.model.scale.values, np.dot(pull, self.gaps(items, own))) if any(pull) else own

    def new_item_probabilities(self, categories: "sparse.csr_array[Any]") -> Floats:
        """The bias model knows no categories, so every new item moves as far as one without any."""
        own, pull = self.inner.new_item_probabilities(categories), self.model.pull
        if not any(pull):
            return own
        plain = np.array([UNKNOWN])
        shift = np.dot(pull, self.gaps(plain, self.inner.probabilities(plain)))
        return tilted(own, self.model.scale.values, shift.repeat(len(own)))

    def estimate(self, items: Ints) -> Estimate:
        return Estimate.of(self.probabilities(items), self.model.scale, items != UNKNOWN)

    def liking(self, items: Ints) -> Floats:
        return self.inner.liking(items)

    def information_gain(self, items: Ints) -> Floats:
        return self.inner.information_gain(items)

    def error_reduction(self, items: Ints) -> Floats:
        return self.inner.error_reduction(items)
