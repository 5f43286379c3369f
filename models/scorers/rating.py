"""The rating model as a scorer: the chance that the user would rate an item highly."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Mask, Progress, prefixed, under
from models.compute.errors import DamagedModel
from models.data.categories import Categories
from models.data.history import History
from models.data.scale import Scale
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.ratings.anchored import PLAIN_KINDS, Anchored
from models.ratings.fitting import fit_recipe
from models.ratings.model import Posterior, RatingModel
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState
from models.version.record import Record

_KINDS: dict[str, type[RatingModel]] = PLAIN_KINDS | {Anchored.kind: Anchored}
_TOP_SHARE = 0.1
_LEAST_LIKING = np.float32(1e-6)

CategoriesOf = Callable[[str], Collection[str]]


@dataclass(frozen=True, eq=False)
class RatingScorer(CorpusScorer):
    """`liking` is log P(a rating in the scale's top quarter). A new item's comes from its categories."""

    name = "rating"
    features = (Feature("liking", 0.8, (0.5, 3.0), for_new_users=1.0, for_answers=0.12),)

    model: RatingModel
    category_names: Vocabulary
    unrated: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # items that only events brought
    record: Record = field(default_factory=Record)  # of the fit; the version stores it

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        fitted = fit_recipe(data.ratings, data.recipe, progress, data.most_restarts)
        record = Record(
            settings=fitted.settings,
            history=fitted.history,
            metrics={"training_log_loss": fitted.history[-1]},
        )
        unrated = np.flatnonzero((data.ratings.per_item == 0) & data.has_events)
        return cls(fitted.model, data.ratings.categories.names, unrated, record)

    def prepare(self, user: UserState) -> Posterior:
        return self.model.fold_in(user.history)

    def score(self, user: UserState, items: Ints) -> Features:
        return {"liking": np.log(np.maximum(user.prepared(self).liking(items), _LEAST_LIKING))}

    def score_new(self, user: UserState, items: Ints) -> Features:
        return {"liking": np.log(np.maximum(self.new_item_liking(user, items), _LEAST_LIKING))}

    def bound(self, user: UserState, items: Ints) -> Features:
        return {"liking": 0.0}

    def bound_new(self, user: UserState, items: Ints) -> Features:
        return {"liking": 0.0}

    def leniency(self, posterior: Posterior, history: History, well_known: Ints) -> float:
        """How far to lower the bar of a like for a harsh user: half the way from the scale's top to theirs.

        Their top is the highest rating that they gave, or the mean of the top tenth of those they would give.
        """
        scale = self.model.scale
        if history.values.max() >= scale.max:
            return 0.0
        from_top = np.minimum(posterior.probabilities(well_known).mean(axis=0)[::-1].cumsum(), _TOP_SHARE)
        top = np.diff(from_top, prepend=0) @ scale.values[::-1] / _TOP_SHARE
        return float(scale.max - max(top, history.values.max())) / 2

    def knows(self, items: Ints) -> Mask:
        """Whether it was trained on ratings of these items, which may be UNKNOWN."""
        known: Mask = items != UNKNOWN
        return known & ~np.isin(items, self.unrated) if len(self.unrated) else known

    def new_item_liking(self, user: UserState, items: Ints) -> Floats:
        scale = self.model.scale
        return (self.distributions(user, items) @ scale.liked(scale.values)).astype(np.float32)

    def distributions(self, user: UserState, items: Ints) -> Floats:
        """P(rating | item) for any rows of the catalogue, as [item, value of the scale]."""
        posterior: Posterior = user.prepared(self)
        if not len(user.catalog.new_rows):
            return posterior.probabilities(items)
        trained = np.where(items < self.item_count, items, UNKNOWN)
        return self.predict(posterior, trained, user.catalog.ids_at(items), user.catalog.categories_of)

    def predict(
        self, posterior: Posterior, items: Ints, ids: Sequence[str], categories_of: CategoriesOf
    ) -> Floats:
        """An UNKNOWN item gets the prior for its categories, or with none the prior for a rare item."""
        if not (len(self.category_names) and len(new := np.flatnonzero(items == UNKNOWN))):
            return posterior.probabilities(items)
        categories, rows = Categories.distinct(
            self.category_names, (categories_of(ids[n]) for n in new.tolist())
        )
        by_row = posterior.new_item_probabilities(categories.as_matrix())
        by_row[np.diff(categories.starts) == 0] = posterior.probabilities(items[new[:1]])
        probabilities = np.empty((len(items), by_row.shape[1]))
        probabilities[new], probabilities[items != UNKNOWN] = (
            by_row[rows],
            posterior.probabilities(items[items != UNKNOWN]),
        )
        return probabilities

    @property
    def item_count(self) -> int:
        return self.model.item_count

    def to_arrays(self) -> Arrays:
        model = prefixed(f"{self.model.kind}/", self.model.to_arrays())
        return model | {"category_names": self.category_names.to_array(), "unrated": self.unrated}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        for name, kind in _KINDS.items():
            if scale is not None and (own := under(f"{name}/", arrays)):
                names = Vocabulary.from_array(arrays["category_names"])
                return cls(kind.from_arrays(own, scale), names, arrays.get("unrated", np.empty(0, np.int64)))
        raise DamagedModel("This release cannot read the model's kind. Upgrade Foretaste.")
