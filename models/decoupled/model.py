"""A trained committee of decoupled models. It holds nothing about any training user."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from models.arrays import Arrays, Floats, Ints, normalised
from models.compute.lanes import padded, width_for
from models.data.scale import Scale
from models.decoupled import fold_in


class DecoupledModel:
    """Members' predictive distributions are averaged. With no ratings, a user is the population's prior."""

    kind: ClassVar[str] = "decoupled"

    def __init__(
        self,
        scale: Scale,
        classes: Floats,  # [item, member, class]; the last row is the prior, which UNKNOWN (-1) selects
        liking: Floats,  # [member, taste, class, level]
        voicing: Floats,  # [member, style, level, rating]
        taste_prior: Floats,  # [member, taste], as pseudo-counts
        style_prior: Floats,  # [member, style]
        fold_in_steps: int,
        leave_one_out: bool,
    ) -> None:
        self.scale = scale
        self.item_count = len(classes) - 1
        self._taste_count, self._class_count, self._style_count = *liking.shape[1:3], voicing.shape[1]
        self._steps, self._leave_one_out = int(fold_in_steps), bool(leave_one_out)
        self.width = width_for(self._taste_count, self._class_count, self._style_count)
        # In the layouts that the kernels read.
        self.classes = padded(classes, self.width)
        self.liking = padded(liking.swapaxes(1, 3), self.width)
        self.voicing = padded(voicing.swapaxes(1, 3), self.width)
        self._priors = np.stack([padded(taste_prior, self.width), padded(style_prior, self.width)], axis=1)

    def fold_in(self, items: Ints, values: Floats) -> "DecoupledBelief":
        counts = fold_in.fold_in(
            items.astype(np.int64, copy=False),
            self.scale.bins(values),
            self.classes,
            self.liking,
            self.voicing,
            self._priors,
            self._steps,
            self._leave_one_out,
            self.width,
        )
        return DecoupledBelief(self, counts)

    def to_arrays(self) -> Arrays:
        return {
            "classes": self.classes[..., : self._class_count],
            "liking": self.liking[..., : self._taste_count].swapaxes(1, 3),
            "voicing": self.voicing[..., : self._style_count].swapaxes(1, 3),
            "taste_prior": self._priors[:, 0, : self._taste_count],
            "style_prior": self._priors[:, 1, : self._style_count],
            "fold_in_steps": np.array(self._steps),
            "leave_one_out": np.array(self._leave_one_out),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self:
        return cls(scale, **arrays)  # type: ignore[arg-type]


@dataclass(frozen=True)
class DecoupledBelief:
    model: DecoupledModel
    counts: Floats  # the Dirichlet parameters: [member, 0, taste] and [member, 1, style]

    def probabilities(self, items: Ints) -> Floats:
        model = self.model
        by_class = fold_in.class_ratings(self.counts, model.liking, model.voicing, model.width)
        by_class = by_class.reshape(len(by_class), -1)
        classes = model.classes[items].reshape(len(items), by_class.shape[1])
        return normalised((classes @ by_class.T).astype(np.float64))

    def information_gain(self, items: Ints) -> Floats:
        model = self.model
        return fold_in.information_gain(
            items, self.counts, model.classes, model.liking, model.voicing, model.width
        )
