"""A trained ensemble of decoupled models. It holds nothing about any training user."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, normalised, prefixed, under
from models.compute.lanes import as_vectors, padded, rows_times, width_for
from models.data.history import History
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN
from models.ratings.choices import Choices
from models.ratings.decoupled import fold_in
from models.ratings.model import Archetypes, Estimate, Posterior

# Among more ratings one hardly confirms itself, and leaving each out would take several times as long.
MOST_LEFT_OUT = 24


class DecoupledModel:
    """An ensemble with one member for each EM restart, whose predictive distributions are averaged.

    A user with no ratings gets the population's prior.
    """

    kind: ClassVar[str] = "decoupled"

    def __init__(
        self,
        scale: Scale,
        classes: Floats,  # [item, member, class]; the last row is the prior, which UNKNOWN (-1) selects
        liking: Floats,  # [member, taste, class, level]
        emission: Floats,  # [member, style, level, rating]
        taste_prior: Floats,  # [member, taste], as pseudo-counts
        style_prior: Floats,  # [member, style]
        class_moments: Floats,  # [member, class, class]: the mean of Q Qᵀ over the training ratings
        category_effects: Floats,  # [category, member × class]
        choices: Choices,  # linked to member × (taste, then style)
        fold_in_steps: int,
        leave_one_out: bool,
    ) -> None:
        self.scale = scale
        self.item_count = len(classes) - 1
        self._taste_count, self._class_count, self._style_count = *liking.shape[1:3], emission.shape[1]
        self._steps, self._leave_one_out = int(fold_in_steps), bool(leave_one_out)
        self.width = width_for(self._taste_count, self._class_count, self._style_count)
        # The tables are kept in the layouts that the kernels read.
        self.classes = as_vectors(classes, self.width)
        self.liking = padded(liking.swapaxes(1, 3), self.width)
        self.emission = padded(emission.swapaxes(1, 3), self.width)
        self._by_taste = padded(self.liking.swapaxes(2, 3), self.width)
        odd = (0, liking.shape[3] % 2)  # a further level, which nothing reaches
        self._in_pairs = (
            padded(np.pad(self.liking, [(0, 0), odd, (0, 0), (0, 0)]), self.width),
            padded(np.pad(self.emission, [(0, 0), (0, 0), odd, (0, 0)]), self.width),
        )
        self.class_moments, self.category_effects, self._choices = class_moments, category_effects, choices
        self.liked = scale.liked(scale.values).astype(np.float32)
        self._priors = self._as_counts(np.hstack([taste_prior, style_prior]))
        links = self._as_counts(choices.links.reshape(len(choices.links), len(liking), -1))
        self._count_choices = replace(choices, links=links.reshape(len(links), -1))

    def fold_in(self, history: History) -> "DecoupledPosterior":
        choices, (items, values, asked, _) = self._count_choices, history
        priors = fold_in.shifted_priors(
            items, asked, self._priors, choices.projections, choices.spreads, choices.links
        )
        rated, rest = (items, self.scale.bins(values), self.classes), (priors, self._steps, self.width)
        if self._leave_one_out and len(items) <= MOST_LEFT_OUT:
            return DecoupledPosterior(self, fold_in.fold_in_left_out(*rated, self._in_pairs, *rest))
        tables = self.liking, self._by_taste, self.emission
        return DecoupledPosterior(self, fold_in.fold_in(*rated, tables, *rest))

    def archetypes(self) -> Archetypes:
        """Return the first member's pure styles and tastes.

        Members' classes do not correspond to each other.
        """
        arrays = self.to_arrays()
        first = {name: arrays[name][:1] for name in ("liking", "emission", "taste_prior", "style_prior")}
        first["classes"] = arrays["classes"][:, :1]
        first["choices/links"] = arrays["choices/links"][:, : self._taste_count + self._style_count]
        member = self.from_arrays(arrays | first, self.scale)

        def pure(part: int, size: int) -> Iterator[tuple[float, Posterior]]:
            for lane, share in enumerate(normalised(member._priors[0, part, :size]).tolist()):
                counts = member._priors.copy()
                counts[0, part] = np.eye(counts.shape[2])[lane]
                yield share, DecoupledPosterior(member, counts)

        return Archetypes(list(pure(1, self._style_count)), list(pure(0, self._taste_count)))

    def mixes(self, history: History) -> tuple[Floats, Floats]:
        """Return the user's taste and style mixes in the first member, without the prior's pseudo-counts."""
        tastes, styles = np.maximum(self.fold_in(history).counts[0] - self._priors[0], 0)
        return normalised(tastes[: self._taste_count]), normalised(styles[: self._style_count])

    def to_arrays(self) -> Arrays:
        return {
            "classes": self.classes[..., : self._class_count],
            "liking": self.liking[..., : self._taste_count].swapaxes(1, 3),
            "emission": self.emission[..., : self._style_count].swapaxes(1, 3),
            "taste_prior": self._priors[:, 0, : self._taste_count],
            "style_prior": self._priors[:, 1, : self._style_count],
            "class_moments": self.class_moments,
            "category_effects": self.category_effects,
            **prefixed("choices/", asdict(self._choices)),
            "fold_in_steps": np.array(self._steps),
            "leave_one_out": np.array(self._leave_one_out),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale) -> Self:
        tables = {name: array for name, array in arrays.items() if "/" not in name}
        return cls(scale, **tables, choices=Choices(**under("choices/", arrays)))  # type: ignore[arg-type]

    def _as_counts(self, mixes: Floats) -> Floats:
        """Convert rows of tastes followed by styles to the layout of counts: a padded vector for each."""
        return np.stack(
            [padded(part, self.width) for part in np.split(mixes, [self._taste_count], -1)], axis=-2
        )


class DecoupledPosterior:
    def __init__(self, model: DecoupledModel, counts: Floats) -> None:
        self.model = model
        self.counts = counts  # the Dirichlet parameters: [member, 0, taste] and [member, 1, style]
        self._by_class = fold_in.class_ratings(counts, model.liking, model.emission, model.width)

    def probabilities(self, items: Ints) -> Floats:
        return fold_in.probabilities(
            np.asarray(items, np.int64), self.model.classes, self._by_class, self.model.width
        )

    def new_item_probabilities(self, categories: "sparse.csr_array[Any]") -> Floats:
        members, size, _ = self.model.class_moments.shape
        typical = self.model.classes[UNKNOWN, :, :size]
        shifts = (categories @ self.model.category_effects).reshape(categories.shape[0], members, size)
        classes = normalised(np.maximum(typical + shifts, fold_in.LEAST_OF_PRIOR * typical))
        width = self.model.width
        return fold_in.probabilities(np.arange(len(classes)), padded(classes, width), self._by_class, width)

    def estimate(self, items: Ints) -> Estimate:
        return Estimate.of(self.probabilities(items), self.model.scale, items != UNKNOWN)

    def liking(self, items: Ints) -> Floats:
        by_class = self._by_class.reshape(len(self._by_class), -1)
        return rows_times(self.model.classes, np.asarray(items, np.int32), self.model.liked.dot(by_class))

    def information_gain(self, items: Ints) -> Floats:
        model = self.model
        return fold_in.information_gain(
            items, self.counts, model.classes, model.liking, model.emission, model.width
        )

    def error_reduction(self, items: Ints) -> Floats:
        """Σ_r P(r) dᵀ M d, where d is the change of the mean tastes and styles after the answer r.

        Predicted ratings are linear in the item's classes, so M needs only the classes' second moments.
        """
        model, size = self.model, self.model.class_moments.shape[1]
        masses = self.counts.sum(axis=2, keepdims=True)
        tastes, styles = (self.counts / masses).swapaxes(0, 1)
        by_taste = np.einsum(
            "mlcp,mrl->mcrp", model.liking, np.einsum("mrls,ms->mrl", model.emission, styles)
        )
        by_style = np.einsum(
            "mlc,mrls->mcrs", np.einsum("mlcp,mp->mlc", model.liking, tastes), model.emission
        )
        given = np.stack([by_taste, by_style], axis=3)  # P(r | class, taste or style): [m, class, r, 2, lane]
        overall = np.einsum("mcrp,mp->mcr", by_taste, tastes)
        # P(r) d[r] and the classes' predicted ratings are both linear in these.
        steps = (given - overall[..., None, None]) * (self.counts / (masses * (masses + 1)))[:, None, None]
        gradients = np.einsum("mcrkp,r->mckp", given, model.scale.values.astype(np.float32))
        shifts = np.einsum("mcrkp,mdkp->mcrd", steps, gradients)
        classes = model.classes[items][..., :size].swapaxes(0, 1)
        moved = (classes @ shifts.reshape(len(shifts), size, -1)).reshape(
            *classes.shape[:2], *shifts.shape[2:]
        )
        squares = ((moved @ model.class_moments[:, None]) * moved).sum(axis=3)
        gains: Floats = np.maximum(squares / (classes @ overall), 0).sum(axis=2).mean(axis=0)
        return gains
