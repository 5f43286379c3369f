"""Content-based filtering on the catalogue's categories."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Progress, normalised
from models.data.categories import Categories
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.scorers.base import CorpusScorer, Feature, Features, TrainingData, UserState


@dataclass(frozen=True, eq=False)
class CategoryScorer(CorpusScorer):
    """`categories` is how much more than usual an item shares them with the rated items, by vote."""

    name = "categories"
    features = (Feature("categories", 0.7, (0.3, 3.0), for_new_users=0.7, for_answers=0.2),)

    categories: Categories
    usual: Floats  # [category]: its mean weight in a rated item

    @classmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self:
        return cls.of(data.chosen.categories, data.chosen.per_item)

    @classmethod
    def of(cls, categories: Categories, popularity: Floats | Ints) -> Self:
        return cls(categories, normalised(popularity.astype(np.float64)) @ categories.as_matrix())

    def prepare(self, user: UserState) -> Floats:
        return self.categories.preferences(user.voters, user.votes, self.usual)

    def score(self, user: UserState, items: Ints) -> Features:
        return {"categories": self.categories.times(items, user.prepared(self)) if len(self.usual) else 0.0}

    def score_new(self, user: UserState, items: Ints) -> Features:
        listed = map(user.catalog.categories_of, user.catalog.ids_at(items))
        own, rows = Categories.distinct(self.categories.names, listed)
        return {"categories": own.times(rows, user.prepared(self))}

    def bound_new(self, user: UserState, items: Ints) -> Features:
        """By Cauchy-Schwarz, since an item's row has length 1."""
        return {"categories": float(np.linalg.norm(np.maximum(user.prepared(self), 0)))}

    @property
    def item_count(self) -> int:
        return len(self.categories.starts) - 1

    def to_arrays(self) -> Arrays:
        own = self.categories
        return {
            "names": own.names.to_array(),
            "starts": own.starts,
            "members": own.members,
            "usual": self.usual,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        names = Vocabulary.from_array(arrays["names"])
        return cls(Categories(names, arrays["starts"], arrays["members"]), arrays["usual"])
