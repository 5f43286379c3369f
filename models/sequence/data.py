"""What the scorers of events are fitted on. Tables that several of them need are built once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from scipy import sparse

from models.compute.table import Table, product, row_size, strongest
from models.data.sharded_log import ShardedLog
from models.sequence import content
from models.sequence.pairs import Pairs, find_pairs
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
    log: ShardedLog
    worths: Worths
    content: Content
    has_baskets: bool
    seed: int

    @cached_property
    def pairs(self) -> Pairs:
        return find_pairs(self.log, self.worths.of_events)

    @cached_property
    def near(self) -> Table:
        """The sum of the three tables of pairs."""
        follows, precedes, together = (each.as_matrix() for each in self.pairs)
        return strongest(follows + precedes + together, row_size(len(self.log.vocabulary)))

    @cached_property
    def two_hops(self) -> Table:
        """Where a random walk over the nearest items is after two steps."""
        nearest = self.near.cut(_FIRST_HOP).as_matrix()
        hop = Table.of(sparse.diags_array(1 / (nearest.sum(axis=1) + 1e-9)) @ nearest)
        return product(hop, hop, row_size(hop.row_count))
