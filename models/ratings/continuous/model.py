"""A trained continuous model, and its posterior for a user. It holds nothing about any training user."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, normalised, prefixed, under
from models.compute.lanes import rows_times, width_for
from models.data.history import History
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.choices import Choices
from models.ratings.continuous import fold_in
from models.ratings.continuous.levels import cuts_for, level_chances
from models.ratings.model import Archetypes, Estimate

# An item is (bias, 1, factors …) and a user (1, offset, taste …).
BIAS, OFFSET = 0, 1
_LIKINGS = np.linspace(-5, 5, 41)
_RATING_NOISE = 1.3  # inflates the noise, since a rating is less informative than the liking behind it
_NEGLIGIBLE_STYLE = 1e-4
_SHOWN_AXES = 4


@dataclass(frozen=True, eq=False)
class ContinuousModel:
    kind: ClassVar[str] = "continuous"

    scale: Scale
    factors: Floats  # [item, lane]; the last row is the prior, which UNKNOWN (-1) selects
    noise: Floats  # [item]: 1, plus the variance that the uncertainty of its factors adds
    category_effects: Floats  # [category, lane]
    moments: Floats  # [lane, lane]: the mean of f fᵀ over the training ratings
    shares: Floats  # [style]
    tastes: Floats  # [style, lane]: the mean of its users
    covariance: Floats  # [lane, lane], of users within a style
    emission: Floats  # [style, level, rating]
    choices: Choices

    @property
    def item_count(self) -> int:
        return len(self.factors) - 1

    @cached_property
    def cuts(self) -> Floats:
        return cuts_for(self.emission.shape[1])

    def fold_in(self, history: History) -> "ContinuousPosterior":
        # Assumed density filtering depends a little on the order, so the ratings are sorted by item.
        order = np.lexsort((history.values, history.items))
        items, bins = history.items[order], self.scale.bins(history.values[order])
        chosen = items[~history.asked[order]]
        links = self.choices.links * self.choices.weights(len(chosen))[:, None]
        prior = self.covariance.astype(np.float64) - len(chosen) * self.choices.links.T @ links
        means = (self.tastes + self.choices.shift(chosen)).astype(np.float64)
        covariances = np.tile(prior, (len(means), 1, 1))
        observed = self.factors[items].astype(np.float64), self.noise[items], bins
        log_likelihoods = fold_in.absorb(
            *observed, self._by_rating, self.cuts, means, covariances, width_for(len(prior))
        )
        shares = self.shares * np.exp(log_likelihoods - log_likelihoods.max())
        likely = shares > _NEGLIGIBLE_STYLE * shares.max()
        shares = normalised(shares[likely])
        covariance = (shares @ covariances[likely].reshape(len(shares), -1)).reshape(prior.shape)
        return ContinuousPosterior(
            self, shares, means[likely], self.emission[likely], covariance, prior, links
        )

    def archetypes(self) -> Archetypes:
        """Return each style, and as tastes the two ends of each principal axis along which users disagree."""
        plain, one = self.fold_in(History.empty()), np.ones(1)
        styles = [
            replace(plain, shares=one, means=mean[None], emission=emission[None])
            for mean, emission in zip(plain.means, plain.emission, strict=True)
        ]
        of_factors = np.arange(len(self.covariance)) > OFFSET
        spread = self.covariance * np.outer(of_factors, of_factors)
        sizes, axes = np.linalg.eigh(spread)
        steps = (axes * 2 * np.sqrt(np.abs(sizes))).T
        effects = np.einsum("al,lk,ak->a", steps, self.moments, steps)
        main = [axis for axis in np.argsort(-effects)[:_SHOWN_AXES] if effects[axis] > 0.01 * effects.max()]
        ends = [replace(plain, means=plain.means + sign * steps[axis]) for axis in main for sign in (1, -1)]
        return Archetypes(
            list(zip(plain.shares.tolist(), styles, strict=True)), [(None, end) for end in ends]
        )

    def to_arrays(self) -> Arrays:
        tables = {field.name: getattr(self, field.name) for field in fields(self)[1:-1]}
        return tables | prefixed("choices/", asdict(self.choices))

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self:
        tables = {name: array for name, array in arrays.items() if "/" not in name}
        return cls(scale, **tables, choices=Choices(**under("choices/", arrays)))

    @cached_property
    def _by_rating(self) -> Floats:
        return np.ascontiguousarray(self.emission.swapaxes(1, 2))


@dataclass(frozen=True, eq=False)
class ContinuousPosterior:
    """A mixture of Gaussians over the user's taste: one for each likely style, with a shared covariance."""

    model: ContinuousModel
    shares: Floats
    means: Floats  # [style, lane]
    emission: Floats
    covariance: Floats
    prior_covariance: Floats
    links: Floats  # [axis, lane]: how one more chosen item would move the prior mean

    def probabilities(self, items: Ints) -> Floats:
        """P(rating | item), given that the user chooses to rate the item, which itself shifts their taste."""
        factors = self.model.factors[items]
        shift = np.einsum("nl,nl->n", self.model.choices.projections[items] @ self._choice_shifts, factors)
        return self._distributions(factors, self.model.noise[items], shift[:, None])

    def new_item_probabilities(self, categories: "sparse.csr_array[Any]") -> Floats:
        factors = self.model.factors[UNKNOWN] + categories @ self.model.category_effects
        shift = factors @ (self.model.choices.projections[UNKNOWN] @ self._choice_shifts)
        return self._distributions(factors, self.model.noise[UNKNOWN:], shift[:, None])

    def estimate(self, items: Ints) -> Estimate:
        return Estimate.of(self.probabilities(items), self.model.scale, items != UNKNOWN)

    def liking(self, items: Ints) -> Floats:
        """Approximate P(like) from the mean liking alone, as if every item had the average uncertainty."""
        mean, curve = self._curve
        return np.interp(
            rows_times(self.model.factors, np.asarray(items, np.int32), mean), _LIKINGS, curve
        ).astype(np.float32)

    def information_gain(self, items: Ints) -> Floats:
        """½ log(1 + v / noise), where v is the variance of the user's mean liking of the item."""
        _, variances, noise = self._uncertainty(items)
        gains: Floats = np.log1p(variances / noise) / 2
        return gains

    def error_reduction(self, items: Ints) -> Floats:
        covariances, variances, noise = self._uncertainty(items)
        squares = np.einsum("nl,nl->n", covariances @ self.model.moments, covariances)
        gains: Floats = squares / (variances + noise)
        return gains

    def _distributions(self, factors: Floats, noise: Floats, shift: Floats) -> Floats:
        deviations = np.sqrt(noise + np.einsum("nl,nl->n", factors @ self.covariance, factors))
        levels = level_chances(factors @ self.means.T + shift, deviations[:, None, None], self.model.cuts)
        emission = (self.emission * self.shares[:, None, None]).reshape(-1, self.emission.shape[2])
        return normalised(levels.reshape(len(factors), len(emission)) @ emission)

    def _uncertainty(self, items: Ints) -> tuple[Floats, Floats, Floats]:
        """Return each item's covariance with the user vector, its liking's variance, and its noise."""
        factors, centred = self.model.factors[items], self.means - self.shares @ self.means
        covariances = factors @ (self.covariance + (centred.T * self.shares) @ centred)
        noise = _RATING_NOISE * self.model.noise[items]
        return covariances, np.einsum("nl,nl->n", covariances, factors), noise

    @cached_property
    def _choice_shifts(self) -> Floats:
        """How one more chosen item would shift the posterior mean, as [axis, lane]."""
        # Constant lanes have no variance, so the matrix needs a little jitter.
        jittered = self.prior_covariance + 1e-9 * np.eye(len(self.covariance))
        shifts: Floats = self.links @ np.linalg.solve(jittered, self.covariance)
        return shifts

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """The user's mean vector, and P(like) at each mean liking in `_LIKINGS`."""
        model, mean = self.model, self.shares @ self.means
        deviation = float(np.sqrt(1 + np.vdot(model.moments, self.covariance)))
        levels = level_chances(
            _LIKINGS[:, None] + (self.means - mean) @ model.moments[OFFSET], deviation, model.cuts
        )
        liked = self.emission @ model.scale.liked(model.scale.values) * self.shares[:, None]
        return mean.astype(np.float32), levels.reshape(len(levels), -1) @ liked.ravel()
