"""All that is learned from who rated what."""

from dataclasses import dataclass, fields, replace
from typing import Self

from models.arrays import Arrays, Floats, Progress, part_of, prefixed, under
from models.data.ratings import Ratings
from models.familiarity.audiences import Audiences
from models.familiarity.neighbours import Neighbours, find_neighbours
from models.familiarity.training import Settings, fit_audiences
from models.familiarity.traits import find_traits


@dataclass(frozen=True, eq=False)
class Familiarity:
    audiences: Audiences
    neighbours: Neighbours
    traits: Floats  # [item, trait]

    @classmethod
    def fit(cls, ratings: Ratings, seed: int, progress: Progress, restarts: int | None = None) -> Self:
        settings = Settings() if restarts is None else replace(Settings(), restarts=restarts)
        audiences = fit_audiences(ratings, settings, seed, part_of(progress, 0, 0.4))
        neighbours = find_neighbours(ratings, part_of(progress, 0.4, 0.8))
        traits = find_traits(ratings, seed)
        progress(1)
        return cls(audiences, neighbours, traits)

    @property
    def item_counts(self) -> tuple[int, ...]:
        """By each part's own account."""
        return len(self.audiences.popularity), len(self.neighbours.starts) - 1, len(self.traits)

    def to_arrays(self) -> Arrays:
        audiences, neighbours = (
            {field.name: getattr(part, field.name) for field in fields(part)}
            for part in (self.audiences, self.neighbours)
        )
        return (
            prefixed("audiences/", audiences) | prefixed("neighbours/", neighbours) | {"traits": self.traits}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        audiences, neighbours = under("audiences/", arrays), under("neighbours/", arrays)
        return cls(Audiences(**audiences), Neighbours(**neighbours), arrays["traits"])
