"""All that is learned from who rated what."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from models.arrays import Arrays, Floats, Ints, Progress, normalised, part_of, prefixed, under
from models.compute.lanes import LANES, padded, width_for
from models.data.categories import Categories
from models.data.corpus import Corpus
from models.data.vocabulary import Vocabulary
from models.familiarity.audiences import Audiences
from models.familiarity.neighbours import Neighbours
from models.familiarity.pairs import find_neighbours
from models.familiarity.training import Settings, fit_audiences
from models.familiarity.traits import TRAITS, find_traits


@dataclass(frozen=True, eq=False)
class Familiarity:
    audiences: Audiences
    neighbours: Neighbours
    traits: Floats  # [item, trait]
    categories: Categories

    @classmethod
    def fit(cls, ratings: Corpus, seed: int, progress: Progress, restarts: int | None = None) -> Self:
        settings = Settings() if restarts is None else replace(Settings(), restarts=restarts)
        audiences = fit_audiences(ratings, settings, seed, part_of(progress, 0, 0.4))
        neighbours = find_neighbours(ratings, part_of(progress, 0.4, 0.8))
        traits = find_traits(ratings, seed)
        progress(1)
        return cls(audiences, neighbours, traits, ratings.categories)

    @property
    def item_counts(self) -> tuple[int, ...]:
        """By each part's own account."""
        listed = len(self.neighbours.starts) - 1, len(self.categories.starts) - 1
        return len(self.audiences.popularity), len(self.traits), *listed

    def to_arrays(self) -> Arrays:
        audiences, neighbours = (
            {field.name: getattr(part, field.name) for field in fields(part)}
            for part in (self.audiences, self.neighbours)
        )
        categories = {"category_starts": self.categories.starts, "category_members": self.categories.members}
        parts = prefixed("audiences/", audiences) | prefixed("neighbours/", neighbours)
        return parts | categories | {"traits": self.traits}

    @classmethod
    def from_arrays(cls, arrays: Arrays, category_names: Vocabulary) -> Self:
        audiences, neighbours = under("audiences/", arrays), under("neighbours/", arrays)
        categories = Categories(category_names, arrays["category_starts"], arrays["category_members"])
        return cls(
            Audiences(**audiences),
            Neighbours(**neighbours),
            padded(arrays["traits"], width_for(TRAITS)),
            categories,
        )

    def kinship(self, rated: Ints, votes: Floats, items: Ints) -> Floats:
        """How much more than is usual each item shares categories with the rated ones, by their votes."""
        if not self.categories.names.ids:
            return np.zeros(len(items), dtype=np.float32)
        return self.categories.match(rated, votes, self._usual_categories, items)

    @cached_property
    def leading_traits(self) -> Floats:
        """The strongest, in one cache line for each item."""
        return padded(self.traits[:, :LANES], width_for(LANES))

    @cached_property
    def _usual_categories(self) -> Floats:
        usual: Floats = normalised(self.audiences.popularity.astype(np.float64)) @ self.categories.as_matrix()
        return usual
