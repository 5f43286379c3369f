"""What a server knows beyond its version: where new items lie, and what people did since the training."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, find_sorted

_NONE = np.empty(0, np.int64)


class Placed(NamedTuple):
    """New items, each among its nearest trained items by text."""

    rows: Ints
    near: "sparse.csr_array[Any]"  # [new item, trained item]: weights that sum to 1
    confidence: Floats  # how near those are, from 0 to 1
    vectors: Floats  # the direction of their mean embedding
    log_shares: Floats  # their mean popularity
    terms: "sparse.csr_array[Any]"  # [new item, term]
    sentences: Floats  # zeros for an item that was placed by its terms alone
    by_sentences: Mask

    def part(self, places: Ints) -> Self:
        return type(self)._make(each[places] for each in self)

    def followed_by(self, other: Self) -> Self:
        pairs: Any = zip(self, other, strict=True)
        return type(self)._make(
            sparse.vstack(both, "csr") if sparse.issparse(both[0]) else np.concatenate(both) for both in pairs
        )


class Pulse(NamedTuple):
    """The events since the training. Each person counts once for an item, and fades as later events come."""

    rows: Ints  # ascending
    counts: Floats
    shared: Floats  # the same without each item's newest person, so that nobody makes a trend alone
    people: "sparse.csr_array[Any]"  # [item of `rows`, user]: the terms of `counts`
    known_rows: Ints  # ascending: all items of the recent events, from before the training too
    known_by: "sparse.csr_array[Any]"  # [item of `known_rows`, user], scaled for a cosine


class FirstRatings(NamedTuple):
    """Of new items."""

    rows: Ints = _NONE
    counts: Ints = _NONE
    sums: Floats = np.empty(0)
    likes: Ints = _NONE
    since_training: int = 0  # how many ratings all items have gained


@dataclass(frozen=True, eq=False)
class News:
    placed: Placed | None = None
    pulse: Pulse | None = None
    ratings: FirstRatings = field(default_factory=FirstRatings)

    def placed_at(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of these rows are placed, and where they are in `placed`."""
        return find_sorted(rows, *self._placed_in_order)

    @cached_property
    def _placed_in_order(self) -> tuple[Ints, Ints]:
        rows = _NONE if self.placed is None else self.placed.rows
        order = np.argsort(rows)
        return rows[order], order


NO_NEWS = News()
