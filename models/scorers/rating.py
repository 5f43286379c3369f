"""The rating model as a scorer: the chance that the user would rate an item highly."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.data.categories import Categories
from models.data.dataset import Dataset
from models.data.history import History
from models.data.interactions import ANSWER, RATING
from models.data.query import Query
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.ratings.fitting import fit_recipe
from models.ratings.model import Posterior, RatingModel
from models.scorers.base import Feature, Scorer

_TOP_SHARE = 0.1
_LEAST_LIKING = np.float32(1e-6)

CategoriesOf = Callable[[str], Collection[str]]


@dataclass(frozen=True, eq=False)
class RatingScorer(Scorer):
    """`likes` is log P(a rating in the scale's top quarter). A new item's comes from its categories."""

    name = "rating"
    provides = (Feature("likes", 0.8, (0.5, 3.0), for_responses=0.35, for_strangers=1.0),)

    model: RatingModel
    category_names: Vocabulary
    unrated: Ints  # items that only events brought

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        """A small rating model, for a trial. A version's is measured and fitted in `training/ratings.py`."""
        return (
            cls.of(fit_recipe(data.ratings, data.recipe, progress, 1).model, data) if data.ratings else None
        )

    @classmethod
    def of(cls, model: RatingModel, data: Dataset) -> Self:
        assert data.ratings is not None
        is_unrated = (data.ratings.per_item == 0) & bool(data.event_count)
        return cls(model, data.categories.names, np.flatnonzero(is_unrated))

    def posterior(self, query: Query) -> Posterior:
        history = query.ratings
        return self.model.fold_in(history) if len(history.items) or history.untrained else self._prior

    def features(self, query: Query, items: Ints) -> Floats:
        if len(items) > 1 and not np.isin(query.summary.kinds, (RATING, ANSWER)).any():
            found = self._prior.liking(items.ravel()).reshape(items.shape)
        else:
            found = query.for_each(items, lambda each, own: each.shared(self.posterior).liking(own))
        return np.log(np.maximum(found, _LEAST_LIKING, out=found), out=found)[None]

    def of_new_items(self, query: Query, rows: Ints) -> dict[str, Floats]:
        scale = self.model.scale
        liking = self.distributions(query, rows) @ scale.liked(scale.values)
        return {"likes": np.log(np.maximum(liking, _LEAST_LIKING))}

    def leniency(self, history: History, well_known: Ints) -> float:
        """How far to lower the bar of a like for a harsh user: half the way from the scale's top to theirs.

        Their top is the highest rating that they gave, or the mean of the top tenth of those they would give.
        """
        scale = self.model.scale
        if history.values.max() >= scale.max:
            return 0.0
        usual = self.model.fold_in(history).probabilities(well_known).mean(axis=0)
        from_top = np.minimum(usual[::-1].cumsum(), _TOP_SHARE)
        top = np.diff(from_top, prepend=0) @ scale.values[::-1] / _TOP_SHARE
        return float(scale.max - max(top, history.values.max())) / 2

    def knows(self, items: Ints) -> Mask:
        """Whether it was trained on ratings of these items, which may be UNKNOWN."""
        known: Mask = items != UNKNOWN
        return known & ~np.isin(items, self.unrated) if len(self.unrated) else known

    def distributions(self, query: Query, rows: Ints) -> Floats:
        """P(rating | item) for any rows of the catalogue, as [item, value of the scale]."""
        posterior, catalog = query.shared(self.posterior), query.catalog
        if not len(catalog.new_rows):
            return posterior.probabilities(rows)
        trained = np.where(rows < self.item_count, rows, UNKNOWN)
        return self.predict(posterior, trained, catalog.ids_at(rows), catalog.categories_of)

    def predict(
        self, posterior: Posterior, items: Ints, ids: Sequence[str], categories_of: CategoriesOf
    ) -> Floats:
        """P(rating | item). An UNKNOWN item gets the prior for its categories, or else a rare item's."""
        if not (len(self.category_names) and len(new := np.flatnonzero(items == UNKNOWN))):
            return posterior.probabilities(items)
        listed = (categories_of(ids[n]) for n in new.tolist())
        categories, rows = Categories.distinct(self.category_names, listed)
        by_row = posterior.new_item_probabilities(categories.as_matrix())
        by_row[np.diff(categories.starts) == 0] = posterior.probabilities(items[new[:1]])
        probabilities = np.empty((len(items), by_row.shape[1]))
        probabilities[new] = by_row[rows]
        probabilities[items != UNKNOWN] = posterior.probabilities(items[items != UNKNOWN])
        return probabilities

    @cached_property
    def _prior(self) -> Posterior:
        return self.model.fold_in(History.empty())
