"""Ratings as training reads them, the same in one process and on a cluster."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, starts_of
from models.compute.shards import Shards
from models.data.categories import Categories
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

_LEAST_RATINGS, _RATINGS_PER_ITEM = 100_000, 32
_ASKED_PER_ITEM = 10  # enough to embed an item that has no volunteered rating
_ENOUGH_VOLUNTEERED = 5_000


class ShardedRatings:
    """Ratings in ranges of users, of which this process holds only the counts.

    The pieces come with any distinct `first_user`, which then becomes the count of users before them.
    """

    def __init__(
        self, pieces: Shards[Ratings], vocabulary: Vocabulary, scale: Scale, categories: Categories
    ) -> None:
        self.vocabulary, self.scale, self.categories = vocabulary, scale, categories
        firsts, per_user, self.per_item, self.per_bin, self.asked_per_item = pieces.total(_counts)
        befores = np.cumsum([0, *map(len, per_user)]).tolist()
        self._pieces = pieces.map(_numbered, dict(zip(firsts, befores, strict=False)))
        self.per_user: Ints = np.concatenate(per_user)
        self.user_count, self.item_count = len(self.per_user), len(self.vocabulary)

    def __len__(self) -> int:
        return int(self.per_bin.sum())

    @cached_property
    def likes_per_item(self) -> Floats:
        return self._pieces.total(_likes)

    def shards(self, least_ratings: int | None = None) -> Shards[Ratings]:
        return self._pieces.split(Ratings.shards, least_ratings)

    def of_users(self, chosen: Mask) -> "ShardedRatings":
        return ShardedRatings(
            self._pieces.map(_of_users, chosen), self.vocabulary, self.scale, self.categories
        )

    def thinned(self, shares: Floats) -> "ShardedRatings":
        return ShardedRatings(
            self._pieces.map(Ratings.thinned, shares), self.vocabulary, self.scale, self.categories
        )

    def collect(self, chosen: Mask) -> Ratings:
        columns: tuple[list[Any], ...] = self._pieces.total(_columns, chosen)
        items, values, bins, asked = (np.concatenate(column) for column in columns)
        starts = starts_of(self.per_user[chosen])
        return Ratings(
            starts,
            items,
            values,
            bins,
            self.vocabulary,
            self.scale,
            self.categories,
            asked=asked if asked.any() else None,
        )


def _counts(piece: Ratings) -> tuple[list[int], list[Ints], Ints, Ints, Ints]:
    own = [piece] * bool(piece.user_count)
    firsts, per_user = [each.first_user for each in own], [each.per_user for each in own]
    return firsts, per_user, piece.per_item, piece.per_bin, piece.asked_per_item


def _numbered(piece: Ratings, befores: Mapping[int, int]) -> Ratings:
    return replace(piece, first_user=befores.get(piece.first_user, 0))


def _likes(piece: Ratings) -> Floats:
    return piece.likes_per_item


def _of_users(piece: Ratings, chosen: Mask) -> Ratings:
    first = piece.first_user
    return replace(piece.of_users(chosen[first : first + piece.user_count]), first_user=first)


def _columns(piece: Ratings, chosen: Mask) -> tuple[list[Ints], list[Floats], list[Ints], list[Mask]]:
    own = _of_users(piece, chosen)
    asked = np.zeros(len(own), dtype=np.bool_) if own.asked is None else own.asked
    return [own.items], [own.values], [own.bins], [asked]


# Only counts, such as `per_item`, are read directly. The rest is reached through `shards` or `collect`.
RatingMatrix: TypeAlias = Ratings | ShardedRatings


def chosen_ratings(matrix: RatingMatrix) -> RatingMatrix:
    """Return the ratings that count as implicit feedback: the volunteered ones, and a few asked ones.

    Asking about an item must not make it popular, or it would be asked about ever more. So only a few of its
    answers count, unless volunteered ratings are scarce.
    """
    asked = matrix.asked_per_item
    if not asked.any():
        return matrix
    least = 1 - (len(matrix) - asked.sum()) / _ENOUGH_VOLUNTEERED
    return matrix.thinned(np.maximum(_ASKED_PER_ITEM / np.maximum(asked, 1), least))


def shards_for_item_sums(matrix: RatingMatrix, least_ratings: int = _LEAST_RATINGS) -> Shards[Ratings]:
    """Make shards with many ratings per item, because each shard returns a row for every item."""
    return matrix.shards(max(least_ratings, _RATINGS_PER_ITEM * matrix.item_count))
