"""An ensemble of rating models: the weighted average of their predictive distributions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, prefixed, under
from models.data.history import History
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.continuous.model import ContinuousModel
from models.ratings.decoupled.model import DecoupledModel
from models.ratings.model import Archetypes, Estimate, Posterior, RatingModel

MEMBER_KINDS: dict[str, type[RatingModel]] = {each.kind: each for each in (DecoupledModel, ContinuousModel)}


@dataclass(frozen=True, eq=False)
class Average:
    kind: ClassVar[str] = "average"

    members: list[RatingModel]
    weights: Floats

    @property
    def scale(self) -> Scale:
        return self.members[0].scale

    @property
    def item_count(self) -> int:
        return self.members[0].item_count

    def fold_in(self, history: History) -> "AveragePosterior":
        return AveragePosterior(self, [member.fold_in(history) for member in self.members])

    def archetypes(self) -> Archetypes:
        return self.members[0].archetypes()

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"weights": self.weights}
        for number, member in enumerate(self.members):
            arrays |= prefixed(f"{number}/{member.kind}/", member.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self:
        members = [
            kind.from_arrays(own, scale)
            for number in range(len(arrays["weights"]))
            for name, kind in MEMBER_KINDS.items()
            if (own := under(f"{number}/{name}/", arrays))
        ]
        return cls(members, arrays["weights"])


@dataclass(frozen=True, eq=False)
class AveragePosterior:
    model: Average
    posteriors: list[Posterior]

    def probabilities(self, items: Ints) -> Floats:
        return self._mean(lambda posterior: posterior.probabilities(items))

    def new_item_probabilities(self, categories: "sparse.csr_array[Any]") -> Floats:
        return self._mean(lambda posterior: posterior.new_item_probabilities(categories))

    def estimate(self, items: Ints) -> Estimate:
        return Estimate.of(self.probabilities(items), self.model.scale, items != UNKNOWN)

    def liking(self, items: Ints) -> Floats:
        return self._mean(lambda posterior: posterior.liking(items))

    def information_gain(self, items: Ints) -> Floats:
        return self._mean(lambda posterior: posterior.information_gain(items))

    def error_reduction(self, items: Ints) -> Floats:
        return self._mean(lambda posterior: posterior.error_reduction(items))

    def _mean(self, of: Callable[[Posterior], Floats]) -> Floats:
        parts = [
            weight * of(posterior)
            for weight, posterior in zip(self.model.weights, self.posteriors, strict=True)
        ]
        mean: Floats = np.sum(parts, axis=0)
        return mean
