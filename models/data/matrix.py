"""The interface through which training reads ratings, the same in one process and on a cluster."""

from typing import Protocol

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.shards import Shards
from models.data.categories import Categories
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

_LEAST_RATINGS, _RATINGS_PER_ITEM = 100_000, 32
_ASKED_PER_ITEM = 10  # enough to embed an item that has no volunteered rating
_ENOUGH_VOLUNTEERED = 5_000


class RatingMatrix(Protocol):
    """Training ratings, of which only counts are read directly. The rest is reached through `shards`.

    `Ratings` implements it in one process, and `ShardedRatings` for ranges of users.
    """

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def categories(self) -> Categories: ...

    @property
    def user_count(self) -> int: ...

    @property
    def item_count(self) -> int: ...

    @property
    def per_user(self) -> Ints: ...

    @property
    def per_item(self) -> Ints: ...

    @property
    def likes_per_item(self) -> Floats: ...

    @property
    def asked_per_item(self) -> Ints: ...

    @property
    def per_bin(self) -> Ints: ...

    def __len__(self) -> int: ...

    def shards(self, least_ratings: int | None = None) -> Shards[Ratings]:
        """Split into ranges of users, of about `least_ratings` or more. By default, one for each process."""

    def of_users(self, chosen: Mask) -> "RatingMatrix":
        """Select some users. Their ratings stay in the processes that hold them."""

    def thinned(self, shares: Floats) -> "RatingMatrix":
        """Keep the volunteered ratings, and sample each item's asked ones at its rate in `shares`."""

    def collect(self, chosen: Mask) -> Ratings:
        """Copy a few users' ratings into this process."""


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
