"""What the scorers of events are fitted on. Tables that several of them need are built once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from models.arrays import Floats
from models.data.events import EventLog
from models.sequence import content, pairs
from models.sequence.table import Table, product, row_size, strongest
from models.sequence.worth import Worths

_FIRST_HOP = 30


class Content(NamedTuple):
    titles: Table
    categories: Table
    neighbours: Table  # by title

    @classmethod
    def of(cls, titles: Sequence[str], categories: Sequence[Collection[str]]) -> Self:
        """Both have an entry for each item."""
        vectors = content.of_titles(titles)
        return cls(vectors, content.of_categories(categories), content.neighbours(vectors))


@dataclass(frozen=True, eq=False)
class EventData:
    log: EventLog
    worths: Worths
    content: Content
    has_baskets: bool
    seed: int

    @cached_property
    def event_worths(self) -> Floats:
        return np.take(self.worths.worths, self.worths.kinds(self.log.types, self.log.values))

    @cached_property
    def follows(self) -> Table:
        return pairs.follows(self.log, self.event_worths)

    @cached_property
    def precedes(self) -> Table:
        return pairs.follows(self.log, self.event_worths, backwards=True)

    @cached_property
    def together(self) -> Table:
        return pairs.together(self.log, self.event_worths)

    @cached_property
    def near(self) -> Table:
        """The sum of those three."""
        total = self.follows.as_matrix() + self.precedes.as_matrix() + self.together.as_matrix()
        return strongest(total, row_size(self.follows.row_count))

    @cached_property
    def two_hops(self) -> Table:
        """Where a random walk over the nearest items is after two steps."""
        nearest = self.near.cut(_FIRST_HOP).as_matrix()
        hop = Table.of(sparse.diags_array(1 / (nearest.sum(axis=1) + 1e-9)) @ nearest)
        return product(hop, hop, row_size(hop.row_count))
