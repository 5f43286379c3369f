"""A latent class model: a user is a mix of classes, each with a rating distribution for every item."""

from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, normalised
from models.data.history import History
from models.data.scale import Scale
from models.evaluation.baselines.em import fold_in_counts
from models.ratings.model import Estimate


@dataclass(frozen=True)
class Mixture:
    """P(r, x | user) = Σ_z θ[z] joint[x,r,z], up to a factor that depends on the item alone."""

    scale: Scale
    joint: Floats  # [item, value, class], with a last row for UNKNOWN
    prior: Floats  # a new user's pseudo-counts
    rated: Mask

    def fold_in(self, history: History) -> "MixtureUserModel":
        likelihoods = self.joint[history.items, self.scale.bins(history.values)]
        return MixtureUserModel(self, normalised(fold_in_counts(likelihoods, self.prior)))


@dataclass(frozen=True)
class MixtureUserModel:
    model: Mixture
    mix: Floats

    def estimate(self, items: Ints) -> Estimate:
        model = self.model
        probabilities = normalised(np.einsum("xrz,z->xr", model.joint[items], self.mix))
        return Estimate.of(probabilities, model.scale, model.rated[items])
