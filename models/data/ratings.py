"""The ratings matrix in compressed sparse row (CSR) form, at nine bytes a rating."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, starts_of
from models.compute.errors import ModelError
from models.compute.shards import LocalShards
from models.data.categories import Categories
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

_CHUNK = 1 << 16  # ratings handled at a time, so that temporary arrays stay small
_MOST_SHARDS = 16
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples modulo 1 are evenly spread, for deterministic sampling


@dataclass(frozen=True, eq=False)
class Ratings:
    """User y's ratings are at `starts[y]:starts[y + 1]`, ordered by bin and then by item."""

    starts: Ints
    items: Ints
    values: Floats
    bins: Ints  # positions in `scale.values`
    vocabulary: Vocabulary
    scale: Scale
    categories: Categories
    first_user: int = 0  # of a shard: how many users come before it
    asked: Mask | None = None  # which ratings answer a question; None if none does

    def __len__(self) -> int:
        return len(self.items)

    @property
    def user_count(self) -> int:
        return len(self.starts) - 1

    @property
    def item_count(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def per_user(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def per_item(self) -> Ints:
        return _counts(self.items, self.item_count)

    @cached_property
    def likes_per_item(self) -> Floats:
        return _counts(self.items[self.scale.liked(self.values)], self.item_count).astype(np.float64)

    @cached_property
    def per_bin(self) -> Ints:
        return _counts(self.bins, len(self.scale.values))

    @cached_property
    def asked_per_item(self) -> Ints:
        return _counts(self.items[:0] if self.asked is None else self.items[self.asked], self.item_count)

    def asked_of_user(self, user: int) -> Mask:
        rows = slice(self.starts[user], self.starts[user + 1])
        return np.zeros(self.per_user[user], dtype=np.bool_) if self.asked is None else self.asked[rows]

    def of_user(self, user: int) -> tuple[Ints, Floats]:
        rows = slice(self.starts[user], self.starts[user + 1])
        return self.items[rows], self.values[rows]

    def as_matrix(self, entries: Floats | Ints) -> "sparse.csr_array[Any]":
        """A sparse [user, item] matrix with one entry per rating, sharing this memory."""
        # With indices of mixed types, SciPy would copy `items`.
        starts = self.starts.astype(np.int32 if len(self) < 2**31 else np.int64)
        return sparse.csr_array((entries, self.items, starts), shape=(self.user_count, self.item_count))

    def blocks(self, parts: int) -> list[slice]:
        """Split the users into at most `parts` ranges, with about as many ratings each."""
        return even_blocks(self.starts, parts)

    def shards(self, least_ratings: int | None = None) -> LocalShards["Ratings"]:
        """Split into shards by the data alone, so that no result depends on the number of cores."""
        count = min(max(len(self) // least_ratings, 1), _MOST_SHARDS) if least_ratings else 1
        return LocalShards([self.of_block(users) for users in self.blocks(count)])

    def of_block(self, users: slice) -> "Ratings":
        """Return a range of users as a view of the same arrays."""
        starts = self.starts[users.start : users.stop + 1]
        rows = slice(starts[0], starts[-1])
        return self.part(starts - starts[0], rows, self.first_user + users.start)

    def of_users(self, chosen: Mask) -> "Ratings":
        """Copy some users. The copy keeps the whole vocabulary, so an item may have no rating."""
        rows = np.repeat(chosen, self.per_user)
        starts = starts_of(self.per_user[chosen])
        return self.part(starts, rows, 0)

    def thinned(self, shares: Floats) -> "Ratings":
        """Copy the volunteered ratings, and sample each item's asked ones at its rate in `shares`."""
        if self.asked is None:
            return self
        places = np.flatnonzero(self.asked)
        users, items = self.starts.searchsorted(places, side="right") - 1, self.items[places]
        dropped = (self.first_user + users + items) * GOLDEN_RATIO % 1 >= shares[items]
        rows = np.ones(len(self), dtype=np.bool_)
        rows[places[dropped]] = False
        left = self.per_user - np.bincount(users[dropped], minlength=self.user_count)
        return self.part(starts_of(left[left > 0]), rows, self.first_user)

    def collect(self, chosen: Mask) -> "Ratings":
        return self.of_users(chosen)

    def with_categories(self, listed: Mapping[str, Collection[str]]) -> "Ratings":
        return replace(self, categories=Categories.of(self.vocabulary, listed))

    def part(self, starts: Ints, rows: slice | Mask, first_user: int) -> "Ratings":
        items, values, bins = self.items[rows], self.values[rows], self.bins[rows]
        asked = None if self.asked is None else self.asked[rows]
        return replace(
            self, starts=starts, items=items, values=values, bins=bins, first_user=first_user, asked=asked
        )


class RatingsBuilder:
    """Collects users one at a time, without keeping a Python object per rating."""

    def __init__(self) -> None:
        self._arrival: defaultdict[str, int] = defaultdict(count().__next__)
        self._starts = array("q", [0])
        self._items = array("i")
        self._values = array("f")
        self._asked = array("q")  # positions among all ratings

    def add_user(self, item_ids: Sequence[str], values: Sequence[float], asked: Collection[str] = ()) -> None:
        if len(item_ids) != len(values):
            raise ModelError(f"A user has {len(item_ids)} items but {len(values)} ratings.")
        if asked:
            self._asked.extend(
                place for place, item in enumerate(item_ids, len(self._items)) if item in asked
            )
        if len(item_ids):
            self._items.extend(map(self._arrival.__getitem__, item_ids))
            self._values.extend(values)
            self._starts.append(len(self._items))

    @property
    def user_count(self) -> int:
        return len(self._starts) - 1

    @property
    def item_ids(self) -> Collection[str]:
        return self._arrival.keys()

    def build(self, scale: Scale, vocabulary: Vocabulary | None = None) -> Ratings:
        """Build the ratings in the builder's own memory, so it cannot be used again.

        A `vocabulary` that is passed must hold every rated item.
        """
        vocabulary = vocabulary or Vocabulary(self._arrival)
        if not vocabulary:
            raise ModelError("There are no ratings to train on. Import some with `foretaste import ratings`.")
        position = vocabulary.positions(self._arrival)
        starts = np.frombuffer(self._starts, dtype=np.int64)
        items = np.frombuffer(self._items, dtype=np.int32)
        values = np.frombuffer(self._values, dtype=np.float32)
        bins = np.empty(len(items), dtype=np.uint8)
        asked = None
        if self._asked:
            asked = np.zeros(len(items), dtype=np.bool_)
            asked[self._asked] = True
        for users in even_blocks(starts, len(items) // _CHUNK + 1):
            sizes = np.diff(starts[users.start : users.stop + 1])
            rows = slice(starts[users.start], starts[users.stop])
            item, bin_ = position[items[rows]], scale.bins(values[rows])
            user = np.repeat(np.arange(len(sizes)), sizes)
            order = np.argsort((user * len(scale.values) + bin_) * len(vocabulary) + item)
            items[rows], values[rows], bins[rows] = item[order], values[rows][order], bin_[order]
            if asked is not None:
                asked[rows] = asked[rows][order]
        return Ratings(
            starts, items, values, bins, vocabulary, scale, Categories.none(len(vocabulary)), asked=asked
        )


def even_blocks(starts: Ints, parts: int) -> list[slice]:
    """Split CSR rows into at most `parts` ranges, with about as many entries each."""
    cuts = np.unique(starts.searchsorted(np.linspace(0, starts[-1], parts + 1))).tolist()
    return list(map(slice, cuts, cuts[1:]))


def _counts(positions: Ints, size: int) -> Ints:
    # bincount would first copy all positions to 64 bits.
    totals = np.zeros(size, dtype=np.int64)
    np.add.at(totals, positions, 1)
    return totals
